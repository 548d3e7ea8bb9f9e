"""Calibration of scores as log-likelihood ratios: a linear fit, min Cllr, reliability bins."""

from dataclasses import dataclass, replace

import numpy as np

from spoofbench.scoring.metrics.bootstrap import Figure
from spoofbench.scoring.metrics.detection import Floats
from spoofbench.scoring.metrics.ranking import Ranking
from spoofbench.scoring.metrics.trials import Trials

RELIABILITY_BINS = 10
# A score this many times the usual size stands for a failure, and would flatten the fitted line.
SENTINEL_FACTOR = 1000


def min_cllr(ranking: Ranking) -> float:
    """Cllr after pool-adjacent violators, with the classes weighted equally."""
    if not ranking.has_both_classes:
        return np.nan
    real, fake = ranking.rejected
    # Each pass pools every run of neighbours whose share of bona fide clips does not rise.
    while True:
        in_real, in_fake = np.diff(real), np.diff(fake)
        rises = in_real[1:] * in_fake[:-1] > in_real[:-1] * in_fake[1:]
        if rises.all():
            break
        kept = np.concatenate([[True], rises, [True]])
        real, fake = real[kept], fake[kept]
    shares = np.array([in_real / real[-1], in_fake / fake[-1]])
    posteriors = np.where(shares > 0, shares / shares.sum(axis=0), 1)
    return float((shares * np.log2(1 / posteriors)).sum() / 2)


def _posterior(llrs: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -llrs))


def _class_weights(trials: Trials) -> Floats:
    real = int(trials.is_bonafide.sum())
    return np.where(trials.is_bonafide, 0.5 / real, 0.5 / (len(trials.scores) - real))


@dataclass(frozen=True)
class Calibration:
    """The log-likelihood ratio is slope * score + offset. Higher is bona fide."""

    slope: float
    offset: float

    @classmethod
    def fit(cls, trials: Trials) -> "Calibration | None":
        """Logistic regression with the classes weighted equally. None without both classes."""
        sizes = np.abs(trials.scores) / SENTINEL_FACTOR
        usual = max(np.median(sizes) * SENTINEL_FACTOR, 1) if len(sizes) else 1
        trials = trials.take(np.flatnonzero(sizes <= usual))
        real, fake = (trials.scores[side] for side in (trials.is_bonafide, ~trials.is_bonafide))
        if not len(real) or not len(fake):
            return None
        centre = float(trials.scores[len(trials.scores) // 2])
        if not (scale := float(np.abs(trials.scores / 2 - centre / 2).max())):
            return cls(0.0, 0.0)
        targets = trials.is_bonafide.astype(np.float64)
        if real[0] >= fake[-1] or fake[0] >= real[-1]:
            # Classes that do not overlap would get an infinite slope, so take Platt's soft targets.
            doubt = 1 / (min(len(real), len(fake)) + 2)
            targets = np.where(trials.is_bonafide, 1 - doubt, doubt)
        inputs = trials.scores / scale - centre / scale
        slope, offset = _newton(inputs, targets, _class_weights(trials))
        return cls(slope / scale, offset - slope / scale * centre)

    def applied(self, trials: Trials) -> Trials:
        # A sentinel score may overflow, and then becomes the largest finite number of its sign.
        with np.errstate(over="ignore"):
            return replace(trials, scores=np.nan_to_num(self.slope * trials.scores + self.offset))


def _newton(inputs: Floats, targets: Floats, weights: Floats) -> tuple[float, float]:
    def loss(at: Floats) -> float:
        llrs = at[0] * inputs + at[1]
        return float((weights * (np.logaddexp(0, llrs) - targets * llrs)).sum())

    at = np.zeros(2)
    lowest = loss(at)
    for _ in range(100):
        posterior = _posterior(at[0] * inputs + at[1])
        miss, curve = weights * (posterior - targets), weights * posterior * (1 - posterior)
        mixed = (curve * inputs).sum()
        hessian = [[(curve * inputs**2).sum(), mixed], [mixed, curve.sum()]]
        step = np.linalg.pinv(hessian, rtol=0) @ [(miss * inputs).sum(), miss.sum()]
        while (reached := loss(at - step)) > lowest + 1e-15:
            step /= 2
        at, gain, lowest = at - step, lowest - reached, reached
        if gain < 1e-13:
            break
    return float(at[0]), float(at[1])


def reliability(llrs: Trials) -> dict[str, dict[str, Figure]]:
    """Per bin of the predicted bona fide probability: its mean, and the true bona fide share."""
    if llrs.is_bonafide.all() or not llrs.is_bonafide.any():
        return {}
    stated, weights = _posterior(llrs.scores), _class_weights(llrs)
    bins = np.minimum(stated * RELIABILITY_BINS, RELIABILITY_BINS - 1).astype(np.intp)
    counts, total = np.bincount(bins), np.bincount(bins, weights)
    sums = {
        "stated_real": np.bincount(bins, weights * stated),
        "observed_real": np.bincount(bins, weights * llrs.is_bonafide),
    }
    return {
        f"{at / RELIABILITY_BINS:.1f}-{(at + 1) / RELIABILITY_BINS:.1f}": {
            name: Figure(float(each[at] / total[at]), int(counts[at]))
            for name, each in sums.items()
        }
        for at in np.flatnonzero(counts)
    }
