"""The private key of a blind export, which has one row per clip that was handed out."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spoofbench.base.schema import NO_VALUE
from spoofbench.scoring.metrics.bounds import FEWEST_SPEAKERS
from spoofbench.scoring.read.members import speakers_of

SOURCE, SECRET = "source_id", "secret"


def is_blind(clips: pd.DataFrame) -> bool:
    """Whether this is a blind export's key. Scoring needs no `secret`, so it may be absent."""
    return {SOURCE, "condition", "benchmark"} <= set(clips.columns)


def resampled_together(clips: pd.DataFrame) -> tuple[pd.Series, NDArray[np.intp], str]:
    """Each clip's speaker or else source clip, the row that it counts as, and the units' name."""
    sources, speakers, rows = "clip " + clips[SOURCE], speakers_of(clips), np.arange(len(clips))
    if speakers is None or (unknown := speakers.isin(NO_VALUE)).all():
        return sources, rows, "source clips"
    units = speakers.mask(unknown, sources)
    if units.groupby(clips["label"]).nunique().min() >= FEWEST_SPEAKERS:
        return units, rows, "speakers"
    # So few speakers are not drawn, but they widen the bounds. Copies must still stay together.
    _, first, source = np.unique(sources, return_index=True, return_inverse=True)
    return speakers, first[source], "source clips"
