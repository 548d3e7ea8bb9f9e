"""SONAR: clips of eight recent generators, and real speech from LibriTTS."""

from typing import Self

from pydantic import model_validator

from spoofbench.base.schema import UNKNOWN
from spoofbench.corpora.corpus import About, ArenaSet, Repacked
from spoofbench.corpora.published import Files, Frame, PublishedSpeech, labels_of
from spoofbench.corpora.sources import Archive

DRIVE = "https://drive.google.com/drive/folders/1kSqjuHiElNigCvGxD6sVKiyVaXA3xO5A"
REAL = "real_samples"
COUNTS = {
    REAL: 2_274,
    "xTTS": 600,
    "OpenAI": 600,
    "FlashSpeech": 118,
    "VoiceBox": 104,
    "AudioGen": 100,
    "VALLE": 95,
    "NaturalSpeech3": 32,
    "PromptTTS2": 25,
}
# OpenAI's `.wav` files hold MP3. Speech DF Arena's copy has them converted, in this folder.
CONVERTED = "OpenAI_fixed"
CLIP = f"(?:{'|'.join([*COUNTS, CONVERTED])})/[^/]+"
PROMPTS = r"seedtts_testset/.+\.wav"


class Sonar(PublishedSpeech):
    about = About(
        "SONAR",
        "not stated; do not redistribute",
        "Li, Chen and Wei, SONAR: A Synthetic AI-Audio Detection Framework and Benchmark, "
        "arXiv:2410.04324",
        may_share=False,
    )
    arena = ArenaSet("sonar", 2_274, 1_674, converts_to_wav=True)
    repacked = Repacked("SONAR", 3_948, "eca7c72ebdf0f7936a644605a56735ac8564dbd9")
    shares_recordings = ("LibriTTS", None)
    archives = (
        Archive("SONAR_dataset.zip", (), None, holds=rf"/{CLIP}\.wav$", also_holds=PROMPTS),
    )
    typical_seconds = 7.3

    @model_validator(mode="after")
    def _require_copy(self) -> Self:
        if self.path is None and not self.sources()[0].urls:
            raise ValueError(
                f"SONAR is only on Google Drive. Fetch {DRIVE} and set 'path' to the folder or its "
                "zip, or take a third party's Parquet copy, as the preset 'arena' does."
            )
        return self

    def read(self, members: Files) -> Frame:
        files = members.without_protocol(rf"(?:^|/)(?P<key>{CLIP})\.wav$")
        if prompts := len(members.find(f"(?P<key>{PROMPTS})$", copies_allowed=True)):
            members.notes.append(
                f"The {prompts:,} clips of seedtts_testset are real speech, not that system's "
                "output. They are left out, as in Speech DF Arena."
            )
        converted = files["id"].str.startswith(f"{CONVERTED}/")
        if converted.any():
            originals = files["id"].str.startswith("OpenAI/").any()
            used = "is ignored in favour of" if originals else "stands in for"
            members.notes.append(f"The converted copy {CONVERTED} {used} the publisher's OpenAI.")
            files = files[~converted] if originals else files
        ids = files["id"].str.replace(f"^{CONVERTED}/", "OpenAI/", regex=True)
        folder = ids.str.extract("^([^/]+)")[0]
        self.compare_counts(members, folder, COUNTS, self.max_missing)
        return files.assign(
            id=ids,
            split="test",
            **labels_of(folder, REAL),
            speaker=ids.str.extract(rf"^{REAL}/(\d+)_")[0].fillna(UNKNOWN),
        )
