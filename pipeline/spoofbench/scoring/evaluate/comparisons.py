"""Figures derived from others: means over folds, and paired differences."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from spoofbench.base.schema import CLEAN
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
    OWN_CONDITIONS,
    STD,
    Figures,
    Place,
)
from spoofbench.scoring.metrics.bootstrap import Figure, average_of, difference
from spoofbench.scoring.metrics.bounds import Tally
from spoofbench.scoring.metrics.table import BUILT_IN, metric_named


def by_condition(figures: Mapping[Place, Figures]) -> dict[Place, dict[str, Figures]]:
    """Each model's unsliced figures by condition, keyed by its place with the condition `all`."""
    models: dict[Place, dict[str, Figures]] = defaultdict(dict)
    for place, named in figures.items():
        # A service that declined every clip of a condition has not scored that condition.
        if place.slice == ALL and place.is_compared and named.keys() - DECLINED_COUNTS:
            models[place._replace(condition=ALL)][place.condition] = named
    return models


def over_folds(figures: Mapping[Place, Figures]) -> dict[Place, Figures]:
    """The mean and sample standard deviation over the folds that have a figure; counts add up."""
    by_place: dict[Place, list[Figures]] = defaultdict(list)
    summary: dict[Place, Figures] = defaultdict(dict)
    for place, named in figures.items():
        if place.fold and place.slice not in (WORST, GAP, CROSS):
            by_place[place._replace(fold=MEAN)].append(named)
    for place, folds in by_place.items():
        for metric in {name: None for f in folds for name in f if "confusion:" not in name}:
            each = [fold[metric] for fold in folds if metric in fold]
            # A class has no figure in a fold that lacks its clips.
            each = [figure for figure in each if figure.n or np.isfinite(figure.value)] or each
            values, n = [figure.value for figure in each], sum(figure.n for figure in each)
            if metric_named(metric).unit == "count":
                # Every fold has the declined clips of the whole condition.
                total = each[0] if metric in DECLINED_COUNTS else Figure(sum(values), n)
                summary[place][metric] = total
                continue
            mean = replace(average_of(each), n=n)
            # Test folds hold different speakers; the folds of another split share theirs.
            summary[place][metric] = _of_all_folds(mean, each) if place.split == "test" else mean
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


def _differences(this: Figures, that: Figures, same_task: bool) -> Figures:
    classes = [{metric for metric in side if metric.startswith("f1:")} for side in (this, that)]
    same_classes = same_task and classes[0] == classes[1]
    metrics = (metric_named(name) for name in {**BUILT_IN, **this} if name in this and name in that)
    return {
        metric.name: difference(this[metric.name], that[metric.name])
        for metric in metrics
        if metric.paired and (same_classes or metric.source != "decisions")
    }


def versus_clean(figures: Mapping[Place, Figures]) -> dict[Place, Figures]:
    return {
        place._replace(versus=CLEAN): _differences(named, figures[clean], same_task=True)
        for place, named in figures.items()
        if place.is_compared
        and place.condition != CLEAN
        and (clean := place._replace(condition=CLEAN)) in figures
    }


def between_detectors(
    figures: Mapping[Place, Figures], names: Sequence[str]
) -> dict[Place, Figures]:
    """The paired differences of each pair of detectors, as the later minus the earlier.

    Models are matched by what they were trained on. A detector with one model is taken from
    every model of a detector with several, whichever comes first.
    """
    # The places, grouped by all fields but the model's, then by detector.
    groups: dict[Place, dict[str, list[Place]]] = defaultdict(lambda: defaultdict(list))
    for place in figures:
        if place.is_compared and place.slice != OWN_CONDITIONS:
            setting = place._replace(detector="", task="", trained_on="")
            groups[setting][place.detector].append(place)
    found = {}
    for models in groups.values():
        for position, later in enumerate(names):
            for earlier in names[:position]:
                for this, that in _pairs(models[later], models[earlier]):
                    if this.task == that.task or not this.fold:
                        found[this._replace(versus=f"detector:{that.detector}")] = _differences(
                            figures[this], figures[that], this.task == that.task
                        )
    return found


def _pairs(later: list[Place], earlier: list[Place]) -> list[tuple[Place, Place]]:
    if len(earlier) == 1:
        return [(this, earlier[0]) for this in later]
    if len(later) == 1:
        return [(this, later[0]) for this in earlier]
    return [
        (this, that) for this in later for that in earlier if this.trained_on == that.trained_on
    ]
