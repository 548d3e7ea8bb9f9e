"""Error rates with their intervals, in rows such as conditions, with a panel per rate."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spoofbench.report.blocks import Canvas
from spoofbench.report.colours import MARKERS, SERIES
from spoofbench.report.drawing import legend_above, wrapped

# The share of the distance between two rows that the detectors' marks are spread over.
SPREAD = 0.75


class Mark(NamedTuple):
    panel: str
    row: str
    series: str
    value: float
    low: float | None
    high: float | None


def draw_marks(marks: Sequence[Mark], panels: Sequence[str], canvas: Canvas) -> None:
    rows = list(dict.fromkeys(mark.row for mark in marks))
    names = list(dict.fromkeys(mark.series for mark in marks))
    every = canvas.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
    lines = {}
    for axes, panel in zip(every, panels, strict=True):
        for place, name in enumerate(names):
            own = [mark for mark in marks if (mark.panel, mark.series) == (panel, name)]
            offset = SPREAD * ((place + 0.5) / len(names) - 0.5)
            y = [rows.index(mark.row) + offset for mark in own]
            values, lows, highs = 100 * np.array([m[3:] for m in own], float).reshape(-1, 3).T
            colour, marker = SERIES[place % len(SERIES)], MARKERS[place % len(MARKERS)]
            axes.hlines(y, lows, highs, colors=colour, linewidth=1.2)
            (lines[name],) = axes.plot(values, y, marker, color=colour, clip_on=False)
            # The layout would make room for an empty, unclipped line at the figure's corner.
            lines[name].set_in_layout(bool(own))
        for row in range(1, len(rows), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="#f1f3f6", linewidth=0, zorder=0)
        axes.set_xlabel(panel)
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x", alpha=0.6)
    first = every[0]
    first.set_yticks(range(len(rows)), wrapped(rows))
    first.set_ylim(len(rows) - 0.5, -0.5)
    first.set_xlim(0, min(first.get_xlim()[1], 100))
    if len(panels) > 1:
        highest = next(top for top in (2, 10, 20, 40, 60, 100) if top >= first.get_xlim()[1])
        first.set_xticks([0, highest / 2, highest])
    legend_above(canvas, lines.values(), names)
