"""What a manifest's clips are resampled by."""

from pathlib import Path

import pandas as pd

from spoofbench.base.schema import BONAFIDE, RESAMPLING_UNIT
from spoofbench.store import storage


def speakers_of(clips: pd.DataFrame) -> pd.Series | None:
    return clips.get(RESAMPLING_UNIT, clips.get("speaker"))


def read_members(manifest: Path) -> pd.DataFrame:
    """`id`, `is_bonafide`, and as `speaker` whatever intervals resample."""
    with storage.open_parquet(manifest) as file:
        wanted = {"id", "label", "speaker", RESAMPLING_UNIT}.intersection(file.schema_arrow.names)
    clips = storage.read_table(manifest, sorted(wanted)).to_pandas(use_threads=False)
    return clips[["id"]].assign(speaker=speakers_of(clips), is_bonafide=clips["label"] == BONAFIDE)
