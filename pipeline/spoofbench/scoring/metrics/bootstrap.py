"""Bootstrap resamples, stored as weights on groups of clips, and their intervals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import hypot, inf, isfinite, nan, sqrt
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from spoofbench.base import seeds
from spoofbench.base.schema import NO_VALUE, UNKNOWN
from spoofbench.scoring.metrics.bounds import FEWEST_SPEAKERS, ORIGIN, Evidence, Origins, Tally
from spoofbench.scoring.metrics.detection import Floats

Units = NDArray[np.int16 | np.int32]
# More speakers or clips than this are put at random into this many groups. The groups are as
# independent as their members, and a resample then costs the same at any corpus size.
MOST_UNITS = 500
MOST_ATTACKS = 2000
FEWEST_UNITS = 2.5
# A figure's bounds are cautious: about 1.7 times as wide as the range of its estimates. A
# difference uses this share of them, or it could seldom tell two detectors apart.
SHARE_OF_BOUNDS = 0.6
_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Resampling:
    units: Units
    """Each clip's group."""
    weights: Floats
    """How often each resample (row) draws each group (column). Empty if there are no intervals."""
    by_speaker: tuple[bool, bool]
    """Whether speakers are drawn, and not clips: for the bona fide speech, and for the spoofs."""
    origins: Origins
    attack_weights: Floats | None = None
    """Weights of the attacks, if there are several. Column 0 is the bona fide speech."""

    def take(self, rows: NDArray[np.intp]) -> "Resampling":
        """The same resamples, for some of the clips."""
        return replace(self, units=self.units[rows], origins=self.origins.take(rows))

    @property
    def of_what(self) -> str | None:
        if not len(self.weights):
            return None
        return "speakers" if all(self.by_speaker) else "clips"


def draw(
    speakers: pd.Series,
    is_bonafide: NDArray[np.bool_],
    resamples: int,
    *seed: object,
    attacks: pd.Series | None = None,
    originals: NDArray[np.intp] | None = None,
) -> Resampling:
    """Resample speakers, or the clips of a class with too few. A clip with none counts as one.

    `originals` gives each clip's first copy, with which it is drawn.
    """
    clips = np.arange(len(speakers)) if originals is None else originals
    members, names = pd.factorize(speakers.mask(speakers.isin(NO_VALUE)), sort=True)
    members, origins = members[clips], np.zeros(len(clips), ORIGIN)
    origins["speaker"] = members + 1
    origins["copies"] = np.minimum(np.bincount(clips)[clips], np.iinfo(np.uint16).max)
    if attacks is not None:
        codes = pd.factorize(attacks[~is_bonafide].fillna(UNKNOWN).astype("str"), sort=True)[0]
        origins["attack"][~is_bonafide] = 1 + codes % MOST_ATTACKS
    if not resamples or not len(clips):
        return Resampling(np.zeros(len(clips), np.int16), np.ones((0, 1)), (False, False), origins)
    members = np.where(members < 0, len(names) + clips, members)

    def has_enough(side: NDArray[np.bool_]) -> bool:
        """Whether the class has no clips, or enough speakers, of whom one at least is named."""
        found = np.unique(members[side])
        return not len(found) or bool(len(found) >= FEWEST_SPEAKERS and found[0] < len(names))

    real, fake = has_enough(is_bonafide), has_enough(~is_bonafide)
    members = np.where(np.where(is_bonafide, real, fake), members, len(names) + clips)
    members = np.cumsum(np.bincount(members) > 0)[members] - 1
    rng = seeds.generator("bootstrap", *seed)
    member_count = int(members.max()) + 1
    count = min(member_count, MOST_UNITS)
    units = (rng.permutation(member_count) % count).astype(np.int16)[members]
    weights, attack_weights = _weights(rng, resamples, count), None
    if (attack_count := int(origins["attack"].max())) > 1:
        attack_weights = np.hstack(
            [np.ones((resamples, 1)), _weights(rng, resamples, attack_count)]
        )
    return Resampling(units, weights, (real, fake), origins, attack_weights)


def _weights(rng: np.random.Generator, resamples: int, count: int) -> Floats:
    drawn = rng.integers(count, size=(resamples, count)) + count * np.arange(resamples)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(np.float64)


def effective_units(*sizes: np.ndarray) -> float:
    """Kish's effective number of groups, for the class that has the fewest."""
    return min((float(n.sum() ** 2 / (n**2).sum()) for n in sizes if n.any()), default=0.0)


def ratio(above: ArrayLike, below: ArrayLike) -> Floats:
    """`above / below`, or NaN where `below` is 0."""
    return np.divide(above, np.where(np.equal(below, 0), nan, below))


def with_sample(weights: Floats) -> Floats:
    """The weights with a first row of ones added, which stands for the original sample."""
    return np.vstack([np.ones(weights.shape[1]), weights])


@dataclass(frozen=True)
class Figure:
    value: float
    """NaN when undefined."""
    n: int
    resamples: Floats | None = None
    units: float = 0.0
    """The effective number of independent groups behind the value."""
    ends: tuple[float, float] = (nan, nan)
    """An interval that is valid without the resamples. The resamples can only widen it."""
    evidence: Evidence | None = None
    resolution: float = 0.0
    """The smallest `margin` that a paired difference with this figure may have."""
    bounds_differences: bool = False
    """Whether `ends` widen a difference too. They do not where the speakers are held fixed."""
    margin: float = 0.0
    """For a difference, the least distance of each end from the value."""
    score_sum: float = nan
    """The sum of the scores. Two figures with equal sums may come from the same detector."""
    new_attacks: "Figure | None" = None
    """The same figure, with the attacks resampled as well."""
    which: str = ""
    """For a worst figure, the name of its condition, slice or cell."""

    @classmethod
    def of(cls, values: Floats, n: int, units: float) -> "Figure":
        """`values` has the sample's value first, then one per resample, as `with_sample` gives."""
        return cls(float(values[0]), n, values[1:] if len(values) > 1 else None, units)

    def bounded(self, evidence: Evidence) -> "Figure":
        """This error rate with the bounds of `evidence`. Without resamples it gets no interval."""
        ends = (nan, nan) if self.resamples is None else evidence.ends()
        # There are more groups than speakers only if a speaker's clips are drawn one by one.
        draws_whole_speakers = round(self.units - evidence.clusters, 6) <= 0
        return replace(
            self,
            ends=ends,
            evidence=evidence,
            resolution=evidence.resolution,
            bounds_differences=draws_whole_speakers,
        )

    def bounded_like(self, ends: ArrayLike, *rates: "Figure") -> "Figure":
        """This figure with `ends` that were derived from the bounds of these error rates."""
        low, high = np.asarray(ends).tolist()
        return replace(
            self,
            ends=(low, high),
            resolution=max(rate.resolution for rate in rates),
            bounds_differences=all(rate.bounds_differences for rate in rates),
        )

    def without_resamples(self) -> "Figure":
        """The same value and intervals, without the memory that resamples take."""
        new = self.new_attacks and Figure(self.value, self.n, ends=self.new_attacks_interval())
        return replace(self, resamples=None, ends=self.interval(), new_attacks=new)

    def percentiles(self) -> tuple[float, float]:
        """The 95 % expanded percentile interval; NaN where the sample cannot support one."""
        if self.resamples is None or not isfinite(self.value) or self.units < FEWEST_UNITS:
            return nan, nan
        defined = np.sort(self.resamples[~np.isnan(self.resamples)])
        if len(defined) < 0.9 * len(self.resamples):
            return nan, nan
        outside = left_out(self.units, len(defined))
        # Only a difference of rates has a margin, and it lies between -1 and 1.
        limit = 1 if self.margin else inf
        low = min(defined[outside], max(self.value - self.margin, -limit))
        high = max(defined[-1 - outside], min(self.value + self.margin, limit))
        # Resamples that all have no errors, or only errors, do not show that the figure is certain.
        if low == high and low in (0, 1):
            return nan, nan
        return float(low) if low > -inf else nan, float(high) if high < inf else nan

    def interval(self) -> tuple[float, float]:
        low, high = self.percentiles()
        if self.evidence:
            # Many resamples miss a rare error, but a rate of 0 is ruled out once one has occurred.
            low, high = nan if low == 0 else low, nan if high == 1 else high
        return widest((low, high), self.ends)

    def new_attacks_interval(self) -> tuple[float, float]:
        if self.new_attacks is None or not isfinite(sum(ends := self.new_attacks.interval())):
            return nan, nan
        return widest(ends, self.interval())

    def as_columns(self) -> dict[str, float]:
        (low, high), (new_low, new_high) = self.interval(), self.new_attacks_interval()
        columns = {"value": self.value, "ci_low": low, "ci_high": high, "n": self.n}
        return columns | {"new_attacks_low": new_low, "new_attacks_high": new_high}


def widest(first: tuple[float, float], second: tuple[float, float]) -> tuple[float, float]:
    """The smallest interval that contains both. An end that is NaN is ignored."""
    return float(np.fmin(first[0], second[0])), float(np.fmax(first[1], second[1]))


def left_out(units: float, resamples: int) -> int:
    """How many resamples lie beyond each end of an interval."""
    return max(int(_tail(units) * (resamples + 1)) - 1, 0)


def _tail(units: float) -> float:
    """The share of resamples left out at each end (Hesterberg's expanded percentile interval).

    Plain 2.5 % tails are too narrow for few speakers, as a z interval is beside a t interval.
    """
    freedom = units - 1
    t = _Z + (_Z**3 + _Z) / (4 * freedom) + (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / (96 * freedom**2)
    return NormalDist().cdf(-t * sqrt(units / freedom))


def mean_of(values: Floats, units: Units, weights: Floats) -> Figure:
    """The mean over clips, each of which is in one of the `units` that `weights` draw."""
    # Values are scaled by a power of two, which is exact, so that huge ones cannot overflow.
    scale = 2.0 ** len(values).bit_length()
    sums, sizes = (np.bincount(units, each, weights.shape[1]) for each in (values / scale, None))
    # einsum avoids BLAS, whose rounding depends on the number of threads.
    above, below = (np.einsum("ru,u->r", with_sample(weights), each) for each in (sums, sizes))
    return Figure.of(ratio(above, below / scale), len(values), effective_units(sizes))


def share_of(
    wrong: NDArray[np.bool_], units: Units, origins: Origins | None, weights: Floats
) -> Figure:
    """The share of the clips that are `wrong`, with an interval that is valid for few errors."""
    share = mean_of(wrong.astype(np.float64), units, weights)
    if not len(wrong):
        return share
    return share.bounded(Evidence(share.value, (Tally.of(wrong, origins),)))


def combine(figures: Sequence[Figure], function: Callable[[Floats], Floats]) -> Figure:
    """Apply `function` to figures that share their resamples. It gets one row per figure."""
    resampled = all(figure.resamples is not None for figure in figures)
    rows = [
        np.append(figure.value, figure.resamples if resampled else [])  # type: ignore[arg-type]
        for figure in figures
    ]
    n, units = min(figure.n for figure in figures), min(figure.units for figure in figures)
    return Figure.of(function(np.array(rows)), n, units)


def average_of(figures: Sequence[Figure]) -> Figure:
    """The mean figure. Its bounds are the mean bounds, narrowed as much as the resamples are."""
    if len(figures) == 1:
        return figures[0]
    mean = combine(figures, lambda rows: rows.mean(axis=0))
    shrinking = 1.0
    if mean.resamples is not None and (defined := ~np.isnan(mean.resamples)).any():
        spreads = [each.resamples[defined].std() for each in figures if each.resamples is not None]
        # A figure with no errors has no spread, and so says nothing of its correlation.
        if min(spreads) > 1e-12:
            # Errors may cancel by chance. So the mean varies at least as if they were independent.
            spread = max(mean.resamples[defined].std(), hypot(*spreads) / len(spreads))
            shrinking = spread / np.mean(spreads)
    ends = mean.value + shrinking * (np.mean([each.ends for each in figures], axis=0) - mean.value)
    resolution = shrinking * float(np.mean([each.resolution for each in figures]))
    new = _of_new_attacks(figures, average_of)
    return replace(
        mean,
        ends=(float(ends[0]), float(ends[1])),
        resolution=resolution,
        bounds_differences=all(each.bounds_differences for each in figures),
        score_sum=sum(each.score_sum for each in figures),
        new_attacks=new,
    )


def difference(this: Figure, that: Figure) -> Figure:
    is_bounded = this.bounds_differences and that.bounds_differences
    gap = _difference(this, that, SHARE_OF_BOUNDS if is_bounded else 0)
    # Attacks differ more than speakers do, so a difference for new ones gets the whole bounds.
    new = _of_new_attacks([this, that], lambda pair: _difference(pair[0], pair[1], 1))
    return replace(gap, new_attacks=new)


def _difference(this: Figure, that: Figure, share_of_bounds: float) -> Figure:
    """The difference, with bounds that allow for hard speakers or attacks that the clips lack.

    They are Newcombe's, from the figures' own bounds, narrowed as much as the resamples are.
    """
    gap = combine([this, that], lambda rows: rows[0] - rows[1])
    if this.score_sum == that.score_sum and 0 < this.value < 1 and not np.any(gap.resamples != 0):
        return replace(gap, ends=(0.0, 0.0))
    gap = replace(gap, margin=max(this.resolution, that.resolution))
    if not share_of_bounds or not isfinite(sum(gap.percentiles() + this.ends + that.ends)):
        return gap
    spread, *own = (np.nanstd(np.asarray(each.resamples)) for each in (gap, this, that))
    shrinking = min(spread / hypot(*own), 1) if min(own) > 1e-12 else 1
    first, second = (np.subtract(each.ends, each.value) for each in (this, that))
    below, above = (share_of_bounds * shrinking * np.hypot(first, second[::-1])).tolist()
    return replace(gap, ends=(gap.value - below, gap.value + above))


def _of_new_attacks(
    figures: Sequence[Figure], function: Callable[[list[Figure]], Figure]
) -> Figure | None:
    """`function` of the figures' `new_attacks`. A figure that has none is used as it is."""
    if not any(each.new_attacks for each in figures):
        return None
    return function([each.new_attacks or each for each in figures])
