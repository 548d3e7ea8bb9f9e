"""The private key of a blind export, in which each clip has one row for each condition."""

import pandas as pd

from spoofbench.base.schema import BONAFIDE, UNKNOWN
from spoofbench.scoring.metrics import bootstrap

SOURCE, SECRET = "source_id", "secret"


def is_blind(clips: pd.DataFrame) -> bool:
    """The secret is not needed for scoring, so a key may be passed on without it."""
    return {SOURCE, "condition", "benchmark"} <= set(clips.columns)


def resampled_together(clips: pd.DataFrame) -> pd.Series:
    """Speakers, or else source clips: the copies of one clip are not independent trials."""
    speakers = clips.get("speaker", pd.Series(UNKNOWN, clips.index))
    is_bonafide = (clips["label"] == BONAFIDE).to_numpy()
    sources = "clip " + clips[SOURCE]
    named = speakers.mask(speakers.isin([UNKNOWN, ""]), sources)
    fewest = min(named[side].nunique() for side in (is_bonafide, ~is_bonafide) if side.any())
    return named if fewest >= bootstrap.FEWEST_SPEAKERS else sources
