"""Columns of a manifest, and what its clips are resampled by."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spoofbench.base.schema import BONAFIDE, NO_VALUE, RESAMPLING_UNIT
from spoofbench.corpora.user_words import caseless
from spoofbench.store import storage

# Copies are found by the first of these columns that exists. Cropping can hide them in the second.
DIGESTS = ("source_sha256", "pcm_sha256")
# Clips with no speaker count as independent. If more than this share of a class have none, and
# they are of a few voices, its intervals are too narrow.
MOST_UNNAMED = 0.1
# A spreadsheet saves 007 as 7, and pandas saves 7 as 7.0 if a cell of the column is empty.
_WHOLE_NUMBER = re.compile(r"^0*(0|[1-9]\d*)(\.0)?$")


def read_columns(manifest: Path, wanted: set[str]) -> pd.DataFrame:
    """The columns in `wanted` that the manifest has."""
    columns = [column for column in storage.column_names(manifest) if column in wanted]
    return storage.read_table(manifest, columns).to_pandas(use_threads=False)


def speakers_of(clips: pd.DataFrame) -> pd.Series | None:
    return clips.get(RESAMPLING_UNIT, clips.get("speaker"))


def known_speakers(clips: pd.DataFrame) -> pd.Series:
    """Each speaker's name, indexed by the form in which two splits' names are compared."""
    names = set(map(str, clips["speaker"].dropna().unique())).difference(NO_VALUE)
    by_form = {_WHOLE_NUMBER.sub(r"\1", caseless(name)): name for name in sorted(names)}
    return pd.Series(by_form, dtype="str")


def partly_unnamed(clips: pd.DataFrame) -> int:
    """How many clips have no speaker, in classes where too many have none, but not all."""
    is_unnamed = clips["speaker"].isna() | clips["speaker"].isin(NO_VALUE)
    by_class = (own for _, own in is_unnamed.groupby(clips["label"]))
    return sum(int(own.sum()) for own in by_class if MOST_UNNAMED < own.mean() < 1)


def originals_of(clips: pd.DataFrame) -> NDArray[np.intp]:
    """For each clip, the row of the first clip of its class that has the same samples."""
    rows = np.arange(len(clips))
    if (column := next((name for name in DIGESTS if name in clips), None)) is None:
        return rows
    codes = pd.factorize(clips[column].mask(clips[column] == ""))[0]
    kinds = 2 * codes + (clips["label"] == BONAFIDE).to_numpy(bool)
    _, first, kind = np.unique(kinds, return_index=True, return_inverse=True)
    return np.where(codes < 0, rows, first[kind])


def copies_in(members: pd.DataFrame) -> list[list[str]]:
    """The ids of each set of copies, the largest set first. `members` has `id` and `original`."""
    repeated = members[members["original"].duplicated(keep=False)]
    return sorted(repeated.groupby("original")["id"].agg(list), key=lambda ids: -len(ids))


def read_members(manifest: Path) -> pd.DataFrame:
    """Each clip's `id`, `is_bonafide`, `attack`, `original` and resampling unit (as `speaker`)."""
    digest = [name for name in DIGESTS if name in storage.column_names(manifest)][:1]
    clips = read_columns(manifest, {"id", "label", "speaker", "attack", RESAMPLING_UNIT, *digest})
    is_bonafide = clips["label"] == BONAFIDE
    members = clips[["id"]].assign(
        speaker=speakers_of(clips), is_bonafide=is_bonafide, original=originals_of(clips)
    )
    attacks = attacks_of(clips.get("attack"), is_bonafide.to_numpy(bool))
    return members if attacks is None else members.assign(attack=attacks)


def attacks_of(column: pd.Series | None, is_bonafide: NDArray[np.bool_]) -> pd.Series | None:
    """The column, if it names the attack of any spoof."""
    if column is None or column[~is_bonafide].dropna().isin(NO_VALUE).all():
        return None
    return column
