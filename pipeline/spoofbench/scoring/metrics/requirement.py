"""Whether an error rate is shown to be within a limit, and how many clips would show it."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, isfinite

from spoofbench.scoring.metrics.bounds import TAIL, clopper_pearson

HOLDS, FAILS, CANNOT_TELL = "shown to hold", "shown to fail", "cannot tell"
FEWEST_CLIPS, MOST_CLIPS = 1e-2, 1e9


@dataclass(frozen=True)
class Rate:
    """A rate with its 95 % interval, which may rest on resamples and on an uncertain threshold."""

    value: float
    low: float
    high: float

    def verdict(self, limit: float, among: int) -> str:
        """Whether the rate is shown to be within `limit`. `among` is how many rates are judged.

        All of them must hold, so each may use its own interval. But one is enough to fail, and one
        of many may look bad by chance, so the lower ends must hold at once (Bonferroni).
        """
        if self.high <= limit:
            return HOLDS
        if not self.low > limit:
            return CANNOT_TELL
        low = clopper_pearson(self.value, self._effective_clips(0), TAIL / among)[0]
        return FAILS if among == 1 or low > limit else CANNOT_TELL

    def growth_needed(self, limit: float, among: int) -> float:
        """The factor by which the clips must grow for a verdict at this rate; inf if none does."""
        if not isfinite(self.value + self.low + self.high):
            return inf
        side, tail = (1, TAIL) if self.value < limit else (0, TAIL / among)
        needed = _fewest(lambda clips: self._reach(side, clips, tail) <= abs(limit - self.value))
        return needed / self._effective_clips(side) if needed < MOST_CLIPS else inf

    def _reach(self, side: int, clips: float, tail: float) -> float:
        return abs(clopper_pearson(self.value, clips, tail)[side] - self.value)

    def _effective_clips(self, side: int) -> float:
        """The number of independent clips whose exact bound is this end of the interval."""
        distance = abs((self.low, self.high)[side] - self.value)
        return _fewest(lambda clips: self._reach(side, clips, TAIL) <= distance)


def _fewest(is_enough: Callable[[float], bool]) -> float:
    """The fewest clips that are enough, by bisection on a logarithmic scale."""
    few, many = FEWEST_CLIPS, MOST_CLIPS
    for _ in range(40):
        middle = (few * many) ** 0.5
        few, many = (few, middle) if is_enough(middle) else (middle, many)
    return many
