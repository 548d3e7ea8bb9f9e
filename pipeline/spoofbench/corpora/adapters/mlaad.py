"""MLAAD's text-to-speech in many languages, with real speech from M-AILABS. Both from disk."""

import re
from typing import Literal

from pydantic import Field

from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import BONAFIDE, SPOOF, UNKNOWN
from spoofbench.base.settings import PathText
from spoofbench.corpora.corpus import About, Source
from spoofbench.corpora.published import Column, Files, Frame, PublishedSpeech
from spoofbench.corpora.sources import HUB, Archive

SYSTEM = "fake/[^/]+/[^/]+"
RECORDING = "[a-z]{2}_[A-Z]{2}/(?:[^/]+/){2,4}wavs/[^/]+"
COLUMNS = ("path", "original_file", "architecture")


class Mlaad(PublishedSpeech):
    about = About(
        "MLAAD and M-AILABS",
        "MLAAD is CC BY-NC 4.0; M-AILABS has a BSD-like licence",
        "Müller et al., MLAAD: The Multi-Language Audio Anti-Spoofing Dataset, arXiv:2401.09512",
    )
    shares_recordings = ("M-AILABS", None)
    archives = (
        Archive("MLAAD", (), None, holds=rf"{SYSTEM}/(?:meta\.csv|[^/]+\.wav)$"),
        Archive("M-AILABS", (), None, holds=rf"{RECORDING}\.wav$"),
    )
    only_from_disk = (
        f"MLAAD is not downloaded for you. Accept its terms at {HUB}/datasets/mueller91/MLAAD, "
        "fetch it and M-AILABS, and set 'path' and 'mailabs', and no address, to the unpacked "
        "folders."
    )
    locations = PublishedSpeech.locations | {"mailabs"}
    rounded_splits = ("test",)
    typical_seconds = 8.0

    mailabs: PathText | None = Field(
        None, min_length=1, description="The folder with `de_DE` and so on. Default: under `path`."
    )
    bonafide: Literal["originals", "all"] = Field(
        "originals",
        description="The M-AILABS clips to use: those that some fake names as its `original_file`, "
        "or all in the copy.",
    )

    def copy_of(self, archive: Archive) -> str | None:
        return self.mailabs if archive.name == "M-AILABS" and self.mailabs else self.path

    def resource(self, source: Source) -> str:
        return f"{self.kind}/{source.name}.{seeds.digest(self.path, self.mailabs)[:8]}"

    def split_sizes(self) -> dict[str, int]:
        return {"test": 600_000 if self.bonafide == "originals" else 950_000}

    def read(self, members: Files) -> Frame:
        import pandas as pd

        tables = members.find(rf"(?:^|/)(?P<key>{SYSTEM})/meta\.csv$")
        if tables.empty:
            raise SpoofbenchError(
                f"mlaad: {self.path} has no fake/<language>/<system>/meta.csv. Complete the copy."
            )
        texts = zip(tables.index, members.texts(tables), strict=True)
        fakes = pd.DataFrame([row for each in texts for row in parse_meta(*each)], dtype="str")
        if len(unique := fakes.drop_duplicates("id")) < len(fakes):
            members.notes.append(f"{len(fakes) - len(unique):,} repeated rows are used once each.")
        audio = members.find(rf"(?:^|/)(?P<key>{SYSTEM}/[^/]+|{RECORDING})\.wav$")
        if self.bonafide == "all":
            real = audio.index[~audio.index.str.startswith("fake/")]
        else:
            real = pd.Index(sorted(set(unique["original"]) - {UNKNOWN}), dtype="str")
        clips = pd.concat([unique, _real_clips(real.to_series())], ignore_index=True)
        members.count_extras(clips["id"], audio)
        members.notes.append(
            f"The copy has {len(tables):,} systems in {unique['language'].nunique():,} languages. "
            "MLAAD grows, and has no official split or choice of real clips: state its version."
        )
        hint = "Those outside fake/ are of M-AILABS, whose folder is 'mailabs'. "
        return members.with_audio(clips.assign(split="test"), audio, self.max_missing, hint)


def parse_meta(folder: str, text: str) -> list[dict[str, str]]:
    """Parse a meta.csv. It has no quoting, and a transcript may contain `|` or a line break."""
    header, *lines = text.split("\n")
    names = header.strip().split("|")
    if absent := [name for name in COLUMNS if name not in names]:
        raise SpoofbenchError(
            f"{folder}/meta.csv: its header lacks {examples(absent)}. Restore the publisher's file."
        )
    _, language, system = folder.split("/")
    rows = []
    for line in lines:
        cells = dict(zip(names, line.strip().split("|"), strict=False))
        if cells.get("path", "").endswith(".wav"):
            original = re.search(rf"({RECORDING})\.wav$", cells.get("original_file", ""))
            rows.append(
                {
                    "id": f"{folder}/{cells['path'].rpartition('/')[2].removesuffix('.wav')}",
                    "label": SPOOF,
                    "speaker": UNKNOWN,
                    "attack": system,
                    "language": language,
                    "architecture": cells.get("architecture") or UNKNOWN,
                    "original": original[1] if original else UNKNOWN,
                }
            )
    if not rows:
        raise SpoofbenchError(
            f"{folder}/meta.csv lists no clips. Restore it, or remove its folder."
        )
    return rows


def _real_clips(ids: Column) -> Frame:
    # Books with several voices are under `mix/`, and have no reader's folder.
    readers = ids.str.extract("/(?:fe)?male/([^/]+)/")[0].fillna(UNKNOWN)
    return ids.to_frame("id").assign(
        label=BONAFIDE,
        speaker=readers,
        attack=UNKNOWN,
        language=ids.str[:2],
        architecture=UNKNOWN,
        original=ids,
    )
