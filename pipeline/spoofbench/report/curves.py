"""A metric against SNR, with its intervals as bands."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from spoofbench.audio.pcm import Floats
from spoofbench.base.schema import CLEAN
from spoofbench.report.blocks import Axes, Canvas, Cell, Number, Plot, Table, spread_evenly
from spoofbench.report.colours import DASHES, MARKERS, SERIES
from spoofbench.report.drawing import LONGEST_LABEL, drawn_part, legend_above, wrapped
from spoofbench.report.paper import best_across
from spoofbench.report.results import BenchmarkResults, Lookup, System
from spoofbench.scoring.evaluate.sweeps import snr_sweeps
from spoofbench.scoring.metrics.table import metric_named

MOST_CURVES = 8
MOST_SWEEPS = 6
MOST_TICKS = 12
Sweep = list[tuple[float, str]]


def line_style(position: int) -> dict[str, Any]:
    return {"color": SERIES[position % len(SERIES)], "linestyle": DASHES[position % len(DASHES)]}


def marked_line_style(position: int) -> dict[str, Any]:
    return {**line_style(position), "marker": MARKERS[position % len(MARKERS)]}


def draw_curve(
    axes: Axes, x: Sequence[float], y: list[Number], position: int, alpha: float, **line: Any
) -> Any:
    """Draw the figures in percent, with their band. Returns the line."""
    style = marked_line_style(position)
    values, lows, highs = np.array([percent_band(number) for number in y]).T
    axes.fill_between(x, lows, highs, color=style["color"], alpha=alpha, linewidth=0)
    return axes.plot(x, values, **style, **line)[0]


def _sweeps(results: BenchmarkResults, systems: list[System]) -> dict[str, Sweep]:
    scored = results.conditions_of(systems)
    return snr_sweeps(
        [each for each in results.benchmark.conditions if each.name in scored and not each.grade]
    )


def snr_table(
    results: BenchmarkResults, systems: list[System], metric: str, task: str = ""
) -> list[Table]:
    """The table of the values that `against_snr` plots, or an empty list."""
    sweeps = _sweeps(results, systems)
    points = [("", CLEAN, CLEAN)]
    for title, sweep in sweeps.items():
        points += ((title, f"{snr_db:g}", name) for snr_db, name in reversed(sweep))
    rows: list[list[Cell]] = [
        [title, level, *(system.number(Lookup(name), metric) for system in systems)]
        for title, level, name in points
    ]
    columns = ["Sweep", "SNR (dB)", *(system.label for system in systems)]
    start = 0 if len(sweeps) > 1 else 1
    table = Table(
        [task, metric, "against_snr"],
        f"{metric_named(metric).heading} against SNR: {results.benchmark.name}",
        columns[start:],
        [row[start:] for row in rows],
        for_paper=True,
    )
    return [best_across(table)] if sweeps and any(metric in s.metrics() for s in systems) else []


def against_snr(
    results: BenchmarkResults, systems: list[System], metric: str, task: str = ""
) -> list[Plot | Table]:
    """A plot with one panel per sweep, and its table. Empty if there is no sweep."""
    if not (sweeps := _sweeps(results, systems)):
        return []
    shown = dict(list(sweeps.items())[:MOST_SWEEPS])
    caption = "Bands are 95 % intervals, or one standard deviation over folds, where there are any."
    caption += drawn_part(MOST_CURVES, len(systems), "detectors")
    caption += drawn_part(MOST_SWEEPS, len(sweeps), "sweeps")
    height = 3.0 * math.ceil(len(shown) / 2) + 0.15 * min(len(systems), MOST_CURVES) + 0.2
    inches = 5.4 if len(shown) == 1 else 8.0, height
    draw = partial(_draw, shown, systems[:MOST_CURVES], metric)
    title = f"{metric_named(metric).label} against SNR"
    plot = Plot([task, metric, "against_snr"], title, draw, inches, caption)
    return [plot, *snr_table(results, systems, metric, task)]


def _draw(sweeps: dict[str, Sweep], systems: list[System], metric: str, canvas: Canvas) -> None:
    columns = min(len(sweeps), 2)
    panels: list[Axes] = []
    for title, sweep in zip(wrapped(sweeps, LONGEST_LABEL), sweeps.values(), strict=True):
        shared = panels[0] if panels else None
        axes = canvas.add_subplot(-(-len(sweeps) // 2), columns, len(panels) + 1, sharey=shared)
        lines = _draw_sweep(axes, sweep, systems, metric)
        if len(sweeps) > 1 or title != "noise":
            axes.set_title(title)
        panels.append(axes)
    top = min(max(panels[0].get_ylim()[1], 1), 100)
    panels[0].set_ylim(-0.02 * top, 1.02 * top)
    legend_above(canvas, lines, [system.label for system in systems])


def _draw_sweep(axes: Axes, sweep: Sweep, systems: list[System], metric: str) -> list[Any]:
    levels = [snr_db for snr_db, _ in sweep]
    step = (levels[-1] - levels[0]) / min(len(levels) - 1, 7)
    clean_at = levels[-1] + step
    lines = []
    for position, system in enumerate(systems):
        numbers = [system.number(Lookup(name), metric) for _, name in sweep]
        every = math.ceil(len(levels) / MOST_TICKS)
        lines.append(draw_curve(axes, levels, numbers, position, alpha=0.15, markevery=every))
        style = marked_line_style(position)
        value, low, high = percent_band(system.number(Lookup(CLEAN), metric))
        beside = clean_at - step * 0.5 * (position - (len(systems) - 1) / 2) / len(systems)
        axes.plot([beside] * 2, [low, high], color=style["color"], linewidth=1)
        axes.plot([beside], [value], **style)
    ticks = spread_evenly(levels, MOST_TICKS)
    axes.set_xticks([*ticks, clean_at], [*(f"{tick:g}" for tick in ticks), CLEAN])
    axes.set_xlim(clean_at + step / 2, levels[0] - step / 4)
    axes.set(xlabel="SNR (dB)", ylabel=metric_named(metric).heading)
    axes.grid(True)
    return lines


def percent_band(number: Number) -> Floats:
    """The value and the ends of its band, NaN where unknown."""
    value, low, high, std = np.array([number.value, number.low, number.high, number.std], float)
    return 100 * np.array(
        [value, low, high] if np.isnan(std) else [value, value - std, value + std]
    )
