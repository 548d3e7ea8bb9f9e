"""Which manifest rows belong to a task, a fold or a group."""

from collections.abc import Collection
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError, examples, suggest
from spoofbench.base.schema import BONAFIDE, NO_VALUE, UNKNOWN
from spoofbench.config.tasks import Fold, Task

PATTERN = "pattern"
SPOOF_COLUMNS = ("attack", "vocoder", PATTERN)
PLACEHOLDERS = {*NO_VALUE, BONAFIDE, "human"}


def text_column(clips: pd.DataFrame, column: str) -> pd.Series:
    """A column's values as text, in the form that a config writes them."""
    if column not in clips:
        known = [name for name in clips.columns if not name.startswith("_")]
        raise SpoofbenchError(f"The clips have no column '{column}'. {suggest(column, known)}")
    values = clips[column]
    if pd.api.types.is_float_dtype(values):
        texts = {value: _number_text(value) for value in values.dropna().unique()}
        return values.map(texts).fillna(UNKNOWN)
    return values.astype("str").fillna(UNKNOWN)


def _number_text(value: float) -> str:
    # Ids become floats where one is missing. Six digits would give several of them one name.
    return f"{value:.0f}" if value.is_integer() else f"{value:g}"


def in_task(clips: pd.DataFrame, task: Task) -> pd.Series:
    return text_column(clips, task.column).isin(task.classes)


def folds_of(clips: pd.DataFrame, task: Task) -> list[Fold]:
    """The task's folds. If it gives only a number, `clips` must be the whole test split."""
    if not isinstance(task.folds, int):
        return task.folds or []
    values = sorted(text_column(clips, task.fold_column).unique(), key=seeds.digest)
    if len(values) < task.folds:
        raise SpoofbenchError(
            f"Task '{task.name}' has {task.folds} folds, but '{task.fold_column}' has only the "
            f"values {examples(values)}. Use fewer folds or another 'fold_column'."
        )
    tests = [values[fold :: task.folds] for fold in range(task.folds)]
    return [Fold(train=sorted(set(values) - set(test)), test=test) for test in tests]


def in_fold(
    clips: pd.DataFrame, task: Task, fold: int, part: Literal["train", "dev", "test"]
) -> pd.Series:
    values = getattr(folds_of(clips, task)[fold], part)
    return text_column(clips, task.fold_column).isin(values)


def tested_in(clips: pd.DataFrame, task: Task, fold: str, split: str) -> NDArray[np.bool_]:
    """The clips that count for a model. A fold's model also scores its own training clips."""
    if fold and task.folds and split == "test":
        return in_fold(clips, task, int(fold), "test").to_numpy()
    return np.ones(len(clips), bool)


def is_spoof_column(column: str, of_bonafide: set[str], of_spoofs: set[str]) -> bool:
    """Whether a column describes spoofs only, given the values that each class has in it."""
    is_unshared = len(of_bonafide) == 1 and not of_bonafide & of_spoofs
    return bool(of_bonafide) and (
        column in SPOOF_COLUMNS or is_unshared or of_bonafide <= PLACEHOLDERS
    )


def describes_spoofs_only(clips: pd.DataFrame, column: str) -> bool:
    if "label" not in clips or column in ("label", "source_label"):
        return False
    values, is_bonafide = text_column(clips, column), clips["label"] == BONAFIDE
    of_bonafide, of_spoofs = (set(values[rows].unique()) for rows in (is_bonafide, ~is_bonafide))
    return is_spoof_column(column, of_bonafide, of_spoofs)


def in_group(clips: pd.DataFrame, column: str, values: Collection[str]) -> pd.Series:
    """The rows with these values, and all bona fide rows if the column describes spoofs only."""
    texts = text_column(clips, column)
    chosen = texts.isin(values)
    if not describes_spoofs_only(clips, column):
        return chosen
    is_bonafide = clips["label"] == BONAFIDE
    # Some tables name the source of real speech under `attack`. A list may choose among those.
    names_sources = not texts[chosen & is_bonafide].isin(PLACEHOLDERS).all()
    return chosen if names_sources else chosen | is_bonafide
