"""Like real_coverage.py, for F1, the localisation figures and the SNR at an EER.

    python benchmarks/derived_coverage.py --data FOLDER [--runs 200]

We have no published frame scores or sweeps, so both are made from the published clip scores. A
partial fake is a real clip's score followed by a fake's. Noise lowers the real clips' scores.
"""

from collections import defaultdict

import numpy as np
import pandas as pd
from real_coverage import draw_clips, groups_of, main, truth_of

from spoofbench.config.detectors import Detector
from spoofbench.scoring.evaluate.localisation import Localisation
from spoofbench.scoring.evaluate.profile import snr_at
from spoofbench.scoring.evaluate.timeline import Tolerance
from spoofbench.scoring.metrics import bootstrap
from spoofbench.scoring.metrics.classification import Decisions
from spoofbench.scoring.metrics.trials import Trials

SNRS = np.arange(30, -15, -5)
# The EER that is sought is this far above the clean one.
RISE = 0.1
IN_QUARTERS = Detector(name="d", scores="s", higher_is="bonafide", frame_ms=250)


def lowered(real_scores, snr, spread):
    return real_scores - spread * (SNRS[0] - snr) / 20


def truths_of(real, fake, detector):
    """The threshold at the EER, the EER that is sought, and the true figures."""
    threshold, clean = truth_of(real, fake, detector)
    spread, level = np.concatenate(real + fake)[:, detector].std(), clean["eer"] + RISE
    curves = ([lowered(each, snr, spread) for each in real] for snr in SNRS)
    eers = [truth_of(each, fake, detector)[1]["eer"] for each in curves]
    flagged, passed = clean["real_flagged"], clean["fakes_passed"]
    f1 = 2 * (1 - passed) / (2 - passed + flagged)
    return (threshold, spread, level), {
        "f1": f1,
        "macro_f1": (f1 + 2 * (1 - flagged) / (2 - flagged + passed)) / 2,
        "range_eer": clean["eer"],
        "segment_recall": 1 - passed,
        # Real time is three times the fake time.
        "segment_precision": (1 - passed) / (1 - passed + 3 * flagged),
        "segment_f1": 2 * (1 - passed) / (2 - passed + 3 * flagged),
        "snr": np.interp(level, eers, SNRS),
    }


def located(scores, is_real, drawn, threshold):
    """Each real clip is followed by a fake, and stays with its speaker."""
    drawn, count = drawn.take(np.flatnonzero(is_real)), is_real.sum()
    clips = pd.DataFrame({"label": ["spoof"] * count}).assign(
        sample_rate=1000,
        num_samples=1000,
        segments=[[{"start": 750, "end": 1000, "class_id": -1}]] * count,
        frame_scores=list(np.float32([*[scores[is_real]] * 3, scores[~is_real]]).T),
    )
    found = Localisation(clips, drawn.units, IN_QUARTERS, Tolerance(0, 0), drawn.origins)
    return found.figures(drawn.weights, [], threshold, None)


def figures_of(scores, is_real, drawn, threshold, spread, level):
    units, origins, weights = drawn.units, drawn.origins, drawn.weights
    decided = Decisions.binary(is_real, scores >= threshold, units, origins).figures(weights)
    noisy = (np.where(is_real, lowered(scores, snr, spread), scores) for snr in SNRS)
    eers = [Trials.merged(Trials(each, is_real, units, origins)).eer(weights) for each in noisy]
    figures = decided | {"f1": decided["f1:spoof"], "snr": snr_at(SNRS, level, eers)}
    return figures | located(scores, is_real, drawn, threshold)


def coverage(table, by, clips, count, runs):
    """By figure: the share of runs whose interval holds the truth, for each detector."""
    is_real = table["label"] == "bonafide"
    real, fake = groups_of(table[is_real], "speaker"), groups_of(table[~is_real], by)
    settings, truths = zip(*(truths_of(real, fake, at) for at in (0, 1)), strict=True)
    rng, held = np.random.default_rng([clips, count]), defaultdict(list)
    for _ in range(runs):
        scores, *rest = draw_clips(rng, real, fake, clips, count, by)
        both = [figures_of(scores[:, at], *rest, *settings[at]) for at in (0, 1)]
        cases = [((n, at), both[at][n], truths[at][n]) for at in (0, 1) for n in truths[at]]
        for name in ("macro_f1", "range_eer", "segment_f1"):
            gap = bootstrap.difference(both[0][name], both[1][name])
            cases.append(((f"{name} difference", 0), gap, truths[0][name] - truths[1][name]))
        for key, figure, true in cases:
            low, high = figure.interval()
            # An end that lies outside the sweep is empty, and rules out nothing.
            if np.isfinite(figure.value if key[0] == "snr" else low + high):
                held[key].append(not (true < low or true > high))
    return pd.Series({key: np.mean(each) for key, each in held.items()})


if __name__ == "__main__":
    main(__doc__, coverage, ["speaker"])
