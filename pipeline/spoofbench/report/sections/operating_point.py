"""Real flagged and fakes passed, at the one threshold that a detector keeps in every condition."""

from collections.abc import Iterator

from spoofbench.base.schema import CLEAN
from spoofbench.config.scoring import Scoring
from spoofbench.report.blocks import Block, Cell, Record, Table, known
from spoofbench.report.metric_tables import detector_by_condition
from spoofbench.report.results import BenchmarkResults, Lookup, System
from spoofbench.report.terms import WORST_INTERVAL
from spoofbench.scoring.evaluate.condition import OPERATING_POINT
from spoofbench.scoring.evaluate.evaluation import DECLINED_COUNTS
from spoofbench.scoring.evaluate.operating_point import (
    DECLARED,
    DEV_RATE,
    TEST_EER,
    TEST_RATE,
    in_words,
    percent,
)
from spoofbench.scoring.metrics.operating import FAKES_PASSED, RATES
from spoofbench.scoring.metrics.table import metric_named

BPCERS = ("bpcer_at_apcer_10", "bpcer_at_apcer_5")


def threshold_words(origin: str, scoring: Scoring) -> str:
    """The words that complete the sentence "The threshold is ..."."""
    if origin == DECLARED:
        return "the detector's own"
    aim = "the EER"
    if origin in (DEV_RATE, TEST_RATE) and scoring.target:
        aim = f"{percent(scoring.target[1])} {in_words(scoring.target[0])}"
    return f"set for {aim} on clean {'test' if origin in (TEST_RATE, TEST_EER) else 'dev'} clips"


def operating_point(results: BenchmarkResults, scoring: Scoring) -> Iterator[Block]:
    systems = [s for s in results.systems if s.threshold_origin or set(RATES) & set(s.metrics())]
    yield _thresholds(systems, scoring)
    caption = (
        "A rate far from the EER means that the scores have shifted, even if their order survives. "
        "Intervals include the uncertainty of a threshold that was set on clips."
    )
    for rate in RATES:
        yield detector_by_condition(results, results.with_metric(rate), rate, caption)
    yield _worst(systems)
    yield _bpcers(systems)
    yield _declined(results)


def _thresholds(systems: list[System], scoring: Scoring) -> Table:
    rows: list[Record] = []
    for system in systems:
        origin = system.threshold_origin
        place = Lookup(system.conditions[0], OPERATING_POINT, origin)
        rows.append(
            {
                "Detector": system.label,
                "Threshold": system.number(place, "threshold"),
                "Which is": threshold_words(origin, scoring) if origin else "none: it gives labels",
                **system.numbers(Lookup(CLEAN), RATES, shaded=True),
            }
        )
    caption = (
        "Clean speech. The threshold is a raw score; with folds, the mean of their own. It is "
        "rounded here, so deploy the value in metrics.csv."
    )
    return Table.of(["thresholds"], "Thresholds", rows, caption, for_paper=True)


def _worst(systems: list[System]) -> Table:
    columns = ["Detector"]
    for rate in RATES:
        columns += [metric_named(f"worst_{rate}").heading, "In condition"]
    rows: list[list[Cell]] = []
    for system in (system for system in systems if len(system.conditions) > 1):
        place = system.overall
        rows.append([system.label])
        for metric in (f"worst_{rate}" for rate in RATES):
            rows[-1] += [system.number(place, metric, shaded=True), system.which(place, metric)]
        rows[-1].append(system.number(place, f"laundered_{FAKES_PASSED}", shaded=True))
    return Table(
        ["worst_conditions"],
        "The worst conditions",
        [*columns, metric_named(f"laundered_{FAKES_PASSED}").heading],
        rows,
        f"Over the conditions that the detector scored. {WORST_INTERVAL}",
    )


def _bpcers(systems: list[System]) -> Table:
    rows: list[Record] = [
        {"Detector": system.label, **system.numbers(Lookup(CLEAN), BPCERS, shaded=True)}
        for system in systems
        if BPCERS[0] in system.at(Lookup(CLEAN))
    ]
    caption = "Clean speech. Each figure has a threshold of its own, found on these clips."
    return Table.of(["bpcer"], "What it costs to hold back the worst attack", rows, caption)


def _declined(results: BenchmarkResults) -> Table:
    rows: list[list[Cell]] = []
    for system in results.systems:
        for condition in system.conditions:
            counts = [system.number(Lookup(condition), m) for m in DECLINED_COUNTS]
            if any(known(number.value) for number in counts):
                rows.append([system.label, condition, *counts])
    return Table(
        ["declined"],
        "Declined clips",
        ["Detector", "Condition", "Real clips", "Fakes"],
        rows,
        "The service gave no score for them, so they are in no figure.",
        for_paper=True,
    )
