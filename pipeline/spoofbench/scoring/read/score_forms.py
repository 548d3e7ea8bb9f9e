"""What classifiers write in place of one score: a pair of values, or the winner's confidence."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spoofbench.base.schema import LABELS, label_of
from spoofbench.store import grid
from spoofbench.store.table_names import PREDICTION_NAMES, named

_VALUE = r"[-+]?(?:[\d.]+(?:[eE][-+]?\d+)?|nan|inf)"
_PAIR = rf"\[+ *({_VALUE})(?: *, *| +)({_VALUE}) *\]+"
_JOINED_PAIR = rf"^\[(?P<first>{_VALUE})&(?P<second>{_VALUE})\]$"
# Probabilities that were rounded to two decimals sum to 1 within this.
SUM_SLACK = 0.011
NUMBERED_CLASSES = ({"0", "1"}, {"0.0", "1.0"}, {"label_0", "label_1"}, {"false", "true"})


def with_pairs_joined(lines: grid.Lines) -> grid.Lines:
    """`[a, b]` becomes `[a&b]`, which stays one cell under every separator."""
    if grid.share_matching(lines.text, _PAIR) < 0.5:
        return lines
    joined = pc.replace_substring_regex(grid.text_array([lines.content]), _PAIR, r"[\1&\2]")
    return grid.Lines(joined[0].as_py(), lines.path)


def score_of_pairs(cells: pa.Array) -> pa.Array | None:
    """The second of two probabilities, or the second logit minus the first. None for no pairs."""
    if grid.share_matching(cells, _JOINED_PAIR) <= 0.5:
        return None
    parts = pc.extract_regex(cells, _JOINED_PAIR).flatten()
    first, second = (grid.to_numbers(part.fill_null("")) for part in parts)
    with np.errstate(invalid="ignore"):
        # A row with NaN, such as a repeated header, shows neither.
        are_logits = (abs(first + second - 1) >= SUM_SLACK) | (np.minimum(first, second) < 0)
        scores = np.where(are_logits.any() | np.isnan(first), second - first, second)
    return pa.array(scores).cast(cells.type)


def column_of_winners(scores: NDArray[np.float64], columns: Mapping[str, pa.Array]) -> str | None:
    """A column of two classes, if the scores could be the confidence in each row's class.

    Such scores never fall below one half, and no threshold on them gives the classes.
    """
    if not any(((scores >= top / 2) & (scores <= top)).all() for top in (1, 100)):
        return None
    for name, cells in columns.items():
        if classes := _rows_of_classes(name, cells):
            one, other = (scores[rows] for rows in classes)
            if one.min() <= other.max() and other.min() <= one.max():
                return name
    return None


def _rows_of_classes(name: str, cells: pa.Array) -> list[NDArray[np.bool_]]:
    """Empty unless the column names two classes. A third word, such as 'unsure', is left aside."""
    lowered = pc.utf8_lower(cells)
    words = lowered.unique().to_pylist()
    groups = [[word for word in words if label_of(word) == label] for label in LABELS]
    if set(words) in NUMBERED_CLASSES or (len(words) == 2 and named([name], PREDICTION_NAMES)):
        groups = [[word] for word in words]
    if not all(groups):
        return []
    return [np.asarray(pc.is_in(lowered, grid.text_array(group))) for group in groups]
