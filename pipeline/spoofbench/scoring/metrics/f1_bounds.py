"""Bounds on one class's precision and F1, which follow from those of its two error rates."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from spoofbench.scoring.metrics.bootstrap import ratio
from spoofbench.scoring.metrics.bounds import Evidence
from spoofbench.scoring.metrics.detection import Floats


@dataclass(frozen=True)
class ClassErrors:
    missed: Evidence
    """The share of the class that is taken for another."""
    claimed: Evidence
    """The share of the other classes that is taken for this one."""
    others: float
    """The size of the other classes, as a multiple of this one's."""

    def precision_ends(self) -> Floats:
        return self._ends(lambda found, false: ratio(found, found + false))

    def f1_ends(self) -> Floats:
        return self._ends(lambda found, false: ratio(2 * found, 1 + found + false))

    def _ends(self, figure: Callable[[Floats, Floats], Floats]) -> Floats:
        """Each rate moves to its ends in turn. As they are nearly independent, the squares add."""
        found = 1 - np.array([self.missed.rate, *self.missed.ends()])
        false = self.others * np.array([self.claimed.rate, *self.claimed.ends()])
        value = figure(found[0], false[0])
        moves = figure(found[1:], false[0]) - value, figure(found[0], false[1:]) - value
        above, below = np.hypot(*moves)
        return np.clip([value - below, value + above], 0, 1)
