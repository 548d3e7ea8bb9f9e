"""The result of `spoofbench score` as text for the terminal, with rates in percent."""

from collections.abc import Mapping, Sequence
from typing import Any

from spoofbench.scoring.evaluate.evaluation import FEW_SPEAKERS
from spoofbench.scoring.evaluate.operating_point import (
    DECLARED,
    DEV_EER,
    DEV_RATE,
    TEST_EER,
    TEST_RATE,
)
from spoofbench.scoring.evaluate.plain_values import NEW_ATTACKS
from spoofbench.scoring.evaluate.summary import METRICS
from spoofbench.scoring.evaluate.track_2 import TANDEM_METRICS
from spoofbench.scoring.metrics.table import metric_named

Values = Mapping[str, Any]
SYSTEM_METRICS = ("eer", "t_eer", "roc_auc", "min_dcf", "min_tdcf_2019", "min_tdcf_2021")
SLICE_METRICS = (
    *TANDEM_METRICS,
    "eer",
    "min_dcf",
    "min_tdcf_2019",
    "min_tdcf_2021",
    "balanced_accuracy",
    "real_flagged",
    "fakes_passed",
)
REMARKS = dict.fromkeys(("act_dcf", "cllr"), "for log-likelihood ratios only")
UNDEFINED = "n/a"
NEW_HEADING = "95 % for new attacks"
ORIGINS = {
    DECLARED: "the detector's own",
    DEV_RATE: "set on dev",
    DEV_EER: "set on dev for the EER",
    TEST_RATE: "set on these clips",
    TEST_EER: "set on these clips for the EER",
}


def number(metric: str, value: float | None, digits: int = 6) -> str:
    if value is None:
        return UNDEFINED
    if metric_named(metric).unit == "percent":
        return f"{value * 100:.{digits - 2}f}"
    return f"{value:.{digits}f}" if value < 1e6 else f"{value:.3e}"


def title(metric: str) -> str:
    return f"{metric} (%)" if metric_named(metric).unit == "percent" else metric


def interval(summary: Values, metric: str, kind: str = "intervals") -> str:
    ends = summary.get(kind, {}).get(metric, [])
    return " to ".join(number(metric, end, 4) for end in ends)


def aligned(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    # A key's text must not reach the terminal as control codes.
    rows = [[cell if cell.isprintable() else ascii(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    padded = (
        [*map(str.ljust, row[:left], widths), *map(str.rjust, row[left:], widths[left:])]
        for row in rows
    )
    return "\n".join("  ".join(row).rstrip() for row in padded)


def _leading(summary: Values) -> str:
    return "min_a_dcf" if "min_a_dcf" in summary else "eer"


def _pooled(result: Values, further: Sequence[str]) -> str:
    ends = f"95 % over {result['resampled']}" if result["resampled"] else ""
    rows = [
        [
            *(title(name), number(name, result[name]), interval(result, name)),
            *(interval(result, name, NEW_ATTACKS), REMARKS.get(name, "")),
        ]
        for name in dict.fromkeys([*TANDEM_METRICS, *METRICS, *further])
        # `real_flagged` and `fakes_passed` stand for these two.
        if name not in ("fpr", "fnr") and (result.get(name) is not None or name == _leading(result))
    ]
    new = NEW_HEADING if result.get(NEW_ATTACKS) else ""
    return aligned([["metric", "value", ends, new, ""], *rows])


def _rate(value: float | None, ends: Sequence[float] | None, unit: str = "%") -> str:
    shown = [number("eer", each, 4) for each in (value, *(ends or ()))]
    return f"{shown[0]} {unit}" + (f" ({shown[1]} to {shown[2]})" if ends else "")


def _decision(result: Values) -> list[str]:
    """Tables of the threshold with its worst slices, of each group, and of the crossed EERs."""
    parts = []
    if point := result.get("operating_point"):
        # It is not rounded: a threshold for fakes passed lies just beyond the score of a fake.
        threshold = UNDEFINED if point["threshold"] is None else point["threshold"]
        aim = "".join(f" for {100 * v:g} % {k}" for k, v in (point["target"] or {}).items())
        rows = [["threshold", f"{threshold}, {ORIGINS[point['threshold_from']]}{aim}"]]
        if point["worst_attack"]:
            passed = _rate(
                point["worst_attack_passed"], point["intervals"].get("worst_attack_passed")
            )
            rows.append(["worst attack", f"{point['worst_attack']}: fakes_passed {passed}"])
        for column, rates in point["worst"].items():
            for name, worst in rates.items() if column != "attack" else ():
                rate = _rate(worst["value"], worst["interval"])
                rows.append([f"worst {column}", f"{worst['which']}: {name} {rate}"])
        parts.append(aligned(rows, left=2))
    for column, compared in result.get("groups", {}).items():
        rows = [[column, "real_flagged", "bona fide", ""]]
        for name, group in compared["groups"].items():
            rate = _rate(group["real_flagged"], group["intervals"].get("real_flagged"))
            rows.append(
                [name, rate, f"{group['n']:,}", "too small to tell" if group["too_small"] else ""]
            )
        if gap := compared["largest_gap"]:
            rows.append(
                [gap["which"], _rate(gap["value"], gap["interval"], "points"), "", "largest gap"]
            )
        parts.append(aligned(rows))
    if cross := result.get("cross"):
        cells = cross["cells"]
        rows = [[f"eer (%), {cross['columns']} by {cross['rows']}", *cells]]
        for attack in next(iter(cells.values())):
            rows.append([attack, *(number("eer", each[attack], 4) for each in cells.values())])
        mean, worst = (
            _rate(cross[name], cross["intervals"].get(name)) for name in ("mean_eer", "worst_eer")
        )
        overall = [
            ["mean cell", mean],
            ["worst cell", f"{' against '.join(cross['worst_cell'])}: {worst}"],
        ]
        parts += [aligned(rows), aligned(overall, left=2)]
    return parts


def _slices(column: str, slices: Values, resampled: bool) -> str:
    metrics = [name for name in SLICE_METRICS if any(name in each for each in slices.values())]
    leading = _leading(next(iter(slices.values())))
    ends = f"95 % for {leading}" if resampled else ""
    rows = [[column, "bona fide", "spoof", *map(title, metrics), ends]]
    for value, summary in slices.items():
        counts = [f"{summary[count]:,}" for count in ("n_bonafide", "n_spoof")]
        numbers = [number(name, summary.get(name), 4) for name in metrics]
        rows.append([value, *counts, *numbers, interval(summary, leading)])
    return aligned(rows)


def _table(result: Values, metric: str) -> str:
    """Each row and column ends in its pooled figure, as in the ASVspoof organisers' tables."""
    table = result["table"]
    down, across = result["by"][table["rows"]], result["by"][table["columns"]]
    # A row with no spoofs has no cells where the columns are attacks.
    lines = {at: [*map(table["cells"].get(at, {}).get, across), down[at]] for at in down}
    rows = [
        [value, *(number(metric, (cell or {}).get(metric), 4) for cell in cells)]
        for value, cells in (*lines.items(), ("pooled", [*across.values(), result]))
    ]
    heading = f"{title(metric)}, {table['rows']} by {table['columns']}"
    return f"{heading}\n{aligned([['', *across, 'pooled'], *rows])}"


def counted(result: Values) -> str:
    subset = f"Subset {result['subset']}: " if result["subset"] else ""
    genuine = f"{result['n_bonafide']:,} bona fide"
    if "n_target" in result:
        genuine = f"{result['n_target']:,} target, {result['n_nontarget']:,} non-target"
    return f"{subset}{genuine} and {result['n_spoof']:,} spoof trials."


def left_aside(result: Values) -> str:
    reasons = {"n_other_subsets": "of other subsets", "n_extra": "for ids that the key lacks"}
    return "".join(
        f" Left aside: {result[count]:,} scores {reason}."
        for count, reason in reasons.items()
        if result[count]
    )


def _with_legend(parts: list[str], resampled: str | None) -> str:
    if resampled and resampled != "speakers":
        parts = [*parts, FEW_SPEAKERS]
    if any(UNDEFINED in part for part in parts):
        parts = [*parts, f"{UNDEFINED}: undefined, as where only one class has trials."]
    return "\n\n".join(parts)


def as_text(result: Values, further: Sequence[str] = ()) -> str:
    parts = [counted(result) + left_aside(result), _pooled(result, further)]
    by = result.get("by", {})
    parts += [_slices(column, slices, bool(result["resampled"])) for column, slices in by.items()]
    if gaps := result.get("versus_clean"):
        rows = [
            [name, number("eer", g.get("eer"), 4), interval(g, "eer")] for name, g in gaps.items()
        ]
        parts.append(aligned([["condition", "eer minus clean (%)", "95 %"], *rows]))
    if "table" in result:
        metrics = ["eer", "min_dcf", *(["min_tdcf_2021"] if "asv" in result else [])]
        parts += [_table(result, metric) for metric in metrics]
    return _with_legend([*parts[:2], *_decision(result), *parts[2:]], result["resampled"])


def systems_as_text(result: Values, further: Sequence[str] = ()) -> str:
    systems, leading = result["systems"], result["ranked_by"]
    first = next(iter(systems.values()))
    aside = [f"{name}.{text}" for name, each in systems.items() if (text := left_aside(each))]
    parts = ["\n".join([counted(first), *aside]), _standings(result, further), _differences(result)]
    for column, slices in first.get("by", {}).items():
        parts.append(_slices_of_systems(result, column, list(slices), leading))
    for name, each in systems.items():
        if decision := _decision(each):
            parts += [f"{name}\n{decision[0]}", *decision[1:]]
    return _with_legend(parts, first["resampled"])


def _standings(result: Values, further: Sequence[str]) -> str:
    systems, leading, ranks = result["systems"], result["ranked_by"], result["ranks"]
    others = [
        name
        for name in dict.fromkeys(
            [*SYSTEM_METRICS, "balanced_accuracy", "real_flagged", "fakes_passed", *further]
        )
        if name != leading and any(each.get(name) is not None for each in systems.values())
    ]
    resampled = next(iter(systems.values()))["resampled"]
    ends = [f"95 % over {resampled}", "95 %"] if resampled else ["", ""]
    has_new = any(leading in each.get(NEW_ATTACKS, {}) for each in systems.values())
    new = [NEW_HEADING, "their ranks"] if has_new else []
    rows = [["system", title(leading), ends[0], "rank", ends[1], *new, *map(title, others)]]
    for name in sorted(systems, key=lambda name: ranks[name]["rank"] or len(systems)):
        values, (rank, low, high) = systems[name], ranks[name].values()
        new_ranks = result["ranks_new_attacks"].get(name, [])
        new = [
            interval(values, leading, NEW_ATTACKS),
            " to ".join(map(str, new_ranks)),
        ]
        rows.append(
            [
                *(name, number(leading, values[leading], 4), interval(values, leading)),
                *(str(rank or UNDEFINED), f"{low} to {high}" if low else ""),
                *(new if has_new else []),
                *(number(metric, values.get(metric), 4) for metric in others),
            ]
        )
    return aligned(rows)


def _better(pair: Values, gaps: Values, metric: str, kind: str = "intervals") -> str:
    if metric not in gaps.get(kind, {}) or not (better := metric_named(metric).better):
        return ""
    low, high = gaps[kind][metric]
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
    kinds = [NEW_ATTACKS] if any(NEW_ATTACKS in pair for pair in result["differences"]) else []
    rows[0] += [NEW_HEADING, "better there"] if kinds else []
    for pair in result["differences"]:
        metrics = [name for name, value in pair.items() if isinstance(value, float)]
        for metric in sorted(metrics, key=lambda name: name != result["ranked_by"]):
            rows.append([_name(pair), title(metric), *_gap(pair, pair, metric)])
            for kind in kinds:
                rows[-1] += [interval(pair, metric, kind), _better(pair, pair, metric, kind)]
    return aligned(rows, left=2)


def _slices_of_systems(result: Values, column: str, values: list[str], metric: str) -> str:
    """Each system's figure by slice. With two systems, their difference is shown too."""
    systems, (pair, *other_pairs) = result["systems"], result["differences"]
    rows = [[column, *systems, *([] if other_pairs else [_name(pair), "paired 95 %", "better"])]]
    for value in values:
        figures = [number(metric, s["by"][column][value][metric], 4) for s in systems.values()]
        gap = [] if other_pairs else _gap(pair, pair["by"][column][value], metric)
        rows.append([value, *figures, *gap])
    return f"{title(metric)} by {column}\n{aligned(rows)}"
