"""Several systems as text for the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from spoofbench.scoring.evaluate.screen import (
    UNDEFINED,
    aligned,
    counted,
    interval,
    left_aside,
    number,
    title,
    with_key,
)
from spoofbench.scoring.metrics.table import metric_named

Values = Mapping[str, Any]
SHOWN = ("eer", "t_eer", "roc_auc", "min_dcf", "min_tdcf_2019", "min_tdcf_2021")


def systems_as_text(result: Values, further: Sequence[str] = ()) -> str:
    systems, leading = result["systems"], result["ranked_by"]
    first = next(iter(systems.values()))
    aside = [f"{name}.{text}" for name, each in systems.items() if (text := left_aside(each))]
    parts = ["\n".join([counted(first), *aside]), _standings(result, further), _differences(result)]
    for column, slices in first.get("by", {}).items():
        parts.append(_slices(result, column, list(slices), leading))
    return with_key(parts)


def _standings(result: Values, further: Sequence[str]) -> str:
    systems, leading, ranks = result["systems"], result["ranked_by"], result["ranks"]
    others = [
        name
        for name in dict.fromkeys([*SHOWN, "balanced_accuracy", *further])
        if name != leading and any(each.get(name) is not None for each in systems.values())
    ]
    resampled = next(iter(systems.values()))["resampled"]
    ends = [f"95 % over {resampled}", "95 %"] if resampled else ["", ""]
    rows = [["system", title(leading), ends[0], "rank", ends[1], *map(title, others)]]
    for name in sorted(systems, key=lambda name: ranks[name]["rank"] or len(systems)):
        values, (rank, low, high) = systems[name], ranks[name].values()
        rows.append(
            [
                *(name, number(leading, values[leading], 4), interval(values, leading)),
                *(str(rank or UNDEFINED), f"{low} to {high}" if low else ""),
                *(number(metric, values.get(metric), 4) for metric in others),
            ]
        )
    return aligned(rows)


def _better(pair: Values, gaps: Values, metric: str) -> str:
    if metric not in gaps["intervals"] or not (better := metric_named(metric).better):
        return ""
    low, high = gaps["intervals"][metric]
    if low <= 0 <= high:
        return "undecided"
    return pair["system" if (high < 0) == (better == "lower") else "versus"]


def _gap(pair: Values, gaps: Values, metric: str) -> list[str]:
    return [
        number(metric, gaps.get(metric), 4),
        interval(gaps, metric),
        _better(pair, gaps, metric),
    ]


def _name(pair: Values) -> str:
    return f"{pair['system']} minus {pair['versus']}"


def _differences(result: Values) -> str:
    rows = [["pair", "metric", "difference", "paired 95 %", "better"]]
    for pair in result["differences"]:
        metrics = [name for name, value in pair.items() if isinstance(value, float)]
        for metric in sorted(metrics, key=lambda name: name != result["ranked_by"]):
            rows.append([_name(pair), title(metric), *_gap(pair, pair, metric)])
    return aligned(rows, left=2)


def _slices(result: Values, column: str, values: list[str], metric: str) -> str:
    """Two systems get their difference too. For more, the JSON has every pair's."""
    systems, (pair, *other_pairs) = result["systems"], result["differences"]
    rows = [[column, *systems, *([] if other_pairs else [_name(pair), "paired 95 %", "better"])]]
    for value in values:
        figures = [number(metric, s["by"][column][value][metric], 4) for s in systems.values()]
        gap = [] if other_pairs else _gap(pair, pair["by"][column][value], metric)
        rows.append([value, *figures, *gap])
    return f"{title(metric)} by {column}\n{aligned(rows)}"
