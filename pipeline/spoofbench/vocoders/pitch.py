"""The pitch period of each frame, by normalised autocorrelation."""

import numpy as np
from numpy.typing import NDArray

from spoofbench.audio.pcm import Floats
from spoofbench.vocoders import framing

LOWEST_HZ = 60
HIGHEST_HZ = 400
WINDOW_SECONDS = 0.05
# Harmonics are clearest below this frequency, and mains hum and rumble lie under the lowest pitch.
BAND_HZ = 1200
VOICING_THRESHOLD = 0.5
# Every multiple of the period correlates about as well, so longer lags are handicapped.
LONG_LAG_PENALTY = 0.25
MEDIAN_FRAMES = 5


def periods(signal: Floats, sample_rate: int, hop: int) -> NDArray[np.int64]:
    """The period in samples of each frame of `framing.split`, or 0 where it is unvoiced."""
    window = framing.hann(round(WINDOW_SECONDS * sample_rate))
    lags = np.arange(sample_rate // HIGHEST_HZ, sample_rate // LOWEST_HZ + 1)
    size = 2 * framing.fast_length((len(window) + int(lags[-1])) // 2 + 1)
    spectra = framing.power(np.fft.rfft(framing.split(signal, hop, len(window)) * window, size))
    hertz = np.arange(spectra.shape[1]) * (sample_rate / size)
    spectra *= (hertz >= LOWEST_HZ) & (hertz <= BAND_HZ)
    correlation = np.fft.irfft(spectra)
    taper = np.fft.irfft(framing.power(np.fft.rfft(window, size)))
    strength = correlation[:, lags] / (correlation[:, :1] + 1e-20) * (taper[0] / taper[lags])
    best = np.round(strength * (1 - LONG_LAG_PENALTY * lags / lags[-1]), 6).argmax(axis=1)
    voiced = strength[np.arange(len(best)), best] > VOICING_THRESHOLD
    track = np.pad(np.where(voiced, lags[best], 0), MEDIAN_FRAMES // 2, mode="edge")
    neighbours = np.lib.stride_tricks.sliding_window_view(track, MEDIAN_FRAMES)
    return np.sort(neighbours)[:, MEDIAN_FRAMES // 2]
