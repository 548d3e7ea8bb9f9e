"""Spoofing-aware speaker verification, as in ASVspoof 5 track 2: min a-DCF and t-EER.

A trial is a claimed speaker and a clip. It is a target, a non-target or a spoof, and a higher
score accepts it.
"""

from math import nan

import numpy as np
from numpy.typing import NDArray

from spoofbench.scoring.metrics.bootstrap import Figure, Units, ratio, share_of
from spoofbench.scoring.metrics.bounds import Origins
from spoofbench.scoring.metrics.detection import Floats
from spoofbench.scoring.metrics.ranking import nearest_to_zero
from spoofbench.scoring.metrics.tandem import FALSE_ACCEPT_COST, P_NONTARGET, P_SPOOF, P_TARGET
from spoofbench.scoring.metrics.trials import cost_of, optimism

Kinds = NDArray[np.intp]
"""Positions in `KINDS`."""
KINDS = ("target", "nontarget", "spoof")
TARGET, NONTARGET, SPOOFED = range(3)
_COSTS = np.array([P_TARGET, FALSE_ACCEPT_COST * P_NONTARGET, FALSE_ACCEPT_COST * P_SPOOF])
_CONSTANT_ANSWER = min(_COSTS[0], _COSTS[1:].sum())
GRID_POINTS = 1000


def _a_dcf(rejected: list[Floats]) -> Floats:
    """The a-DCF, from each kind's rejected trials at rising thresholds. The last rejects all."""
    target, nontarget, spoof = (ratio(count, count[..., -1:]) for count in rejected)
    cost = _COSTS[0] * target + _COSTS[1] * (1 - nontarget) + _COSTS[2] * (1 - spoof)
    return cost / _CONSTANT_ANSWER


def min_a_dcf(
    scores: Floats, kinds: Kinds, units: Units, weights: Floats, origins: Origins
) -> Figure:
    """The min a-DCF, relative to the best constant answer. NaN if a kind has no trial."""
    if len(np.unique(kinds)) < len(KINDS):
        return Figure(nan, len(scores))
    thresholds, places = np.unique(scores, return_inverse=True)
    sides = [kinds == kind for kind in range(len(KINDS))]
    costs = _a_dcf([np.bincount(places + 1, side, len(thresholds) + 1).cumsum() for side in sides])
    value = float(costs.min())
    if not len(weights):
        return Figure(value, len(scores))
    # A minimum lies at a target's score, or at an end. Resamples use a grid of those.
    shares = np.linspace(0, 1, GRID_POINTS) ** 2
    cuts = np.quantile(places[sides[TARGET]], shares, method="nearest")
    cuts = np.unique([*cuts, costs.argmin()])
    count, unit_count = len(cuts) + 2, weights.shape[1]
    cells = (np.searchsorted(cuts, places, "right") + 1) * unit_count + units
    tables = [np.bincount(cells, side, count * unit_count).reshape(count, -1) for side in sides]
    lowest = _a_dcf([weights @ table.cumsum(axis=0).T for table in tables]).min(axis=1)
    lowest = np.clip(lowest + 2 * optimism(value, lowest), 0, 1)
    # Resamples understate the cost where errors are few. The rates' own bounds do not.
    wrong = (places >= costs.argmin()) != sides[TARGET]
    rates = [share_of(wrong[side], units[side], origins[side], weights) for side in sides]
    low, high = np.clip(cost_of(rates, _COSTS / _CONSTANT_ANSWER).ends, 0, 1).tolist()
    return Figure(value, len(scores), lowest, min(rate.units for rate in rates), (low, high))


def _rejected(scores: Floats, kinds: Kinds) -> list[Floats]:
    """Each kind's share below each trial in turn. Of tied trials, targets are rejected first."""
    ordered = kinds[np.lexsort((kinds, scores))]
    return [np.append(0, np.cumsum(ordered == k)) / (kinds == k).sum() for k in np.unique(kinds)]


def t_eer(cm_scores: Floats, asv_scores: Floats, kinds: Kinds) -> float:
    """The concurrent tandem EER (Kinnunen et al., 2023), by the organisers' search.

    It is the common value of the tandem's miss rate and its two false accept rates, at the pair
    of thresholds where they are equal. NaN if the search finds no such pair.
    """
    if len(np.unique(kinds)) < len(KINDS):
        return nan
    cm_miss, caught = _rejected(cm_scores, (kinds == SPOOFED).astype(np.intp))
    cm_accept = 1 - caught
    miss, nontarget, spoof = _rejected(asv_scores, kinds)
    usable = miss < (1 - nontarget) / 2 + (1 - spoof) / 2
    miss, nontarget, spoof = miss[usable], 1 - nontarget[usable], 1 - spoof[usable]

    def gap(at: Kinds) -> Floats:
        accepts = (1 - cm_miss[at]) * nontarget / 2 + cm_accept[at] * spoof / 2
        return cm_miss[at] + (1 - cm_miss[at]) * miss - accepts

    # The gap rises with the CM threshold, so all ASV thresholds bisect it together.
    at = nearest_to_zero(gap, len(miss), len(cm_miss))
    apart = np.abs(ratio(nontarget, spoof) - ratio(cm_accept[at], 1 - cm_miss[at]))
    return nan if np.isnan(apart).all() else float((spoof * cm_accept[at])[np.nanargmin(apart)])
