"""The seeded samples that `limit` takes. They depend on the ids, never on the order of rows."""

from collections.abc import Iterator, Mapping
from heapq import merge
from itertools import islice

import numpy as np
import pandas as pd

from spoofbench.base import seeds
from spoofbench.clips.membership import text_column
from spoofbench.config.clips import PerClass


def sample(clips: pd.DataFrame, limit: int | PerClass | None, seed: int) -> pd.DataFrame:
    if limit is None or clips.empty:
        return clips
    if isinstance(limit, int):
        return _stratified_sample(clips, limit, seed, ("label", "attack"))
    classes = (group for _, group in clips.groupby(text_column(clips, "label")))
    return pd.concat(_nested_sample(group, limit.per_class, seed) for group in classes)


def _shuffled(clips: pd.DataFrame, seed: int) -> pd.DataFrame:
    ranks = clips["id"].map(lambda clip_id: seeds.digest(seed, "limit", clip_id))
    return clips.loc[ranks.sort_values().index]


def _nested_sample(clips: pd.DataFrame, count: int, seed: int) -> pd.DataFrame:
    if len(clips) <= count:
        return clips
    clips = _shuffled(clips, seed)
    attacks, speakers = (pd.factorize(clips[column])[0] for column in ("attack", "speaker"))
    return clips.iloc[list(islice(_spread(attacks, speakers), count))]


def _spread(attacks: np.ndarray, speakers: np.ndarray) -> Iterator[int]:
    """All rows, ordered so that the first n are spread over attacks and speakers, for any n.

    The next row is from the attack with the smallest share of its clips taken (Adams's method). So
    each attack gives one before any gives two, and then in proportion to its size. Within the
    attack a speaker is chosen likewise. Ties go by the speaker's share taken over all attacks.
    """
    sizes = np.bincount(speakers)
    given = np.zeros_like(sizes)

    def rows_of(attack: int) -> Iterator[int]:
        rows = np.flatnonzero(attacks == attack)
        rows = rows[np.argsort(speakers[rows], kind="stable")]
        present, starts, counts = np.unique(speakers[rows], return_index=True, return_counts=True)
        taken = np.zeros_like(counts)
        while True:
            shares = taken / counts
            due = np.flatnonzero(shares == shares.min())
            chosen = due[np.argmin(given[present[due]] / sizes[present[due]])]
            taken[chosen] += 1
            given[present[chosen]] += 1
            yield int(rows[starts[chosen] + taken[chosen] - 1])

    def turns(attack: int, size: int) -> Iterator[tuple[float, int]]:
        return ((taken / size, attack) for taken in range(size))

    attack_sizes = np.bincount(attacks).tolist()
    queues = [rows_of(attack) for attack in range(len(attack_sizes))]
    for _, attack in merge(*(turns(*each) for each in enumerate(attack_sizes))):
        yield next(queues[attack])


def apportion(weights: Mapping[str, float], total: int) -> dict[str, int]:
    """Divide `total` into integers in proportion to `weights`, each at least 1 if possible."""
    quotas = {key: total * weight / sum(weights.values()) for key, weight in weights.items()}
    least = int(total >= len(weights))
    counts = {key: max(int(quota), least) for key, quota in quotas.items()}
    while sum(counts.values()) < total:
        counts[max(counts, key=lambda key: quotas[key] - counts[key])] += 1
    while sum(counts.values()) > total:
        spare = [key for key in counts if counts[key] > least]
        counts[min(spare, key=lambda key: quotas[key] - counts[key])] -= 1
    return counts


def _stratified_sample(
    clips: pd.DataFrame, limit: int, seed: int, strata: tuple[str, ...]
) -> pd.DataFrame:
    if len(clips) <= limit:
        return clips
    if not strata:
        return _shuffled(clips, seed).iloc[:limit]
    groups = dict(iter(clips.groupby(text_column(clips, strata[0]), sort=True)))
    counts = apportion({name: len(group) for name, group in groups.items()}, limit)
    return pd.concat(
        _stratified_sample(group, counts[name], seed, strata[1:]) for name, group in groups.items()
    )
