"""Give a copy the level of its original, so that level does not reveal which is which."""

import math

import numpy as np

from spoofbench.audio.pcm import FULL_SCALE, PEAK, Floats

CEILING = PEAK / FULL_SCALE
KNEE = 0.8
LIMITER_PASSES = 6


def match_level(copy: Floats, original: Floats) -> Floats:
    """Match the RMS. Peaks past full scale are softened, since scaling would lower the level."""
    energy = float(np.square(original).sum())
    if not energy or not copy.any():
        return np.zeros(len(original))
    for _ in range(LIMITER_PASSES):
        copy = copy * math.sqrt(energy / float(np.square(copy).sum()))
        if np.abs(copy).max() <= CEILING:
            break
        excess = np.maximum(np.abs(copy) - KNEE, 0)
        copy = copy - np.sign(copy) * excess * excess / (excess + CEILING - KNEE)
    return copy
