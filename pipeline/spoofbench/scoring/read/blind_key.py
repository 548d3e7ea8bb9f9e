"""The private key of a blind export, which has one row per clip that was handed out."""

import pandas as pd

from spoofbench.base.schema import UNKNOWN
from spoofbench.scoring.metrics import bootstrap
from spoofbench.scoring.read.members import speakers_of

SOURCE, SECRET = "source_id", "secret"


def is_blind(clips: pd.DataFrame) -> bool:
    """Whether this is a blind export's key. Scoring needs no `secret`, so it may be absent."""
    return {SOURCE, "condition", "benchmark"} <= set(clips.columns)


def resampled_together(clips: pd.DataFrame) -> tuple[pd.Series, str]:
    """Each clip's resampling unit, and the units' name. Copies of a source clip share a unit."""
    sources, speakers = "clip " + clips[SOURCE], speakers_of(clips)
    if speakers is not None and not (unknown := speakers.isin([UNKNOWN, ""])).all():
        speakers = speakers.mask(unknown, sources)
        if speakers.groupby(clips["label"]).nunique().min() >= bootstrap.FEWEST_SPEAKERS:
            return speakers, "speakers"
    return sources, "source clips"
