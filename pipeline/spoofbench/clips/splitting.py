"""Dealing a corpus with no splits into some, so that no two share a value of one column."""

from collections.abc import Iterator, Mapping
from itertools import accumulate

import pandas as pd

from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import SPOOF, UNKNOWN
from spoofbench.base.settings import SPLITS, Split
from spoofbench.clips.membership import text_column
from spoofbench.clips.sampling import apportion


def split_by(
    clips: pd.DataFrame, column: str, shares: Mapping[Split, float], seed: int
) -> pd.Series:
    key = "split_by_speaker" if column == "speaker" else "split_by"
    values = text_column(clips, column)
    if column == "text":
        values = values.map(_words)
    if unknown := clips["id"][values.isin([UNKNOWN, ""])].tolist():
        raise SpoofbenchError(
            f"'{key}' needs every clip's {column}, and {examples(unknown)} have none. "
            f"Add a '{column}' column, or give the splits yourself."
        )
    if clips["split"].nunique() > 1:
        raise SpoofbenchError(
            f"'{key}' is for a corpus with no splits, and this one has them. "
            "Remove it, or keep one split with 'where: {split: ...}'."
        )
    dealt = sorted(values.unique(), key=lambda name: seeds.digest(seed, "split", name))
    if len(dealt) < len(shares):
        what = "speakers" if column == "speaker" else f"values of '{column}'"
        raise SpoofbenchError(
            f"'{key}' names {len(shares)} splits for {len(dealt)} {what}. Name fewer."
        )
    counts = apportion({split: shares[split] for split in SPLITS if split in shares}, len(dealt))
    split_of = {
        value: split
        for (split, count), end in zip(counts.items(), accumulate(counts.values()), strict=True)
        for value in dealt[end - count : end]
    }
    return values.map(split_of)


def _words(text: str) -> str:
    """A sentence is the same one however it is cased and punctuated."""
    return "".join(filter(str.isalnum, text.casefold()))


def stranded_attacks(clips: pd.DataFrame, column: str) -> Iterator[str]:
    """A warning, if some attack has too few values of the column to reach every split."""
    spoofs = clips[clips["label"] == SPOOF]
    counts = text_column(spoofs, column).groupby(spoofs["attack"]).nunique()
    if few := counts.index[counts < clips["split"].nunique()].tolist():
        named = ["the spoofs" if attack == UNKNOWN else attack for attack in few]
        yield (
            f"Warning: Some split gets none of {examples(named)}, for want of different values of "
            f"'{column}', as with a single synthetic voice. To have them in every split, divide by "
            "another column, as in 'split_by: {column: text, train: 0.8, test: 0.2}'."
        )
