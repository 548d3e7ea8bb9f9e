"""Heat maps of a manifest column's values against the conditions."""

import math
from collections.abc import Iterator
from dataclasses import replace

from spoofbench.report.blocks import Block, Cell, Table, Text, known
from spoofbench.report.metric_tables import clip_count
from spoofbench.report.results import BenchmarkResults, Lookup, System
from spoofbench.scoring.evaluate.evaluation import ALL
from spoofbench.scoring.metrics.table import metric_named

CAPTION = (
    "The hardest come first, and n counts clips. A slice by attack or vocoder also takes in all "
    "bona fide clips, as does the EER of a pattern. "
    "n/a: the slice has one class only, or is not in that condition."
)
# Further maps are folded, and are not drawn as PDF.
MOST_OPEN = 9


def slices(results: BenchmarkResults) -> Iterator[Block]:
    shown = 0
    for system in results.systems:
        names = (place.slice for place in system.rows if place.condition in system.conditions)
        for name in dict.fromkeys(name for name in names if name != ALL):
            defined = system.metrics(name)
            order = [system.headline, "eer", "accuracy", "range_eer"]
            if metric := next((metric for metric in order if metric in defined), None):
                table = _slice_map(system, name, metric)
                shown += 1
                yield table if shown <= MOST_OPEN else replace(table, folded=True, heat_map=False)
            else:
                text = f"No figure by '{name}': every slice has one class only."
                yield Text(text, "info", system.label)


def _slice_map(system: System, name: str, metric: str) -> Table:
    sliced = {place.condition for place in system.rows if place.slice == name}
    conditions = [condition for condition in system.conditions if condition in sliced]
    ranked: list[tuple[float, list[Cell]]] = []
    for value in system.slice_values(name):
        places = [Lookup(condition, name, value) for condition in conditions]
        numbers = [system.number(place, metric, shaded=True) for place in places]
        rates = [number.value or 0 for number in numbers if known(number.value)]
        sign = 1 if metric_named(metric).better == "higher" else -1
        ease = sign * sum(rates) / len(rates) if rates else math.inf
        ranked.append((ease, [value, clip_count([system], places, metric), *numbers]))
    return Table(
        [metric, "by", name, system.label],
        f"{metric_named(metric).heading} by {name} and condition: {system.label}",
        [name, "n", *conditions],
        [row for _, row in sorted(ranked, key=lambda entry: entry[0])],
        CAPTION,
        heat_map=True,
    )
