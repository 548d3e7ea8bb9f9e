"""AudioMNIST: spoken digits. It has no spoofs, and folds in place of splits."""

import json
from typing import Any

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import UNKNOWN
from spoofbench.corpora.corpus import About
from spoofbench.corpora.published import Files, Frame, PublishedSpeech
from spoofbench.corpora.sources import Archive

COMMIT = "630d7dab4c040882834de6fa21baf9a60372accd"
CLIPS = 30_000
METADATA = "audioMNIST_meta.txt"
# The official folds are made of these groups of speakers.
GROUPS = {
    "digit_group": {
        "A": "01 06 07 16 19 23 28 34 35 46 53 56",
        "B": "02 08 09 17 24 29 36 37 39 48 54 57",
        "C": "03 10 14 20 25 30 38 40 43 49 55 58",
        "D": "04 11 12 15 21 27 31 41 44 47 50 59",
        "E": "05 13 18 22 26 32 33 42 45 51 52 60",
    },
    "sex_group": {
        "P": "36 47 56 02 44 50",
        "Q": "12 26 57 25 37 45",
        "R": "28 43 52 41 48 53",
        "S": "58 59 60 07 23 38",
    },
}
FEMALE_SPEAKERS = "12 26 28 36 43 47 52 56 57 58 59 60"
MISSPELLINGS = {"vr-romm": "vr-room", "brasilian": "brazilian"}
MAX_AGE = 120


class AudioMnist(PublishedSpeech):
    about = About(
        "AudioMNIST",
        "MIT",
        "Becker et al., AudioMNIST: Exploring Explainable Artificial Intelligence for Audio "
        "Analysis on a Simple Benchmark, Journal of the Franklin Institute 361, 2024, pp. 418-428",
    )
    archives = (
        Archive(
            f"AudioMNIST-{COMMIT}.zip",
            (f"https://github.com/soerenab/AudioMNIST/archive/{COMMIT}.zip",),
            "sha256:f0420069d684baff1688658d1ba53316f9b3f742a7d0ab2963a064c591f9c573",
            1_000_000_000,
            holds=r"/\d\d/\d_\d\d_\d+\.wav$|audioMNIST_meta\.txt$",
            unstable=True,
        ),
    )
    typical_seconds = 0.65

    def split_sizes(self) -> dict[str, int]:
        return {"test": CLIPS}

    def read(self, members: Files) -> Frame:
        import pandas as pd

        clips = members.without_protocol(r"/\d\d/(?P<key>\d_\d\d_\d+)\.wav$")
        clips[["digit", "speaker", "repetition"]] = clips["id"].str.split("_", expand=True)
        metadata = _read_metadata(members)
        names = sorted(clips["speaker"].unique())
        if absent := [name for name in names if name not in metadata]:
            members.notes.append(
                f"{METADATA} lacks speaker {examples(absent, 60)}. Their sex is taken from the "
                "published list, and the rest is unknown."
            )
        speakers = pd.DataFrame([_describe(name, metadata.get(name, {})) for name in names])
        clips = clips.merge(speakers, on="speaker").assign(split="test", language="en")
        self.compare_counts(members, clips["split"], self.split_sizes())
        return clips


def _read_metadata(members: Files) -> dict[str, dict[str, Any]]:
    text, name = members.text(METADATA)
    try:
        return {speaker: dict(entry) for speaker, entry in json.loads(text).items()}
    except (ValueError, TypeError, AttributeError) as cause:
        raise SpoofbenchError(
            f"{name} is not JSON with an entry per speaker ({cause}). Restore the publisher's file."
        ) from None


def _describe(speaker: str, entry: dict[str, Any]) -> dict[str, str]:
    def word(key: str) -> str:
        tidy = str(entry.get(key) or "").strip().lower().rstrip("?")
        return MISSPELLINGS.get(tidy, tidy) or UNKNOWN

    listed_sex = "female" if speaker in FEMALE_SPEAKERS.split() else "male"
    age = word("age")
    return {
        "speaker": speaker,
        "sex": word("gender") if entry.get("gender") else listed_sex,
        # One speaker's age is given as 1234.
        "age": age if age.isdecimal() and int(age) <= MAX_AGE else UNKNOWN,
        "accent": word("accent"),
        "native_speaker": word("native speaker"),
        "origin": str(entry.get("origin") or UNKNOWN).strip(),
        "room": word("recordingroom"),
        **{
            column: next((name for name in groups if speaker in groups[name].split()), UNKNOWN)
            for column, groups in GROUPS.items()
        },
    }
