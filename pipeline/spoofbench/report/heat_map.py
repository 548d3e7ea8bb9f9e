"""A table's shaded cells as a figure."""

import numpy as np

from spoofbench.report.blocks import Canvas, Number, Plot, Table
from spoofbench.report.colours import heat_colours
from spoofbench.report.drawing import label, labels

CELL_INCHES = (0.55, 0.26)
CHARACTER_INCHES = 0.075


def as_figure(table: Table) -> Plot:
    shaded = [
        position
        for position in range(len(table.columns))
        if any(getattr(row[position], "shade", None) is not None for row in table.rows)
    ] or list(range(1, len(table.columns)))
    rows = labels(str(row[0]) for row in table.rows)
    columns = labels(table.columns[position] for position in shaded)
    cells = [[row[position] for position in shaded] for row in table.rows]
    # Margins are counted from the labels: measuring hundreds of them takes seconds.
    slant = 0.7 * CHARACTER_INCHES * max(map(len, columns))
    left = 0.45 + max(CHARACTER_INCHES * max(map(len, rows)), slant - CELL_INCHES[0])
    box = (left, 0.25 + slant, CELL_INCHES[0] * len(columns), CELL_INCHES[1] * len(rows))
    inches = (max(left + box[2], CHARACTER_INCHES * len(table.title)) + 0.2, box[1] + box[3] + 0.4)

    def draw(canvas: Canvas) -> None:
        from matplotlib.colors import to_rgb

        canvas.set_layout_engine(None)
        width, height = canvas.get_size_inches()
        axes = canvas.add_axes((box[0] / width, box[1] / height, box[2] / width, box[3] / height))
        axes.set_axis_off()
        fills = np.ones((len(rows), len(columns), 3))
        for y, row in enumerate(cells):
            axes.text(-0.1, y + 0.5, rows[y], ha="right", va="center", size=8)
            for x, cell in enumerate(row):
                if isinstance(cell, Number):
                    fill, ink = ("#fff", "#666") if cell.shade is None else heat_colours(cell.shade)
                    fills[y, x] = to_rgb(fill)
                    axes.text(
                        x + 0.5, y + 0.5, cell.text, ha="center", va="center", size=7, color=ink
                    )
        for x, column in enumerate(columns):
            slanted = {"rotation": 40, "rotation_mode": "anchor", "ha": "right", "va": "top"}
            axes.text(x + 0.5, len(rows) + 0.2, column, slanted, size=8)
        axes.pcolormesh(fills, edgecolors="white", linewidth=0.5)
        axes.invert_yaxis()
        canvas.text(0.1 / width, 1 - 0.1 / height, table.title, va="top", size=9)
        middle = (box[1] + box[3] / 2) / height
        canvas.text(0.1 / width, middle, label(table.columns[0]), rotation=90, va="center", size=8)

    return Plot(table.name, table.title, draw, inches)
