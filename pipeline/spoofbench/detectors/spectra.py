"""Log filter-bank energies at any sample rate, in numpy alone."""

from functools import cache
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spoofbench.audio.pcm import Floats

HOP_SECONDS = 0.01
# Near the rounding noise of 16 bits, so that digital silence is no outlier.
POWER_FLOOR = 1e-8
FRAMES_AT_ONCE = 2000
Scale = Literal["linear", "mel"]


@cache
def triangles(scale: Scale, bands: int, fft_size: int, sample_rate: int) -> Floats:
    """Filters of shape (bins, bands), evenly spaced from 0 Hz to half the sample rate."""
    hertz = np.fft.rfftfreq(fft_size, 1 / sample_rate)
    position = np.log1p(hertz / 700) if scale == "mel" else hertz
    position = position / position[-1] * (bands + 1)
    return np.maximum(0, 1 - np.abs(position[:, None] - np.arange(1, bands + 1)))


def log_energies(
    signal: Floats, sample_rate: int, window_seconds: float, scale: Scale, bands: int
) -> Floats:
    """An array of shape (frames, bands). A signal shorter than one frame is repeated."""
    length = round(window_seconds * sample_rate)
    fft_size = 1 << (length - 1).bit_length()
    signal = np.resize(signal, length) if len(signal) < length else signal
    frames = sliding_window_view(signal, length)[:: round(HOP_SECONDS * sample_rate)]
    window, filters = np.hamming(length), triangles(scale, bands, fft_size, sample_rate)
    energies = []
    for start in range(0, len(frames), FRAMES_AT_ONCE):
        spectrum = np.fft.rfft(frames[start : start + FRAMES_AT_ONCE] * window, fft_size)
        energies.append((spectrum.real**2 + spectrum.imag**2) @ filters)
    return np.log(np.concatenate(energies) + POWER_FLOOR)


def deltas(frames: Floats) -> Floats:
    """Half the difference between each frame's two neighbours."""
    padded = np.concatenate([frames[:1], frames, frames[-1:]])
    return (padded[2:] - padded[:-2]) / 2
