"""The arrays, lists and tensors that `score_arrays` is given, as flat columns."""

from typing import Any

import numpy as np
import pandas as pd

from spoofbench.base.errors import SpoofbenchError
from spoofbench.scoring.metrics.detection import Floats, checked


def _plain(values: Any) -> Any:
    """Tensors become lists, and a last axis of length 1 is dropped."""
    # A tensor's `tolist` works on any device, for any type, and while it records gradients.
    if hasattr(values, "detach"):
        values = values.tolist()
    elif isinstance(values, list | tuple):
        values = [each.tolist() if hasattr(each, "detach") else each for each in values]
    if isinstance(values, pd.Series) or np.shape(values)[1:] != (1,):
        return values
    return np.asanyarray(values)[:, 0]


def scores_of(scores: Any, name: str) -> Floats:
    if np.ma.is_masked(scores):
        raise SpoofbenchError(
            f"{np.ma.count_masked(scores):,} {name} scores are masked. Score those clips, or leave "
            "them out of every array."
        )
    try:
        values = np.asarray(_plain(scores), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise SpoofbenchError(
            f"The {name} scores are not one number per clip ({error}). Give them after the labels, "
            "as one array: join batches with np.concatenate."
        ) from None
    if len(shape := values.shape) > 1:
        raise SpoofbenchError(
            f"The {name} scores have the shape {list(shape)}. Give one number per clip, such as "
            "one class's logit minus the other's."
        )
    return checked(values, name)


def column_of(values: Any, name: str, length: int) -> pd.Series:
    if isinstance(values, str):
        return pd.Series(values, index=range(length))
    if len(values := _plain(values)) != length or np.ndim(values) != 1:
        raise SpoofbenchError(
            f"There are {length:,} scores and {np.size(values):,} {name}. "
            "Give one of each per clip."
        )
    return pd.Series(values).reset_index(drop=True)
