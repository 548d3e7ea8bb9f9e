"""The EER that one cue reaches alone, and whether chance could explain it."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spoofbench.audit.cues import CUES
from spoofbench.base.schema import BONAFIDE, SPEECH_CLASSES, SPOOF
from spoofbench.scoring.metrics.detection import eer

CUE_NAMES = {
    **CUES,
    "padded_share": "padding",
    "joins": "number of joins",
    "one_speaker": "change of speaker",
}
# A weaker cue is not called a leak, however many clips show it.
LEAK_EER = 0.40
# The family-wise false alarm rate, over all cues and classes of a split.
FALSE_ALARM_RATE = 0.01
RULES = ("higher", "lower", "more extreme", "more typical")


def cues_in(clips: pd.DataFrame) -> list[str]:
    return [cue for cue in CUE_NAMES if cue in clips and clips[cue].notna().any()]


def find_shortcuts(clips: pd.DataFrame, further_trials: int = 1) -> list[dict[str, Any]]:
    """One entry for each cue and each class that is set against the rest of the split.

    `further_trials` is the number of such searches that share the false alarm rate.
    """
    cues, contrasts = cues_in(clips), contrasts_of(clips)
    trials = len(cues) * len(contrasts) * len(RULES) * further_trials
    return [
        {"target": target, "cue": cue, **_try_cue(values[inside], values[outside], trials)}
        for cue in cues
        for values in [clips[cue].fillna(0).to_numpy(np.float64)]
        for target, (inside, outside) in contrasts.items()
    ]


def contrasts_of(clips: pd.DataFrame) -> dict[str, tuple[NDArray[np.bool_], NDArray[np.bool_]]]:
    sides = {SPOOF: (clips["label"] == SPOOF, clips["label"] == BONAFIDE)}
    if "class_name" in clips:
        # Human against the rest is spoof against bona fide again.
        for name in SPEECH_CLASSES[1:]:
            inside = clips["class_name"] == name
            sides[name] = (inside, ~inside & clips["class_name"].notna())
    return {
        target: (inside.to_numpy(bool), outside.to_numpy(bool))
        for target, (inside, outside) in sides.items()
        if inside.any() and outside.any()
    }


def chance_floor(count: int, other_count: int, trials: int) -> float:
    """The lowest EER that `trials` useless cues reach together, but for `FALSE_ALARM_RATE`."""
    # At chance each error rate is a proportion near one half, and the EER is the mean of two.
    spread = math.sqrt(1 / count + 1 / other_count) / 4
    return max(0.5 + spread * NormalDist().inv_cdf(FALSE_ALARM_RATE / trials), 0.0)


def verdict_of(rate: float, floor: float) -> str:
    if rate >= LEAK_EER:
        return "none"
    return "leak" if rate < floor else "unclear"


def _try_cue(
    inside: NDArray[np.float64], outside: NDArray[np.float64], trials: int
) -> dict[str, Any]:
    pooled = np.concatenate([inside, outside])
    # One threshold cannot separate a class that lies in the middle, as fixed-length clips do.
    # So distance from a centre is tried too. The centre ignores the labels, so nothing is fitted.
    centre = np.median(pooled)
    far_inside, far_outside = np.abs(inside - centre), np.abs(outside - centre)
    rates = [
        eer(inside, outside),
        eer(outside, inside),
        eer(far_inside, far_outside),
        eer(far_outside, far_inside),
    ]
    best = int(np.argmin(rates))
    floor = chance_floor(len(inside), len(outside), trials)
    verdict = "constant" if pooled.min() == pooled.max() else verdict_of(rates[best], floor)
    return {
        "eer": float(rates[best]),
        "rule": RULES[best],
        "chance_floor": floor,
        "verdict": verdict,
        "n": len(inside),
        "n_others": len(outside),
        "median": float(np.median(inside)),
        "median_others": float(np.median(outside)),
    }
