"""Gradient-boosted trees for two classes of equal weight.

The tests check them against scikit-learn's `HistGradientBoostingClassifier`, which takes seconds to
import, and seconds more to bin weighted clips.
"""

import numpy as np
from numpy.typing import NDArray

from spoofbench.audio.pcm import Floats

TREES, DEPTH, LEARNING_RATE = 25, 3, 0.2
FEWEST_PER_LEAF, LEAST_HESSIAN = 10, 1e-3
# The time grows with the number of bins. An even number gives a cut between two equal classes.
BINS = 32
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]


def boosted_log_odds(cues: Floats, truth: Mask, fitted: Mask) -> Floats:
    """The log odds of every clip, from trees that saw only the `fitted` ones."""
    truth = truth[fitted]
    weights = len(truth) / (2 * np.bincount(truth)[truth.astype(int)])
    bins = np.column_stack([_thresholds(cue[fitted], weights).searchsorted(cue) for cue in cues.T])
    log_odds = np.zeros(len(cues))
    for _ in range(TREES):
        chance = 1 / (1 + np.exp(-log_odds[fitted]))
        # Single precision drops the last bits of `exp`, which vary between CPUs.
        gradient, hessian = np.array(
            [weights * (chance - truth), weights * chance * (1 - chance)], np.float32
        ).astype(np.float64)
        if (leaves := _leaves(bins, fitted, gradient, hessian)).any():
            slope, curvature = (np.bincount(leaves[fitted], term) for term in (gradient, hessian))
            log_odds -= LEARNING_RATE * slope[leaves] / curvature[leaves]
    return log_odds


def _thresholds(values: Floats, weights: Floats) -> Floats:
    """Midpoints between the values, or weighted quantiles if there are more values than bins."""
    distinct = np.unique(values)
    if len(distinct) <= BINS:
        return (distinct[:-1] + distinct[1:]) / 2
    order = np.argsort(values, kind="stable")
    ranks = np.cumsum(weights[order])
    wanted = np.linspace(0, 100, BINS + 1)[1:-1] / 100 * ranks[-1]
    below, above = (ranks.searchsorted(wanted, side) for side in ("left", "right"))
    return np.unique((values[order[below]] + values[order[above]]) / 2)


def _leaves(bins: Indices, fitted: Mask, gradient: Floats, hessian: Floats) -> Indices:
    """Each clip's leaf. All nodes of a level are split at once, where the loss falls most."""
    clips, cues = bins.shape
    cells = bins[fitted] * cues + np.arange(cues)
    terms = None, gradient.repeat(cues), hessian.repeat(cues)
    nodes = np.zeros(clips, np.intp)
    for level in range(DEPTH):
        count = 1 << level
        places = (cells + (nodes[fitted] * (BINS * cues))[:, None]).ravel()
        sums = [np.bincount(places, term, count * BINS * cues) for term in terms]
        left = np.reshape(sums, (3, count, BINS, cues)).cumsum(axis=2)
        right = left[:, :, -1:] - left
        fits = _fit(left) + _fit(right)
        # The last bin leaves all rows on the left, which is the same as no split.
        gains = np.where(_may_be_leaf(left) & _may_be_leaf(right), fits - fits[:, -1:], 0)
        gains = gains.transpose(0, 2, 1).reshape(count, -1)
        cue, last_bin = np.divmod(gains.argmax(axis=1), BINS)
        last_bin[gains.max(axis=1) <= 0] = BINS
        nodes = 2 * nodes + (bins[np.arange(clips), cue[nodes]] > last_bin[nodes])
    return nodes


def _fit(sums: Floats) -> Floats:
    """A node's term in the split gain. `sums` are its count, gradient and hessian."""
    return sums[1] ** 2 / np.maximum(sums[2], LEAST_HESSIAN)


def _may_be_leaf(sums: Floats) -> Mask:
    return (sums[0] >= FEWEST_PER_LEAF) & (sums[2] >= LEAST_HESSIAN)
