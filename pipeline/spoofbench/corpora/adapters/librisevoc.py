"""LibriSeVoc: 13,201 LibriTTS utterances, each also rebuilt by six neural vocoders."""

from typing import Literal

from pydantic import Field

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import BONAFIDE, SPOOF, UNKNOWN
from spoofbench.corpora.corpus import About, ArenaSet, Repacked
from spoofbench.corpora.published import Files, Frame
from spoofbench.corpora.resynthesis import NOT_RESYNTHESISED, WithResynthesis
from spoofbench.corpora.sources import Archive, zenodo

LISTS = (
    "https://raw.githubusercontent.com/csun22/Synthetic-Voice-Detection-Vocoder-Artifacts/"
    "74b85277fe95583b23a2766bf45d15463c772ee5"
)
# For each split: the number of utterances, and the SHA-256 and size in bytes of its list file.
SPLIT_LISTS = {
    "train": (7_920, "b4a2e0774109cea56aba06c1930ea241c48653c18880f7be624134b523c56bde", 231_864),
    "dev": (2_640, "a2867104cd25609bd6003c7a8ea3e2a837c26d8a2a97e3807fde0732e0175271", 77_343),
    "test": (2_641, "ad101024f6b0a4381ab6977a3a44abe4839a5bab5ef89012951655737cd26fe2", 77_282),
}
REAL = "gt"
FOLDERS = (REAL, "diffwave", "melgan", "parallel_wave_gan", "wavegrad", "wavenet", "wavernn")
CLIP = rf"(?:{'|'.join(FOLDERS)}|pwg)/\d+_[^/]+"


class LibriSeVoc(WithResynthesis):
    about = About(
        "LibriSeVoc",
        "CC BY-SA 4.0",
        "Sun et al., AI-Synthesized Voice Detection Using Neural Vocoder Artifacts, "
        "CVPR Workshops 2023",
    )
    arena = ArenaSet("librisevoc", 13_201, 79_206)
    repacked = Repacked(
        "LibriSeVoc", 18_487, "13d69268a57afc7ebba2421d2a31730a390f1ff2", 3_000_000_000
    )
    shares_recordings = ("LibriTTS", None)
    archives = (
        *(
            Archive(
                f"{split}.txt",
                (f"{LISTS}/{split}.txt",),
                f"sha256:{sha256}",
                size_bytes,
                holds=rf"/{split}\.txt$",
                protocols=True,
                split=split,
                plain=True,
            )
            for split, (_, sha256, size_bytes) in SPLIT_LISTS.items()
        ),
        Archive(
            "LibriSeVoc.zip",
            zenodo(15127251, "LibriSeVoc.zip"),
            "md5:bee5261df62de16ef900861358afae08",
            45_046_253_997,
            holds=rf"/{CLIP}\.wav$",
        ),
    )
    typical_seconds = 9.5
    download_caveat = (
        "It is the copy on Zenodo that Speech DF Arena names; the authors link another."
    )

    selection: Literal["publisher", "arena"] = Field(
        "publisher",
        description="`arena` puts all clips in the test split, as Speech DF Arena does.",
    )

    def needs(self, archive: Archive) -> bool:
        return super().needs(archive) and not (archive.protocols and self.selection == "arena")

    def known_counts(self) -> dict[str, tuple[int, int]]:
        utterances = {split: facts[0] for split, facts in SPLIT_LISTS.items()}
        if self.selection == "arena":
            utterances = {"test": sum(utterances.values())}
        real = 1 if self.resynthesised == SPOOF else len(FOLDERS)
        return {split: (n * real, n * (len(FOLDERS) - real)) for split, n in utterances.items()}

    def read_split(self, members: Files, split: str) -> Frame:
        import pandas as pd

        text, name = members.text(f"{split}.txt")
        listed = text.split()
        if not listed or not all(file.endswith(".wav") for file in listed):
            raise SpoofbenchError(f"{name} is no list of .wav files. Restore the publisher's file.")
        return pd.DataFrame({"utterance": [file.removesuffix(".wav") for file in listed]})

    def read(self, members: Files) -> Frame:
        import pandas as pd

        audio = members.find(rf"(?:^|/)(?P<key>{CLIP})\.wav$")
        audio.index = audio.index.str.replace("^pwg/", "parallel_wave_gan/", regex=True)
        if self.selection == "arena":
            names = audio.index.str.replace("^.*/|_gen$", "", regex=True)
            listed = pd.DataFrame({"utterance": names.unique(), "split": "test"})
        else:
            listed = self.read_splits(members)
        clips = pd.concat((_copies(listed, folder) for folder in FOLDERS), ignore_index=True)
        self.compare_counts(members, clips["split"], self.expected_clips())
        return self.relabelled(members, members.with_audio(clips, audio, self.max_missing))


def _copies(listed: Frame, folder: str) -> Frame:
    is_real, names = folder == REAL, listed["utterance"]
    return listed.assign(
        id=f"{folder}/" + names + ("" if is_real else "_gen"),
        label=BONAFIDE if is_real else SPOOF,
        attack=UNKNOWN if is_real else folder,
        resynthesis=NOT_RESYNTHESISED if is_real else folder,
        speaker=names.str.extract("^([^_]*)")[0],
        language="en",
    )
