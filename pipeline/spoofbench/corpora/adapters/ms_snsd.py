"""The noise of MS-SNSD, fetched file by file: the repository also holds a great deal of speech."""

from dataclasses import replace
from typing import Self

from pydantic import Field, model_validator

from spoofbench.corpora.corpus import About
from spoofbench.corpora.published import Files, Frame, OnGitHub, PublishedBank
from spoofbench.corpora.sources import Archive, GitTree

REPOSITORY = "microsoft/MS-SNSD"
COMMIT = "fe61c4ba0d9ac8dd7e23d719cc79f8947e1dc742"
COUNTS = {"train": 128, "test": 51}
SAME_CATEGORY = {"AirportAnnouncement": "AirportAnnouncements", "Neighbor": "NeighborSpeaking"}
NOISE = r"noise_(?:train|test)/[^/]+\.wav"


class MsSnsd(OnGitHub, PublishedBank):
    about = About(
        "MS-SNSD",
        "CC0 (Freesound) and CC BY-SA 3.0 (DEMAND)",
        "Reddy et al., A Scalable Noisy Speech Dataset and Online Subjective Test Framework, "
        "Interspeech 2019, pp. 1816-1820",
    )
    archives = (
        GitTree(
            "MS-SNSD",
            (),
            f"git:{COMMIT}",
            700_000_000,
            holds=f"{NOISE}$",
            known_file="noise_test/Babble_1.wav",
        ),
    )
    typical_seconds = 120.0

    commit: str = Field(COMMIT, pattern="^[0-9a-f]{40}$", description="The commit to fetch.")

    def overridden(self, archive: Archive) -> Archive:
        tree = replace(archive, checksum=f"git:{self.commit}")
        return self.at_commit(tree, REPOSITORY, self.commit)

    @model_validator(mode="after")
    def _refuse_checksum(self) -> Self:
        if any(download.checksum for download in self.downloads.values()):
            raise ValueError(
                "downloads: each file's checksum comes from the commit's listing. "
                "Set 'commit' or 'listing_url' instead."
            )
        return self

    def read(self, members: Files) -> Frame:
        noise = members.without_protocol(r"(?P<key>noise_(?:train|test)/[^/]+)\.wav$")
        parts = noise["id"].str.extract(r"noise_(\w+)/(.+?)(?:_\d+)?$")
        self.compare_counts(members, parts[0], COUNTS)
        return noise.assign(pool=parts[0], category=parts[1].replace(SAME_CATEGORY))
