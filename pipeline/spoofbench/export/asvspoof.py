"""The ASVspoof 2019 LA layout: `flac/`, and a protocol of five fields."""

from spoofbench.export.format import Format, Job
from spoofbench.export.names import field
from spoofbench.schema import BONAFIDE


def write(job: Job) -> None:
    with job.text_file("protocol.txt") as protocol:
        for clip, _ in job.clips_with_files():
            label = clip.row["label"]
            attack = None if label == BONAFIDE else clip.row["attack"]
            speaker = clip.row["speaker"]
            protocol.write(f"{field(speaker)} {clip.name} - {field(attack)} {field(label)}\n")


FORMAT = Format(write)
