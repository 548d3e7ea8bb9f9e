"""DET curves and score distributions: the figures that need the scores themselves."""

import math
from functools import partial
from itertools import product
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from spoofbench.audio.pcm import Floats
from spoofbench.base.schema import BONAFIDE, SPOOF
from spoofbench.clips.membership import tested_in
from spoofbench.config.benchmark import Benchmark
from spoofbench.report.blocks import Axes, Canvas, Plot, spread_evenly
from spoofbench.report.colours import BONAFIDE_COLOUR, SPOOF_COLOUR
from spoofbench.report.curves import line_style
from spoofbench.report.drawing import drawn_part, legend_above, wrapped
from spoofbench.report.results import BenchmarkResults, System
from spoofbench.scoring.metrics.detection import error_curve
from spoofbench.scoring.read.stored import bonafide_scores, read_scores
from spoofbench.store import layout, storage
from spoofbench.store.grid import positions_in

MOST_SYSTEMS = 6
MOST_CONDITIONS = 6
CURVE_POINTS = 300
BINS = 48
NAME_CHARACTERS = 22
DET_TICKS = (0.01, 0.1, 1, 5, 20, 50, 80, 95)
LARGEST_SCORE = 1e30
# Stands for a rate of 0, whose log odds are infinite.
EDGE = 1e-6
probit = np.vectorize(NormalDist().inv_cdf, otypes=[float])


class Scores(NamedTuple):
    bonafide: Floats
    spoof: Floats


Panels = dict[str, dict[str, Scores]]


def score_figures(results: BenchmarkResults, systems: list[System]) -> list[Plot]:
    # When not all models fit, those trained on one held-out group are left out first.
    chosen = sorted(systems, key=lambda system: ":" in system.trained_on)[:MOST_SYSTEMS]
    every = results.conditions_of(chosen)
    conditions = spread_evenly(every, MOST_CONDITIONS)
    if not (panels := _read(results.benchmark, chosen, conditions)):
        return []
    part = drawn_part(len(conditions), len(every), "conditions")
    part += drawn_part(len(panels), len(systems), "detectors")
    if any(results.benchmark.all_tasks[system.detector.task].folds for system in chosen):
        part += " Folds are pooled here, whereas the tables give their mean."
    rows, columns = grid_for(len(panels))
    width = (4.2, 6.4, 9.0)[columns - 1]
    # Each panel of distributions has the conditions' names beside it.
    name_inches = 0.07 * min(max(map(len, conditions)), NAME_CHARACTERS)
    wider = width + columns * max(name_inches - 0.7, 0.15)
    return [
        Plot(
            ["det"],
            "DET curves",
            partial(_draw_det, panels, conditions),
            (width, (3.4, 3.2, 2.9)[columns - 1] * rows + 0.5),
            "Nearer the lower left is better; the EER is on the diagonal. A rate beyond an axis, "
            f"such as zero, is drawn on its edge.{part}",
        ),
        Plot(
            ["score_distributions"],
            "Score distributions",
            partial(_draw_distributions, panels),
            (wider, (0.42 * len(conditions) + 0.8) * rows + 0.3),
            "Each class is scaled to its own peak, and the end bins take the outer 1 % of scores. "
            f"Scores for which higher means spoof are negated.{part}",
        ),
    ]


def _read(benchmark: Benchmark, systems: list[System], conditions: list[str]) -> Panels:
    """Each system's scores by condition. A cut can change a label, so each has its own labels."""
    panels: Panels = {system.label: {} for system in systems}
    for condition, split in product(conditions, {system.split for system in systems}):
        if not (own := [s for s in systems if s.split == split and condition in s.conditions]):
            continue
        manifest = layout.manifest(benchmark.name, split, condition)
        tasks = [benchmark.all_tasks[system.detector.task] for system in own]
        columns = ["id", "label", *(task.fold_column for task in tasks if task.folds)]
        clips = storage.read_table(manifest, [*dict.fromkeys(columns)]).to_pandas()
        classes = [(clips["label"] == name).to_numpy(bool) for name in (BONAFIDE, SPOOF)]
        for system, task in zip(own, tasks, strict=True):
            detector = system.detector
            frame = read_scores(benchmark.name, detector.name, split, condition)
            frame = frame[frame["trained_on"] == system.trained_on]
            scores = bonafide_scores(frame, detector, task)
            if scores is not None:
                rows = positions_in(frame["id"], clips["id"])
                usable = (rows >= 0) & np.isfinite(scores)
                for fold, of_model in frame.groupby("fold").indices.items():
                    usable[of_model] &= tested_in(clips, task, str(fold), split)[rows[of_model]]
                bonafide, spoof = (scores[usable & is_in[rows]] for is_in in classes)
                if len(bonafide) and len(spoof):
                    panels[system.label][condition] = Scores(bonafide, spoof)
    return {name: scores for name, scores in panels.items() if scores}


def grid_for(panels: int) -> tuple[int, int]:
    columns = 2 if panels == 4 else min(panels, 3)
    return math.ceil(panels / columns), columns


def det_points(scores: Scores) -> tuple[Floats, Floats]:
    """Fakes passed and real flagged, thinned evenly along the curve as it is drawn."""
    miss, false_accept, _ = error_curve(*scores)
    if len(miss) > CURVE_POINTS:
        rates = np.clip([miss, false_accept], EDGE, 1 - EDGE)
        log_odds = np.log(rates / (1 - rates))
        along = log_odds[0] - log_odds[1]
        after = np.searchsorted(along, np.linspace(along[0], along[-1], CURVE_POINTS // 2))
        kept = np.unique(np.clip([0, *(after - 1), *after, len(miss)], 0, len(miss) - 1))
        miss, false_accept = miss[kept], false_accept[kept]
    return false_accept, miss


def _draw_det(panels: Panels, conditions: list[str], canvas: Canvas) -> None:
    most = max(len(s.spoof) + len(s.bonafide) for each in panels.values() for s in each.values())
    lowest = min(max(1 / most, 5e-5), 0.005)
    ticks = [tick for tick in DET_TICKS if tick / 100 >= lowest]
    limits = probit([lowest, 0.97])
    lines, titles = {}, wrapped(panels)
    for position, by_condition in enumerate(panels.values(), start=1):
        axes = canvas.add_subplot(*grid_for(len(panels)), position)
        axes.plot(limits, limits, color="#b8bec6", linewidth=0.8)
        for condition, scores in by_condition.items():
            x, y = (probit(np.clip(rates, lowest, 0.97)) for rates in det_points(scores))
            style = line_style(conditions.index(condition))
            (lines[condition],) = axes.plot(x, y, clip_on=False, zorder=3, **style)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks(probit(np.array(ticks) / 100), [f"{tick:g}" for tick in ticks])
        axes.set(xlim=limits, ylim=limits, title=titles[position - 1], box_aspect=1)
        axes.set(xlabel="Fakes passed (%)", ylabel="Real flagged (%)")
        axes.grid(True)
    legend_above(canvas, lines.values(), lines)


def _draw_distributions(panels: Panels, canvas: Canvas) -> None:
    titles = wrapped(panels)
    for position, by_condition in enumerate(panels.values(), start=1):
        axes = canvas.add_subplot(*grid_for(len(panels)), position)
        _draw_ridges(axes, by_condition)
        axes.set(title=titles[position - 1], xlabel="Score (higher is bona fide)")
    legend_above(canvas, axes.patches[:2], ["bona fide", "spoof"])


def bin_edges(classes: list[Floats]) -> Floats:
    ends = np.array([np.quantile(part, [0.005, 0.995], method="nearest") for part in classes])
    low, high = np.clip([ends.min(), ends.max()], -LARGEST_SCORE, LARGEST_SCORE)
    # A saturated detector's scores are equal, or differ in their last bits.
    least_width = 1e-9 * max(abs(low), abs(high)) or 1.0
    margin = max(least_width - (high - low), 0)
    return np.linspace(low - margin, high + margin, BINS + 1)


def _draw_ridges(axes: Axes, by_condition: dict[str, Scores]) -> None:
    classes = [part for each in by_condition.values() for part in each]
    edges = bin_edges(classes)
    for row, scores in enumerate(by_condition.values()):
        for values, colour, dashes in (
            (scores.bonafide, BONAFIDE_COLOUR, "-"),
            (scores.spoof, SPOOF_COLOUR, "--"),
        ):
            counts = np.histogram(np.clip(values, edges[0], edges[-1]), edges)[0]
            heights = 0.85 * counts / counts.max() - row
            ridge = axes.stairs(heights, edges, baseline=-row, fill=True, linewidth=0.7)
            ridge.set(facecolor=f"{colour}55", edgecolor=colour, linestyle=dashes)
    axes.set_yticks(0.3 - np.arange(len(by_condition)), wrapped(by_condition, NAME_CHARACTERS))
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
