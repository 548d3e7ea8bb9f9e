"""LibriSpeech and mini LibriSpeech: real speech only, to be spoofed by vocoders or generators."""

from typing import Any, Self

from pydantic import Field, field_validator

from spoofbench.base.errors import examples, suggest
from spoofbench.base.schema import BONAFIDE, UNKNOWN
from spoofbench.base.settings import Split, Words
from spoofbench.corpora.corpus import About
from spoofbench.corpora.published import Files, Frame, PublishedSpeech
from spoofbench.corpora.sources import Archive, openslr

# OpenSLR resource, MD5, size in bytes, utterances.
PARTS = {
    "dev-clean-2": (31, "6d7ab67ac6a1d2c993d050e16d61080d", 126_046_265, 1_089),
    "train-clean-5": (31, "5df7d4e78065366204ca6845bb08f490", 332_954_390, 1_519),
    "dev-clean": (12, "42e2234ba48799c1f50f24a7926300a1", 337_000_000, 2_703),
    "dev-other": (12, "c8d0bcc9cca99d4f8b62fcc847357931", 314_000_000, 2_864),
    "test-clean": (12, "32fa31d27d2e1cad72775fee3f4849a9", 346_663_984, 2_620),
    "test-other": (12, "fb5a50374b501bb3bac4815ee91d3135", 328_757_843, 2_939),
    "train-clean-100": (12, "2a93770f6d5c6c964bc36631d331a522", 6_300_000_000, 28_539),
    "train-clean-360": (12, "c0e676e450a7ff2f54aeade5171606fa", 23_000_000_000, 104_014),
    "train-other-500": (12, "d1a0fd59409feb2c614ce4d30c387708", 30_000_000_000, 148_688),
}
MINI_PART_OF = {"dev-clean-2": "dev-clean", "train-clean-5": "train-clean-100"}


class LibriSpeech(PublishedSpeech):
    about = About(
        "LibriSpeech",
        "CC BY 4.0",
        "Panayotov et al., Librispeech: An ASR corpus based on public domain audio books, "
        "ICASSP 2015, pp. 5206-5210",
    )
    shares_recordings = ("LibriTTS", None)
    archives = tuple(
        Archive(
            f"{part}.tar.gz",
            openslr(resource, f"{part}.tar.gz"),
            f"md5:{md5}",
            size_bytes,
            holds=rf"(?:^|/){part}/\d+/\d+/[^/]+\.(?:flac|txt)$",
            also_holds=r"/SPEAKERS\.TXT$",
        )
        for part, (resource, md5, size_bytes, _) in PARTS.items()
    )
    typical_seconds = 10.0

    parts: dict[Split, Words] = Field(
        {"train": ["train-clean-5"], "test": ["dev-clean-2"]},
        min_length=1,
        description="The parts that make each split. Default: mini LibriSpeech.",
    )

    @field_validator("parts")
    @classmethod
    def _check_parts(cls, parts: dict[Any, list[str]]) -> dict[Any, list[str]]:
        names = [name for listed in parts.values() for name in listed]
        for name in names:
            if name not in PARTS:
                raise ValueError(f"there is no part '{name}'. {suggest(name, PARTS)}")
        wholes = [MINI_PART_OF.get(name, name) for name in names]
        if shared := sorted({whole for whole in wholes if wholes.count(whole) > 1}):
            raise ValueError(f"the clips of {examples(shared)} would be used twice. Keep one part.")
        if not all(parts.values()):
            raise ValueError("a split has no part. Give it one, or leave it out.")
        return parts

    def _chosen_parts(self) -> dict[str, str]:
        wanted = self.expected_clips()
        return {
            part: split for split in self.parts if split in wanted for part in self.parts[split]
        }

    def needs(self, archive: Archive) -> bool:
        return archive.name.removesuffix(".tar.gz") in self._chosen_parts()

    def narrowed_to(self, archive: Archive) -> Self:
        part = archive.name.removesuffix(".tar.gz")
        return self.model_copy(update={"parts": {self._chosen_parts()[part]: [part]}})

    def known_counts(self) -> dict[str, tuple[int, int]]:
        return {split: (sum(PARTS[p][3] for p in parts), 0) for split, parts in self.parts.items()}

    def read(self, members: Files) -> Frame:
        import pandas as pd

        chosen = self._chosen_parts()
        clips = pd.concat(
            [self._read_part(members, part).assign(split=split) for part, split in chosen.items()],
            ignore_index=True,
        )
        self.compare_counts(members, clips["part"], {part: PARTS[part][3] for part in chosen})
        numbers = clips["id"].str.extract(r"(\d+)-(\d+)")
        sexes = _sexes(members)
        return clips.assign(
            label=BONAFIDE,
            speaker=numbers[0],
            chapter=numbers[1],
            sex=numbers[0].map(lambda speaker: sexes.get(speaker, UNKNOWN)),
            language="en",
        )

    def _read_part(self, members: Files, part: str) -> Frame:
        import pandas as pd

        chapter = rf"(?:^|/){part}/\d+/\d+/"
        audio = rf"{chapter}(?P<key>\d+-\d+-\d+)\.flac$"
        transcripts = members.texts(members.find(rf"{chapter}(?P<key>[^/]+)\.trans\.txt$"))
        if not transcripts:
            return members.without_protocol(audio).assign(part=part)
        # The transcripts are the only list of what should be there.
        lines = (line.split() for text in transcripts for line in text.splitlines())
        texts = {line[0]: " ".join(line[1:]) for line in lines if line}
        listed = pd.DataFrame(sorted(texts.items()), columns=["id", "text"], dtype="str")
        return members.join(listed, audio, self.max_missing).assign(part=part)


def _sexes(members: Files) -> dict[str, str]:
    # Every archive has a copy of SPEAKERS.TXT.
    copies = members.texts(members.find(r"(?P<key>SPEAKERS\.TXT)$", copies_allowed=True))
    if not copies:
        members.notes.append("There is no SPEAKERS.TXT, so the column 'sex' is unknown.")
    rows = (line.split("|") for text in copies for line in text.splitlines())
    words = {"F": "female", "M": "male"}
    return {row[0].strip(): words.get(row[1].strip(), UNKNOWN) for row in rows if len(row) > 1}
