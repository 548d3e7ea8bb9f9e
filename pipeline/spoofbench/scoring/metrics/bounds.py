"""Bounds on an error rate that hold with few errors and few speakers, where a bootstrap fails.

They are Clopper-Pearson bounds at an effective number of clips, which allows for copies and for
the correlation of errors within a speaker.
"""

from dataclasses import astuple, dataclass, replace
from functools import cached_property, lru_cache
from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

TAIL = 0.025
# Where each clip comes from. 0 is an unknown speaker, and the attack of a bona fide clip.
# `copies` is how many clips have the same samples, itself included.
ORIGIN = np.dtype([("speaker", np.int32), ("attack", np.int16), ("copies", np.uint16)])
Origins = NDArray[np.void]
# Few errors cannot show how they cluster by speaker. So we start from a prior: the correlation that
# the speaker's share of the score variance implies. Its weight is this many degrees of freedom.
PRIOR_FREEDOM = 5
# That share is measured, but taken to be at least the usual one. Published detectors have up to 0.7
# on recordings from mixed sources, so a cautious share stands in for what the scores cannot show.
USUAL_SHARE, CAUTIOUS_SHARE = 0.2, 0.5
# Fewer speakers are often alike by chance. They are not resampled, and an error rate of theirs gets
# at least the cautious share.
FEWEST_SPEAKERS = 5
# Beyond this many degrees of freedom, the bootstrap of an EER takes over from the bound.
AMPLE_FREEDOM = 18
# Few speakers cause most errors, so a sample usually understates their spread.
SKEW_ALLOWANCE = 1.3


def clopper_pearson(rate: float, clips: float, tail: float = TAIL) -> tuple[float, float]:
    # Planning imports this module, and must not wait for SciPy.
    from scipy.special import betaincinv

    errors = rate * clips
    low = betaincinv(errors, clips - errors + 1, tail) if rate > 0 else 0
    high = betaincinv(errors + 1, clips - errors, 1 - tail) if rate < 1 else 1
    return float(low), float(high)


def t_over_z(freedom: float) -> float:
    """How much wider Student's 95 % interval is than the normal one."""
    from scipy.special import ndtri, stdtrit

    return float(stdtrit(freedom, TAIL) / ndtri(TAIL))


@lru_cache(maxsize=64)
def prior_correlation(rate: float, share: float) -> float:
    """The correlation of two errors of one speaker at this rate, if scores are normal."""
    from scipy.special import ndtri, owens_t

    rate = min(max(rate, 1e-9), 1 - 1e-9)
    differ = 2 * owens_t(ndtri(rate), sqrt((1 - share) / (1 + share)))
    return float(1 - differ / (rate * (1 - rate)))


def _freedom(clusters: float, errors: int, n: int) -> float:
    return max(min(clusters - 1, errors / 2, (n - errors) / 2), 0)


def _share(measured: float, clusters: float, untied: float = 1) -> float:
    """The clusters' share of the score variance. Few clusters, and tied scores, show less of it."""
    weight = untied * (1 - 1 / clusters)
    return max(weight * measured + (1 - weight) * CAUTIOUS_SHARE, USUAL_SHARE)


@dataclass(frozen=True)
class Tally:
    """The errors of a set of clips, and how far the clips are from independent."""

    errors: int
    n: int
    copy_pairs: float
    """Ordered pairs of clips with the same samples. Each clip is paired with itself too."""
    cluster_pairs: float = 0.0
    """The other ordered pairs of clips that share a speaker, or an attack."""
    correlation: float = 0.0
    """The measured correlation of the errors within those pairs."""
    freedom: float = 0.0
    share: float = USUAL_SHARE
    """The clusters' share of the score variance, which gives the prior correlation."""

    @classmethod
    def of(
        cls,
        wrong: NDArray[np.bool_ | np.float64],
        origins: Origins | None,
        by: str = "speaker",
        ranks: NDArray[np.float64] | None = None,
    ) -> "Tally":
        """`wrong` says whether each clip is an error, or what share of its time is.

        `ranks` are those of the scores, from 0 to 1. Without them, only the errors are known.
        """
        errors, n = round(float(wrong.sum())), len(wrong)
        if origins is None or not n:
            return cls(errors, n, n)
        clusters = origins[by].astype(np.intp)
        copies = np.minimum(origins["copies"].astype(np.int64), n)
        sizes = np.bincount(clusters)[1:].astype(np.float64)
        copy_pairs, alone = float(copies.sum()), float(copies[clusters == 0].sum())
        squares = float((sizes**2).sum())
        if (pairs := squares - (copy_pairs - alone)) <= 0:
            return cls(errors, n, copy_pairs)
        count = n**2 / (squares + alone)

        def correlation(values: NDArray[Any], variance: float) -> float:
            if count <= 1 or not variance:
                return 0.0
            deviations = np.bincount(clusters, values)[1:] - values.mean() * sizes
            spread = (deviations**2).sum() / (1 - 1 / count)
            return min(max(float(spread / variance - (copy_pairs - alone)) / pairs, 0), 1)

        rate, freedom = errors / n, _freedom(count, errors, n)
        of_scores = of_errors = correlation(wrong, rate * (1 - rate))
        # Ranks without ties have a variance of 1/12. Those of right and wrong lie 1/2 apart.
        variance = rate * (1 - rate) / 4
        if ranks is not None:
            of_scores = correlation(ranks, variance := float(ranks.var()))
        share = _share(of_scores, count, untied=12 * variance)
        return cls(errors, n, copy_pairs, pairs, of_errors, freedom, share)

    @classmethod
    def expected(cls, rate: float, n: int, speakers: int, share: float) -> "Tally":
        """The expected tally of `n` distinct clips, each from one of `speakers` at random."""
        errors = round(rate * n)
        pairs = n * (n - 1) / speakers if speakers else 0.0
        count = n**2 / (n + pairs)
        correlation, freedom = prior_correlation(rate, share), _freedom(count, errors, n)
        return cls(errors, n, n, pairs, correlation, freedom, _share(share, count))

    @classmethod
    def joined(cls, *parts: "Tally") -> "Tally":
        """The tally of several sets of clips that share no speaker."""
        sums = map(sum, zip(*map(astuple, parts), strict=True))
        errors, n, copy_pairs, pairs, _, freedom, _ = sums
        correlation = sum(each.correlation * each.freedom for each in parts) / (freedom or 1)
        share = sum(each.share * each.cluster_pairs for each in parts) / max(pairs, 1)
        return cls(errors, n, copy_pairs, pairs, correlation, freedom, share)

    @cached_property
    def strength(self) -> float:
        """A weighted mean of the measured and the prior correlation, as a multiple of the prior."""
        rate, total = self.errors / self.n, PRIOR_FREEDOM + self.freedom
        seen = self.correlation / prior_correlation(rate, self.share) if self.freedom else 0
        mean = (PRIOR_FREEDOM + self.freedom * seen) / total
        return mean * t_over_z(total) ** 2 * SKEW_ALLOWANCE

    @property
    def distinct(self) -> float:
        return self.n**2 / self.copy_pairs

    @property
    def drift(self) -> float:
        """How far the draw of clusters moves the mean score, in standard deviations of a score."""
        return sqrt(self.share * self.strength * self.cluster_pairs) / self.n

    def clips(self, rate: float, reliance: float = 1.0) -> float:
        """The number of independent clips that would measure this rate equally precisely."""
        if not self.cluster_pairs:
            return self.distinct
        correlation = min(self.strength * prior_correlation(rate, self.share), 1) * reliance
        return self.n**2 / (self.copy_pairs + correlation * self.cluster_pairs)


@dataclass(frozen=True)
class Evidence:
    """The counts behind an error rate: one tally, or for an EER one per class."""

    rate: float
    tallies: tuple[Tally, ...]
    resampled: bool = False
    """Whether the interval also uses a bootstrap of the same clusters."""

    @property
    def errors(self) -> int:
        return sum(each.errors for each in self.tallies)

    @property
    def clusters(self) -> float:
        """Kish's effective number of speakers or attacks, for the class that has the fewest."""
        return min(each.n**2 / (each.copy_pairs + each.cluster_pairs) for each in self.tallies)

    def _together(self, clips: list[float]) -> float:
        # An EER's threshold is chosen freely, so with few errors the second class adds nothing.
        fewest = min(clips)
        if len(clips) == 1:
            return fewest
        errors = min(self.rate, 1 - self.rate) * fewest
        return fewest * (1 + errors / (errors + 2))

    def _clips(self, rate: float, fading: bool) -> float:
        reliances = (
            (AMPLE_FREEDOM / max(each.freedom, AMPLE_FREEDOM)) ** 2 if fading else 1
            for each in self.tallies
        )
        return self._together(list(map(Tally.clips, self.tallies, [rate] * 2, reliances)))

    def _limit(self, side: int, tail: float) -> float:
        """The bound for independent clips, moved as far as other clusters could move the scores.

        With few clusters the effective number of clips is tiny, and its bound needlessly wide.
        """
        from scipy.special import ndtr, ndtri

        clips = self._together([each.distinct for each in self.tallies])
        if (end := clopper_pearson(self.rate, clips, tail)[side]) in (0, 1):
            return end
        drift, place = sum(each.drift for each in self.tallies) / len(self.tallies), ndtri(end)
        # In the tails, a few clusters decide the rate, so it drifts further than the mean does.
        share = max(each.share for each in self.tallies)
        shift = -ndtri(tail) * drift * sqrt(1 + share * place**2 / 2)
        return float(ndtr(place + shift if side else place - shift))

    def _end(self, side: int, tail: float) -> float:
        """One end of the interval, computed at its own rate, as errors correlate most at 50 %."""
        end = self.rate
        is_inward = side == (self.rate < 0.5) and any(each.cluster_pairs for each in self.tallies)
        for _ in range(3 if is_inward else 1):
            clips = self._clips(sorted([self.rate, 0.5, end])[1], self.resampled)
            end = clopper_pearson(self.rate, clips, tail)[side]
        return sorted([self.rate, end, self._limit(side, tail)])[1]

    def ends(self, tail: float = TAIL) -> tuple[float, float]:
        # A sample tends to lack the few clusters that cause most errors. So only the upper end
        # needs the larger share. At the lower end it would hide that one voice always passes.
        usual = tuple(replace(each, share=USUAL_SHARE) for each in self.tallies)
        upper = self.tallies
        if len(upper) == 1 and self.clusters < FEWEST_SPEAKERS:
            upper = (replace(upper[0], share=max(upper[0].share, CAUTIOUS_SHARE)),)
        low = replace(self, tallies=usual)._end(0, tail)
        return low, replace(self, tallies=upper)._end(1, tail)

    @property
    def effective_clips(self) -> float:
        """The equivalent number of independent clips, at the worst-case rate up to the bound."""
        return self._clips(sorted([self.rate, 0.5, self._end(1, TAIL)])[1], fading=False)

    @property
    def resolution(self) -> float:
        """The largest change in the rate that could leave every one of these clips unchanged."""
        return float(1 - TAIL ** (1 / self._together([each.distinct for each in self.tallies])))


def bound_without_errors(origins: Origins) -> float:
    """The upper end of an error rate if none of these clips is wrong."""
    return Evidence(0.0, (Tally.of(np.zeros(len(origins), bool), origins),)).ends()[1]
