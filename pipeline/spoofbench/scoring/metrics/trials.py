"""The detection figures of a set of scored clips."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from spoofbench.scoring.metrics.bootstrap import Figure, Units, effective_units, ratio, with_sample
from spoofbench.scoring.metrics.detection import BAYES_THRESHOLD, MISS_COST, Floats
from spoofbench.scoring.metrics.ranking import Ranking
from spoofbench.scoring.metrics.table import Metric
from spoofbench.scoring.metrics.tandem import DCF, Cost

NO_ERRORS = (
    "The scores separate the classes, so every resample does too. An interval of no width shows "
    "that there were too few trials to find an error, not that the EER is known to be 0."
)


@dataclass(frozen=True)
class Wanted:
    """The figures to give beside those that every score has."""

    llr: bool = False
    further: Sequence[Metric] = ()
    dev_threshold: float | None = None
    costs: Mapping[str, Cost] = field(default_factory=dict)
    curve_intervals: bool = True
    """Intervals for ROC-AUC and the minimum costs, which take most of the time."""


@dataclass(frozen=True)
class Trials:
    """Clips in rising order of score. Higher is bona fide."""

    scores: Floats
    is_bonafide: NDArray[np.bool_]
    units: Units

    def take(self, rows: NDArray[np.intp]) -> "Trials":
        """Rising `rows` keep the order, so a slice needs no sort."""
        return Trials(self.scores[rows], self.is_bonafide[rows], self.units[rows])

    def joined(self, other: "Trials") -> "Trials":
        scores = np.append(self.scores, other.scores)
        is_bonafide = np.append(self.is_bonafide, other.is_bonafide)
        both = Trials(scores, is_bonafide, np.append(self.units, other.units))
        return both.take(np.argsort(scores, kind="stable"))

    def ranking(self) -> Ranking:
        return Ranking(self.scores, self.is_bonafide, ~self.is_bonafide, self.units)

    def figures(self, weights: Floats, wanted: Wanted) -> dict[str, Figure]:
        ranking, n = self.ranking(), len(self.scores)
        eer = ranking.eer(weights, n)
        figures = {"eer": eer}
        curve_weights = weights if wanted.curve_intervals else weights[:0]
        figures |= {each.name: self._computed(each, curve_weights, eer) for each in wanted.further}
        figures |= _curve_figures(ranking, curve_weights, {"min_dcf": DCF, **wanted.costs}, eer)
        weights = with_sample(weights)
        if wanted.llr:
            miss, false_accept = self._error_rates(BAYES_THRESHOLD, weights)
            figures["act_dcf"] = Figure.of(MISS_COST * miss + false_accept, n, eer.units)
            nats = np.logaddexp(0, np.where(self.is_bonafide, -self.scores, self.scores))
            bits = np.add(*self._class_means(nats, weights)) / (2 * np.log(2))
            figures["cllr"] = Figure.of(bits, n, eer.units)
        if wanted.dev_threshold is not None:
            figures |= self.at_dev(wanted.dev_threshold, weights[1:])
        return figures

    def at_dev(self, threshold: float, weights: Floats) -> dict[str, Figure]:
        """The two error rates at a threshold that was set on other clips."""
        figures = {}
        for name, rate, side in zip(
            ("miss_at_dev", "false_accept_at_dev"),
            self._error_rates(threshold, with_sample(weights)),
            (self.is_bonafide, ~self.is_bonafide),
            strict=True,
        ):
            units = effective_units(np.bincount(self.units, side))
            figures[name] = Figure.of(rate, int(side.sum()), units)
        return figures

    def _computed(self, metric: Metric, weights: Floats, eer: Figure) -> Figure:
        """A metric that is given as a function: each resample repeats the clips that it draws."""
        assert metric.compute
        values = []
        for draws in with_sample(weights if metric.paired else weights[:0]).astype(np.intp):
            bonafide, spoof = (
                np.repeat(self.scores[side], draws[self.units[side]])
                for side in (self.is_bonafide, ~self.is_bonafide)
            )
            values.append(metric.compute(bonafide, spoof) if len(bonafide) * len(spoof) else np.nan)
        return Figure.of(np.array(values, np.float64), eer.n, eer.units)

    def _error_rates(self, threshold: float, weights: Floats) -> list[Floats]:
        return self._class_means(((self.scores >= threshold) != self.is_bonafide) * 1.0, weights)

    def _class_means(self, values: Floats, weights: Floats) -> list[Floats]:
        """The mean over bona fide clips, then over spoofs, under each row of weights."""
        means = []
        for side in (self.is_bonafide, ~self.is_bonafide):
            units, count = self.units[side], weights.shape[1]
            # Scaled first so that huge scores cannot overflow, and summed without BLAS, whose
            # rounding depends on its threads.
            scale = 2.0 ** len(units).bit_length()
            sums = np.einsum("ru,u->r", weights, np.bincount(units, values[side] / scale, count))
            means.append(ratio(sums, weights @ np.bincount(units, minlength=count) / scale))
        return means


def _curve_figures(
    ranking: Ranking, weights: Floats, costs: Mapping[str, Cost], eer: Figure
) -> dict[str, Figure]:
    if not ranking.has_both_classes:
        return dict.fromkeys(["roc_auc", *costs], Figure(np.nan, eer.n))
    area = float(ranking.curve.area())
    figures = {"roc_auc": Figure(area, eer.n)}
    best_points = []
    for name, cost in costs.items():
        errors = ranking.curve.cost(cost.miss, cost.false_accept)
        best_points.append(int(errors.argmin()))
        figures[name] = Figure(float(cost.normalised(errors.min())), eer.n)
    if len(weights):
        curves = ranking.grid_curves(with_sample(weights), best_points)
        areas = curves.area()
        # Resampled AUCs come from a coarse grid of thresholds. Shift them by that grid's error
        # on the original sample, whose exact AUC is known.
        areas = np.clip(areas[1:] + (area - areas[0]), 0, 1)
        figures["roc_auc"] = Figure(area, eer.n, areas, eer.units)
        for name, cost in costs.items():
            lowest = cost.normalised(curves.cost(cost.miss, cost.false_accept)[1:].min(axis=1))
            value, floor = figures[name].value, float(cost.normalised(np.zeros(())))
            lowest = np.clip(lowest + 2 * optimism(value, lowest), floor, 1)
            figures[name] = Figure(value, eer.n, lowest, eer.units)
    return figures


def optimism(minimum: float, resampled: Floats) -> float:
    """The bootstrap estimate of a minimum cost's downward bias.

    The threshold is chosen on the trials that it is scored on. So the sample's minimum is this far
    below the true one, and the resampled minima are twice as far.
    """
    defined = resampled[~np.isnan(resampled)]
    return max(minimum - float(defined.mean()), 0) if len(defined) else 0


def class_counts(is_bonafide: NDArray[np.bool_]) -> dict[str, Figure]:
    n, bonafide = len(is_bonafide), int(is_bonafide.sum())
    return {"n_bonafide": Figure(bonafide, n), "n_spoof": Figure(n - bonafide, n)}


def polarity_warning(eer: float, higher_is: str) -> str | None:
    if not eer > 0.5:
        return None
    return (
        f"The EER is {eer * 100:.2f} %, worse than chance, with higher scores taken as "
        f"{higher_is}. Check the polarity; the scores were not flipped."
    )
