"""What the synthetic voices and noises are built from."""

import math
from collections.abc import Callable

import numpy as np

from spoofbench.audio.pcm import Floats, power_ratio
from spoofbench.vocoders.framing import fast_length

SAMPLE_RATE = 16000


def shaped_noise(count: int, rng: np.random.Generator, shape: Callable[[Floats], Floats]) -> Floats:
    """Gaussian noise of unit power whose amplitude spectrum is `shape(hertz)`."""
    size = fast_length(count)
    spectrum = np.fft.rfft(rng.standard_normal(size))
    spectrum *= shape(np.arange(len(spectrum), dtype=np.float64) * (SAMPLE_RATE / size))
    return at_level(np.fft.irfft(spectrum, size)[:count], 0)


def wander(count: int, per_second: float, rng: np.random.Generator) -> Floats:
    """A random curve: `per_second` standard normal points per second, linearly interpolated."""
    positions = np.arange(count) * (per_second / SAMPLE_RATE)
    points = rng.standard_normal(int(positions[-1]) + 2)
    return np.interp(positions, np.arange(len(points)), points)


def at_level(signal: Floats, rms_dbfs: float) -> Floats:
    return signal * math.sqrt(power_ratio(rms_dbfs) / float(np.square(signal).mean()))
