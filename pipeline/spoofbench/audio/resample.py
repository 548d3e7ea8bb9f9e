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
    if resampler == "polyphase":
        import scipy.signal

        return scipy.signal.resample_poly(signal, new_rate, rate)
    # This is `scipy.signal.resample`, but SciPy's FFT keeps large tables for the last 16 lengths.
    old, new = len(signal), math.ceil(len(signal) * new_rate / rate)
    spectrum = np.fft.rfft(signal)[: min(old, new) // 2 + 1]
    if min(old, new) % 2 == 0 and new != old:
        # The shorter signal's last bin stands for two of the longer one's.
        spectrum[-1] *= 2 if new < old else 0.5
    return np.fft.irfft(spectrum / (old / new), new)
