"""How often `spoofbench gate` passes a rate that is just above its limit, in simulation.

Scores are normal, with an effect per speaker and class. So each threshold's true rates are known.
"""

import argparse
from collections import Counter

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from spoofbench.runs.gate import Check
from spoofbench.scoring.metrics import bootstrap
from spoofbench.scoring.metrics.operating import (
    RATES,
    REAL_FLAGGED,
    Threshold,
    at_eer,
    at_rate,
    rates_at,
)
from spoofbench.scoring.metrics.requirement import HOLDS
from spoofbench.scoring.metrics.trials import Trials
from spoofbench.scoring.read.members import MOST_UNNAMED

CLIPS_PER_CLASS, RESAMPLES = 100, 400
EERS = (0.05, 0.2)
SPEAKERS = (2, 5, 10, 25)
# The share of the clips that name no speaker, and the speakers' share of the scores' variance.
# Where no clip names one, the gate is taken to have been given --these-speakers.
CASES = ((0, 0.2), (0, 0.5), (0, 0.8), (MOST_UNNAMED, 0.5), (1, 0.2), (1, 0.5))


def draw_split(rng, eer, speakers, unnamed, share):
    is_real = np.arange(2 * CLIPS_PER_CLASS) < CLIPS_PER_CLASS
    speaker = np.tile(np.arange(CLIPS_PER_CLASS) % speakers, 2)
    is_unnamed = np.tile(np.arange(CLIPS_PER_CLASS) < unnamed * CLIPS_PER_CLASS, 2)
    if unnamed < 1:
        # The worst case: one speaker has all the unnamed clips.
        speaker[is_unnamed] = 0
    scores = np.where(is_real, -1, 1) * ndtri(eer)
    scores += rng.normal(0, share**0.5, (speakers, 2))[speaker, is_real.astype(int)]
    scores += rng.normal(0, (1 - share) ** 0.5, len(scores))
    names = pd.Series(speaker).mask(is_unnamed)
    drawn = bootstrap.draw(names, is_real, RESAMPLES, int(rng.integers(10**9)))
    trials = Trials(scores, is_real, drawn.units, drawn.origins)
    return trials.take(np.argsort(scores)), drawn.weights


def wrong_passes(rng, eer, *case):
    """The thresholds and rates that pass in one run, with limits just under their true values."""
    test, dev = draw_split(rng, eer, *case), draw_split(rng, eer, *case)
    thresholds = [Threshold(0)]
    for trials, weights in (dev, test):
        thresholds += [at_rate(trials, REAL_FLAGGED, eer, weights), at_eer(trials, weights)]
    for number, threshold in enumerate(thresholds):
        figures = rates_at(test[0], threshold, test[1])
        for rate, sign in zip(RATES, (1, -1), strict=True):
            limit = 0.999 * ndtr(sign * threshold.value + ndtri(eer))
            low, high = figures[rate].interval()
            found = {"value": figures[rate].value, "ci_low": low, "ci_high": high}
            check = Check("", "", "", rate, limit, n=CLIPS_PER_CLASS, **found)
            if high <= limit and check.judged(len(RATES)).verdict == HOLDS:
                yield eer, number, rate


def highest_share(runs, speakers, unnamed, share):
    rng, passes = np.random.default_rng([speakers, round(10 * share), unnamed < 1]), Counter()
    for eer in EERS * runs:
        passes.update(wrong_passes(rng, eer, speakers, unnamed, share))
    return max(passes.values(), default=0) / runs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    runs = parser.parse_args().runs
    headings = (f"{unnamed:.0%} unnamed, {share:.0%}" for unnamed, share in CASES)
    print("speakers", *headings, sep=" | ")
    for speakers in SPEAKERS:
        shares = (highest_share(runs, speakers, *case) for case in CASES)
        print(speakers, *(f"{100 * share:.1f}" for share in shares), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
