"""Detection metrics of two arrays of scores.

Higher means bona fide. A miss rejects bona fide speech and a false accept passes a spoof. A score
at the threshold is accepted, and tied scores move together.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spoofbench.base.errors import SpoofbenchError

Floats = NDArray[np.float64]
# ASVspoof 5's cost of a miss, in false accepts: (1 - 0.05) / (10 * 0.05).
MISS_COST = 1.9
BAYES_THRESHOLD = -float(np.log(MISS_COST))


def checked(scores: ArrayLike, name: str) -> Floats:
    values = np.asarray(scores, dtype=np.float64)
    if values.ndim != 1 or not values.size:
        raise SpoofbenchError(f"The metric needs a flat array with at least one {name} score.")
    if bad := int((~np.isfinite(values)).sum()):
        raise SpoofbenchError(f"{bad:,} {name} scores are NaN or infinite. Give finite ones.")
    return values


def are_not_probabilities(values: Floats) -> NDArray[np.bool_]:
    return np.abs(values - 0.5) > 0.5 + 1e-6


def _sorted(bonafide: ArrayLike, spoof: ArrayLike) -> tuple[Floats, Floats]:
    return np.sort(checked(bonafide, "bona fide")), np.sort(checked(spoof, "spoof"))


def error_curve(bonafide: ArrayLike, spoof: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """Miss and false accept rates at each distinct score in rising order, then at infinity."""
    bonafide, spoof = _sorted(bonafide, spoof)
    thresholds = np.append(np.unique(np.concatenate([bonafide, spoof])), np.inf)
    missed = np.searchsorted(bonafide, thresholds)
    accepted = len(spoof) - np.searchsorted(spoof, thresholds)
    return missed / len(bonafide), accepted / len(spoof), thresholds


def eer_point(bonafide: ArrayLike, spoof: ArrayLike) -> tuple[float, float]:
    """The EER and its threshold: the first at which the two rates are closest."""
    miss, false_accept, thresholds = error_curve(bonafide, spoof)
    # The gap is in whole trials, so that rounding cannot choose between two equally close points.
    n_bonafide, n_spoof = np.size(bonafide), np.size(spoof)
    gap = np.rint(miss * n_bonafide) * n_spoof - np.rint(false_accept * n_spoof) * n_bonafide
    point = np.argmin(np.abs(gap))
    return float(miss[point] + false_accept[point]) / 2, float(thresholds[point])


def eer(bonafide: ArrayLike, spoof: ArrayLike) -> float:
    return eer_point(bonafide, spoof)[0]


def organisers_point(bonafide: ArrayLike, spoof: ArrayLike) -> tuple[float, float]:
    """The EER as ASVspoof's scripts take it, and the highest score that is rejected there.

    They step through trials, not scores, and reject tied bona fide trials first.
    """
    bonafide, spoof = _sorted(bonafide, spoof)
    scores = np.concatenate([bonafide, spoof])
    order = np.argsort(scores, kind="stable")
    missed = np.append(0, np.cumsum(order < len(bonafide)))
    miss = missed / len(bonafide)
    false_accept = (len(spoof) - (np.arange(len(missed)) - missed)) / len(spoof)
    point = np.argmin(np.abs(miss - false_accept))
    threshold = scores[order[point - 1]] if point else scores.min() - 0.001
    return float(miss[point] + false_accept[point]) / 2, float(threshold)


def eer_organisers(bonafide: ArrayLike, spoof: ArrayLike) -> float:
    return organisers_point(bonafide, spoof)[0]


def eer_fpr_argmin(bonafide: ArrayLike, spoof: ArrayLike) -> float:
    """`fpr[argmin(abs(1 - tpr - fpr))]` on scikit-learn's `roc_curve`, with spoof positive."""
    miss, false_accept, _ = error_curve(bonafide, spoof)
    n_bonafide, n_spoof = np.size(bonafide), np.size(spoof)
    caught, missed = np.rint((1 - false_accept[1:]) * n_spoof), np.rint(miss[1:] * n_bonafide)
    # roc_curve drops the points inside an evenly stepped line, which is why this can be far off.
    kept = np.ones(len(caught), dtype=bool)
    kept[1:-1] = (np.diff(caught, 2) != 0) | (np.diff(missed, 2) != 0)
    tpr, fpr = np.append(0, caught[kept]) / n_spoof, np.append(0, missed[kept]) / n_bonafide
    return float(fpr[np.argmin(np.abs(1 - tpr - fpr))])
