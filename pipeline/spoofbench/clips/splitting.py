"""Divides a corpus that has no splits, so that no two splits share a value of one column."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import CLEAN, NO_VALUE, SPOOF, UNKNOWN
from spoofbench.base.settings import SPLITS, Split
from spoofbench.clips.membership import text_column
from spoofbench.clips.sampling import apportion
from spoofbench.store.index import read_index
from spoofbench.store.lock import DEALT, Entry, changed_settings, read_lock

DEAL_KEYS = ("seed", "split_by_speaker", "split_by")


def split_by(
    clips: pd.DataFrame,
    column: str,
    shares: Mapping[Split, float],
    seed: int,
    locked: Mapping[str, str] | None = None,
) -> pd.Series:
    """Each clip's split. `locked` maps the digests of values assigned before to their splits."""
    key = "split_by_speaker" if column == "speaker" else "split_by"
    values = _values(clips, column)
    if unknown := clips["id"][values.isin(NO_VALUE)].tolist():
        raise SpoofbenchError(
            f"'{key}' needs every clip's {column}, and {examples(unknown)} have none. "
            f"Add a '{column}' column, or give the splits yourself."
        )
    if clips["split"].nunique() > 1:
        raise SpoofbenchError(
            f"'{key}' is for a corpus with no splits, and this one has them. "
            "Remove it, or keep one split with 'where: {split: ...}'."
        )
    digests = {value: _digest(value, seed) for value in values.unique()}
    what = "speakers" if column == "speaker" else f"values of '{column}'"
    if len(digests) < len(shares):
        raise SpoofbenchError(
            f"'{key}' names {len(shares)} splits, and the number of {what} is {len(digests)}. "
            "Name fewer splits."
        )
    split_of = _deal(sorted(digests.values()), shares, locked or {})
    if empty := [split for split in shares if split not in split_of.values()]:
        raise SpoofbenchError(
            f"The corpus has none of the {what} that the lock dealt to {examples(empty)}, and the "
            f"others stay in their splits. Restore them, or change the shares of '{key}' to deal "
            "all anew."
        )
    return values.map({value: split_of[digest] for value, digest in digests.items()})


def _deal(
    digests: list[str], shares: Mapping[Split, float], locked: Mapping[str, str]
) -> dict[str, str]:
    """New values go to the splits that are furthest below their share, an empty one first."""
    split_of = {digest: locked[digest] for digest in digests if digest in locked}
    new = [digest for digest in digests if digest not in locked]
    due = apportion({split: shares[split] for split in SPLITS if split in shares}, len(digests))
    held, given = Counter(split_of.values()), dict.fromkeys(due, 0)
    for _ in new:
        neediest = max(due, key=lambda split: (not held[split], due[split] - held[split]))
        held[neediest] += 1
        given[neediest] += 1
    return split_of | dict(zip(new, Counter(given).elements(), strict=True))


def _values(clips: pd.DataFrame, column: str) -> pd.Series:
    values = text_column(clips, column)
    return values.map(_words) if column == "text" else values


def _words(text: str) -> str:
    """Drop case and punctuation, so that variants of one sentence compare equal."""
    return "".join(filter(str.isalnum, text.casefold()))


def _digest(value: str, seed: int) -> str:
    """A digest that orders the values, and replaces a value in the lock, which is published."""
    return seeds.digest(seed, "split", value)[:16]


def locked_deal(benchmark: str, settings: Mapping[str, Any]) -> dict[str, str]:
    """The locked split of each value's digest, if the seed, column and shares are unchanged."""
    return {
        digest: split
        for split, entries in read_lock(benchmark)["splits"].items()
        if (entry := entries.get(CLEAN))
        and not any(changed_settings(entry["settings"].get(k), settings.get(k)) for k in DEAL_KEYS)
        for digest in entry.get(DEALT, [])
    }


def with_deal(about: Entry) -> Entry:
    """Add `dealt` to a clean manifest's entry. A value that left the corpus keeps its split."""
    benchmark, split, settings = about["benchmark"], about["split"], about["settings"]
    if about["condition"] != CLEAN or not settings.keys() & {"split_by", "split_by_speaker"}:
        return about
    column = settings.get("split_by", {}).get("column", "speaker")
    if column == "voice" and "generators" in settings:
        column = "corpus_voice"
    clips = read_index(benchmark, split, columns=["id", "_original", column]).to_pandas()
    values = _values(clips[clips["id"] == clips["_original"]], column).unique()
    before = {digest for digest, at in locked_deal(benchmark, settings).items() if at == split}
    return {**about, DEALT: sorted(before | {_digest(each, settings["seed"]) for each in values})}


def stranded_attacks(clips: pd.DataFrame, column: str) -> Iterator[str]:
    """A warning, if the bona fide clips or some attack do not reach every split."""
    attacks = clips["attack"].replace(UNKNOWN, "the spoofs")
    kinds = attacks.where(clips["label"] == SPOOF, "the bona fide clips")
    counts = clips["split"].groupby(kinds).nunique()
    if few := counts.index[counts < clips["split"].nunique()].tolist():
        yield (
            f"Warning: Some split gets none of {examples(few)}, for want of different values of "
            f"'{column}', as with a single synthetic voice. To have them in every split, divide by "
            "another column, as in 'split_by: {column: text, train: 0.8, test: 0.2}'."
        )
