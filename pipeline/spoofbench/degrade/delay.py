"""Measures the delay of a command's output, by cross-correlation with its input."""

import math

import numpy as np

from spoofbench.audio import pcm
from spoofbench.audio.pcm import Floats, Pcm
from spoofbench.degrade.convolve import convolve

PROBE_SECONDS = 2
# Below this correlation, the output does not keep the waveform, so the peak is not a real delay.
LEAST_CORRELATION = 0.5
# A clip contradicts a delay if its peak exceeds this, and is twice its correlation near that delay.
CLEAR_CORRELATION = 0.8


def probe(rate: int) -> Pcm:
    """A test signal of vowels, which a denoiser keeps. The pitch glides, so only one lag fits."""
    times = np.arange(PROBE_SECONDS * rate) / rate
    pitch = 100 + 50 * times + 15 * np.sin(2 * np.pi * 1.7 * times)
    phase, signal = 2 * np.pi * np.cumsum(pitch) / rate, np.zeros(len(times))
    for harmonic in range(1, min(30, rate // 450)):
        signal += np.sin(harmonic * phase) / (1 + (harmonic * pitch / 700) ** 2)
    syllables = np.sin(2 * np.pi * 1.5 * times) ** 2
    return pcm.quantise(0.1 * signal * syllables)[0]


def correlations(padded: Floats, source: Floats, reach: int) -> Floats:
    """Correlations (0 to 1) at lags -reach to reach. `padded` has `reach` more at each end."""
    likeness = np.abs(convolve(padded, source[::-1], len(source) - 1)[: 2 * reach + 1])
    perfect = math.sqrt(float(np.square(padded).sum() * np.square(source).sum()))
    return likeness / (perfect or 1)


def best_lag(likeness: Floats) -> int:
    best = int(likeness.argmax())
    return best - len(likeness) // 2 if likeness[best] > LEAST_CORRELATION else 0


def contradicts(likeness: Floats, delay: int, slack: int) -> bool:
    at = delay + len(likeness) // 2
    near = likeness[max(at - slack, 0) : at + slack + 1].max()
    return bool(likeness.max() > max(CLEAR_CORRELATION, 2 * near))
