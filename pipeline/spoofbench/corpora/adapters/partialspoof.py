"""PartialSpoof v1.2. Segments come from the `.vad` files: its frame labels are pickles."""

import json
from typing import TYPE_CHECKING

from pydantic import Field

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import SPOOF
from spoofbench.corpora.adapters.asvspoof2019_la import COLUMNS, OFFICIAL_SPLITS
from spoofbench.corpora.corpus import About
from spoofbench.corpora.published import PublishedSpeech
from spoofbench.corpora.sources import Archive, zenodo

if TYPE_CHECKING:
    import pandas as pd

    from spoofbench.corpora.members import Members

SIZES = {"train": 25_380, "dev": 24_844, "test": 71_237}
# 0 is spoof, 1 bona fide and 2 no speech.
IS_FAKE = {"0": True, "1": False, "2": False}


def _archive(part: str, md5: str, size_bytes: int, holds: str, split: str | None = None) -> Archive:
    name = f"database_{part}.tar.gz"
    return Archive(name, zenodo(5766198, name), f"md5:{md5}", size_bytes, holds, split=split)


class PartialSpoof(PublishedSpeech):
    about = About(
        "PartialSpoof",
        "CC BY 4.0",
        "Zhang et al., The PartialSpoof Database and Countermeasures for the Detection of Short "
        "Fake Speech Segments Embedded in an Utterance, IEEE/ACM TASLP, 2023",
    )
    archives = (
        *(
            _archive(part, md5, size_bytes, rf"{part}/con_wav/[^/]+\.wav$", split)
            for split, part, md5, size_bytes in [
                ("train", "train", "c4853ddd831e8e96b0e279fc0a512e7e", 2_000_000_000),
                ("dev", "dev", "ddd4cd3221b7210ac879f67452fb209e", 2_000_000_000),
                ("test", "eval", "79c7c834d0d9979ecd374a98a059ea19", 5_800_000_000),
            ]
        ),
        _archive(
            "protocols", "699d81f020e4b7fa8f33747010e1cba8", 5_400_000, r"PartialSpoof\.LA\.cm\."
        ),
        _archive("vad", "95e77e19a1bb4f2e79ed138fd35621ad", 10_200_000, r"vad/\w+/[^/]+\.vad$"),
    )
    typical_seconds = 3.4

    max_missing: int = Field(
        2, ge=0, description="This many listed clips may lack audio, as two in the release do."
    )

    def split_sizes(self) -> dict[str, int]:
        return SIZES

    def read_split(self, members: "Members", split: str) -> "pd.DataFrame":
        from spoofbench.corpora.protocol import parse_protocol

        protocol = f"PartialSpoof.LA.cm.{OFFICIAL_SPLITS[split]}.trl.txt"
        return parse_protocol(*members.text(protocol), COLUMNS)

    def read(self, members: "Members") -> "pd.DataFrame":
        listed = self.read_splits(members).assign(language="en")
        self.compare_counts(members, listed["split"], self.expected_clips())
        folders = "|".join(OFFICIAL_SPLITS[split] for split in self.expected_clips())
        audio = rf"(?:{folders})/con_wav/(?P<key>[^/]+)\.wav$"
        clips = members.join(listed, audio, self.max_missing)
        files = members.find(rf"vad/(?:{folders})/(?P<key>[^/]+)\.vad$")
        spans = dict(
            zip(files.index, map(parse_vad, members.texts(files), files["name"]), strict=True)
        )
        spoofs = set(clips["id"][clips["label"] == SPOOF].tolist())
        if absent := sorted(spoofs - set(spans)):
            raise SpoofbenchError(
                f"{self.kind}: {len(absent):,} spoofs have no .vad file to say where they are "
                f"fake: {examples(absent)}. Restore database_vad.tar.gz."
            )
        ids = clips["id"].tolist()
        if contradicted := sorted(
            clip_id
            for clip_id in ids
            if (clip_id in spoofs) != any(fake for _, _, fake in spans.get(clip_id, []))
        ):
            members.notes.append(
                f"Warning: the segments of {len(contradicted):,} clips contradict their label: "
                f"{examples(contradicted)}."
            )
        return clips.assign(spans=[json.dumps(spans.get(clip_id, [])) for clip_id in ids])


def parse_vad(text: str, name: object) -> list[tuple[float, float, bool]]:
    from spoofbench.corpora.segment_labels import check_order

    try:
        rows = [line.split() for line in text.splitlines() if line.strip()]
        spans = [(float(start), float(end), IS_FAKE[kind]) for start, end, kind in rows]
        check_order(spans)
    except (ValueError, KeyError) as cause:
        raise SpoofbenchError(
            f"{name}: rows must be 'start end 0|1|2', in order ({cause}). "
            "Restore database_vad.tar.gz."
        ) from None
    return spans
