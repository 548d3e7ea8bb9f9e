"""Paired differences between conditions and between detectors."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from spoofbench.base.schema import CLEAN
from spoofbench.scoring.evaluate.evaluation import (
    ALL,
    DECLINED_COUNTS,
    OWN_CONDITIONS,
    Figures,
    Place,
)
from spoofbench.scoring.metrics.bootstrap import difference
from spoofbench.scoring.metrics.table import BUILT_IN, metric_named


def by_condition(figures: Mapping[Place, Figures]) -> dict[Place, dict[str, Figures]]:
    """Each model's unsliced figures by condition, keyed by its place with the condition `all`."""
    models: dict[Place, dict[str, Figures]] = defaultdict(dict)
    for place, named in figures.items():
        # A service that declined every clip of a condition has not scored that condition.
        if place.slice == ALL and place.is_compared and named.keys() - DECLINED_COUNTS:
            models[place._replace(condition=ALL)][place.condition] = named
    return models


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
