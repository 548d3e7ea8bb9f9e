"""What each probe does to a model's decisions and scores, clip by clip against clean speech."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from spoofbench.base.schema import BONAFIDE, CLEAN, SPOOF
from spoofbench.config.tasks import SPOOF_TASK
from spoofbench.scoring.evaluate.answers import Answers
from spoofbench.scoring.evaluate.evaluation import Figures, Place
from spoofbench.scoring.evaluate.folds import over_folds
from spoofbench.scoring.evaluate.operating_point import OperatingPoint
from spoofbench.scoring.evaluate.split_scorer import SplitScorer
from spoofbench.scoring.metrics.bootstrap import Figure, difference, mean_of, share_of
from spoofbench.scoring.metrics.operating import RATES
from spoofbench.scoring.read.members import read_columns
from spoofbench.store import layout


def probe_figures(scorer: SplitScorer) -> dict[Place, Figures]:
    """Each probe's figures `versus` clean. Decisions are at the fixed operating point."""
    probes = [each.name for each in scorer.benchmark.conditions_of(scorer.split) if each.probe]
    if not probes:
        return {}
    clean = {each.model: each for each in scorer.answers(CLEAN) if not each.partial}
    clean_digests = _digests(scorer, CLEAN)
    figures: dict[Place, Figures] = {}
    for condition in probes:
        digests = _digests(scorer, condition)
        for after in scorer.answers(condition):
            if (before := clean.get(after.model)) and not after.partial:
                is_changed = digests[after.rows] != clean_digests[after.in_clean]
                figures.update(_paired(before, after, is_changed))
    return figures | over_folds(figures)


def _digests(scorer: SplitScorer, condition: str) -> np.ndarray:
    manifest = layout.manifest(scorer.benchmark.name, scorer.split, condition)
    return read_columns(manifest, {"pcm_sha256"})["pcm_sha256"].to_numpy()


def _decided(answers: Answers, point: OperatingPoint | None) -> np.ndarray | None:
    column = answers.clips.benchmark.all_tasks[answers.detector.task].column
    if answers.decisions and not (point and column == SPOOF_TASK.column):
        return answers.decisions.predicted
    return answers.trials.scores >= point.threshold.value if answers.trials and point else None


def _paired(
    before: Answers, after: Answers, is_changed: NDArray[np.bool_]
) -> Iterator[tuple[Place, Figures]]:
    point, positions = before.tuning.point, after.positions_among(before)
    first, second = _decided(before, point), _decided(after, point)
    for place, rows in after.folds():
        # The clips that have both answers, as positions in `after` and in `before`.
        if not len(new := rows[positions[rows] >= 0]):
            continue
        old, drawn = positions[new], after.drawn.take(new)
        units, origins, weights = drawn.units, drawn.origins, drawn.weights
        figures = {"clips_changed": Figure(float(is_changed[new].mean()), len(new))}
        classes = {}
        if before.is_bonafide is not None:
            labels = {BONAFIDE: before.is_bonafide[old], SPOOF: ~before.is_bonafide[old]}
            classes = {f"_{label}": side for label, side in labels.items() if side.any()}
        if first is not None and second is not None:
            flips = first[old] != second[new]
            for suffix, side in {"": np.ones(len(new), bool), **classes}.items():
                share = share_of(flips[side], units[side], origins[side], weights)
                figures[f"flipped{suffix}"] = share
        if before.trials and after.trials:
            scores = before.trials.scores[old]
            shifts = after.trials.scores[new] - scores
            figures["clean_score_sd"] = Figure(float(scores.std()), len(old))
            for suffix, side in classes.items():
                figures[f"shift{suffix}"] = mean_of(shifts[side], units[side], weights)
        if before.trials and after.trials and point:
            # The ordinary differences also vary the threshold, which would blur the probe's effect.
            for rate, is_real in zip(RATES, (True, False), strict=True):
                if (side := before.trials.is_bonafide[old] == is_real).any():
                    sides = after.trials.scores[new[side]], before.trials.scores[old[side]]
                    wrong = ((each >= point.threshold.value) != is_real for each in sides)
                    rates = (share_of(each, units[side], origins[side], weights) for each in wrong)
                    figures[f"more_{rate}"] = difference(*rates)
        yield place._replace(versus=CLEAN), figures
