"""Whether the classes came from files of different sample rates, channel counts or codecs."""

import math
from typing import Any

import pandas as pd

from spoofbench.audit.shortcuts import attacks_of
from spoofbench.base.schema import BONAFIDE, FORMAT_COLUMNS, LABELS, SPOOF
from spoofbench.clips.membership import text_column

# A value's share of the two classes must differ by this much, and by this many standard errors.
NOTABLE_GAP = 0.05
STANDARD_ERRORS = 3.3


def compare_formats(clips: pd.DataFrame) -> list[dict[str, Any]]:
    """Count the values by label, for each format column that the manifest has."""
    entries = []
    for column in (name for name in FORMAT_COLUMNS if name in clips):
        known = clips[clips[column].notna()]
        counts = pd.crosstab(text_column(known, column), known["label"])
        if set(LABELS) <= set(counts.columns):
            by_label = {label: counts[label][counts[label] > 0].to_dict() for label in LABELS}
            attacks = _attacks_apart(known, column)
            differs = bool(attacks) or _differs(counts[BONAFIDE], counts[SPOOF])
            entries.append(
                {"column": column, "counts": by_label, "differs": differs, "attacks": attacks}
            )
    return entries


def _attacks_apart(clips: pd.DataFrame, column: str) -> list[str]:
    """The attacks that share no value with the bona fide clips. Pooling would hide a small one."""
    is_shared = clips[column].isin(clips[column][clips["label"] == BONAFIDE].unique()).to_numpy()
    return sorted(name for name, rows in attacks_of(clips).items() if not is_shared[rows].any())


def _differs(first: pd.Series, second: pd.Series) -> bool:
    if not (first * second).any():
        return True
    pooled = (first + second) / (first.sum() + second.sum())
    errors = (pooled * (1 - pooled)) ** 0.5 * math.sqrt(1 / first.sum() + 1 / second.sum())
    gaps = (first / first.sum() - second / second.sum()).abs()
    return bool(((gaps >= NOTABLE_GAP) & (gaps > STANDARD_ERRORS * errors)).any())
