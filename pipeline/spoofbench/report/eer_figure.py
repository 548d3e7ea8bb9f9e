"""The EER plot of `evaluate`'s result, which the user may restyle and save."""

import io

import pandas as pd
from matplotlib.figure import Figure

from spoofbench.base.errors import SpoofbenchError
from spoofbench.report.marks import Mark, draw_marks


class _NotebookFigure(Figure):
    """A figure that notebooks show without pyplot, which would set the process's backend."""

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := io.BytesIO(), format="png")
        return buffer.getvalue()


def eer_figure(rows: pd.DataFrame) -> Figure:
    """Plot `rows` of `metrics.csv`, one per detector and condition."""
    if rows.empty:
        raise SpoofbenchError("There is no EER to plot. It needs bona fide clips and spoofs.")
    panel = "EER (%), with 95 % intervals"
    columns = ["condition", "detector", "value", "ci_low", "ci_high"]
    marks = [Mark(panel, *row) for row in rows[columns].itertuples(index=False)]
    height = 1.2 + rows["condition"].nunique() * (0.2 + 0.1 * rows["detector"].nunique())
    figure = _NotebookFigure(figsize=(6.4, height), layout="constrained")
    draw_marks(marks, [panel], figure)
    return figure
