"""MUSAN: music, speech and noise. It has no official division into training and test."""

from typing import TYPE_CHECKING

from spoofbench.corpora.corpus import About
from spoofbench.corpora.published import PublishedBank
from spoofbench.corpora.sources import Archive, openslr

if TYPE_CHECKING:
    import pandas as pd

    from spoofbench.corpora.members import Members

COUNTS = {"music": 660, "speech": 426, "noise": 930}
RECORDING = r"(?:music|speech|noise)/[^/]+/(?:music|speech|noise)-[^/]+"


class Musan(PublishedBank):
    about = About(
        "MUSAN",
        "CC BY 4.0; each source folder has its own LICENSE file",
        "Snyder, Chen and Povey, MUSAN: A Music, Speech, and Noise Corpus, arXiv:1510.08484",
    )
    archives = (
        Archive(
            "musan.tar.gz",
            openslr(17, "musan.tar.gz"),
            "md5:0c472d4fc0c5141eca47ad1ffeb2a7df",
            11_086_114_085,
            holds=rf"{RECORDING}\.wav$",
        ),
    )
    typical_seconds = 195.0

    def read(self, members: "Members") -> "pd.DataFrame":
        noise = members.without_protocol(rf"(?P<key>{RECORDING})\.wav$")
        categories = noise["id"].str.extract(r"^(\w+)/")[0]
        self.compare_counts(members, categories, COUNTS)
        return noise.assign(category=categories)
