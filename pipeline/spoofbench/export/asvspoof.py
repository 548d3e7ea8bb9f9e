"""The ASVspoof 2019 LA layout: `flac/`, and a protocol of five fields."""

from spoofbench.base.schema import BONAFIDE
from spoofbench.export.format import ExportJob, Format
from spoofbench.store.export_names import field


def write(job: ExportJob) -> None:
    with job.text_file("protocol.txt") as protocol:
        for clip, _ in job.clips_with_files():
            label = clip.row.get("label")
            attack = None if label == BONAFIDE else clip.row.get("attack")
            speaker = clip.row.get("speaker")
            protocol.write(f"{field(speaker)} {clip.name} - {field(attack)} {field(label)}\n")


FORMAT = Format(write)
