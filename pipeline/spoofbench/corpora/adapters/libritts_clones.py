"""Short clips of LibriTTS, and of its voices cloned by F5-TTS and StyleTTS 2."""

import hashlib

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import UNKNOWN
from spoofbench.corpora.corpus import About
from spoofbench.corpora.locations import read_bytes
from spoofbench.corpora.published import Files, Frame, OnGitHub, PublishedSpeech, labels_of
from spoofbench.corpora.sources import Archive, GitTree

NAME = "icassp26_sqa_detect"
REPOSITORY = f"michael-kuhlmann/{NAME}"
COMMIT = "39e34454a677b6fa748def2ead083fd6ef7a08f1"
# What `LC_ALL=C bash -c 'sha256sum *_control/*.wav | sha256sum'` prints in the folder audio/.
CHECKSUM = "sha256:3dde47840d00d01c29749123b2208f8a77ceb4e3ae47084f197169695e35dbbe"
REAL = "natural"
COUNTS = {REAL: 191, "f5": 189, "styletts2": 197}
# The folders that end in `_detected` were picked for their low quality, and are left out.
CLIP = f"(?:{'|'.join(COUNTS)})_control/[^/]+"


class LibriTtsClones(OnGitHub, PublishedSpeech):
    about = About(
        "LibriTTS with F5-TTS and StyleTTS 2 clones",
        "not stated; LibriTTS is CC BY 4.0",
        "The listening test of 'Speech quality-based localization of low-quality speech and "
        f"text-to-speech synthesis artefacts', github.com/{REPOSITORY}, 2025",
        may_share=False,
    )
    archives = (
        GitTree(
            NAME,
            (),
            CHECKSUM,
            49_653_128,
            holds=rf"audio/{CLIP}\.wav$",
            known_file="audio/natural_control/1089_134686_000006_000001_0.wav",
            is_checked_when_read=True,
        ),
    )
    label_counts = {"test": (COUNTS[REAL], sum(COUNTS.values()) - COUNTS[REAL])}
    shares_recordings = ("LibriTTS", None)
    typical_seconds = 1.8

    def overridden(self, archive: Archive) -> Archive:
        return self.at_commit(archive, REPOSITORY, COMMIT)

    def read(self, members: Files) -> Frame:
        clips = members.without_protocol(rf"audio/(?P<key>{CLIP})\.wav$")
        self._verify(clips)
        system = clips["id"].str.extract("(.+)_control/")[0]
        return clips.assign(
            split="test",
            **labels_of(system.replace("f5", "f5_tts"), REAL),
            # A fake's file name lists two utterances. The fake has the voice of the second.
            speaker=clips["id"].str.extract(r".*(?:/|__)(\d+)_")[0].fillna(UNKNOWN),
            language="en",
        )

    def _verify(self, clips: Frame) -> None:
        """One checksum covers the names and bytes of all files, so it checks a git clone too."""
        algorithm, _, expected = str(self.source(NAME).checksum).partition(":")
        lines = "".join(
            f"{hashlib.new(algorithm, read_bytes(clip)).hexdigest()}  {clip['id']}.wav\n"
            for clip in clips.sort_values("id").to_dict("records")
        )
        if (found := hashlib.new(algorithm, lines.encode()).hexdigest()) != expected:
            remedy = (
                f"Check out commit {COMMIT} in {self.path}, or remove 'path' to download them"
                if self.path
                else f"Check 'mirror' and 'listing_url', delete resources/{self.kind} and run again"
            )
            raise SpoofbenchError(
                f"{self.kind}: these {len(clips):,} files are not the {sum(COUNTS.values())} "
                f"published ones: their checksum is {algorithm}:{found}, not {expected}. {remedy}. "
                f"To use them as they are, give theirs under 'downloads: {{{NAME}: "
                "{checksum: ...}}'."
            )
