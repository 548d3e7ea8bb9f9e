"""How often the 95 % intervals hold the true value, on simulated speakers and attacks.

    python benchmarks/scoring_coverage.py [--runs 400] [--speaker-share 0.2] [--mirrored | --others]

A score is its class's mean, plus an offset for each speaker and class, plus noise. All are normal
and their variances add up to 1, so the true figures are known.
"""

import argparse
from itertools import product
from statistics import NormalDist

import numpy as np
import pandas as pd

from spoofbench.scoring.metrics import bootstrap
from spoofbench.scoring.metrics.extremes import worst_of
from spoofbench.scoring.metrics.new_attacks import curves_of, eer_of
from spoofbench.scoring.metrics.operating import RATES, Threshold, at_rate, error_rate, rates_at
from spoofbench.scoring.metrics.tandem import DCF
from spoofbench.scoring.metrics.trials import Trials

NORMAL, RESAMPLES = NormalDist(), 400
TRUE_RATES, CLIPS, SPEAKERS = (0.001, 0.01, 0.05, 0.3), (15, 100, 500, 3000), (2, 5, 20, 100)
# Speakers, clips per class, and attacks.
OTHER_CASES = [(5, 200, 3), (10, 200, 6), (30, 600, 13), (100, 2000, 13)]
OTHER_RATE, ATTACK_SHARE, ADDED_SD = 0.1, 0.3, 0.7


class Corpus:
    """Clips of both classes, whose true EER is `rate` at the threshold 0."""

    def __init__(self, rate, clips, speakers, speaker_share, seed, attacks=0, mirrored=False):
        self.rng = rng = np.random.default_rng([round(rate * 1e4), clips, speakers, seed])
        self.is_bonafide = real = np.arange(2 * clips) < clips
        speaker = np.tile(np.arange(clips) % speakers, 2)
        offsets = rng.normal(0, speaker_share**0.5, (speakers, 2))
        offsets = offsets[speaker, 0] * (2 * real - 1) if mirrored else offsets[speaker, real * 1]
        rest, attack = np.full(2 * clips, 1 - speaker_share), None
        if attacks:
            attack = pd.Series(rng.integers(attacks, size=2 * clips))
            offsets += ~real * rng.normal(0, ATTACK_SHARE**0.5, attacks)[attack]
            rest -= ~real * ATTACK_SHARE
        self.scores = NORMAL.inv_cdf(rate) * (1 - 2 * real) + offsets + rng.normal(0, rest**0.5)
        self.drawn = bootstrap.draw(pd.Series(speaker), real, RESAMPLES, seed, attacks=attack)

    def trials(self, added_sd=0.0):
        scores = self.scores + self.rng.normal(0, added_sd, len(self.scores))
        unsorted = Trials(scores, self.is_bonafide, self.drawn.units, self.drawn.origins)
        return unsorted.take(np.argsort(scores))


def cell(rate, clips, speakers, speaker_share, runs, mirrored=False):
    """For the EER and for `real_flagged` at a fixed threshold: coverage, and relative width.

    The width is the median one, over the range that holds 95 % of the estimates.
    """
    found = np.empty((2, runs, 3))
    for run in range(runs):
        corpus = Corpus(rate, clips, speakers, speaker_share, run, mirrored=mirrored)
        trials, weights = corpus.trials(), corpus.drawn.weights
        figures = trials.eer(weights), error_rate(trials.of_class(True), Threshold(0), weights)
        found[:, run] = [(figure.value, *figure.interval()) for figure in figures]
    values, lows, highs = np.moveaxis(found, 2, 0)
    spread = np.ptp(np.quantile(values, [0.025, 0.975], axis=1), axis=0)
    widths = bootstrap.ratio(np.median(highs - lows, axis=1), spread)
    return ((lows <= rate) & (rate <= highs)).mean(axis=1), widths


def grid(speaker_share, runs, mirrored):
    print("clips per class", "speakers", *(f"{100 * r:g} %" for r in TRUE_RATES), sep=" | ")
    covered, widths = [], []
    for clips, speakers in product(CLIPS, SPEAKERS):
        if speakers <= clips:
            cells = [
                cell(rate, clips, speakers, speaker_share, runs, mirrored) for rate in TRUE_RATES
            ]
            shown = (", ".join(f"{100 * each:.0f}" for each in shares) for shares, _ in cells)
            print(clips, speakers, *shown, sep=" | ", flush=True)
            covered += [shares for shares, _ in cells]
            # With fewer errors the estimates are mostly 0, and their range is no yardstick.
            widths += [w for (_, w), r in zip(cells, TRUE_RATES, strict=True) if r * clips >= 5]
    print("lowest coverage:", np.min(covered, axis=0), "median:", np.median(covered, axis=0))
    print("relative width, median:", np.median(widths, axis=0), "most:", np.max(widths, axis=0))


def other_figures(speakers, clips, attacks, speaker_share, run):
    """By name: an interval, and the true value."""
    mean = -NORMAL.inv_cdf(OTHER_RATE)
    test, dev, varied = (
        Corpus(OTHER_RATE, clips, speakers, speaker_share, 3 * run + at, count)
        for at, count in enumerate((0, 0, attacks))
    )
    trials, weights = test.trials(), test.drawn.weights
    eer, noisy = trials.eer(weights), [test.trials(ADDED_SD).eer(weights) for _ in range(5)]
    noisy_eer, best = NORMAL.cdf(-mean / (1 + ADDED_SD**2) ** 0.5), -np.log(1.9) / (2 * mean)
    figures = curves_of(trials, {"min_dcf": DCF}, weights, None, eer)
    figures |= rates_at(trials, at_rate(dev.trials(), RATES[0], 0.05, dev.drawn.weights), weights)
    figures["difference"] = bootstrap.difference(noisy[0], eer)
    figures["worst of 5"] = worst_of(dict(enumerate(noisy)))
    truth = {
        "roc_auc": NORMAL.cdf(2**0.5 * mean),
        "min_dcf": 1.9 * NORMAL.cdf(best - mean) + NORMAL.cdf(-best - mean),
        RATES[0]: 0.05,
        RATES[1]: NORMAL.cdf(-2 * mean - NORMAL.inv_cdf(0.05)),
        "difference": noisy_eer - OTHER_RATE,
        "worst of 5": noisy_eer,
    }
    found = {name: (figures[name].interval(), value) for name, value in truth.items()}
    new = eer_of(varied.trials(), varied.drawn.weights, varied.drawn.attack_weights)
    found["attacks fixed"] = new.interval(), OTHER_RATE
    return found | {"new attacks": (new.new_attacks_interval(), OTHER_RATE)}


def others(speaker_share, runs):
    for number, case in enumerate(OTHER_CASES):
        every = [other_figures(*case, speaker_share, run) for run in range(runs)]
        if not number:
            print("speakers", "clips per class", "attacks", *every[0], sep=" | ")
        held = [[low <= true <= high for (low, high), true in run.values()] for run in every]
        print(
            *case, *(f"{100 * each:.0f}" for each in np.mean(held, axis=0)), sep=" | ", flush=True
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--speaker-share", type=float, default=0.2, help="of the scores' variance")
    parser.add_argument("--others", action="store_true", help="figures other than the grid's")
    parser.add_argument(
        "--mirrored", action="store_true", help="a speaker is as hard in both classes"
    )
    arguments = parser.parse_args()
    if arguments.others:
        others(arguments.speaker_share, arguments.runs)
    else:
        grid(arguments.speaker_share, arguments.runs, arguments.mirrored)


if __name__ == "__main__":
    main()
