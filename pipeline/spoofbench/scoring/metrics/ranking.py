"""Error curves of trials that are sorted once, for the sample and for weighted resamples."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from spoofbench.scoring.metrics.bootstrap import Figure, Units, effective_units, ratio
from spoofbench.scoring.metrics.detection import Floats

Positions = NDArray[np.intp]
GRID_POINTS_PER_CLASS = 512


def nearest_to_zero(gap: Callable[[Positions], Floats], searches: int, points: int) -> Positions:
    """Bisect several rising functions at once. Each gets the point where it is nearest to zero."""
    low, high = np.zeros(searches, np.intp), np.full(searches, points - 1)
    for _ in range((points - 2).bit_length()):
        middle = (low + high) // 2
        crossed = gap(middle) >= 0
        low, high = np.where(crossed, low, middle), np.where(crossed, middle, high)
    return np.where(-gap(low) <= gap(high), low, high)


@dataclass(frozen=True)
class Curve:
    """Error rates at rising thresholds along the last axis, both ends included."""

    miss: Floats
    false_accept: Floats

    def area(self) -> Floats:
        """ROC-AUC."""
        passed = (self.false_accept[..., 1:] + self.false_accept[..., :-1]) / 2
        return 1 - (np.diff(self.miss) * passed).sum(axis=-1)

    def cost(self, miss_cost: float, false_accept_cost: float) -> Floats:
        return miss_cost * self.miss + false_accept_cost * self.false_accept


@dataclass(frozen=True)
class Ranking:
    """Trials in rising order of score.

    `bonafide` and `spoof` are each trial's integer counts: 1 and 0 for a bona fide clip, or its
    frames or samples of each class. Integer sums are exact, so figures do not depend on the order
    in which BLAS adds.
    """

    scores: Floats
    bonafide: NDArray[np.generic]
    spoof: NDArray[np.generic]
    units: Units

    @cached_property
    def cuts(self) -> Positions:
        """How many trials each distinct threshold rejects."""
        changes = np.flatnonzero(self.scores[1:] != self.scores[:-1]) + 1
        return np.concatenate([[0], changes, [len(self.scores)]])

    @cached_property
    def rejected(self) -> tuple[Floats, Floats]:
        """How much of each class each distinct threshold rejects."""
        missed, caught = (
            np.append(0, np.cumsum(amount, dtype=np.float64))[self.cuts]
            for amount in (self.bonafide, self.spoof)
        )
        return missed, caught

    @property
    def has_both_classes(self) -> bool:
        return bool(self.bonafide.any() and self.spoof.any())

    @cached_property
    def curve(self) -> Curve:
        missed, caught = self.rejected
        return Curve(missed / missed[-1], (caught[-1] - caught) / caught[-1])

    @cached_property
    def eer_point(self) -> tuple[float, float]:
        """The EER and its threshold."""
        missed, caught = self.rejected
        point = np.argmin(np.abs(missed * caught[-1] - (caught[-1] - caught) * missed[-1]))
        rates = missed[point] / missed[-1] + (caught[-1] - caught[point]) / caught[-1]
        cut = self.cuts[point]
        return float(rates) / 2, float(self.scores[cut]) if cut < len(self.scores) else np.inf

    @property
    def eer_threshold(self) -> float | None:
        return self.eer_point[1] if self.has_both_classes else None

    def eer(self, weights: Floats, n: int) -> Figure:
        if not self.has_both_classes:
            return Figure(np.nan, n)
        if not len(weights):
            return Figure(self.eer_point[0], n)
        sizes = [np.bincount(self.units, amount) for amount in (self.bonafide, self.spoof)]
        resampled = self.resampled_eer(weights)[0]
        return Figure(self.eer_point[0], n, resampled, effective_units(*sizes))

    def _rejected_by_unit(self, cuts: Positions, unit_count: int) -> list[Floats]:
        """For each class, the amount below each cut as [cut, unit]. `cuts` spans all trials."""
        cells = np.repeat(np.arange(1, len(cuts)) * unit_count, np.diff(cuts)) + self.units
        return [
            np.bincount(cells, amount, len(cuts) * unit_count).reshape(-1, unit_count).cumsum(0)
            for amount in (self.bonafide, self.spoof)
        ]

    def _counter(self, weights: Floats) -> Callable[[Positions], list[Floats]]:
        """A function from one point per row of weights to how much of each class it rejects.

        A table gives each unit's errors at the start of every block of trials, so a call touches
        one block per row, never all the trials.
        """
        (resamples, unit_count), trials = weights.shape, len(self.scores)
        block = max(1, round(np.sqrt(trials * unit_count / 30_000)))
        starts = np.append(np.arange(0, trials, block), trials)
        tables = self._rejected_by_unit(starts, unit_count)
        row_starts = np.arange(resamples)[:, None] * unit_count

        def rejected(point: Positions) -> list[Floats]:
            cut = self.cuts[point]
            blocks = cut // block
            rest = blocks[:, None] * block + np.arange(block - 1)
            below = rest < cut[:, None]
            rest *= below
            drawn = weights.take(row_starts + self.units[rest]) * below
            return [
                np.einsum("ru,ru->r", table[blocks], weights)
                + np.einsum("rt,rt->r", drawn, amount[rest].astype(np.float64))
                for table, amount in zip(tables, (self.bonafide, self.spoof), strict=True)
            ]

        return rejected

    def resampled_eer(self, weights: Floats) -> tuple[Floats, Floats]:
        """Under each row of weights, the exact EER and the share of the trials that it rejects.

        The EER is NaN if a class is not drawn. All rows bisect the thresholds together.
        """
        rejected = self._counter(weights)
        bonafide, spoof = rejected(np.full(len(weights), len(self.cuts) - 1))

        def gap(point: Positions) -> Floats:
            missed, caught = rejected(point)
            return missed * spoof - (spoof - caught) * bonafide

        missed, caught = rejected(nearest_to_zero(gap, len(weights), len(self.cuts)))
        eers = (ratio(missed, bonafide) + ratio(spoof - caught, spoof)) / 2
        return eers, ratio(missed + caught, bonafide + spoof)

    def quantiles(self, share: float | Floats, weights: Floats) -> Floats:
        """Under each row of weights, the (floor(share n) + 1)-th lowest of n bona fide scores.

        NaN where none is drawn.
        """
        rejected = self._counter(weights)
        total = rejected(np.full(len(weights), len(self.cuts) - 1))[0]
        # A product such as 0.29 * 100 falls just short of the whole number that it stands for.
        allowed = np.floor(share * total + 1e-9)
        points = nearest_to_zero(
            lambda point: np.where(rejected(point)[0] > allowed, 1.0, -1.0),
            len(weights),
            len(self.cuts),
        )
        return np.append(self.scores, np.nan)[self.cuts[points]]

    def grid_curves(self, weights: Floats, including: list[int]) -> Curve:
        """One curve for each row of weights, at about 1,000 points of `curve`.

        These are all its points if it has no more. Otherwise they are those in `including` and
        quantiles of each class, closer together in the tails, where small rates are decided.
        """
        points = np.arange(len(self.cuts))
        if len(points) > 2 * GRID_POINTS_PER_CLASS:
            shares = np.sin(np.linspace(0, np.pi / 2, GRID_POINTS_PER_CLASS)) ** 2
            quantiles = [np.searchsorted(below, shares * below[-1]) for below in self.rejected]
            points = np.unique(np.concatenate([*quantiles, [0, points[-1], *including]]))
        tables = self._rejected_by_unit(self.cuts[points], weights.shape[1])
        missed, caught = (weights @ table.T for table in tables)
        return Curve(ratio(missed, missed[:, -1:]), 1 - ratio(caught, caught[:, -1:]))
