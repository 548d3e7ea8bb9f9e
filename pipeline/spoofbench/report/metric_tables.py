"""The shapes of table that several sections use."""

from collections.abc import Sequence

from spoofbench.report.blocks import Cell, Number, Record, Table, count
from spoofbench.report.paper import best_across
from spoofbench.report.results import BenchmarkResults, Lookup, System
from spoofbench.report.terms import PAIRED
from spoofbench.scoring.metrics.operating import RATES
from spoofbench.scoring.metrics.table import metric_named

NOT_SCORED = "(not scored)"


def clip_count(systems: Sequence[System], places: Sequence[Lookup], metric: str) -> Cell:
    """The number of clips if it is the same everywhere, else its range."""
    trials = (system.trials(place, metric) for system in systems for place in places)
    counts = {n for n in trials if n and n > 0}
    if len(counts) > 1:
        return f"{min(counts):,.0f} to {max(counts):,.0f}"
    return count(next(iter(counts), None))


def detector_by_condition(
    results: BenchmarkResults, systems: list[System], metric: str, caption: str = "", task: str = ""
) -> Table:
    asked = [
        each.name
        for each in results.benchmark.conditions
        if not each.probe
        and any(s.split in each.splits and s.detector.takes(each.name) for s in systems)
    ]
    rows = [
        [
            condition,
            *(
                system.number(Lookup(condition), metric, shaded=True)
                if condition in system.conditions
                else Number(None, remark=NOT_SCORED)
                for system in systems
            ),
            clip_count(systems, [Lookup(condition)], metric),
        ]
        for condition in asked
    ]
    table = Table(
        [task, metric, "by_condition"],
        f"{metric_named(metric).heading} by condition and detector",
        ["Condition", *(system.label for system in systems), "n"],
        rows,
        caption,
        heat_map=True,
        for_paper=True,
    )
    # Either rate can be lowered by raising the other, so neither has a best.
    return table if metric in RATES else best_across(table)


def metric_by_condition(
    system: System, metrics: Sequence[str], name: str, title: str, caption: str, folded: bool
) -> Table:
    rows: list[list[Cell]] = [
        [condition, *(system.number(Lookup(condition), metric) for metric in metrics)]
        for condition in system.conditions
        if metrics
    ]
    columns = ["Condition", *(metric_named(name).heading for name in metrics)]
    title = f"{title}: {system.label}"
    return Table([name, system.label], title, columns, rows, caption, folded=folded)


def pair_row(this: str, other: str, gap: Number, new: Number, **further: Cell) -> Record:
    """The row of `this` minus `other`, for a metric where lower is better."""
    return {
        "Pair": f"{this} minus {other}",
        **further,
        "Difference (points)": gap,
        "Better": gap.side(this, other),
        "For new attacks (points)": new,
        "Better on those": new.side(this, other),
    }


def rival_label(system: System, versus: str, systems: Sequence[System]) -> str:
    """`versus` names a detector. Of its models, the rival is the one trained on the same data."""
    name = versus.removeprefix("detector:")
    models = [s for s in systems if (s.detector.name, s.split) == (name, system.split)]
    matched = [s for s in models if s.trained_on == system.trained_on] or models
    return matched[0].label if matched else name


def paired_tests(
    systems: list[System], at: Lookup, metric: str, title: str, name: Sequence[str]
) -> Table:
    """Every pair of detectors on one figure, for which lower is better."""
    rows: list[Record] = []
    for system in systems:
        for place in system.rows:
            if (
                place.versus.startswith("detector:")
                and place._replace(versus="", fold="") == at
                and metric in system.at(place)
            ):
                other = rival_label(system, place.versus, systems)
                gap = system.number(place._replace(fold=""), metric)
                new = system.for_new_attacks(place._replace(fold=""), metric)
                rows.append(pair_row(system.label, other, gap, new))
    return Table.of([*name, "between_detectors"], f"{title}: paired tests", rows, PAIRED)
