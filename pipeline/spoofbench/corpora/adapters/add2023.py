"""ADD 2023 track 2: partly fake Mandarin speech. We do not know the names of its archives."""

from pydantic import Field

from spoofbench.corpora.corpus import About
from spoofbench.corpora.published import Files, Frame, PublishedSpeech
from spoofbench.corpora.sources import Archive

RECORD = "https://zenodo.org/records/12176530"
SIZES = {"train": 53_093, "dev": 17_824}


class Add2023(PublishedSpeech):
    about = About(
        "ADD 2023 track 2",
        "CC BY-NC-ND 4.0",
        "Yi et al., ADD 2023: the Second Audio Deepfake Detection Challenge, arXiv:2305.13774",
        may_share=False,
    )
    archives = tuple(
        Archive(
            f"ADD2023_Track2_{part}",
            (),
            None,
            holds=rf"ADD2023_Track2_{part}/(?:label\.txt|wav/[^/]+\.wav)$",
        )
        for part in SIZES
    )
    only_from_disk = (
        f"ADD 2023 is not downloaded for you. Fetch and unpack {RECORD}, then set 'path', and no "
        "address, to the folder that holds ADD2023_Track2_train and ADD2023_Track2_dev."
    )

    dev_as_test: bool = Field(
        False, description="Make the official dev set the test split, which the corpus lacks."
    )

    def _part(self, split: str) -> str:
        return f"ADD2023_Track2_{'train' if split == 'train' else 'dev'}"

    def needs(self, archive: Archive) -> bool:
        return archive.name in map(self._part, self.expected_clips())

    def split_sizes(self) -> dict[str, int]:
        return {"train": SIZES["train"], "test" if self.dev_as_test else "dev": SIZES["dev"]}

    def read_split(self, members: Files, split: str) -> Frame:
        from spoofbench.corpora.segment_labels import parse_segment_labels

        return parse_segment_labels(*members.text(f"{self._part(split)}/label.txt"))

    def read(self, members: Files) -> Frame:
        clips = self.read_splits(members).assign(language="zh")
        self.compare_counts(members, clips["split"], self.expected_clips())
        if "test" in self.expected_clips():
            members.notes.append("The test split is the official development set.")
        audio = r"ADD2023_Track2_\w+/wav/(?P<key>[^/]+)\.wav$"
        return members.join(clips, audio, self.max_missing)
