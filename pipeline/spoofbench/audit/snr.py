"""Requested against measured SNR, and how much louder the speech itself is in each class."""

import math
from statistics import NormalDist
from typing import Any

import pandas as pd

from spoofbench.audit.chance import FALSE_ALARM_RATE
from spoofbench.audit.contents import MOST_EXAMPLES
from spoofbench.base.schema import BONAFIDE, LABELS, SPOOF

SNR_COLUMNS = ("snr_db", "measured_snr_db", "active_snr_db")
TOLERANCE_DB = 0.05
# A smaller gap between the classes is not reported as a confound, however many clips show it.
NOTABLE_GAP_DB = 1.0
FEWEST_CLIPS = 5


def check_snr(clips: pd.DataFrame, by_active_speech: bool) -> dict[str, Any] | None:
    """Compare requested and measured SNRs, from `SNR_COLUMNS`. None if no clip got noise."""
    noisy = clips[clips["snr_db"].notna()]
    if noisy.empty:
        return None
    achieved = noisy["active_snr_db" if by_active_speech else "measured_snr_db"].astype(float)
    error = (achieved - noisy["snr_db"]).abs()
    missed = noisy["id"][~(error <= TOLERANCE_DB)]
    # Subtract the requested SNR, so that clips with different SNRs can be compared.
    lift = (noisy["active_snr_db"] - noisy["snr_db"]).astype(float)
    lifts = {label: lift[noisy["label"] == label].dropna() for label in LABELS}
    return {
        "n": len(noisy),
        "definition": "active" if by_active_speech else "whole",
        "requested_db": _finite(noisy["snr_db"].mean()),
        "measured_db": _finite(achieved.mean()),
        "largest_error_db": _finite(error.max()),
        "missed": len(missed),
        "missed_examples": missed.head(MOST_EXAMPLES).tolist(),
        "active_db": {
            label: _finite(noisy["active_snr_db"][noisy["label"] == label].mean())
            for label in LABELS
        },
        **_gap(lifts[BONAFIDE], lifts[SPOOF]),
    }


def _gap(bonafide: pd.Series, spoof: pd.Series) -> dict[str, Any]:
    gap = bonafide.mean() - spoof.mean()
    if min(len(bonafide), len(spoof)) < FEWEST_CLIPS:
        return {"gap_db": _finite(gap), "confounded": False}
    error = math.sqrt(bonafide.var() / len(bonafide) + spoof.var() / len(spoof))
    freedom = min(len(bonafide), len(spoof)) - 1
    normal = NormalDist().inv_cdf(1 - FALSE_ALARM_RATE / 2)
    # Student's quantile to first order: scipy.stats takes seconds to import.
    student = normal + (normal**3 + normal) / (4 * freedom)
    confounded = abs(gap) >= NOTABLE_GAP_DB and abs(gap) > student * error
    return {"gap_db": _finite(gap), "confounded": bool(confounded)}


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
