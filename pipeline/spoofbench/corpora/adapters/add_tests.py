"""The test sets of ADD 2022 (tracks 1 and 3.2) and ADD 2023 (track 1.2): Mandarin, no speakers."""

from dataclasses import replace
from functools import partial
from typing import ClassVar

from spoofbench.corpora.corpus import About, ArenaSet
from spoofbench.corpora.published import Files, Frame, PublishedSpeech
from spoofbench.corpora.sources import Archive, in_parts, split_zip_names, zenodo

ADD_2022 = About(
    "ADD 2022",
    "CC BY-NC-ND 4.0",
    "Yi et al., ADD 2022: the First Audio Deep Synthesis Detection Challenge, arXiv:2202.08433",
    may_share=False,
)
ADD_2023 = replace(
    ADD_2022,
    citation="Yi et al., ADD 2023: the Second Audio Deepfake Detection Challenge, arXiv:2305.13774",
)


def _files_of_2022(record: int, labels: str, folder: str, names: list[str]) -> tuple[Archive, ...]:
    urls = partial(zenodo, record)
    return (
        Archive(labels, urls(labels), None, holds=f"/{labels}$", protocols=True, plain=True),
        *in_parts(names, urls, rf"(?:^|/){folder}/.+\.wav$"),
    )


def _files_of_2023(record: int, folder: str) -> tuple[Archive, ...]:
    names = [f"track1_2-{folder}.tar.gz.{n:02d}" for n in range(8)]
    holds = rf"(?:^|/){folder}/(?:label\.txt|.+\.wav)$"
    return tuple(in_parts(names, partial(zenodo, record), holds))


class AddTest(PublishedSpeech):
    labels_file: ClassVar[str]
    folder: ClassVar[str]
    """The audio's folder. Tracks reuse file names, so only the folder distinguishes them."""
    language = "zh"
    label_fields: ClassVar[tuple[str, ...]] = ("id", "label")

    def read_split(self, members: Files, split: str) -> Frame:
        clips = members.protocol(self.labels_file, self.label_fields)
        return clips.assign(id=clips["id"].str.removesuffix(".wav"))

    def audio_pattern(self) -> str:
        return rf"(?:^|/){self.folder}/(?:wav/)?(?P<key>[^/]+)\.wav$"


class Add2022Track1(AddTest):
    about = replace(ADD_2022, title="ADD 2022 track 1")
    arena = ArenaSet("add_2022_track_1", 31_334, 77_865)
    labels_file, folder = "track1_label.txt", "track1test"
    archives = _files_of_2022(10843991, labels_file, folder, split_zip_names(folder, 9))
    typical_seconds = 3.5


class Add2022Track3(AddTest):
    about = replace(ADD_2022, title="ADD 2022 track 3.2, round 2")
    arena = ArenaSet("add_2022_track_3", 20_776, 106_085)
    labels_file, folder = "track3_R2_label.txt", "track32test"
    # Other loaders read the number as the attack, but the publisher does not say what it means.
    label_fields = ("id", "label", "label_number")
    archives = _files_of_2022(
        12188055, labels_file, folder, [f"track32test.zip.{n:03d}" for n in range(1, 12)]
    )
    typical_seconds = 3.3


class Add2023Round1(AddTest):
    about = replace(ADD_2023, title="ADD 2023 track 1.2, round 1")
    arena = ArenaSet("add_2023_round_1", 80_000, 31_976)
    labels_file, folder = "testR1/label.txt", "testR1"
    archives = _files_of_2023(12175884, folder)
    typical_seconds = 5.5


class Add2023Round2(AddTest):
    about = replace(ADD_2023, title="ADD 2023 track 1.2, round 2")
    arena = ArenaSet("add_2023_round_2", 87_500, 30_977)
    labels_file, folder = "testR2/label.txt", "testR2"
    archives = _files_of_2023(12176326, folder)
    typical_seconds = 4.9
