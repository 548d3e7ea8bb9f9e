"""How often the 95 % intervals hold the true value, on published detectors' scores.

    python benchmarks/real_coverage.py --data FOLDER [--runs 200]

A corpus's speakers and attacks stand for all speakers and attacks, each with equal weight. A run
draws a few of them, and then their clips. The true figures come from scikit-learn's ROC curve.
"""

import argparse
from collections import defaultdict
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import auc, roc_curve

from spoofbench.scoring.metrics import bootstrap
from spoofbench.scoring.metrics.new_attacks import curves_of, eer_of
from spoofbench.scoring.metrics.operating import RATES, Threshold, rates_at
from spoofbench.scoring.metrics.tandem import ASVSPOOF_5, DCF
from spoofbench.scoring.metrics.trials import Trials

RESAMPLES, CLIPS_PER_CLASS, GROUPS = 400, (100, 1000), (2, 3, 5, 10, 25)
# A smaller group's clips would repeat too often. With new attacks, this many speakers are drawn.
FEWEST_CLIPS, AMPLE_SPEAKERS = 8, 50
TANDEM = ASVSPOOF_5.costs()["min_tdcf_2021"]
COSTS = {"min_dcf": DCF, "min_tdcf": TANDEM}


def corpora(data):
    """Each table has the scores of two detectors as log-likelihood ratios, in `a` and `b`."""

    def calibrated(key, scores):
        column = key["id"].map(scores).to_frame()
        line = LogisticRegression(class_weight="balanced").fit(column, key["label"] == "bonafide")
        return line.decision_function(column)

    def scores(path):
        table = pd.read_csv(path, sep=" ", header=None, index_col=0)
        return table.iloc[:, -1]

    folder = data / "scores/asvspoof2019_la"
    names = ["speaker", "id", "_", "attack", "label"]
    key = pd.read_csv(folder / "ASVspoof2019.LA.cm.eval.trl.txt", sep=" ", names=names)
    a, b = scores(folder / "rawgat_st_mul.txt"), -scores(folder / "ocsoftmax.txt")
    yield "ASVspoof 2019 LA", key.assign(a=calibrated(key, a), b=calibrated(key, b))
    folder = data / "scores/cross"
    key = pd.read_csv(folder / "key.csv")
    a, b = scores(folder / "tcm.txt"), scores(folder / "conformer.txt")
    yield "mixed sources", key.assign(a=calibrated(key, a), b=calibrated(key, b))


def groups_of(clips, column):
    scores = (each[["a", "b"]].to_numpy() for _, each in clips.groupby(column))
    return [each for each in scores if len(each) >= FEWEST_CLIPS]


def truth_of(real, fake, detector):
    """The threshold at the EER, and the true figures."""
    groups = [each[:, detector] for each in real + fake]
    sizes = np.array(list(map(len, groups)))
    is_real = np.repeat(np.arange(len(groups)) < len(real), sizes)
    weights = np.repeat(1 / sizes, sizes)
    passed, accepted, thresholds = roc_curve(
        is_real, np.concatenate(groups), sample_weight=weights, drop_intermediate=False
    )
    flagged = 1 - accepted
    bits = np.logaddexp(0, np.where(is_real, -1, 1) * np.concatenate(groups)) / np.log(2)
    at = np.argmin(abs(flagged - passed))
    true = {
        "eer": (flagged[at] + passed[at]) / 2,
        "roc_auc": auc(passed, accepted),
        "min_dcf": (1.9 * flagged + passed).min(),
        "min_tdcf": TANDEM.normalised((TANDEM.miss * flagged + TANDEM.false_accept * passed).min()),
        "real_flagged": flagged[at],
        "fakes_passed": passed[at],
        "cllr": np.mean([np.average(bits, weights=weights * side) for side in (is_real, ~is_real)]),
    }
    return thresholds[at], true | {f"decided {rate}": true[rate] for rate in RATES}


def draw_clips(rng, real, fake, clips, count, by):
    """The scores of both detectors, the labels, and the resamples."""
    counts = (AMPLE_SPEAKERS if by == "attack" else count), count
    parts = [
        rng.choice(groups[at], clips // each)
        for groups, each in zip((real, fake), counts, strict=True)
        for at in rng.integers(len(groups), size=each)
    ]
    group = pd.Series(np.repeat(np.arange(len(parts)), list(map(len, parts))))
    is_real, seed = (group < counts[0]).to_numpy(), int(rng.integers(10**9))
    if by == "attack":
        drawn = bootstrap.draw(group.where(is_real, "-"), is_real, RESAMPLES, seed, attacks=group)
    else:
        drawn = bootstrap.draw(group, is_real, RESAMPLES, seed)
    return np.concatenate(parts), is_real, drawn


def figures_of(scores, is_real, drawn, threshold):
    weights, attacks = drawn.weights, drawn.attack_weights
    trials, decisions = (
        Trials.merged(Trials(each, is_real, drawn.units, drawn.origins))
        for each in (scores, 1.0 * (scores >= threshold))
    )
    eer = eer_of(trials, weights, attacks)
    figures = {"eer": eer} | curves_of(trials, COSTS, weights, attacks, eer)
    figures |= rates_at(trials, Threshold(threshold), weights, attacks)
    figures["cllr"] = trials.calibration(weights, eer)["cllr"]
    decided = rates_at(decisions, Threshold(1), weights, attacks)
    return figures | {f"decided {rate}": decided[rate] for rate in RATES}


def with_truths(both, truths, compared):
    """Each figure of both detectors, and each compared difference, with its key and true value."""
    for at, (figures, true) in enumerate(zip(both, truths, strict=True)):
        yield from (((name, at), figures[name], true[name]) for name in true)
    for name in compared:
        gap = bootstrap.difference(both[0][name], both[1][name])
        yield (f"{name} difference", 0), gap, truths[0][name] - truths[1][name]


def shares_held(table, by, clips, count, runs, truths_of, figures_of, compared):
    """By figure: the share of runs whose interval holds the truth, for each detector.

    `truths_of` gives a detector's setting, such as its threshold, and its true figures.
    """
    is_real = table["label"] == "bonafide"
    real, fake = groups_of(table[is_real], "speaker"), groups_of(table[~is_real], by)
    settings, truths = zip(*(truths_of(real, fake, at) for at in (0, 1)), strict=True)
    rng, held = np.random.default_rng([clips, count]), defaultdict(list)
    for _ in range(runs):
        scores, *rest = draw_clips(rng, real, fake, clips, count, by)
        both = [figures_of(scores[:, at], *rest, settings[at]) for at in (0, 1)]
        for key, figure, true in with_truths(both, truths, compared):
            low, high = figure.new_attacks_interval() if by == "attack" else figure.interval()
            # An SNR's end that lies outside the sweep is empty, and rules out nothing.
            if np.isfinite(figure.value if key[0] == "snr" else low + high):
                held[key].append(not (true < low or true > high))
    return pd.Series({key: np.mean(each) for key, each in held.items()})


coverage = partial(
    shares_held,
    truths_of=truth_of,
    figures_of=figures_of,
    compared=("eer", "roc_auc", "min_dcf", *RATES),
)


def main(description, coverage, groups):
    """Print the lowest coverage of each figure, by corpus and by what is drawn."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--runs", type=int, default=200)
    arguments = parser.parse_args()
    for (corpus, table), by in product(corpora(arguments.data), groups):
        lowest = {
            count: pd.concat(coverage(table, by, n, count, arguments.runs) for n in CLIPS_PER_CLASS)
            .groupby(level=0, sort=False)
            .min()
            for count in GROUPS
        }
        shown = (100 * pd.DataFrame(lowest).T).round().rename_axis(f"{by}s")
        print(corpus, shown.to_string(), "", sep="\n", flush=True)


if __name__ == "__main__":
    main(__doc__, coverage, ["speaker", "attack"])
