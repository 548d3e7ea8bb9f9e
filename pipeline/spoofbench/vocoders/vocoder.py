"""What every vocoder is."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from spoofbench.audio.pcm import Floats


@dataclass(frozen=True)
class Vocoder:
    resynthesise: Callable[[Floats, int, np.random.Generator], Floats]
    """(signal, sample rate, generator) to a copy with the signal's length and level."""
    description: str
    portable: bool
    version: int = 1
