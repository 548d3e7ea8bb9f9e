"""Which clips a value of a column selects."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import UNKNOWN
from spoofbench.clips.membership import PATTERN, is_spoof_column, text_column

Rows = NDArray[np.intp]
MOST_VALUES = 2000


def count_values(clips: pd.DataFrame, columns: list[str]) -> dict[str, int]:
    """How many slices each of these columns gives, if the clips have it."""
    return {name: _values(clips, name).nunique() for name in columns if name in clips}


def check_value_counts(counts: dict[str, int], benchmark: str = "") -> None:
    """Raise if a column has too many values. `benchmark` is the one that slices by it, if any."""
    if not (crowded := [name for name, count in counts.items() if count > MOST_VALUES]):
        return
    remedy = "Slice by a coarser column."
    if benchmark:
        remedy = (
            f"Set 'slices' of benchmark '{benchmark}' to coarser columns, or to []. "
            "Its default is [attack]."
        )
    raise SpoofbenchError(
        f"'{crowded[0]}' has {counts[crowded[0]]:,} values, and a slice column may have "
        f"{MOST_VALUES:,}. {remedy}"
    )


def _values(clips: pd.DataFrame, column: str) -> pd.Series:
    return text_column(clips, column).replace("", UNKNOWN)


@dataclass(frozen=True)
class Slicing:
    column: str
    values: list[str]
    codes: NDArray[np.intp]
    """Each clip's position in `values`."""
    is_bonafide: NDArray[np.bool_]
    spoofs_only: bool
    """The column describes spoofs only, so each slice's EER uses all bona fide clips."""

    @classmethod
    def of(
        cls, clips: pd.DataFrame, column: str, is_bonafide: NDArray[np.bool_], benchmark: str = ""
    ) -> "Slicing":
        codes, found = pd.factorize(_values(clips, column), sort=True)
        check_value_counts({column: len(found)}, benchmark)
        of_bonafide = set(found[np.unique(codes[is_bonafide])])
        of_spoofs = set(found[np.unique(codes[~is_bonafide])])
        spoofs_only = bool(of_spoofs) and is_spoof_column(column, of_bonafide, of_spoofs)
        return cls(column, list(found), codes, is_bonafide, spoofs_only)

    def take(self, rows: Rows) -> "Slicing":
        return replace(self, codes=self.codes[rows], is_bonafide=self.is_bonafide[rows])

    def slices(self) -> Iterator[tuple[str, Rows, Rows]]:
        """Each value, its own clips, and the clips that its EER is taken over.

        Accuracy is taken over its own clips, so for an attack it is that attack's recall.
        """
        # Bona fide clips that were spliced as controls have patterns too, so they get slices.
        skip_bonafide = self.spoofs_only and self.column != PATTERN
        for code in np.unique(self.codes[~self.is_bonafide] if skip_bonafide else self.codes):
            chosen = self.codes == code
            members = np.flatnonzero(chosen)
            if not self.spoofs_only or self.is_bonafide[members].all():
                yield self.values[code], members, members
            else:
                own = members[~self.is_bonafide[members]] if skip_bonafide else members
                yield self.values[code], own, np.flatnonzero(chosen | self.is_bonafide)
