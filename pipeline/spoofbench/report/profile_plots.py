"""EER against severity, and against intelligibility."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from spoofbench.base.schema import CLEAN
from spoofbench.config.scoring import Scoring
from spoofbench.report.blocks import Axes, Canvas, Plot
from spoofbench.report.colours import SERIES
from spoofbench.report.curves import MOST_CURVES, draw_curve, percent_band
from spoofbench.report.drawing import drawn_part, label, legend_above, wrapped
from spoofbench.report.results import BenchmarkResults, Kinds, Lookup, System
from spoofbench.report.score_figures import MOST_SYSTEMS, grid_for
from spoofbench.scoring.metrics.bootstrap import Figure

MOST_KINDS = 20
GUIDE: dict[str, Any] = {"color": "#8a93a0", "linewidth": 0.8, "zorder": 1}


def against_severity(
    suite: str, kinds: Kinds, systems: list[System], stoi: Mapping[str, Figure]
) -> Plot:
    shown = dict(list(kinds.items())[:MOST_KINDS])
    columns = min(len(shown), 4 if len(shown) == 8 else 5)
    rows = math.ceil(len(shown) / columns)
    return Plot(
        [suite, "profile"],
        f"Robustness profile: {suite}",
        partial(_draw_profile, shown, systems[:MOST_CURVES], stoi, (rows, columns)),
        (0.6 + 1.95 * columns, 0.7 + 2.05 * rows),
        "Severity 0 is clean speech. Bands are 95 % intervals, and the grey line is chance."
        + (" Under each severity is its mean STOI." if stoi else "")
        + drawn_part(MOST_CURVES, len(systems), "detectors")
        + drawn_part(MOST_KINDS, len(kinds), "kinds"),
    )


def _draw_profile(
    kinds: Kinds,
    systems: list[System],
    stoi: Mapping[str, Figure],
    grid: tuple[int, int],
    canvas: Canvas,
) -> None:
    panels: list[Axes] = []
    for kind, by_severity in kinds.items():
        axes = canvas.add_subplot(*grid, len(panels) + 1, sharey=panels[0] if panels else None)
        severities, names = zip((0, CLEAN), *sorted(by_severity.items()), strict=True)
        lines = []
        for position, system in enumerate(systems):
            eers = [system.number(Lookup(name), "eer") for name in names]
            lines.append(draw_curve(axes, severities, eers, position, alpha=0.11, markersize=3.5))
        ticks = [
            f"{at}\n{stoi[name].value:.2f}".replace("0.", ".") if at and name in stoi else str(at)
            for at, name in zip(severities, names, strict=True)
        ]
        axes.set_xticks(severities, ticks, fontsize=8)
        axes.axhline(50, **GUIDE)
        axes.set_title(label(kind))
        axes.tick_params(labelleft=len(panels) % grid[1] == 0)
        axes.grid(True, axis="y")
        panels.append(axes)
    panels[0].set_ylim(bottom=-1)
    canvas.supxlabel("Severity, and STOI" if stoi else "Severity", fontsize=9)
    canvas.supylabel("EER (%)", fontsize=9)
    legend_above(canvas, lines, [system.label for system in systems])


def against_stoi(results: BenchmarkResults, systems: list[System], scoring: Scoring) -> Plot:
    shown = systems[:MOST_SYSTEMS]
    rows, columns = grid_for(len(shown))
    return Plot(
        ["eer", "against_stoi"],
        "EER against STOI",
        partial(_draw_against_stoi, results, shown, scoring),
        ((6.6, 8.4, 10.2)[columns - 1], 0.7 + (3.2, 2.8, 2.5)[columns - 1] * rows),
        "One point per condition, with 95 % intervals. Those above the dashed line may break the "
        "detector, and those left of the dotted line count as intelligible. Points at the upper "
        "left are the worry: the speech is fine and the detector is not."
        + drawn_part(MOST_SYSTEMS, len(systems), "detectors"),
    )


def _draw_against_stoi(
    results: BenchmarkResults, systems: list[System], scoring: Scoring, canvas: Canvas
) -> None:
    groups: dict[str, list[str]] = {}
    for condition in (each for each in results.benchmark.conditions if not each.probe):
        steps = " + ".join(dict.fromkeys(step.key for step in condition.chain)) or CLEAN
        group = condition.grade.kind if condition.grade else steps
        is_full = group not in groups and len(groups) > MOST_KINDS
        groups.setdefault("others" if is_full else group, []).append(condition.name)
    first, marks, titles = None, {}, wrapped(system.label for system in systems)
    for number, system in enumerate(systems, start=1):
        axes = canvas.add_subplot(*grid_for(len(systems)), number, sharex=first, sharey=first)
        first, stoi = first or axes, results.stoi[system.split]
        for position, (group, members) in enumerate(groups.items()):
            if names := [name for name in members if name in stoi]:
                marks[group] = _draw_points(axes, system, names, stoi, position)
        clean = system.number(Lookup(CLEAN), "eer").value or 0
        axes.axhline(100 * (clean + scoring.breaking_rise), linestyle="--", **GUIDE)
        axes.axvline(scoring.intelligible_stoi, linestyle=":", **GUIDE | {"linewidth": 1.2})
        axes.set(title=titles[number - 1], xlabel="STOI", ylabel="EER (%)")
    assert first
    first.invert_xaxis()
    first.set_ylim(bottom=-1)
    legend_above(canvas, marks.values(), marks)


def _draw_points(
    axes: Axes, system: System, names: list[str], stoi: Mapping[str, Figure], position: int
) -> Any:
    # Clean speech comes first, in black. The marker changes each time the colours repeat.
    round_, colour = divmod(position - 1, len(SERIES) - 1)
    style: dict[str, Any] = {"color": SERIES[colour] if position else "#000", "linestyle": "none"}
    values, lows, highs = np.array([percent_band(system.number(Lookup(n), "eer")) for n in names]).T
    at, lefts, rights = np.array([(stoi[n].value, *stoi[n].interval()) for n in names]).T
    faint: dict[str, Any] = {"color": style["color"], "alpha": 0.25, "linewidth": 0.9}
    axes.vlines(at, lows, highs, **faint)
    axes.hlines(values, lefts, rights, **faint)
    size = 5 if position else 9
    return axes.plot(at, values, marker="o^sD*"[round_], markersize=size, **style)[0]
