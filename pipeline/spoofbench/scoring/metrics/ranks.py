"""Ranks, and intervals that hold for several differences at once."""

from collections.abc import Sequence
from math import isfinite, nan
from typing import NamedTuple

import numpy as np

from spoofbench.scoring.metrics.bootstrap import Figure, difference, left_out, widest

# Error rates are ratios of counts, so means that are equal may still differ by rounding.
DIGITS = 12


class Rank(NamedTuple):
    """1 is the best, and equal values share a rank. None where undefined."""

    rank: int | None = None
    rank_low: int | None = None
    rank_high: int | None = None


def joint_intervals(figures: Sequence[Figure]) -> list[tuple[float, float]]:
    """Intervals that all hold their true values 95 % of the time (Mandel and Betensky, 2008).

    Each figure's percentiles are moved outwards alike, until 95 % of the resamples lie within all
    of them. A single figure keeps its own interval, and one that has none gets NaN.
    """
    ends = [(nan, nan)] * len(figures)
    usable = [at for at, figure in enumerate(figures) if isfinite(sum(figure.percentiles()))]
    if not usable:
        return ends
    rows = np.array([figures[at].resamples for at in usable])
    rows = rows[:, ~np.isnan(rows).any(axis=0)]
    if not (count := rows.shape[1]):
        return ends
    places = np.argsort(np.argsort(rows, axis=1, kind="stable"), axis=1)
    # For each resample, its smallest distance from an end of any figure's sorted resamples.
    depths = np.sort(np.minimum(places, count - 1 - places).min(axis=0))
    for at, row in zip(usable, np.sort(rows, axis=1), strict=True):
        figure, outside = figures[at], depths[2 * left_out(figures[at].units, count)]
        least = widest(figure.ends, (figure.value - figure.margin, figure.value + figure.margin))
        ends[at] = widest((row[outside], row[-1 - outside]), least)
    return ends


def is_at_least(rise: float, least: float) -> bool:
    """A comparison that a float's rounding error does not decide."""
    return round(rise - least, DIGITS) >= 0


def rises(figure: Figure, base: Figure, least: float, gap: Figure | None = None) -> bool:
    """Whether the figure is `least` or more above the base, with a paired interval above 0.

    Where no intervals were asked for, the values decide. `gap` is their stored difference.
    """
    gap = gap or difference(figure, base)
    if not is_at_least(gap.value, least):
        return False
    if isfinite(low := gap.interval()[0]):
        return low > 0
    return not figure.interval()[0] <= base.interval()[1]


def ranks(figures: Sequence[Figure]) -> list[Rank]:
    """The rank of each figure, lowest first. All figures must share their resamples.

    A figure's 95 % range leaves out only the ranks of those that are surely better or worse, by
    joint intervals of its differences from all the others (as in Mogstad et al., 2023).
    """
    defined = {at: figure for at, figure in enumerate(figures) if isfinite(figure.value)}
    return [
        _rank(figure, [defined[other] for other in defined if other != at])
        if at in defined
        else Rank()
        for at, figure in enumerate(figures)
    ]


def ranks_with_new_attacks(figures: Sequence[Figure]) -> list[dict[str, int | None]]:
    """Each rank and its range, and the range that holds if the attacks are drawn anew too."""
    fixed, new = ranks(figures), [Rank()] * len(figures)
    if any(figure.new_attacks for figure in figures):
        new = ranks([figure.new_attacks or figure for figure in figures])
    columns = []
    for own, other in zip(fixed, new, strict=True):
        ends = [end for end in (*own[1:], *other[1:]) if end and other.rank_low]
        low, high = min(ends, default=None), max(ends, default=None)
        columns.append(own._asdict() | {"new_attacks_rank_low": low, "new_attacks_rank_high": high})
    return columns


def _rank(figure: Figure, others: list[Figure]) -> Rank:
    gaps = [difference(figure, other) for other in others]
    rank = 1 + sum(round(gap.value, DIGITS) > 0 for gap in gaps)
    if not isfinite(sum(figure.interval())):
        return Rank(rank)
    ends = joint_intervals(gaps)
    better = sum(round(low, DIGITS) > 0 for low, _ in ends)
    worse = sum(round(high, DIGITS) < 0 for _, high in ends)
    return Rank(rank, 1 + better, 1 + len(others) - worse)
