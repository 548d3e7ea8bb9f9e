"""PartialSpoof v1.2. Segments come from the official frame labels, at 10 ms."""

import json
from typing import Any

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import SPOOF
from spoofbench.corpora.adapters.asvspoof2019_la import COLUMNS, COUNTS, OFFICIAL_SPLITS
from spoofbench.corpora.corpus import About
from spoofbench.corpora.published import Files, Frame, PublishedSpeech
from spoofbench.corpora.sources import Archive, zenodo

FRAME_LABELS = r"_seglab_0\.01\.npy$"


def _archive(part: str, md5: str, size_bytes: int, holds: str, **details: Any) -> Archive:
    name = f"database_{part}.tar.gz"
    return Archive(name, zenodo(5766198, name), f"md5:{md5}", size_bytes, holds, **details)


class PartialSpoof(PublishedSpeech):
    about = About(
        "PartialSpoof",
        "CC BY 4.0",
        "Zhang et al., The PartialSpoof Database and Countermeasures for the Detection of Short "
        "Fake Speech Segments Embedded in an Utterance, IEEE/ACM TASLP 31, 2023, pp. 813-825",
    )
    shares_recordings = ("asvspoof2019_la", None)
    archives = (
        *(
            _archive(part, md5, size_bytes, rf"{part}/con_wav/[^/]+\.wav$", split=split)
            for split, part, md5, size_bytes in [
                ("train", "train", "c4853ddd831e8e96b0e279fc0a512e7e", 2_000_000_000),
                ("dev", "dev", "ddd4cd3221b7210ac879f67452fb209e", 2_000_000_000),
                ("test", "eval", "79c7c834d0d9979ecd374a98a059ea19", 5_803_817_500),
            ]
        ),
        _archive(
            "protocols",
            "699d81f020e4b7fa8f33747010e1cba8",
            5_400_000,
            r"PartialSpoof\.LA\.cm\.",
            protocols=True,
        ),
        _archive(
            "segment_labels_v1.2",
            "c2bf6638e59ec7a5cf93c4a510fe4efe",
            76_600_000,
            FRAME_LABELS,
            protocols=True,
            # Each frame's '0' or '1' is a string of 21 characters, which takes 84 bytes.
            unpacked_bytes=7_000_000_000,
        ),
    )
    typical_seconds = 3.4
    language = "en"
    # The counts are the same as in ASVspoof 2019 LA.
    label_counts = COUNTS

    def read_split(self, members: Files, split: str) -> Frame:
        from spoofbench.corpora.frame_labels import read_frame_labels
        from spoofbench.corpora.protocol import RESTORE

        part = OFFICIAL_SPLITS[split]
        clips = members.protocol(f"PartialSpoof.LA.cm.{part}.trl.txt", COLUMNS)
        with members.opened(f"{part}_seglab_0.01.npy") as (file, name):
            spans = read_frame_labels(file, name)
        ids, spoofs = clips["id"].tolist(), set(clips["id"][clips["label"] == SPOOF].tolist())
        if len(absent := sorted(spoofs - set(spans))) > self.max_missing:
            raise SpoofbenchError(
                f"{name} does not say where {len(absent):,} spoofs are fake: {examples(absent)}. "
                f"{RESTORE}"
            )
        if contradicted := sorted(
            clip_id
            for clip_id in spans.keys() & ids
            if (clip_id in spoofs) != any(fake for _, _, fake in spans[clip_id])
        ):
            members.notes.append(
                f"Warning: the frame labels of {len(contradicted):,} clips contradict the "
                f"protocol, and decide their label: {examples(contradicted)}."
            )
        return clips.assign(spans=[json.dumps(spans.get(clip_id, [])) for clip_id in ids])

    def audio_pattern(self) -> str:
        folders = "|".join(OFFICIAL_SPLITS[split] for split in self.expected_clips())
        return rf"(?:{folders})/con_wav/(?P<key>[^/]+)\.wav$"

    def read(self, members: Files) -> Frame:
        clips = super().read(members)
        unlabelled = (clips["label"] == SPOOF) & (clips["spans"] == "[]")
        if unlabelled.any():
            members.notes.append(
                f"Warning: {unlabelled.sum():,} spoofs have no frame labels and are left out: "
                f"{examples(clips['id'][unlabelled], 100)}."
            )
        return clips[~unlabelled]
