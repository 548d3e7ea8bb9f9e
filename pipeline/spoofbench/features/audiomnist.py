"""AudioMNIST's two inputs. Its recipe works on the 16-bit scale, not in [-1, 1)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spoofbench.audio.pcm import Pcm
from spoofbench.features.feature import Feature, Frames

RATE = 8000
SEGMENT, HOP, SIZE = 455, 35, 227
AMPLITUDE_FLOOR, RANGE_DB = 1e-5, 80


def _waveform(samples: Pcm) -> Frames:
    signal = samples.astype(np.float64)
    return (signal / (np.percentile(signal, 95) + 0.001)).astype(np.float32)[:, None]


def _spectrogram(samples: Pcm) -> Frames:
    """The spectrogram as (time, frequency). The published arrays are its transpose."""
    window = np.hanning(SEGMENT + 1)[:-1]
    padded = np.pad(samples.astype(np.float64), SEGMENT // 2)
    frames = sliding_window_view(padded, SEGMENT)[::HOP][2 : 2 + SIZE]
    magnitude = np.abs(np.fft.rfft(frames * (window / window.sum())))[:, :SIZE]
    level = 20 * np.log10(np.maximum(magnitude, AMPLITUDE_FLOOR))
    return np.maximum(level - level.max(), -RANGE_DB).astype(np.float32)


WAVEFORM = Feature("audiomnist_waveform", _waveform, 1, RATE, RATE, clip_seconds=1)
SPECTROGRAM = Feature("audiomnist_spectrogram", _spectrogram, SIZE, SIZE, RATE, clip_seconds=1)
