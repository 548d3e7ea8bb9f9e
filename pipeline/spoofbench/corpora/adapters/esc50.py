"""ESC-50: 2,000 five-second clips of 50 kinds of sound, in five folds."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from spoofbench.base.settings import as_list
from spoofbench.corpora.corpus import About
from spoofbench.corpora.published import AS_SET, Files, Frame, PublishedBank
from spoofbench.corpora.sources import Archive

CLIP = r"\d-\d+-[A-Z]+-\d+"
COUNTS = {f"fold {fold}": 400 for fold in range(1, 6)}
Folds = Annotated[list[Literal[1, 2, 3, 4, 5]], BeforeValidator(as_list), AS_SET]


class Esc50(PublishedBank):
    about = About(
        "ESC-50",
        "CC BY-NC 3.0; the ESC-10 subset is CC BY",
        "Piczak, ESC: Dataset for Environmental Sound Classification, ACM Multimedia 2015",
    )
    archives = (
        Archive(
            "ESC-50-master.zip",
            ("https://github.com/karoldvl/ESC-50/archive/master.zip",),
            "md5:7771e4b9d86d0945acce719c7a59305a",
            600_000_000,
            holds=rf"audio/{CLIP}\.wav$",
            also_holds=r"meta/esc50\.csv$",
            unstable=True,
        ),
    )
    typical_seconds = 5.0

    test_folds: Folds = Field(
        [5], min_length=1, description="The folds for testing. The others are for training."
    )

    def read(self, members: Files) -> Frame:
        from spoofbench.corpora.protocol import parse_csv

        columns = ("filename", "fold", "category", "esc10", "src_file")
        rows = parse_csv(*members.text("meta/esc50.csv"), columns)
        self.compare_counts(members, "fold " + rows["fold"], COUNTS)
        tested = rows["fold"].isin([str(fold) for fold in self.test_folds])
        noise = rows[["fold", "category"]].assign(
            id=rows["filename"].str.removesuffix(".wav"),
            esc10=rows["esc10"].map(lambda word: "yes" if word.lower() == "true" else "no"),
            pool=tested.map({True: "test", False: "train"}),
            # Several clips may be cut from one Freesound recording.
            group=rows["src_file"],
        )
        return members.join(noise, rf"audio/(?P<key>{CLIP})\.wav$", max_missing=0)
