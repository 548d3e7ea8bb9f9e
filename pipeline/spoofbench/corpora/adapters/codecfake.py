"""Codecfake (Xie et al.): VCTK and AISHELL-3, rebuilt by seven neural codecs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from spoofbench.base.schema import BONAFIDE, SPOOF, UNKNOWN
from spoofbench.base.settings import as_list
from spoofbench.corpora.corpus import About, ArenaSet
from spoofbench.corpora.published import AS_SET, Files, Frame
from spoofbench.corpora.resynthesis import NOT_RESYNTHESISED, WithResynthesis
from spoofbench.corpora.sources import Archive, in_parts, split_zip_names, zenodo

# The Zenodo record of all test parts except C7, for each release.
TEST_RECORDS = {1: 11169781, 2: 13838823}
LABELS_RECORD = 13838106
CODEC_PARTS: tuple[Any, ...] = ("C1", "C2", "C3", "C4", "C5", "C6", "C7")
# The fakes in these parts come from audio language models. They are not copies of real speech.
MODEL_PARTS = ("A1", "A2")
SIZES = {
    **dict.fromkeys(CODEC_PARTS[:6], 26_456),
    **dict.fromkeys(MODEL_PARTS, 8_902),
    **{"C7": 145_505, "train": 740_747, "dev": 92_596},
}
REAL_IN_CODEC_PART = 13_228
Parts = Annotated[
    list[Literal["C1", "C2", "C3", "C4", "C5", "C6", "C7", "A1", "A2"]],
    BeforeValidator(as_list),
    AS_SET,
]


def _holds(part: str) -> str:
    return rf"(?:^|/){part}/[^/]+\.wav$"


def _inner_zip(part: str) -> str:
    return rf"upload_zenodo/{part}\.zip$"


def _zipped_twice(part: str, count: int, urls: Callable[[str], tuple[str, ...]]) -> list[Archive]:
    """The split zips of train and dev each hold one zip, and that zip holds the audio."""
    holds = f"{_holds(part)}|{_inner_zip(part)}"
    *earlier, last = in_parts(split_zip_names(f"{part}_split", count), urls, holds)
    return [*earlier, replace(last, nested=True)]


def _part_in(archive: Archive) -> str:
    return archive.name.partition(".")[0].removesuffix("_split")


def _training_urls(name: str) -> tuple[str, ...]:
    """The training set's parts are spread over three records."""
    number = 0 if name.endswith(".zip") else int(name[-2:])
    return zenodo(13853860 if number > 10 else 13841652 if number > 5 else LABELS_RECORD, name)


class Codecfake(WithResynthesis):
    about = About(
        "Codecfake",
        "CC BY-NC-ND 4.0",
        "Xie et al., The Codecfake Dataset and Countermeasures for the Universally Detection of "
        "Deepfake Audio, arXiv:2405.04880",
        may_share=False,
    )
    arena = ArenaSet("codecfake", 92_596, 211_645)
    shares_recordings = ("VCTK", None)
    speech_from = ("AISHELL-3",)
    archives = (
        Archive(
            "label.zip",
            zenodo(LABELS_RECORD, "label.zip"),
            None,
            holds=r"label/\w+\.txt$",
            protocols=True,
        ),
        *_zipped_twice("train", 16, _training_urls),
        *_zipped_twice("dev", 2, partial(zenodo, 13841216)),
        *in_parts(split_zip_names("C7_split", 6), partial(zenodo, 11125029), _holds("C7")),
        *(
            Archive(f"{part}.zip", (), None, holds=_holds(part))
            for part in (*CODEC_PARTS[:6], *MODEL_PARTS)
        ),
    )
    typical_seconds = 3.5

    parts: Parts = Field(
        list(CODEC_PARTS), min_length=1, description="The parts of the test split."
    )
    release: Literal[1, 2] = Field(
        2, description="Of the test parts. C5 and C6 differ, and Speech DF Arena takes 1."
    )

    @model_validator(mode="after")
    def _check_release(self) -> Self:
        if self.release == 1 and set(self.parts) & set(MODEL_PARTS):
            raise ValueError("the parts A1 and A2 are only in 'release: 2'.")
        return self

    def caveats(self) -> list[str]:
        found = super().caveats()
        if self.release != 1:
            found.append(
                "Speech DF Arena takes 'release: 1', whose parts C5 and C6 hold other audio."
            )
        return found

    def overridden(self, archive: Archive) -> Archive:
        urls = archive.urls or zenodo(TEST_RECORDS[self.release], archive.name)
        return super().overridden(replace(archive, urls=urls))

    def _parts_of(self, split: str) -> list[str]:
        return list(self.parts) if split == "test" else [split]

    def _parts_in_use(self) -> list[str]:
        return [part for split in self.expected_clips() for part in self._parts_of(split)]

    def needs(self, archive: Archive) -> bool:
        return archive.protocols or _part_in(archive) in self._parts_in_use()

    def holds_any(self, archive: Archive, ids: list[str], members: Files) -> bool:
        """A copy may still have a part's audio in its inner zip. Those clips are not missing."""
        part = _part_in(archive)
        zips = members.find(f"(?P<key>{_inner_zip(part)})", copies_allowed=True)
        return zips.empty and any(each.startswith(f"{part}/") for each in ids)

    def expected_bonafide(self) -> dict[str, int]:
        if self.resynthesised == BONAFIDE or set(self.parts) & set(MODEL_PARTS):
            return {}
        return {"test": REAL_IN_CODEC_PART * len(self.parts)}

    def split_sizes(self) -> dict[str, int]:
        splits = ("train", "dev", "test")
        return {split: sum(SIZES[part] for part in self._parts_of(split)) for split in splits}

    def read_split(self, members: Files, split: str) -> Frame:
        import pandas as pd

        return pd.concat(_read_part(members, part) for part in self._parts_of(split))

    def read(self, members: Files) -> Frame:
        clips, parts = self.read_splits(members), self._parts_in_use()
        self.compare_counts(members, clips["part"], {part: SIZES[part] for part in parts})
        audio = rf"(?:^|/)(?P<key>(?:{'|'.join(parts)})/[^/]+)\.wav$"
        return self.relabelled(members, members.join(clips, audio, self.max_missing))


def _read_part(members: Files, part: str) -> Frame:
    """The same real clips are in every test part, so the id names the part."""
    rows = members.protocol(f"label/{part}.txt", ("id", "label", "attack"))
    names, is_spoof = rows["id"].str.removesuffix(".wav"), rows["label"] == SPOOF
    is_copy = is_spoof & (part not in MODEL_PARTS)
    codec = "F" + rows["attack"].str.zfill(2)
    speaker = names.str.extract(r"(?:^|_)(SSB\d{4}|[ps]\d+)")[0].fillna(UNKNOWN)
    return rows.assign(
        id=f"{part}/" + names,
        part=part,
        attack=codec.where(is_copy, part).where(is_spoof, UNKNOWN),
        resynthesis=codec.where(is_copy, NOT_RESYNTHESISED),
        speaker=speaker,
        language=speaker.str[0].map({"S": "zh", "p": "en", "s": "en", UNKNOWN: UNKNOWN}),
    )
