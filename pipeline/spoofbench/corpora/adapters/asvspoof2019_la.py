"""ASVspoof 2019, logical access: the training set of most published detectors."""

from typing import TYPE_CHECKING

from spoofbench.corpora.corpus import About
from spoofbench.corpora.published import PublishedSpeech
from spoofbench.corpora.sources import Archive

if TYPE_CHECKING:
    import pandas as pd

    from spoofbench.corpora.members import Members

OFFICIAL_SPLITS = {"train": "train", "dev": "dev", "test": "eval"}
COLUMNS = ("speaker", "id", "-", "attack", "label")
COUNTS = {"train": (2_580, 22_800), "dev": (2_548, 22_296), "test": (7_355, 63_882)}
DATASHARE = "https://datashare.ed.ac.uk"


class Asvspoof2019La(PublishedSpeech):
    about = About(
        "ASVspoof 2019 LA",
        "ODC-By 1.0",
        "Wang et al., ASVspoof 2019: A large-scale public database of synthesized, converted and "
        "replayed speech, Computer Speech & Language 64, 2020, 101114",
    )
    archives = (
        Archive(
            "LA.zip",
            (
                f"{DATASHARE}/server/api/core/bitstreams/"
                "a9f87c35-f055-4015-80e2-2fdff0d46269/content",
                f"{DATASHARE}/bitstream/handle/10283/3336/LA.zip?sequence=3&isAllowed=y",
            ),
            "md5:30c98f11d8b2bc21f2c257bfd78bb5c5",
            7_640_952_520,
            holds=r"ASVspoof2019_LA_\w+/flac/.*\.flac$|ASVspoof2019\.LA\.cm\..*\.txt$",
        ),
    )
    typical_seconds = 3.3

    def expected_bonafide(self) -> dict[str, int]:
        return {split: counts[0] for split, counts in COUNTS.items()}

    def split_sizes(self) -> dict[str, int]:
        return {split: sum(counts) for split, counts in COUNTS.items()}

    def read_split(self, members: "Members", split: str) -> "pd.DataFrame":
        from spoofbench.corpora.protocol import parse_protocol

        kind = "trn" if split == "train" else "trl"
        protocol = f"ASVspoof2019.LA.cm.{OFFICIAL_SPLITS[split]}.{kind}.txt"
        return parse_protocol(*members.text(protocol), COLUMNS)

    def read(self, members: "Members") -> "pd.DataFrame":
        clips = self.read_splits(members).assign(language="en")
        self.compare_labels(members, clips, COUNTS)
        folders = "|".join(OFFICIAL_SPLITS[split] for split in self.expected_clips())
        audio = rf"ASVspoof2019_LA_(?:{folders})/flac/(?P<key>[^/]+)\.flac$"
        return members.join(clips, audio, self.max_missing)
