"""Errors against the seconds of speech that a detector gets."""

from collections.abc import Iterator
from functools import partial

from spoofbench.base.schema import CLEAN
from spoofbench.report.blocks import Block, Canvas, Plot, Record, Table, known
from spoofbench.report.curves import MOST_CURVES, draw_curve
from spoofbench.report.drawing import drawn_part, legend_above
from spoofbench.report.results import BenchmarkResults, Lookup, System
from spoofbench.scoring.evaluate.sweeps import duration_sweep
from spoofbench.scoring.metrics.operating import RATES
from spoofbench.scoring.metrics.table import metric_named

SECONDS = "mean_seconds"
NAME, TITLE = ["errors", "against_seconds"], "Errors against seconds of speech"
CAPTION = (
    "Seconds are the clips' mean length, since a shorter clip stays whole; the last point is the "
    "whole clips. The threshold is the same throughout."
)
RELABELLED = " The classes change: a clip that is cut before its fake part counts as real."


def duration(results: BenchmarkResults) -> Iterator[Block]:
    cuts = [name for _, name in duration_sweep(results.benchmark.conditions)]
    systems = [
        system for system in results.with_metric(SECONDS) if set(cuts) & {*system.conditions}
    ]
    metrics = [m for m in ("eer", *RATES) if any(m in system.metrics() for system in systems)]
    if not metrics:
        return
    curves = {
        system.label: [
            place
            for place in map(Lookup, [*cuts, CLEAN])
            if known(system.number(place, SECONDS).value)
        ]
        for system in systems
    }
    draw = partial(_draw, systems[:MOST_CURVES], curves, metrics)
    real = ({s.number(at, "n_bonafide").value for at in curves[s.label]} for s in systems)
    caption = CAPTION + (RELABELLED if any(len(counts) > 1 for counts in real) else "")
    drawn = drawn_part(MOST_CURVES, len(systems), "detectors")
    yield Plot(NAME, TITLE, draw, (0.8 + 2.6 * len(metrics), 3.0), caption + drawn)
    rows: list[Record] = [
        {"Detector": s.label, "Condition": place.condition, **s.numbers(place, [SECONDS, *metrics])}
        for s in systems
        for place in curves[s.label]
    ]
    yield Table.of(NAME, TITLE, rows, caption, for_paper=True)


def _draw(
    systems: list[System], curves: dict[str, list[Lookup]], metrics: list[str], canvas: Canvas
) -> None:
    panels = canvas.subplots(1, len(metrics), sharey=True, squeeze=False)[0]
    for axes, metric in zip(panels, metrics, strict=True):
        lines = []
        for position, system in enumerate(systems):
            places = curves[system.label]
            seconds = [system.number(place, SECONDS).value or 0 for place in places]
            errors = [system.number(place, metric) for place in places]
            lines.append(draw_curve(axes, seconds, errors, position, alpha=0.15))
        axes.set(xlabel="Seconds of speech", title=metric_named(metric).heading)
        axes.set_xlim(left=0)
        axes.grid(True)
    panels[0].set_ylim(bottom=0)
    legend_above(canvas, lines, [system.label for system in systems])
