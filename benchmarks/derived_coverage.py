"""Like real_coverage.py, for F1, the localisation figures and the SNR at an EER.

    python benchmarks/derived_coverage.py --data FOLDER [--runs 200]

We have no published frame scores or sweeps, so both are made from the published clip scores. A
partial fake is a real clip's score followed by a fake's. Noise lowers the real clips' scores.
"""

from functools import partial

import numpy as np
import pandas as pd
from real_coverage import main, shares_held, truth_of

from spoofbench.config.detectors import Detector
from spoofbench.scoring.evaluate.localisation import Localisation
from spoofbench.scoring.evaluate.profile import snr_at
from spoofbench.scoring.evaluate.timeline import Tolerance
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


def figures_of(scores, is_real, drawn, setting):
    threshold, spread, level = setting
    units, origins, weights = drawn.units, drawn.origins, drawn.weights
    decided = Decisions.binary(is_real, scores >= threshold, units, origins).figures(weights)
    noisy = (np.where(is_real, lowered(scores, snr, spread), scores) for snr in SNRS)
    eers = [Trials.merged(Trials(each, is_real, units, origins)).eer(weights) for each in noisy]
    figures = decided | {"f1": decided["f1:spoof"], "snr": snr_at(SNRS, level, eers)}
    return figures | located(scores, is_real, drawn, threshold)


coverage = partial(
    shares_held,
    truths_of=truths_of,
    figures_of=figures_of,
    compared=("macro_f1", "range_eer", "segment_f1"),
)


if __name__ == "__main__":
    main(__doc__, coverage, ["speaker"])
