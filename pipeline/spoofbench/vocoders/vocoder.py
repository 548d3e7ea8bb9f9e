"""`Vocoder`, the interface that every vocoder implements."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from spoofbench.audio.pcm import Floats

Resynthesise = Callable[[Floats, int, np.random.Generator], Floats]
"""Takes a signal, its rate and a generator. Gives a copy of the same length and level."""


@dataclass(frozen=True)
class Vocoder:
    resynthesise: Resynthesise
    description: str
    portable: bool
    version: int = 1
