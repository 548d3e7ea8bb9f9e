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
    compared = [(system, _compared(system)) for system in results.systems]
    for metric in ("eer", "accuracy", *RATES):
        pairs = [
            (system, versus) for system, found in compared for versus, m in found if m == metric
        ]
        to_clean = [(system.label, system, versus) for system, versus in pairs if versus == CLEAN]
        yield _table(results, to_clean, metric, "versus_clean", "each condition minus clean")
        to_others = [
            (f"{system.label} minus {rival_label(system, versus, results.systems)}", system, versus)
            for system, versus in pairs
            if versus != CLEAN
        ]
        yield _table(results, to_others, metric, "between_detectors", "detector minus detector")


def _compared(system: System) -> list[tuple[str, str]]:
    found = {
        (place.versus, metric): None
        for place, figures in system.rows.items()
        if place.versus and place.slice == ALL
        for metric in figures
    }
    return list(found)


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
