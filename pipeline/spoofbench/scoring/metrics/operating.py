"""Thresholds for a chosen error rate, and the two error rates at a threshold."""

from dataclasses import dataclass, replace
from math import floor, hypot, isfinite, sqrt
from statistics import NormalDist

import numpy as np

from spoofbench.scoring.metrics.bootstrap import Figure, effective_units, ratio, widest
from spoofbench.scoring.metrics.bounds import TAIL, Evidence
from spoofbench.scoring.metrics.detection import Floats
from spoofbench.scoring.metrics.new_attacks import Figures, bounded_by_attack, with_new_attacks
from spoofbench.scoring.metrics.ranking import Ranking
from spoofbench.scoring.metrics.trials import Trials

REAL_FLAGGED, FAKES_PASSED = RATES = ("real_flagged", "fakes_passed")
APCER_LIMITS = {"bpcer_at_apcer_10": 0.1, "bpcer_at_apcer_5": 0.05}
# Only this many of the hardest attacks are resampled in search of the hardest one.
MOST_CONTENDERS = 12


@dataclass(frozen=True)
class Threshold:
    """The lowest score that is accepted. Higher is bona fide."""

    value: float
    resamples: Floats | None = None
    """The threshold in each resample of the clips that set it. None for a fixed threshold."""
    ends: tuple[float, float] | None = None

    @classmethod
    def drawn(cls, value: float, resamples: Floats, *reach: float) -> "Threshold":
        """A threshold set on clips. Its 95 % range is widened to include the values `reach`."""
        if not len(resamples):
            return cls(value)
        # All splits use one seed. Reversing the resamples makes them independent of the test's.
        resamples = np.where(np.isnan(resamples), value, resamples)[::-1]
        ends = [value, *np.quantile(resamples, [0.025, 0.975], method="nearest"), *reach]
        return cls(value, resamples, (float(min(ends)), float(max(ends))))


def at_eer(trials: Trials, weights: Floats) -> Threshold | None:
    ranking = trials.ranking()
    if (value := ranking.eer_threshold) is None:
        return None
    if not len(weights):
        return Threshold(value)
    eers, rejected = ranking.resampled_eer(weights)
    # A resample's threshold is the lowest score that it accepts, among the clips that it draws.
    lowest = _quantiles(trials.scores, trials.units, rejected, weights)
    return Threshold.drawn(value, np.where(np.isnan(eers), np.nan, lowest))


def _nth_lowest(scores: Floats, share: float) -> float:
    return float(scores[min(max(floor(share * len(scores) + 1e-9), 0), len(scores) - 1)])


def _quantiles(scores: Floats, units: np.ndarray, share: float | Floats, weights: Floats) -> Floats:
    if not len(weights):
        return np.zeros(0)
    every = np.ones(len(scores), bool)
    return Ranking(scores, every, ~every, units).quantiles(share, weights)


def at_rate(
    trials: Trials, name: str, rate: float, weights: Floats, among: int = 1
) -> Threshold | None:
    """The threshold that minimises the other error rate while the rate `name` is at most `rate`.

    If the strictest of `among` thresholds is taken, their lenient ends must hold at once.
    """
    is_real = name == REAL_FLAGGED
    clips = trials.of_class(is_real)
    if not len(clips.scores):
        return None
    # The errors of spoofs are their highest scores, so those are taken in reverse.
    scores, units = (
        (clips.scores, clips.units) if is_real else (-clips.scores[::-1], clips.units[::-1])
    )
    value = _nth_lowest(scores, rate)
    tally = clips.tally_at(value if is_real else np.nextafter(-value, np.inf))
    spread = sqrt(rate * (1 - rate) / tally.clips(rate))
    sides = -1.96, round(NormalDist().inv_cdf(1 - TAIL / among), 2)
    reach = [_nth_lowest(scores, rate + side * spread) for side in sides]
    found = np.concatenate([[value, *reach], _quantiles(scores, units, rate, weights)])
    if not is_real:
        found = np.nextafter(-found, np.inf)
    return Threshold.drawn(float(found[0]), found[3:], *found[1:3])


def _resampled_rate(clips: Trials, thresholds: Floats, weights: Floats) -> Floats:
    """The error rate of one class, where each row of weights has a threshold of its own."""
    cuts, of_row = np.unique(np.searchsorted(clips.scores, thresholds), return_inverse=True)
    edges, count = np.concatenate([[0], cuts, [len(clips.scores)]]), weights.shape[1]
    cells = np.repeat(np.arange(len(cuts) + 1) * count, np.diff(edges)) + clips.units
    below = np.bincount(cells, minlength=(len(cuts) + 1) * count).reshape(-1, count)
    below = below.cumsum(axis=0, dtype=np.float64)
    rejected, total = np.einsum("ru,ru->r", below[of_row], weights), weights @ below[-1]
    return ratio(rejected if clips.is_bonafide[0] else total - rejected, total)


def error_rate(clips: Trials, threshold: Threshold, weights: Floats) -> Figure:
    """The clips must be of one class. The interval includes the threshold's uncertainty."""
    wrong = clips.wrong_at(threshold.value)
    figure = Figure(float(wrong.mean()), len(wrong))
    if len(weights):
        thresholds = threshold.resamples
        if thresholds is None:
            thresholds = np.full(len(weights), threshold.value)
        resamples = _resampled_rate(clips, thresholds, weights)
        figure = replace(
            figure, resamples=resamples, units=effective_units(np.bincount(clips.units))
        )
    figure = figure.bounded(Evidence(figure.value, (clips.tally_at(threshold.value),)))
    if threshold.ends is None or not isfinite(sum(figure.ends)):
        return figure
    # The two sources of error are independent, so their distances to each end add in squares.
    moved = sorted(float(clips.wrong_at(end).mean()) for end in threshold.ends)
    below, above = (
        hypot(a - figure.value, b - figure.value) for a, b in zip(moved, figure.ends, strict=True)
    )
    ends = max(figure.value - below, 0), min(figure.value + above, 1)
    return replace(figure, ends=widest(ends, figure.ends))


def rates_at(
    trials: Trials, threshold: Threshold, weights: Floats, attack_weights: Floats | None = None
) -> Figures:
    """`real_flagged` and `fakes_passed`, each if there are clips of its class."""
    classes = zip(RATES, map(trials.of_class, (True, False)), strict=True)
    figures = {
        name: error_rate(each, threshold, weights) for name, each in classes if len(each.scores)
    }
    if attack_weights is None or FAKES_PASSED not in figures:
        return figures

    def compute(clips: Trials, drawn: Floats) -> Figures:
        return {FAKES_PASSED: error_rate(clips.of_class(False), Threshold(threshold.value), drawn)}

    figures = with_new_attacks(figures, trials, attack_weights, compute)
    figures[FAKES_PASSED] = bounded_by_attack(figures[FAKES_PASSED], trials, threshold.value)
    return figures


def bpcers(trials: Trials, weights: Floats) -> Figures:
    """For each APCER limit, the lowest `real_flagged` at which no attack passes more often."""
    real, spoofs = trials.of_class(True), trials.of_class(False)
    if spoofs.origins is None or not len(real.scores) or not spoofs.origins["attack"].any():
        return {}
    codes = spoofs.origins["attack"]
    rows = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    rows = [each for each in rows if len(each)]
    figures = {}
    for name, limit in APCER_LIMITS.items():
        hardest = sorted(rows, key=lambda each: _nth_lowest(-spoofs.scores[each[::-1]], limit))
        found = (
            at_rate(spoofs.take(each), FAKES_PASSED, limit, weights, len(rows))
            for each in hardest[:MOST_CONTENDERS]
        )
        figure = error_rate(real, _highest(list(filter(None, found))), weights)
        # With few clips, an attack may exceed the limit at any threshold and still show no error.
        if len(weights) and (1 - limit) ** min(map(len, rows)) > TAIL:
            figure = replace(figure, ends=(figure.ends[0], 1.0))
        figures[name] = figure
    return figures


def _highest(thresholds: list[Threshold]) -> Threshold:
    value = max(each.value for each in thresholds)
    resamples = [each.resamples for each in thresholds if each.resamples is not None]
    if not resamples:
        return Threshold(value)
    low, high = np.max([each.ends for each in thresholds if each.ends], axis=0).tolist()
    # These thresholds come from the clips being scored, so undo the reversal in `Threshold.drawn`.
    return Threshold(value, np.max(resamples, axis=0)[::-1], (low, high))
