"""Heat maps of a manifest column's values against the conditions."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from spoofbench.report.blocks import Block, Cell, Number, Table, Text, known
from spoofbench.report.metric_tables import clip_count
from spoofbench.report.results import BenchmarkResults, Lookup, System, error_of
from spoofbench.scoring.evaluate.breakdowns import CROSS
from spoofbench.scoring.evaluate.condition import OUR_SLICES
from spoofbench.scoring.metrics.operating import RATES
from spoofbench.scoring.metrics.table import metric_named

CAPTION = (
    "The hardest come first, and n counts clips. The EER of an attack, vocoder or pattern sets its "
    "clips against all bona fide clips. Its accuracy is its recall: the share of its own clips "
    "that are classified correctly. "
    "n/a: the slice has one class only, or is not in that condition. "
    "A figure from too few speakers or clips for an interval is marked, and left unshaded."
)
RATE_CAPTION = "At the detector's threshold. The worst come first, and n counts clips."
DRAWN_NOISE = "noise_category"
DRAWN_NOISE_CAPTION = (
    "Each clip drew one noise, so categories hold different clips and cannot be ranked. To compare "
    "them on the same clips, sweep them, as in 'categories: [[rain], [wind]]'. n counts clips."
)
# Further maps are folded, and are not drawn as PDF.
MOST_OPEN = 9
# With more conditions than this, they run down the page and every map is folded.
MOST_ACROSS = 16


def slices(results: BenchmarkResults) -> Iterator[Block]:
    shown = 0
    for system in results.systems:
        for name, conditions in _sliced_conditions(system).items():
            defined = system.metrics(name)
            order = [system.headline, "eer", "accuracy", "range_eer"]
            if metric := next((metric for metric in order if metric in defined), None):
                table = _slice_map(system, name, metric, conditions)
                shown += 1
                is_open = shown <= MOST_OPEN and len(conditions) <= MOST_ACROSS
                yield table if is_open else replace(table, folded=True, heat_map=False)
            else:
                text = f"No figure by '{name}': every slice has one class only."
                yield Text(text, "info", system.label)
            for rate in (rate for rate in RATES if rate in defined):
                table = _slice_map(system, name, rate, conditions)
                yield replace(table, folded=True, heat_map=False)


def _sliced_conditions(system: System) -> dict[str, list[str]]:
    """The conditions that each column slices, leaving out those with one noise category."""
    cells = dict.fromkeys(
        place[:3]
        for place in system.rows
        if place.slice not in OUR_SLICES and not place.slice.startswith(f"{CROSS}:")
    )
    counts = Counter((name, condition) for condition, name, _ in cells)
    found = {
        name: [each for each in system.conditions if counts[name, each] > (name == DRAWN_NOISE)]
        for name, _ in counts
    }
    return {name: conditions for name, conditions in found.items() if conditions}


def _cell(system: System, place: Lookup, metric: str) -> Number:
    number = system.number(place, metric, shaded=True)
    others_have_one = system.number(Lookup(place.condition), metric).spread
    if known(number.value) and not number.spread and others_have_one:
        return replace(number, shade=None, remark="(too few)")
    return number


def _slice_map(system: System, name: str, metric: str, conditions: list[str]) -> Table:
    ranked: list[tuple[float, list[Cell]]] = []
    for value in system.slice_values(name):
        places = [Lookup(condition, name, value) for condition in conditions]
        figures = [system.at(place) for place in places]
        if not any(metric in each if metric in RATES else each for each in figures):
            continue
        numbers = [_cell(system, place, metric) for place in places]
        errors = [error_of(metric, each.value) for each in numbers if each.value is not None]
        ease = -sum(errors) / len(errors) if errors else math.inf
        ranked.append((ease, [value, clip_count([system], places, metric), *numbers]))
    if name != DRAWN_NOISE:
        ranked.sort(key=lambda entry: entry[0])
    grid: list[list[Cell]] = [[name, "n", *conditions], *(row for _, row in ranked)]
    if is_turned := len(conditions) > max(MOST_ACROSS, len(ranked)):
        grid[0][0] = "Condition"
        grid = [list(column) for column in zip(*grid, strict=True)]
    caption = RATE_CAPTION if metric in RATES else CAPTION
    return Table(
        [metric, "by", name, system.label],
        f"{metric_named(metric).heading} by {name} and condition: {system.label}",
        list(map(str, grid[0])),
        grid[1:],
        DRAWN_NOISE_CAPTION if name == DRAWN_NOISE else caption,
        heat_map=True,
        conditions_from=None if is_turned else 2,
        for_paper=name == "attack" and metric == "eer" and len(conditions) <= MOST_ACROSS,
    )
