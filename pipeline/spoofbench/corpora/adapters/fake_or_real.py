"""Fake-or-Real: real speech and commercial text-to-speech, labelled by folder. No speakers."""

import re
from typing import Literal, Self

from pydantic import Field, model_validator

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import BONAFIDE, SPOOF
from spoofbench.corpora.corpus import About, ArenaSet
from spoofbench.corpora.published import Files, Frame, PublishedSpeech
from spoofbench.corpora.sources import Archive

ROOTS = {
    "norm": "for-norm",
    "original": "for-original",
    "2sec": "for-2seconds",
    "rerec": "for-rerecorded",
}
FOLDERS = {"train": "training", "dev": "validation", "test": "testing"}
# Clips per split, for sharding and estimates.
ROUGH_SIZES = {
    "norm": (54_000, 11_000, 4_600),
    "original": (54_000, 11_000, 4_600),
    "2sec": (14_000, 2_800, 1_100),
    "rerec": (10_000, 2_200, 800),
}
# The real and fake clips of the test split. Those of `original` are not known.
TEST_COUNTS = {"norm": (2_264, 2_370), "2sec": (544, 544), "rerec": (408, 408)}
# The fakes that Speech DF Arena leaves out follow no rule, so its own list is fetched.
ARENA_LIST = Archive(
    "fake_or_real.csv",
    (
        "https://raw.githubusercontent.com/Speech-Arena/speech_df_arena/"
        "97a4445bc82638d7b0ebd62cc4d21f1d55ffb824/protocol_files/fake_or_real.csv",
    ),
    "sha256:6816deb4075fee7639d60f62dc4e70386cdbc306ec9c43beec54ec22a4e728d8",
    511_789,
    holds=r"/fake_or_real\.csv$",
    protocols=True,
    split="test",
    plain=True,
)


def _arena_ids(members: Files) -> list[str]:
    text, name = members.text(ARENA_LIST.name)
    if ids := re.findall(r"/testing/((?:real|fake)/[^/,]+)\.wav,", text):
        return ids
    raise SpoofbenchError(f"{name} lists no test clip. Replace it with {ARENA_LIST.urls[0]}.")


class FakeOrReal(PublishedSpeech):
    about = About(
        "Fake-or-Real",
        "not stated; do not redistribute",
        "Reimao and Tzerpos, FoR: A Dataset for Synthetic Speech Detection, SpeD 2019",
        may_share=False,
    )
    arena = ArenaSet("fake_or_real", 2_264, 2_264)
    archives = (
        ARENA_LIST,
        *(
            Archive(
                f"for-{variant}.tar.gz",
                (f"https://bil.eecs.yorku.ca/share/for-{variant}.tar.gz",),
                None,
                holds=rf"{root}/(?:{'|'.join(FOLDERS.values())})/(?:real|fake)/[^/]+\.(?:wav|mp3)$",
            )
            for variant, root in ROOTS.items()
        ),
    )
    rounded_splits = ("train", "dev")
    typical_seconds = 2.5

    variant: Literal["norm", "original", "2sec", "rerec"] = Field(
        "norm", description="Which of the publisher's four versions."
    )
    selection: Literal["publisher", "arena"] = Field(
        "publisher", description="`arena` leaves out the 106 test fakes that Speech DF Arena does."
    )

    @model_validator(mode="after")
    def _check_selection(self) -> Self:
        if self.selection == "arena" and self.variant != "norm":
            raise ValueError("'selection: arena' is of 'variant: norm'. Remove one of the two.")
        return self

    def needs(self, archive: Archive) -> bool:
        if archive.protocols:
            return self.selection == "arena" and super().needs(archive)
        return archive.name == f"for-{self.variant}.tar.gz"

    def check_protocols(self, members: Files) -> None:
        _arena_ids(members)

    def known_counts(self) -> dict[str, tuple[int, int]]:
        if self.selection == "arena":
            return {"test": (self.arena.bonafide, self.arena.spoof)}
        return {"test": TEST_COUNTS[self.variant]} if self.variant in TEST_COUNTS else {}

    def split_sizes(self) -> dict[str, int]:
        return dict(zip(FOLDERS, ROUGH_SIZES[self.variant], strict=True)) | super().split_sizes()

    def read(self, members: Files) -> Frame:
        import pandas as pd

        splits = [self._split(members, split) for split in self.expected_clips()]
        clips = pd.concat(splits, ignore_index=True).assign(language="en")
        is_real = clips["id"].str.contains("(?:^|/)real/")
        clips["label"] = is_real.map({True: BONAFIDE, False: SPOOF})
        self.compare_labels(members, clips, self.max_missing)
        return clips

    def _split(self, members: Files, split: str) -> Frame:
        """File names repeat across classes and splits. Test ids match Speech DF Arena's list."""
        import pandas as pd

        folder = FOLDERS[split]
        # Only in `original` may two files differ in nothing but their suffix.
        name = r"[^/]+\.(?:wav|mp3))$" if self.variant == "original" else r"[^/]+)\.(?:wav|mp3)$"
        audio = f"{ROOTS[self.variant]}/{folder}/(?P<key>(?:real|fake)/{name}"
        if split != "test":
            files = members.without_protocol(audio)
            return files.assign(id=f"{folder}/" + files["id"], split=split)
        if self.selection == "arena":
            listed = pd.DataFrame({"id": _arena_ids(members), "split": split})
            return members.join(listed, audio, self.max_missing)
        return members.without_protocol(audio).assign(split=split)
