"""One detector's figures in two runs, on the clips whose samples and labels are equal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import isfinite
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spoofbench.base.schema import BONAFIDE
from spoofbench.scoring.evaluate.answers import Answers
from spoofbench.scoring.evaluate.evaluator import Scale
from spoofbench.scoring.evaluate.slices import Rows
from spoofbench.scoring.metrics.bootstrap import Figure, difference
from spoofbench.scoring.metrics.ranks import DIGITS, joint_intervals
from spoofbench.scoring.metrics.table import metric_named
from spoofbench.store.grid import positions_in

WORSE, BETTER, UNDECIDED, SAME, NO_INTERVAL = "worse", "better", "undecided", "same", "no interval"
COMPARED_COLUMNS = ["id", "label", "pcm_sha256"]
# An EER that rises by more than this is reported, even where the clips cannot prove the rise.
LARGE = 0.1


def equal_clips(before: pd.DataFrame, after: pd.DataFrame) -> Rows:
    """For each row of the manifest `after`, the row of the same clip in `before`, or -1."""
    rows = positions_in(after["id"], before["id"])
    known = np.flatnonzero(rows >= 0)
    for column in COMPARED_COLUMNS[1:]:
        ours, theirs = (clips[column].fillna("").to_numpy() for clips in (after, before))
        rows[known[ours[known] != theirs[rows[known]]]] = -1
        known = known[rows[known] >= 0]
    return rows


@dataclass(frozen=True)
class Change:
    place: dict[str, str]
    metric: str
    before: Figure
    after: Figure
    is_same: bool
    """Every clip has the same score, or the same decision."""
    unscored: float = 0.0
    """The largest share of a class's clips whose samples only the first run has scored."""
    is_certain: bool = False
    """Both runs have the same scores, of more than two values, and the same threshold if it counts.

    Equal decisions alone are not enough, as two models or two thresholds can give them.
    """

    @cached_property
    def gap(self) -> Figure:
        return difference(self.after, self.before)

    @property
    def has_collapsed(self) -> bool:
        """Whether the EER rose by more than `LARGE`, and is no longer shown to beat chance."""
        is_large = self.metric == "eer" and self.gap.value > LARGE
        return is_large and not self.after.interval()[1] < 0.5

    def worsening(self, low: float, high: float) -> tuple[float, float]:
        """An interval of the gap, negated if needed so that higher is worse."""
        return (-high, -low) if metric_named(self.metric).better == "higher" else (low, high)


def _deciding_at_operating_point(answers: Answers) -> Answers:
    if not (answers.trials and answers.tuning.point):
        return answers
    scale = Scale(BONAFIDE, answers.tuning.point.threshold.value)
    return replace(answers, decisions=scale.decide(answers.trials))


def figure_count(answers: Answers) -> int:
    """The fewest figures that `changes` gives, if the other run has all that this one has."""
    has_eer = answers.trials is not None and answers.trials.ranking().has_both_classes
    return has_eer + (answers.decisions is not None)


def changes(
    place: dict[str, str], before: Answers, after: Answers, equal: Rows
) -> Iterator[Change]:
    """The change in EER, and in accuracy if both runs decide. Both must share their resamples."""
    in_before, weights = equal[after.rows], before.drawn.weights
    shared = np.intersect1d(in_before, before.rows)
    is_shared = np.isin(before.rows, shared)
    ours, theirs = np.flatnonzero(is_shared), np.flatnonzero(np.isin(in_before, shared))
    if not len(shared):
        return

    def unscored(classes: NDArray[Any]) -> float:
        return float(pd.Series(~is_shared).groupby(classes).mean().max())

    def are_equal(first: NDArray[Any], second: NDArray[Any]) -> bool:
        orders = np.argsort(before.rows[ours]), np.argsort(in_before[theirs])
        return np.array_equal(first[orders[0]], second[orders[1]])

    is_certain = False
    if before.trials and after.trials:
        trials = before.trials.take(ours), after.trials.take(theirs)
        first, second = (each.eer(weights) for each in trials)
        if isfinite(first.value + second.value):
            is_same = are_equal(*(each.scores for each in trials))
            share = unscored(before.trials.is_bonafide)
            is_certain = is_same and len(np.unique(trials[0].scores)) > 2
            yield Change(place, "eer", first, second, is_same, share, is_certain)
            if not (is_same or before.decisions or after.decisions):
                # If all scores of one condition shift, its errors change, and its EER does not.
                before, after = map(_deciding_at_operating_point, (before, after))
    if before.decisions and after.decisions and before.decisions.classes == after.decisions.classes:
        decided = before.decisions.take(ours), after.decisions.take(theirs)
        metric = "balanced_accuracy" if len(np.unique(decided[0].truth)) > 1 else "accuracy"
        first, second = (each.figures(weights)[metric] for each in decided)
        is_same = are_equal(*(each.predicted for each in decided))
        is_certain &= is_same and before.scale.accepts_from == after.scale.accepts_from
        share = unscored(before.decisions.truth)
        yield Change(place, metric, first, second, is_same, share, is_certain)


def verdicts(found: Sequence[Change], tolerance: float) -> list[str]:
    """A verdict per change. Intervals are joint, or some would differ by chance in most runs."""
    ends = iter(joint_intervals([change.gap for change in found if not change.is_same]))
    return [SAME if each.is_same else _verdict(each, *next(ends), tolerance) for each in found]


def _verdict(change: Change, low: float, high: float, tolerance: float) -> str:
    if not isfinite(low + high):
        return NO_INTERVAL
    low, high = change.worsening(low, high)
    if round(low, DIGITS) > tolerance:
        return WORSE
    return BETTER if round(high, DIGITS) < -tolerance else UNDECIDED


def could_miss(changes: Sequence[Change]) -> list[float | None]:
    """For each figure, the largest regression that its clips do not rule out; None if unknown.

    This is the worse end of its own interval. A claim that no figure has fallen by so much needs
    no wider one, since it is false only if the figure that did fall lies outside its interval.
    """
    ends = (0.0 if each.is_certain else _worse_end(each) for each in changes)
    # The second run may be wrong on every clip that it has not scored.
    return [
        None if end is None else each.unscored + (1 - each.unscored) * end
        for each, end in zip(changes, ends, strict=True)
    ]


def _worse_end(change: Change) -> float | None:
    """The worse end of the gap. Equal decisions keep a margin, as further clips could differ."""
    gap = change.gap
    ends = (-gap.margin, gap.margin) if change.is_same and gap.margin else gap.interval()
    end = change.worsening(*ends)[1]
    return max(end, 0.0) if isfinite(end) else None
