"""A summary as text for the terminal, with rates in percent."""

from collections.abc import Mapping, Sequence
from typing import Any

from spoofbench.scoring.evaluate.summary import METRICS
from spoofbench.scoring.metrics.table import metric_named

SLICE_METRICS = ("eer", "min_dcf", "min_tdcf_2019", "min_tdcf_2021", "balanced_accuracy")
REMARKS = dict.fromkeys(("act_dcf", "cllr"), "for log-likelihood ratios only")
UNDEFINED = "n/a"


def _number(metric: str, value: float | None, digits: int = 6) -> str:
    if value is None:
        return UNDEFINED
    if metric_named(metric).unit == "percent":
        return f"{value * 100:.{digits - 2}f}"
    return f"{value:.{digits}f}" if value < 1e6 else f"{value:.3e}"


def _title(metric: str) -> str:
    return f"{metric} (%)" if metric_named(metric).unit == "percent" else metric


def _interval(summary: Mapping[str, Any], metric: str) -> str:
    ends = summary["intervals"].get(metric, [])
    return " to ".join(_number(metric, end, 4) for end in ends)


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    # A key's text must not reach the terminal as control codes.
    rows = [[cell if cell.isprintable() else ascii(cell) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]).rstrip() for row in rows
    )


def _pooled(result: Mapping[str, Any], further: Sequence[str]) -> str:
    interval = f"95 % over {result['resampled']}" if result["resampled"] else ""
    rows = [
        [_title(name), _number(name, result[name]), _interval(result, name), REMARKS.get(name, "")]
        for name in dict.fromkeys([*METRICS, *further])
        if result[name] is not None or name == "eer"
    ]
    return _aligned([["metric", "value", interval, ""], *rows])


def _slices(column: str, slices: Mapping[str, Any], resampled: bool) -> str:
    metrics = [name for name in SLICE_METRICS if any(name in each for each in slices.values())]
    rows = [[column, "bona fide", "spoof", *map(_title, metrics), "95 % for eer" * resampled]]
    for value, summary in slices.items():
        counts = [f"{summary[count]:,}" for count in ("n_bonafide", "n_spoof")]
        numbers = [_number(name, summary.get(name), 4) for name in metrics]
        rows.append([value, *counts, *numbers, _interval(summary, "eer")])
    return _aligned(rows)


def _table(result: Mapping[str, Any], metric: str) -> str:
    """Each row and column ends in its pooled figure, as in the ASVspoof organisers' tables."""
    table = result["table"]
    down, across = result["by"][table["rows"]], result["by"][table["columns"]]
    lines = {value: [*map(table["cells"][value].get, across), down[value]] for value in down}
    rows = [
        [value, *(_number(metric, (cell or {}).get(metric), 4) for cell in cells)]
        for value, cells in (*lines.items(), ("pooled", [*across.values(), result]))
    ]
    title = f"{_title(metric)}, {table['rows']} by {table['columns']}"
    return f"{title}\n{_aligned([['', *across, 'pooled'], *rows])}"


def as_text(result: Mapping[str, Any], further: Sequence[str] = ()) -> str:
    subset = f"Subset {result['subset']}: " if result["subset"] else ""
    head = f"{subset}{result['n_bonafide']:,} bona fide and {result['n_spoof']:,} spoof trials."
    if result["n_other_subsets"]:
        head += f" Left aside: {result['n_other_subsets']:,} scores of other subsets."
    if result["n_extra"]:
        head += f" Left aside: {result['n_extra']:,} scores for ids that the key lacks."
    parts = [head, _pooled(result, further)]
    by = result.get("by", {})
    parts += [_slices(column, slices, bool(result["resampled"])) for column, slices in by.items()]
    if "table" in result:
        metrics = ["eer", "min_dcf", *(["min_tdcf_2021"] if "asv" in result else [])]
        parts += [_table(result, metric) for metric in metrics]
    if any(UNDEFINED in part for part in parts):
        parts.append(f"{UNDEFINED}: undefined, as where only one class has trials.")
    return "\n\n".join(parts)
