"""HAD, the Half-truth Audio Detection corpus: Mandarin utterances with a few words replaced."""

from spoofbench.corpora.corpus import About
from spoofbench.corpora.published import Files, Frame, PublishedSpeech
from spoofbench.corpora.sources import Archive, zenodo

SIZES = {"train": 53_100, "dev": 17_800, "test": 9_072}


class Had(PublishedSpeech):
    about = About(
        "HAD",
        "CC BY 4.0",
        "Yi et al., Half-Truth: A Partially Fake Audio Detection Dataset, Interspeech 2021, "
        "pp. 1654-1658",
    )
    archives = (
        Archive(
            "HAD.zip",
            zenodo(10377492, "HAD.zip"),
            "md5:4daef62a7cf20c71b052635c968ece1c",
            8_073_665_280,
            holds=r"HAD_[^/]+\.wav$|HAD_\w+_label\.txt$|HAD_(?:train|dev|test)/[^/]+\.zip$",
            nested=True,
        ),
    )
    language = "zh"
    rounded_splits = ("train", "dev")
    # Every test clip is partly fake, by a third party's count. Other splits' counts are unknown.
    label_counts = {"test": (0, SIZES["test"])}

    def holds_any(self, archive: Archive, ids: list[str], members: Files) -> bool:
        """A copy may still have a split's audio in its inner zip. Those clips are not missing."""
        zipped = members.find(r"(?P<key>HAD_[a-z]+)/[^/]+\.zip$", copies_allowed=True).index
        return not all(each.startswith(tuple(zipped)) for each in ids)

    def split_sizes(self) -> dict[str, int]:
        return SIZES

    def read_split(self, members: Files, split: str) -> Frame:
        from spoofbench.corpora.segment_labels import parse_segment_labels

        return parse_segment_labels(*members.text(f"HAD_{split}_label.txt"))

    def audio_pattern(self) -> str:
        # Matched by file stem alone, as users unpack the corpus into different folders.
        splits = "|".join(self.expected_clips())
        return rf"/(?P<key>HAD_(?:{splits})_[^/]+)\.wav$"
