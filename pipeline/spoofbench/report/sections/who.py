"""Which real speech a detector flags most and which attacks pass it, on clean speech."""

from collections.abc import Iterator
from dataclasses import replace

from spoofbench.base.schema import CLEAN
from spoofbench.report.blocks import Block, Cell, Number, Table, count, known
from spoofbench.report.results import BenchmarkResults, Lookup, System
from spoofbench.report.terms import WORST_INTERVAL
from spoofbench.scoring.evaluate.breakdowns import CROSS, GAP, WORST
from spoofbench.scoring.metrics.operating import RATES, REAL_FLAGGED
from spoofbench.scoring.metrics.table import metric_named

TOO_SMALL = "*"
MOST_OPEN_MAPS = 3


def worst_slices(system: System, rate: str) -> list[tuple[str, str, Number]]:
    """Each column that has slices to compare, with its worst slice and that slice's rate."""
    found = []
    for column in system.slice_values(WORST):
        place, metric = Lookup(CLEAN, WORST, column), f"worst_{rate}"
        values = system.slice_values(column)
        having = sum(rate in system.at(Lookup(CLEAN, column, value)) for value in values)
        if having > 1 and (value := system.which(place, metric)):
            found.append((column, value, system.number(place, metric, shaded=True)))
    return found


def who_and_what(results: BenchmarkResults) -> Iterator[Block]:
    yield _worst(results.systems)
    for column in results.benchmark.groups:
        yield _groups(results.with_metric(REAL_FLAGGED), column)
    yield _gaps(results.systems)
    crossed = [system for system in results.systems if system.at(Lookup(CLEAN, CROSS))]
    for position, system in enumerate(crossed):
        table = _cross(system, results.benchmark.cross or [])
        yield table if position < MOST_OPEN_MAPS else replace(table, folded=True)


def _worst(systems: list[System]) -> Table:
    rows: list[list[Cell]] = [
        [system.label, metric_named(rate).label, *worst, system.number(Lookup(CLEAN), rate)]
        for system in systems
        for rate in RATES
        for worst in worst_slices(system, rate)
    ]
    return Table(
        ["worst_slices"],
        "The worst slice of each column",
        ["Detector", "Error", "Column", "Worst slice", "There (%)", "All clips (%)"],
        rows,
        f"Clean speech, at the detector's threshold. {WORST_INTERVAL} The section Slices has every "
        "slice in every condition.",
    )


def _group(system: System, place: Lookup) -> Number:
    number = system.number(place, REAL_FLAGGED, shaded=True)
    is_small = system.number(place, "too_small").value
    return replace(number, shade=None, mark=TOO_SMALL) if is_small else number


def _groups(systems: list[System], column: str) -> Table:
    rows: list[list[Cell]] = []
    for value in sorted({value for system in systems for value in system.slice_values(column)}):
        place = Lookup(CLEAN, column, value)
        numbers = [_group(system, place) for system in systems]
        if any(known(number.value) for number in numbers):
            clips = max(system.trials(place, REAL_FLAGGED) or 0 for system in systems)
            rows.append([value, *numbers, count(clips)])
    return Table(
        ["groups", column],
        f"Real flagged (%) by {column}",
        [column, *(system.label for system in systems), "Real clips"],
        rows,
        f"Clean speech, at one threshold for all groups. {TOO_SMALL}: too few independent "
        "clips to tell.",
        for_paper=True,
    )


def _gaps(systems: list[System]) -> Table:
    rows: list[list[Cell]] = []
    for system in systems:
        for column in system.slice_values(GAP):
            place, metric = Lookup(CLEAN, GAP, column), "real_flagged_gap"
            if known((gap := replace(system.number(place, metric), unit="points")).value):
                verdict = gap.side("", "yes")
                rows.append([system.label, column, system.which(place, metric), gap, verdict])
    return Table(
        ["group_gaps"],
        "The largest gap in real flagged between groups",
        ["Detector", "Column", "Groups", "Gap (points)", "Shown to differ"],
        rows,
        "Clean speech. The interval allows for the choice of the two groups.",
    )


def _cross(system: System, columns: list[str]) -> Table:
    places = [
        place._replace(fold="")
        for place in system.rows
        if place.condition == CLEAN and place.slice.startswith(f"{CROSS}:")
    ]
    sources = sorted({place.slice for place in places})
    # Attacks run down the page, since there are usually more of them.
    rows: list[list[Cell]] = [
        [attack, *(system.number(Lookup(CLEAN, s, attack), "eer", shaded=True) for s in sources)]
        for attack in sorted({place.slice_value for place in places})
    ]
    whole = Lookup(CLEAN, CROSS)
    mean, worst = (system.number(whole, metric) for metric in ("mean_eer", "worst_eer"))
    cell = system.which(whole, "worst_eer")
    return Table(
        ["cross", system.label],
        f"EER (%) of each {columns[0]} against each {columns[1]}: {system.label}",
        [columns[1], *(source.partition(":")[2] for source in sources)],
        rows,
        f"Clean speech. The mean of the cells is {mean}. The worst is {worst}"
        f"{f', for {cell}' if cell else ''}. {WORST_INTERVAL}",
        heat_map=True,
        for_paper=True,
    )
