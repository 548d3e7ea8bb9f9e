"""Names for the columns of a key that has no header."""

from collections.abc import Collection
from unicodedata import normalize

import pandas as pd
import pyarrow as pa

from spoofbench.corpora.user_words import SPLIT_OF_WORD
from spoofbench.store import grid
from spoofbench.store.sheet import Sheet

LA_2021 = ("speaker", "id", "codec", "transmission", "attack", "label", "trim", "subset")
DF_STAGE_1 = ("speaker", "id", "codec", "source", "attack", "label", "trim", "subset")
HAD = ("id", "segments", "label")
# A key has one of these layouts only if its ids and labels are in the layout's columns.
LAYOUTS = (
    ("id", "attack", "label", "score"),
    ("speaker", "id", "environment", "attack", "label"),
    LA_2021,
    (
        *("speaker", "id", "gender", "codec", "codec_quality", "original"),
        *("attack_tag", "attack", "label", "unused"),
    ),
    (
        *("speaker", "id", "asv_room", "asv_mic", "dis_to_asv", "att_room", "att_mic", "att_d"),
        *("att_to_spk", "label", "trim", "subset"),
    ),
    (*DF_STAGE_1, "vocoder", "task", "team", "gender_pair", "language"),
)
SUBSETS = {"eval", "progress", "hidden"}
SPLITS = set(SPLIT_OF_WORD)


def subset_name(name: str) -> str:
    return normalize("NFKC", name).lower().rstrip(".").removesuffix("_track")


def subsets_in(clips: pd.DataFrame) -> list[str]:
    return [subset_name(name) for name in clips["subset"].dropna().unique()]


def is_had(sheet: Sheet) -> bool:
    """Whether this is a label file of HAD or ADD 2023, in which 1 is bona fide."""
    cells = list(sheet.cells.values())
    return len(cells) == len(HAD) and grid.share_matching(cells[1], r"\d-[TF]$") > 0.5


def official_names(sheet: Sheet, labelled: Collection[str]) -> dict[str, str]:
    """Each column's name in the official layout whose label is one of the `labelled` columns."""
    if is_had(sheet):
        return dict(zip(sheet.cells, HAD, strict=True))
    places = list(sheet.cells)
    for layout in LAYOUTS:
        if len(layout) == len(places) and places[layout.index("label")] in labelled:
            if "score" in layout and not grid.looks_numeric(sheet.cells[places[-1]]):
                break
            is_df = layout == LA_2021 and sheet.cells[places[1]][0].as_py().startswith("DF_")
            return dict(zip(places, DF_STAGE_1 if is_df else layout, strict=True))
    return {}


def name_by_content(cells: pa.Array) -> str | None:
    values = cells.unique()
    words = {subset_name(word) for word in values[: len(SPLITS) + 1].to_pylist()}
    return "subset" if words <= SUBSETS else "split" if words <= SPLITS else None
