"""How often `spoofbench gate` passes a rate that is just above its limit, in simulation.

Scores are normal, with an effect per speaker and class. So each threshold's true rates are known.
"""

import argparse
from collections import Counter

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from spoofbench.base.schema import UNKNOWN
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

CLIPS_PER_CLASS, RESAMPLES = 100, 400
EERS = (0.05, 0.2)
SPEAKERS = (2, 5, 10, 25)
# Whether the speakers are known, and their share of the scores' variance.
CASES = ((True, 0.2), (True, 0.5), (True, 0.8), (False, 0.2), (False, 0.5))


def draw_split(rng, eer, speakers, is_known, share):
    is_real = np.arange(2 * CLIPS_PER_CLASS) < CLIPS_PER_CLASS
    speaker = np.tile(np.arange(CLIPS_PER_CLASS) % speakers, 2)
    scores = np.where(is_real, -1, 1) * ndtri(eer)
    scores += rng.normal(0, share**0.5, (speakers, 2))[speaker, is_real.astype(int)]
    scores += rng.normal(0, (1 - share) ** 0.5, len(scores))
    names = pd.Series(speaker if is_known else [UNKNOWN] * len(scores))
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


def highest_share(runs, speakers, is_known, share):
    rng, passes = np.random.default_rng([speakers, round(10 * share), is_known]), Counter()
    for eer in EERS * runs:
        passes.update(wrong_passes(rng, eer, speakers, is_known, share))
    return max(passes.values(), default=0) / runs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    runs = parser.parse_args().runs
    headings = (f"{'known' if is_known else 'unknown'}, {share:.0%}" for is_known, share in CASES)
    print("speakers", *headings, sep=" | ")
    for speakers in SPEAKERS:
        shares = (highest_share(runs, speakers, *case) for case in CASES)
        print(speakers, *(f"{100 * share:.1f}" for share in shares), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
