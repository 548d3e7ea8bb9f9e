"""How well calibrated the scores are, both raw and after a calibration on dev."""

from collections.abc import Iterator
from functools import partial

from spoofbench.base.schema import CLEAN
from spoofbench.report.blocks import Block, Canvas, Plot, Table
from spoofbench.report.curves import MOST_CURVES, marked_line_style
from spoofbench.report.drawing import drawn_part, legend_above
from spoofbench.report.results import BenchmarkResults, Lookup, System
from spoofbench.scoring.evaluate.condition import CALIBRATION, RELIABILITY

COSTS = ("min_cllr", "cllr", "cllr_calibrated", "min_dcf", "act_dcf", "act_dcf_calibrated")
LINE = Lookup(CLEAN, CALIBRATION, "dev")
# A marker has this diameter in points if its bin holds every clip.
LARGEST_MARKER, SMALLEST_MARKER = 14, 3


def calibration(results: BenchmarkResults) -> Iterator[Block]:
    if not (systems := [s for s in results.with_metric(COSTS[0]) if CLEAN in s.conditions]):
        return
    costs = [name for name in COSTS if any(name in system.at(Lookup(CLEAN)) for system in systems)]
    rows = [{"Detector": s.label, **s.numbers(Lookup(CLEAN), costs)} for s in systems]
    caption = "Clean speech. A minimum is what the best possible calibration would reach. "
    if fitted := [system for system in systems if system.at(LINE)]:
        for row, system in zip(rows, systems, strict=True):
            row.update(Slope=system.number(LINE, "slope"), Offset=system.number(LINE, "offset"))
        caption += "Fitted on clean dev: the log-likelihood ratio is slope times score plus offset."
    else:
        caption += "To fit one, score a dev split that has both classes."
    yield Table.of(["calibration"], "Calibration", rows, caption)
    if fitted:
        yield Plot(
            ["reliability"],
            "Reliability after calibration",
            partial(_draw, fitted[:MOST_CURVES]),
            (4.2, 3.9),
            "Clean speech, with the classes weighted equally. On the diagonal, a stated "
            "probability is right. Larger markers hold more clips."
            + drawn_part(MOST_CURVES, len(fitted), "detectors"),
        )


def _draw(systems: list[System], canvas: Canvas) -> None:
    axes, lines = canvas.add_subplot(), []
    axes.plot([0, 100], [0, 100], color="#b8bec6", linewidth=0.8)
    for position, system in enumerate(systems):
        found = (system.at(Lookup(CLEAN, RELIABILITY, v)) for v in system.slice_values(RELIABILITY))
        bins = [figures for figures in found if figures]
        x, y = ([100 * each[m].value for each in bins] for m in ("stated_real", "observed_real"))
        counts, style = [each["stated_real"].n for each in bins], marked_line_style(position)
        lines += axes.plot(x, y, **style, markersize=SMALLEST_MARKER, linewidth=1, clip_on=False)
        sizes = [LARGEST_MARKER**2 * clips / sum(counts) for clips in counts]
        axes.scatter(x, y, sizes, style["color"], marker=style["marker"], clip_on=False)
    axes.set(xlim=(0, 100), ylim=(0, 100), box_aspect=1)
    axes.set(xlabel="Stated probability of real (%)", ylabel="Share that is real (%)")
    axes.grid(True)
    legend_above(canvas, lines, [system.label for system in systems])
