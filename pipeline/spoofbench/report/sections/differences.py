"""Paired differences: each condition against clean, and detector against detector."""

from collections.abc import Iterator

from spoofbench.base.schema import CLEAN
from spoofbench.report.blocks import Block, Cell, Table
from spoofbench.report.metric_tables import paired_tests, rival_label
from spoofbench.report.results import BenchmarkResults, Lookup, System
from spoofbench.scoring.evaluate.evaluation import ALL
from spoofbench.scoring.metrics.operating import RATES
from spoofbench.scoring.metrics.table import metric_named

CAPTION = (
    "In percentage points. Both sides are resampled together, so the 95 % interval is that of "
    "the difference. One that includes 0 leaves its sign open."
)


def differences(results: BenchmarkResults) -> Iterator[Block]:
    yield paired_tests(results.systems, Lookup(CLEAN), "eer", "Clean EER", ["clean_eer"])
    yield paired_tests(results.systems, Lookup(ALL), "mean_eer", "Mean EER", ["mean_eer"])
    compared = (system.compared_by for system in results.systems)
    for metric in dict.fromkeys(["eer", *compared, "accuracy", *RATES]):
        pairs = [(each, versus) for each in results.systems for versus in _versus(each, metric)]
        to_clean = [(system.label, system, versus) for system, versus in pairs if versus == CLEAN]
        yield _table(results, to_clean, metric, "versus_clean", "each condition minus clean")
        to_others = [
            (f"{system.label} minus {rival_label(system, versus, results.systems)}", system, versus)
            for system, versus in pairs
            if versus != CLEAN
        ]
        yield _table(results, to_others, metric, "between_detectors", "detector minus detector")


def _versus(system: System, metric: str) -> list[str]:
    """What this metric of the system was compared with: clean speech, or other detectors."""
    places = (at for at, figures in system.rows.items() if at.slice == ALL and metric in figures)
    return list(dict.fromkeys(place.versus for place in places if place.versus))


def _table(
    results: BenchmarkResults,
    columns: list[tuple[str, System, str]],
    metric: str,
    name: str,
    what: str,
) -> Table:
    rows: list[list[Cell]] = []
    for condition in results.conditions_of([system for _, system, _ in columns]):
        places = [(system, Lookup(condition, versus=versus)) for _, system, versus in columns]
        if any(metric in system.at(place) for system, place in places):
            rows.append([condition, *(system.number(place, metric) for system, place in places)])
    headings = ["Condition", *(heading for heading, _, _ in columns)]
    title = f"{metric_named(metric).label}: {what}"
    return Table([metric, name], title, headings, rows, CAPTION, folded=metric in RATES)
