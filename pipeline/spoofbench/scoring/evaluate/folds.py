"""Means over the folds of a task."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean

import numpy as np

from spoofbench.scoring.evaluate.breakdowns import (
    CROSS,
    GAP,
    WORST,
    compare_groups,
    over_cells,
    worst_rates,
)
from spoofbench.scoring.evaluate.evaluation import (
    ALL,
    DECLINED_COUNTS,
    MEAN,
    STD,
    Figures,
    Place,
)
from spoofbench.scoring.metrics.bootstrap import Figure, average_of
from spoofbench.scoring.metrics.bounds import Tally
from spoofbench.scoring.metrics.table import metric_named


def over_folds(figures: Mapping[Place, Figures]) -> dict[Place, Figures]:
    """The mean and sample standard deviation over the folds that have a figure, or a total."""
    by_place: dict[Place, list[Figures]] = defaultdict(list)
    summary: dict[Place, Figures] = defaultdict(dict)
    for place, named in figures.items():
        if place.fold and place.slice not in (WORST, GAP, CROSS):
            by_place[place._replace(fold=MEAN)].append(named)
    for place, folds in by_place.items():
        # Test folds hold different clips and speakers. The folds of another split share theirs.
        are_disjoint = place.split == "test"
        for metric in {name: None for f in folds for name in f if "confusion:" not in name}:
            each = [fold[metric] for fold in folds if metric in fold]
            # A class has no figure in a fold that lacks its clips.
            each = [figure for figure in each if figure.n or np.isfinite(figure.value)] or each
            values, sizes = [figure.value for figure in each], [figure.n for figure in each]
            n = sum(sizes) if are_disjoint else max(sizes)
            if metric_named(metric).unit == "count":
                # Every fold has the declined clips of the whole condition.
                adds_up = are_disjoint and metric not in DECLINED_COUNTS
                summary[place][metric] = Figure(sum(values), n) if adds_up else each[0]
                continue
            mean = replace(average_of(each), n=n)
            summary[place][metric] = _of_all_folds(mean, each) if are_disjoint else mean
            spread = float(np.std(values, ddof=1)) if len(each) > 1 else np.nan
            summary[place._replace(fold=STD)][metric] = Figure(spread, n)
    for place in dict.fromkeys(at._replace(fold=MEAN) for at in figures if at.fold):
        if place.slice in (WORST, GAP, CROSS):
            summary[place] = _among_slices(place, summary)
    return dict(summary)


def _of_all_folds(mean: Figure, folds: list[Figure]) -> Figure:
    """The mean, with the speakers and errors of all folds behind it."""
    units, evidence = sum(each.units for each in folds), None
    if len(found := [each.evidence for each in folds if each.evidence]) == len(folds):
        tallies = tuple(map(Tally.joined, *(each.tallies for each in found)))
        evidence = replace(found[0], rate=fmean(each.rate for each in found), tallies=tallies)
    new = mean.new_attacks and replace(mean.new_attacks, units=units)
    return replace(mean, units=units, evidence=evidence, new_attacks=new)


def _among_slices(place: Place, means: Mapping[Place, Figures]) -> Figures:
    """The worst of the slices' means, or their gap. Each fold may have another worst slice."""
    own = {(at.slice, at.slice_value): each for at, each in means.items() if at[:6] == place[:6]}
    if place.slice == CROSS:
        cells = {
            (name.partition(":")[2], attack): each["eer"]
            for (name, attack), each in own.items()
            if name.startswith(f"{CROSS}:")
        }
        return over_cells(cells, own[ALL, ALL]["eer"].n)
    slices = {value: each for (name, value), each in own.items() if name == place.slice_value}
    if place.slice == WORST:
        return worst_rates(slices)
    are_groups = any("too_small" in each for each in slices.values())
    return compare_groups(slices) if are_groups else {}
