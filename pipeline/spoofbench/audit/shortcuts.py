"""The EER that one cue reaches alone, and whether chance could explain it."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spoofbench.audit.chance import Floors, floors_of, units_of, verdict_of
from spoofbench.audit.cues import EVERY_CUE, KNOWN, Cue
from spoofbench.base.schema import BONAFIDE, SPEECH_CLASSES, SPOOF
from spoofbench.scoring.metrics.detection import eer

RULES = ("higher", "lower", "more extreme", "more typical")


def cue_values(clips: pd.DataFrame) -> dict[str, NDArray[np.float64]]:
    """Each cue's values. A clip that lacks one gets the median, which says nothing of its label."""
    columns = {
        cue: clips[cue].to_numpy(float, na_value=np.nan) for cue in EVERY_CUE if cue in clips
    }
    return {
        cue: np.where(lacking, np.median(values[~lacking]), values)
        for cue, values in columns.items()
        if not (lacking := np.isnan(values)).all()
    }


def find_shortcuts(clips: pd.DataFrame, further_trials: int = 1) -> list[dict[str, Any]]:
    """One entry per cue and class. Each class is compared with the rest of the split.

    `further_trials` is the number of such searches that share the false alarm rate.
    """
    cues, contrasts = cue_values(clips), contrasts_of(clips)
    varying = sum(EVERY_CUE[cue].weight for cue, values in cues.items() if np.ptp(values))
    trials = max(varying, KNOWN) * len(contrasts) * len(RULES) * further_trials
    entries = []
    for target, (inside, outside) in contrasts.items():
        units = units_of(clips, inside, outside)
        floors = {each: floors_of(units, inside, outside, trials / each) for each in (1, KNOWN)}
        entries += [
            {"target": target, "cue": cue}
            | _try_cue(
                EVERY_CUE[cue], values[inside], values[outside], floors[EVERY_CUE[cue].weight]
            )
            for cue, values in cues.items()
        ]
    return entries


def contrasts_of(clips: pd.DataFrame) -> dict[str, tuple[NDArray[np.bool_], NDArray[np.bool_]]]:
    sides = {SPOOF: (clips["label"] == SPOOF, clips["label"] == BONAFIDE)}
    if "class_name" in clips:
        # Skip the human class: comparing it with the rest repeats spoof against bona fide.
        for name in SPEECH_CLASSES[1:]:
            inside = clips["class_name"] == name
            sides[name] = (inside, ~inside & clips["class_name"].notna())
    return {
        target: (inside.to_numpy(bool), outside.to_numpy(bool))
        for target, (inside, outside) in sides.items()
        if inside.any() and outside.any()
    }


def _try_cue(
    cue: Cue, inside: NDArray[np.float64], outside: NDArray[np.float64], floors: Floors
) -> dict[str, Any]:
    pooled = np.concatenate([inside, outside])
    rates = [eer(inside, outside), eer(outside, inside)]
    if not cue.is_signed:
        # One threshold cannot separate a class that lies in the middle, as fixed-length clips do.
        # So distance from a centre is tried too. The centre ignores the labels: nothing is fitted.
        centre = np.median(pooled)
        far_inside, far_outside = np.abs(inside - centre), np.abs(outside - centre)
        rates += [eer(far_inside, far_outside), eer(far_outside, far_inside)]
    best = int(np.argmin(rates))
    return {
        "is_trait": cue.is_trait,
        "eer": float(rates[best]),
        "rule": RULES[best],
        "chance_floor": floors.of_speakers,
        "verdict": verdict_of(rates[best], floors, cue.is_trait) if np.ptp(pooled) else "constant",
        "n": len(inside),
        "n_others": len(outside),
        "median": float(np.median(inside)),
        "median_others": float(np.median(outside)),
    }
