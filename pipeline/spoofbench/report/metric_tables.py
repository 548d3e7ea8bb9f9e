"""The shapes of table that several sections use."""

from collections.abc import Sequence

from spoofbench.report.blocks import Cell, Table, count
from spoofbench.report.metric_names import heading_of
from spoofbench.report.results import Place, Results, System


def clip_count(systems: Sequence[System], places: Sequence[Place], metric: str) -> Cell:
    """One count if all agree, else their range."""
    trials = (system.trials(place, metric) for system in systems for place in places)
    counts = {n for n in trials if n and n > 0}
    if len(counts) > 1:
        return f"{min(counts):,.0f} to {max(counts):,.0f}"
    return count(next(iter(counts), None))


def detector_by_condition(
    results: Results, systems: list[System], metric: str, caption: str = "", task: str = ""
) -> Table:
    rows = [
        [
            condition,
            *(system.number(Place(condition), metric, shaded=True) for system in systems),
            clip_count(systems, [Place(condition)], metric),
        ]
        for condition in results.conditions_of(systems)
    ]
    return Table(
        [task, metric, "by_condition"],
        f"{heading_of(metric)} by condition and detector",
        ["Condition", *(system.label for system in systems), "n"],
        rows,
        caption,
        heat_map=True,
    )


def metric_by_condition(
    system: System, metrics: Sequence[str], name: str, title: str, caption: str, folded: bool
) -> Table:
    rows: list[list[Cell]] = [
        [condition, *(system.number(Place(condition), metric) for metric in metrics)]
        for condition in system.conditions
    ]
    columns = ["Condition", *map(heading_of, metrics)]
    title = f"{title}: {system.label}"
    return Table([name, system.label], title, columns, rows, caption, folded=folded)
