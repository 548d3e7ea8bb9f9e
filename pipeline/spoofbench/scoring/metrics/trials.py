"""The detection figures of a set of scored clips."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spoofbench.scoring.metrics.bootstrap import (
    Figure,
    Units,
    combine,
    mean_of,
    share_of,
    with_sample,
)
from spoofbench.scoring.metrics.bounds import Evidence, Origins, Tally
from spoofbench.scoring.metrics.detection import BAYES_THRESHOLD, MISS_COST, Floats
from spoofbench.scoring.metrics.ranking import Ranking
from spoofbench.scoring.metrics.table import Metric
from spoofbench.scoring.metrics.tandem import Cost

# With fewer errors than this, resampled curves are too alike to give an interval.
FEW_ERRORS = 3


@dataclass(frozen=True)
class Trials:
    """Clips in rising order of score. Higher is bona fide."""

    scores: Floats
    is_bonafide: NDArray[np.bool_]
    units: Units
    origins: Origins | None = None
    """None for clips that are taken as independent."""

    @classmethod
    def merged(cls, *parts: "Trials") -> "Trials":
        """The clips of all parts, sorted by score. The parts need not be sorted."""
        columns = zip(*((each.scores, each.is_bonafide, each.units) for each in parts), strict=True)
        known = [each.origins for each in parts if each.origins is not None]
        origins = np.concatenate(known) if len(known) == len(parts) else None
        scores, is_bonafide, units = map(np.concatenate, columns)
        return cls(scores, is_bonafide, units, origins).take(np.argsort(scores, kind="stable"))

    def take(self, rows: NDArray[np.intp]) -> "Trials":
        """The clips at `rows`. If `rows` is ascending, the result is still sorted."""
        origins = None if self.origins is None else self.origins.take(rows)
        return Trials(self.scores[rows], self.is_bonafide[rows], self.units[rows], origins)

    def of_class(self, bonafide: bool) -> "Trials":
        return self.take(np.flatnonzero(self.is_bonafide == bonafide))

    def ranking(self) -> Ranking:
        return Ranking(self.scores, self.is_bonafide, ~self.is_bonafide, self.units)

    def wrong_at(self, threshold: float) -> NDArray[np.bool_]:
        return (self.scores >= threshold) != self.is_bonafide

    def tally_at(self, threshold: float, by: str = "speaker") -> Tally:
        return Tally.of(self.wrong_at(threshold), self.origins, by, self._ranks)

    @cached_property
    def _ranks(self) -> Floats:
        """Each score's rank, from 0 to 1. Equal scores get their mean rank."""
        cuts = self.ranking().cuts
        return np.repeat((cuts[:-1] + cuts[1:]) / 2 / max(len(self.scores), 1), np.diff(cuts))

    def eer(self, weights: Floats) -> Figure:
        ranking = self.ranking()
        eer = ranking.eer(weights, len(self.scores))
        if (threshold := ranking.eer_threshold) is None:
            return eer
        tallies = tuple(self.of_class(real).tally_at(threshold) for real in (True, False))
        with np.errstate(over="ignore", invalid="ignore"):
            eer = replace(eer, score_sum=float(self.scores.sum()))
        return eer.bounded(Evidence(eer.value, tallies, resampled=bool(len(weights))))

    def calibration(self, weights: Floats, eer: Figure) -> dict[str, Figure]:
        """The costs of taking the scores as log-likelihood ratios."""
        rates = [
            share_of(each.wrong_at(BAYES_THRESHOLD), each.units, each.origins, weights)
            for each in map(self.of_class, (True, False))
        ]
        nats = np.logaddexp(0, np.where(self.is_bonafide, -self.scores, self.scores))
        cost = cost_of(rates, [MISS_COST, 1])
        sides = self.is_bonafide, ~self.is_bonafide
        means = [mean_of(nats[side], self.units[side], weights) for side in sides]
        bits = combine(means, lambda rows: rows.sum(0) / (2 * np.log(2)))
        # Resamples cannot show the errors that these clips lack. The EER's bounds do, and the
        # Cllr of calibrated scores is about 4 EER (1 - EER).
        eers = np.minimum([eer.value, *eer.ends], 0.5)
        own, *implied = 4 * eers * (1 - eers)
        low, high = np.maximum(bits.value + np.subtract(implied, own), 0).tolist()
        bits = replace(bits, n=len(nats), ends=(low, high))
        return {"act_dcf": replace(cost, n=len(nats)), "cllr": bits}

    def computed(self, metric: Metric, weights: Floats, eer: Figure) -> Figure:
        """The figure of `metric.compute`. Each resample repeats the clips that it draws."""
        assert metric.compute
        values = []
        for draws in with_sample(weights if metric.paired else weights[:0]).astype(np.intp):
            bonafide, spoof = (
                np.repeat(self.scores[side], draws[self.units[side]])
                for side in (self.is_bonafide, ~self.is_bonafide)
            )
            values.append(metric.compute(bonafide, spoof) if len(bonafide) * len(spoof) else np.nan)
        return Figure.of(np.array(values, np.float64), eer.n, eer.units)

    def curve_figures(
        self, costs: Mapping[str, Cost], weights: Floats, eer: Figure
    ) -> dict[str, Figure]:
        """ROC-AUC, and the minimum of each cost. They still need `bounded_by_eer`."""
        ranking = self.ranking()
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
                value = figures[name].value
                lowest = np.clip(lowest + 2 * optimism(value, lowest), cost.least, 1)
                figures[name] = Figure(value, eer.n, lowest, eer.units)
        return figures


def bounded_by_eer(
    figures: Mapping[str, Figure], costs: Mapping[str, Cost], eer: Figure
) -> dict[str, Figure]:
    """The figures of `curve_figures`, with bounds that follow from those of the EER."""
    if not eer.evidence or figures["roc_auc"].resamples is None:
        return dict(figures)
    is_scarce = not FEW_ERRORS <= eer.evidence.errors < eer.n
    bounds = _implied_by(eer, costs) if is_scarce else _in_step_with(eer, costs, figures)
    return {
        name: figure.bounded_like(bounds.get(name, figure.ends), eer)
        for name, figure in figures.items()
    }


def _in_step_with(
    eer: Figure, costs: Mapping[str, Cost], figures: Mapping[str, Figure]
) -> dict[str, Floats]:
    """Intervals for ROC-AUC and the costs, scaled from the EER's bound for few speakers."""
    from scipy.special import ndtr, ndtri

    # For normally distributed scores, probit(AUC) = -sqrt(2) * probit(EER).
    shifts = np.sqrt(2) * (ndtri(eer.value) - ndtri(eer.ends[::-1]))
    ends = {"roc_auc": ndtr(ndtri(figures["roc_auc"].value) + shifts)}
    factors = np.divide(eer.ends, eer.value)
    for name, cost in costs.items():
        ends[name] = np.minimum(cost.least + (figures[name].value - cost.least) * factors, 1)
    return ends


def _implied_by(eer: Figure, costs: Mapping[str, Cost]) -> dict[str, tuple[float, float]]:
    """The ranges of ROC-AUC and the costs that the EER's upper bound allows, for any curve."""
    if (most := eer.interval()[1]) == 1:
        return {}
    ends = {"roc_auc": ((1 - most) ** 2, 1.0)}
    for name, cost in costs.items():
        high = cost.normalised(np.array(most * (cost.miss + cost.false_accept)))
        ends[name] = cost.least, min(float(high), 1.0)
    return ends


def cost_of(rates: Sequence[Figure], costs: ArrayLike) -> Figure:
    """The weighted sum of error rates of different clips."""
    column = np.reshape(costs, (-1, 1))
    cost = combine(rates, lambda rows: (column * rows).sum(axis=0))
    # The rates are nearly independent, so their distances to each end add in squares.
    far = column * [np.subtract(rate.ends, rate.value) for rate in rates]
    below, above = np.hypot.reduce(far).tolist()
    return replace(cost, ends=(cost.value - below, cost.value + above))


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
