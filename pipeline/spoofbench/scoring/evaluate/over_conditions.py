"""Each model's figures over all conditions of a split, and the warnings that they call for."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from math import isfinite

from spoofbench.base.errors import examples
from spoofbench.base.schema import CLEAN
from spoofbench.scoring.evaluate import alarms
from spoofbench.scoring.evaluate.comparisons import by_condition
from spoofbench.scoring.evaluate.evaluation import (
    ALL,
    OWN_CONDITIONS,
    Evaluation,
    Figures,
    Note,
    Place,
    with_training,
)
from spoofbench.scoring.evaluate.laundering import laundering, open_to_attacker
from spoofbench.scoring.evaluate.split_scorer import SplitScorer
from spoofbench.scoring.metrics.bootstrap import Figure, average_of
from spoofbench.scoring.metrics.extremes import worst_of
from spoofbench.scoring.metrics.operating import FAKES_PASSED, RATES
from spoofbench.scoring.metrics.ranks import rises

ByCondition = dict[str, Figures]


def over_conditions(
    scorer: SplitScorer, measured: Mapping[Place, Figures], stoi: Mapping[str, float]
) -> Evaluation:
    """The summaries and warnings. Detectors are compared on the conditions that all scored."""
    models = {at: each for at, each in by_condition(measured).items() if at.split == scorer.split}
    scored: dict[str, set[str]] = defaultdict(set)
    for place, conditions in models.items():
        scored[place.detector].update(conditions)
    results = Evaluation()
    if not scored:
        return results
    shared = set.intersection(*scored.values())
    results.add(_summaries(scorer, models, shared, stoi))
    own = dict(results.figures)
    if wider := [name for name in scored if scored[name] != shared]:
        every = set.union(*scored.values())
        found = _summaries(scorer.only(wider), models, every, stoi)
        found = {place: figures for place, figures in found.items() if place.condition == ALL}
        results.add({at._replace(slice=OWN_CONDITIONS): each for at, each in found.items()})
        own |= found
        text = (
            "Where detectors are compared, mean, worst and laundered figures cover only the "
            "conditions that every detector scored, so they leave out "
            f"{examples(sorted(every - shared))}. In metrics.csv, the slice '{OWN_CONDITIONS}' has "
            "them over all of a detector's conditions."
        )
        results.notes += (
            Note(name, "warning", text, scorer.split, "shared_conditions") for name in wider
        )
    if scorer.split == "test":
        for place, conditions in models.items():
            results.notes += _alarms(scorer, place, conditions.get(CLEAN, {}), own.get(place, {}))
    return results


def _summaries(
    scorer: SplitScorer,
    models: Mapping[Place, ByCondition],
    chosen: Collection[str],
    stoi: Mapping[str, float],
) -> dict[Place, Figures]:
    found: dict[Place, Figures] = defaultdict(dict)
    names = {each.name for each in scorer.detectors}
    for place, every in models.items():
        # Clean comes first, so that a condition which only equals it is not called the worst.
        names_in_order = sorted(every, key=lambda name: name != CLEAN)
        conditions = {name: every[name] for name in names_in_order if name in chosen}
        if place.detector in names and len(conditions) > 1:
            found[place].update(_mean_and_worst(conditions))
    stoi = {name: value for name, value in stoi.items() if name in chosen}
    if stoi.keys() - {CLEAN}:
        choices = open_to_attacker(stoi, scorer.scoring.intelligible_stoi)
        for place, figures in laundering(scorer, choices).items():
            found[place] |= figures
    return dict(found)


def _mean_and_worst(conditions: ByCondition) -> Iterator[tuple[str, Figure]]:
    for metric in ("eer", *RATES):
        if figures := {name: each[metric] for name, each in conditions.items() if metric in each}:
            if metric == "eer":
                yield "mean_eer", average_of(list(figures.values()))
            # A condition in which a class has no scores may be the worst one.
            is_known = sum(isfinite(each.value) for each in figures.values()) == len(conditions)
            yield f"worst_{metric}", worst_of(figures if is_known else {})


def _alarms(scorer: SplitScorer, place: Place, clean: Figures, overall: Figures) -> Iterator[Note]:
    model = place.detector, place.trained_on
    point = next((each.point for at, each in scorer.tunings.items() if at[:2] == model), None)
    is_own = place.trained_on in ("", scorer.benchmark.name)
    where = "" if is_own else f"the model trained on {place.trained_on}"
    for text in alarms.of_target(clean, point) if point else ():
        yield Note(place.detector, "warning", text, where, "threshold")
    # The first page words this. It cannot test the paired difference, which is not stored.
    after, before = overall.get("laundered_fakes_passed"), clean.get(FAKES_PASSED)
    if after and before and rises(after, before, scorer.scoring.breaking_rise):
        where = with_training(f"{place.split}/{CLEAN}", "" if is_own else place.trained_on)
        yield Note(place.detector, "warning", "Laundering passes more fakes.", where, "laundering")
