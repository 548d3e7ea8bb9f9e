"""The Kaldi filter bank that AST models take."""

from functools import cache, partial

import numpy as np
from numpy.lib.stride_tricks import as_strided

from spoofbench.features.feature import Feature, Frames
from spoofbench.pcm import FULL_SCALE, Floats, Pcm

RATE = 16_000
FRAME, HOP, FFT_SIZE, BINS = 400, 160, 512, 128
LOW_HZ, HIGH_HZ = 20.0, 8000.0
PRE_EMPHASIS = 0.97
FLOOR = np.float32(1.1920929e-07)
AST_MEAN, AST_STD = -4.2677393, 4.5689974
# Frames at a time: what fits the CPU's cache, and bounds memory for a long clip.
BLOCK = 256
BAND = 16
# Frames and hops are both whole multiples of this.
CELL = 80


def mel_filters() -> Floats:
    """Triangles on the Mel axis, (FFT bins, Mel bins), not normalised."""

    def mel(hertz: Floats) -> Floats:
        return 1127 * np.log1p(hertz / 700)

    edges = np.linspace(mel(np.array(LOW_HZ)), mel(np.array(HIGH_HZ)), BINS + 2)
    centres = mel(np.linspace(0, RATE / 2, FFT_SIZE // 2 + 1))[:, None]
    rising, falling = centres - edges[:-2], edges[2:] - centres
    return np.maximum(0, np.minimum(rising, falling) / (edges[1] - edges[0]))


@cache
def _bands() -> list[tuple[slice, slice, Frames]]:
    """The filters' non-zero blocks, over squared real and imaginary parts side by side."""
    filters = np.repeat(mel_filters(), 2, axis=0).astype(np.float32)
    bands = []
    for first in range(0, BINS, BAND):
        columns = slice(first, first + BAND)
        used = np.flatnonzero(filters[:, columns].any(axis=1))
        rows = slice(used[0], used[-1] + 1)
        bands.append((rows, columns, np.ascontiguousarray(filters[rows, columns])))
    return bands


@cache
def _window(name: str) -> Frames:
    shape = (np.hamming if name == "hamming" else np.hanning)(FRAME)
    # Times the FFT's size, which norm="forward" divides by; only that keeps numpy in float32.
    return (shape * FFT_SIZE / FULL_SCALE).astype(np.float32)


def _windowed(samples: Pcm, count: int, window: str) -> Frames:
    """Pre-emphasis is linear, so it is done once for all frames, before the means come off."""
    signal = samples.astype(np.float64)
    cells = signal.reshape(-1, CELL).sum(axis=1)
    sums = as_strided(cells, (count, FRAME // CELL), (HOP // CELL * 8, 8)).sum(axis=1)
    means = sums / FRAME
    emphasised = np.zeros(len(signal), dtype=np.float32)
    emphasised[1:] = signal[1:] - PRE_EMPHASIS * signal[:-1]
    frames = np.zeros((count, FFT_SIZE), dtype=np.float32)
    offsets = ((1 - PRE_EMPHASIS) * means).astype(np.float32)[:, None]
    np.subtract(as_strided(emphasised, (count, FRAME), (HOP * 4, 4)), offsets, frames[:, :FRAME])
    frames[:, 0] = (1 - PRE_EMPHASIS) * (signal[::HOP][:count] - means)
    frames[:, :FRAME] *= _window(window)
    return frames


def log_mel(samples: Pcm, window: str) -> Frames:
    """A clip shorter than one frame is repeated to fill it."""
    samples = samples if len(samples) >= FRAME else np.resize(samples, FRAME)
    mel = np.empty((1 + (len(samples) - FRAME) // HOP, BINS), dtype=np.float32)
    for start in range(0, len(mel), BLOCK):
        block = mel[start : start + BLOCK]
        stretch = samples[start * HOP : (start + len(block) - 1) * HOP + FRAME]
        spectrum = np.fft.rfft(_windowed(stretch, len(block), window), norm="forward")
        squares = spectrum.view(np.float32)
        np.square(squares, out=squares)
        for rows, columns, weights in _bands():
            np.matmul(squares[:, rows], weights, out=block[:, columns])
    return np.log(np.maximum(mel, FLOOR, out=mel), out=mel)


def _ast(samples: Pcm) -> Frames:
    return (log_mel(samples, "hann") - np.float32(AST_MEAN)) / np.float32(2 * AST_STD)


LOGMEL = Feature("logmel", partial(log_mel, window="hamming"), BINS, RATE / HOP)
AST = Feature("ast", _ast, BINS, RATE / HOP)
