"""The worst of several rates, and the largest gap, with intervals that allow for the choice."""

from collections.abc import Mapping
from dataclasses import replace
from math import inf, isfinite, nan

import numpy as np

from spoofbench.scoring.metrics.bootstrap import Figure, widest
from spoofbench.scoring.metrics.bounds import TAIL
from spoofbench.scoring.metrics.ranks import joint_intervals


def _ends_among(figure: Figure, count: int) -> tuple[float, float]:
    """The figure's interval, widened so that `count` such intervals hold together (Bonferroni)."""
    ends = figure.interval()
    if figure.evidence is None or not isfinite(sum(ends)):
        return ends
    return widest(ends, figure.evidence.ends(TAIL / count))


def worst_of(figures: Mapping[str, Figure]) -> Figure:
    """The highest figure, named in `which`. Of equal ones, it is the first.

    The true worst is no higher than its own upper end, whichever it is. But one of several may
    look bad by chance, so the lower ends of all that could be the worst must hold at once.
    """
    defined = {name: each for name, each in figures.items() if isfinite(each.value)}
    if not defined:
        return Figure(nan, 0)
    name = max(defined, key=lambda each: defined[each].value)
    worst = defined[name]
    found = Figure(worst.value, worst.n, evidence=worst.evidence, which=name)
    if not isfinite(sum(own := worst.interval())):
        return found
    contenders = [each for each in defined.values() if each.interval()[1] >= own[0]]
    contenders.sort(key=lambda each: -each.value)
    low = -inf
    for each, joint in zip(contenders, joint_intervals(contenders), strict=True):
        if each.interval()[0] > low:
            low = max(low, widest(joint, _ends_among(each, len(contenders)))[0])
    high = max(each.interval()[1] for each in contenders)
    return replace(found, ends=(low, high))


def largest_gap(figures: Mapping[str, Figure]) -> Figure:
    """The highest minus the lowest of two or more rates. The rates must not share clips."""
    names = sorted(figures, key=lambda name: figures[name].value)
    rates = [figures[name] for name in names]
    gap = rates[-1].value - rates[0].value
    found = Figure(gap, sum(each.n for each in rates), which=f"{names[-1]} minus {names[0]}")
    values, own = np.array([each.value for each in rates]), np.array([r.interval() for r in rates])
    if np.isnan(own).any():
        return found
    pairs = len(rates) * (len(rates) - 1) // 2
    joint = np.array([_ends_among(each, pairs) for each in rates])
    # Newcombe's interval for each difference: the two distances to the ends add in squares.
    gaps, others = values[:, None] - values, ~np.eye(len(rates), dtype=bool)
    lows = gaps - np.hypot((values - joint[:, 0])[:, None], joint[:, 1] - values)
    highs = gaps + np.hypot((own[:, 1] - values)[:, None], values - own[:, 0])
    return replace(found, ends=(max(float(lows[others].max()), 0), float(highs[others].max())))
