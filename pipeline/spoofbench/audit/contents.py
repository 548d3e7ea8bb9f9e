"""What a split holds: clips, hours, speakers and the size of each class."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from spoofbench.base.schema import BONAFIDE, UNKNOWN
from spoofbench.clips.membership import text_column
from spoofbench.scoring.read.members import known_speakers, partly_unnamed

BALANCE_COLUMNS = ("label", "class_name", "pattern", "attack", "language")
MOST_VALUES = 200
MOST_EXAMPLES = 10


def describe_split(clips: pd.DataFrame, further_columns: Sequence[str]) -> dict[str, Any]:
    seconds = clips["duration_s"]
    # A table may give real clips an attack such as "none", which must not count as one.
    clips = clips.assign(attack=clips["attack"].mask(clips["label"] == BONAFIDE, UNKNOWN))
    columns = [
        name for name in dict.fromkeys([*BALANCE_COLUMNS, *further_columns]) if name in clips
    ]
    counts = {name: text_column(clips, name).value_counts().sort_index() for name in columns}
    return {
        "clips": len(clips),
        "seconds": float(seconds.sum()),
        "median_seconds": float(seconds.median()) if len(clips) else None,
        "speakers": len(known_speakers(clips)),
        "bonafide_speakers": len(known_speakers(clips[clips["label"] == BONAFIDE])),
        "mostly_unnamed": partly_unnamed(clips),
        "balance": {
            name: {str(value): int(count) for value, count in counted.items()}
            for name, counted in counts.items()
            if len(counted) <= MOST_VALUES and set(counted.index) - {UNKNOWN}
        },
        "repeats": _repeats(clips),
    }


def without_copies(clips: pd.DataFrame) -> pd.DataFrame:
    """Keep one clip per recording and label, since copies add no evidence."""
    is_copy = clips.duplicated(["source_sha256", "label"]) & clips["source_sha256"].notna()
    return clips[~is_copy] if is_copy.any() else clips


def _repeats(clips: pd.DataFrame) -> dict[str, Any]:
    """Count the clips that share a recording, and those whose labels then disagree."""
    hashes = clips["source_sha256"]
    repeated = clips[hashes.duplicated(keep=False) & hashes.notna()]
    repeated = repeated.sort_values(["source_sha256", "id"])
    conflicting = repeated[repeated.groupby("source_sha256")["label"].transform("nunique") > 1]
    return {
        "count": len(repeated),
        "examples": repeated["id"].head(MOST_EXAMPLES).tolist(),
        "conflicts": len(conflicting),
        "conflict_examples": conflicting["id"].head(MOST_EXAMPLES).tolist(),
    }
