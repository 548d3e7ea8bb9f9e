"""Sample rate conversion."""

import math
from typing import Literal

import numpy as np

from spoofbench.audio.pcm import Floats

Resampler = Literal["soxr", "polyphase", "fourier"]


def resample(signal: Floats, rate: int, new_rate: int, resampler: Resampler = "soxr") -> Floats:
    if rate == new_rate:
        return signal
    if resampler == "soxr":
        import soxr

        # VHQ works in float64, so a CPU's last-bit differences do not survive 16-bit rounding.
        return soxr.resample(np.asarray(signal, dtype=np.float64), rate, new_rate, quality="VHQ")

    import scipy.signal

    if resampler == "polyphase":
        common = math.gcd(rate, new_rate)
        return scipy.signal.resample_poly(signal, new_rate // common, rate // common)
    return scipy.signal.resample(signal, math.ceil(len(signal) * new_rate / rate))
