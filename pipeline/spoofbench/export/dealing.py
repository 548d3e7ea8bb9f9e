"""Choosing the clips of a blind export so that no two come from one recording.

Two such clips can be paired by their length, or by correlation however they are cut or padded.
"""

import numpy as np
import pandas as pd

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import SPOOF
from spoofbench.scoring.read.blind_key import SOURCE


def one_per_recording(clips: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Keep one clip per recording. `clips` has the key's rows and `_audio`, a source digest.

    Turns are taken in a drawn order. In the order of the ids, neighbours would differ in label.
    """
    sources = clips.sample(frac=1, random_state=rng).drop_duplicates(["split", SOURCE])
    sources = sources.assign(_recording=_recordings(sources)).reset_index(drop=True)
    # Recordings alternate between contributing the original and each of its spoofed copies.
    members = sources.sort_values(["label", "attack"]).groupby("_recording")
    turn = sources.groupby("_recording", sort=False).ngroup() % members["id"].transform("size")
    chosen = sources[members.cumcount().sort_index() == turn.sort_index()]
    dealt = [
        _deal(rows, sorted(clips["condition"][clips["split"] == split].unique()))
        for split, rows in chosen.groupby("split")
    ]
    return clips.merge(pd.concat(dealt)) if dealt else clips


def _recordings(sources: pd.DataFrame) -> list[str]:
    """Each source's original recording. A spoofed copy's id is the original's plus its attack."""
    audio = sources.set_index(["split", SOURCE])["_audio"].to_dict()
    rows = sources[["split", SOURCE, "label", "attack"]].itertuples(index=False)
    originals = (
        (split, clip_id.removesuffix(f"_{attack}") if label == SPOOF else clip_id)
        for split, clip_id, label, attack in rows
    )
    return [audio.get(original, "/".join(original)) for original in originals]


def _deal(sources: pd.DataFrame, conditions: list[str]) -> pd.DataFrame:
    """Assign the conditions in rotation, so that a condition reveals neither label nor attack."""
    counts = sources["label"].value_counts()
    if counts.min() < len(conditions):
        raise SpoofbenchError(
            f"A blind export holds each recording once, and the {sources['split'].iloc[0]} split "
            f"has {counts.min()} {counts.idxmin()} recordings for {len(conditions)} conditions. "
            "Choose fewer with --condition."
        )
    ordered = sources.sort_values(["label", "attack"])[["split", SOURCE]]
    return ordered.assign(condition=[conditions[n % len(conditions)] for n in range(len(ordered))])
