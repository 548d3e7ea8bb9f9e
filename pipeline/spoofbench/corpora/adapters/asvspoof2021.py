"""What the DF and LA tracks of ASVspoof 2021 share: keys, subsets and the citation."""

from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.settings import as_list
from spoofbench.corpora.published import AS_SET, Files, Frame, PublishedSpeech, by_label
from spoofbench.corpora.sources import Archive

CITATION = (
    "Liu et al., ASVspoof 2021: Towards Spoofed and Deepfake Speech Detection in the Wild, "
    "IEEE/ACM TASLP 31, 2023, pp. 2507-2522"
)
SPLIT_OF_SUBSET = {"eval": "test", "progress": "dev", "hidden": "test"}
STAGE_1_COLUMNS = 8
Subsets = Annotated[list[Literal["eval", "progress", "hidden"]], BeforeValidator(as_list), AS_SET]


def key_archives(track: str, md5: str, size_bytes: int) -> tuple[Archive, Archive]:
    full, stage_1 = f"{track}-keys-full.tar.gz", f"{track}-keys-stage-1.tar.gz"
    return (
        Archive(
            full,
            (f"https://www.asvspoof.org/asvspoof2021/{full}",),
            f"md5:{md5}",
            size_bytes,
            holds=rf"{track}/CM/trial_metadata\.txt$",
            protocols=True,
        ),
        Archive(
            stage_1,
            (f"https://www.asvspoof.org/resources/{stage_1}",),
            None,
            holds=r"keys/CM/trial_metadata\.txt$",
            protocols=True,
        ),
    )


class Asvspoof2021(PublishedSpeech):
    track: ClassVar[str]
    key_columns: ClassVar[tuple[str, ...]]
    counts: ClassVar[dict[str, tuple[int, int]]]
    """Bona fide and spoof clips by subset."""
    typical_seconds = 3.0

    subsets: Subsets = Field(
        ["eval", "progress"],
        min_length=1,
        description="`progress` is the dev split; `eval` and `hidden` go into the test split.",
    )
    keys: Literal["full", "stage1"] = Field("full", description="The release of the keys.")

    def needs(self, archive: Archive) -> bool:
        return ("keys-full" if self.keys == "stage1" else "keys-stage-1") not in archive.name

    def known_counts(self) -> dict[str, tuple[int, int]]:
        sums: dict[str, tuple[int, int]] = {}
        for subset in self.subsets:
            split, (real, fake) = SPLIT_OF_SUBSET[subset], self.counts[subset]
            real_before, fake_before = sums.get(split, (0, 0))
            sums[split] = real_before + real, fake_before + fake
        return sums

    def check_protocols(self, members: Files) -> None:
        self.read_keys(members)

    def read_keys(self, members: Files) -> Frame:
        """The rows of all subsets."""
        from spoofbench.corpora.protocol import RESTORE, parse_protocol

        full, columns = self.keys == "full", self.key_columns
        text, name = members.text(f"{self.track if full else 'keys'}/CM/trial_metadata.txt")
        keys = parse_protocol(text, name, columns if full else columns[:STAGE_1_COLUMNS])
        if not keys["id"].str.startswith(f"{self.track}_E_").all():
            raise SpoofbenchError(
                f"{name} is not the key of the {self.track} track. The stage-1 keys of DF and LA "
                f"unpack to the same name: unpack those of {self.track} again."
            )
        keys["subset"] = keys["subset"].replace("hidden_track", "hidden")
        if unknown := sorted(set(keys["subset"].unique()) - set(SPLIT_OF_SUBSET)):
            raise SpoofbenchError(f"{name}: unknown subset {examples(unknown)}. {RESTORE}")
        self.compare_counts(members, keys["subset"] + " " + keys["label"], by_label(self.counts))
        return keys

    def chosen(self, keys: Frame) -> Frame:
        clips = keys.assign(split=keys["subset"].map(SPLIT_OF_SUBSET))
        return clips[
            clips["subset"].isin(self.subsets) & clips["split"].isin(self.expected_clips())
        ]
