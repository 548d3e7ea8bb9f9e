"""`Measure`, the interface of a quality measure. To add one, list it in `registry.MEASURES`."""

from collections.abc import Callable
from dataclasses import dataclass

from spoofbench.audio.pcm import Pcm


@dataclass(frozen=True)
class Measure:
    title: str
    meaning: str
    """A sentence for the caption of its table in the report."""
    compute: Callable[[Pcm, Pcm, int], float]
    """Takes the clean samples, the aligned degraded ones and their rate. NaN means no result."""
    version: int = 1
    """Increase it when the measure's values change."""
