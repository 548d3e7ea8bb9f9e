"""The Kaldi filter bank that AST models take."""

from functools import cache, partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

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


@cache
def mel_filters() -> Frames:
    """Triangles on the Mel axis, (FFT bins, Mel bins), not normalised."""

    def mel(hertz: Floats) -> Floats:
        return 1127 * np.log1p(hertz / 700)

    edges = np.linspace(*mel(np.array([LOW_HZ, HIGH_HZ])), BINS + 2)
    centres = mel(np.fft.rfftfreq(FFT_SIZE, 1 / RATE))[:, None]
    rising, falling = centres - edges[:-2], edges[2:] - centres
    return np.maximum(0, np.minimum(rising, falling) / (edges[1] - edges[0])).astype(np.float32)


@cache
def _window(name: str) -> Floats:
    return (np.hamming if name == "hamming" else np.hanning)(FRAME) / FULL_SCALE


def log_mel(samples: Pcm, window: str) -> Frames:
    """A clip shorter than one frame is repeated to fill it."""
    signal = (samples if len(samples) >= FRAME else np.resize(samples, FRAME)).astype(np.float64)
    frames = sliding_window_view(signal, FRAME)[::HOP]
    blocks = []
    for start in range(0, len(frames), BLOCK):
        block = frames[start : start + BLOCK]
        block = block - block.mean(axis=1, keepdims=True)
        block -= PRE_EMPHASIS * np.concatenate([block[:, :1], block[:, :-1]], axis=1)
        spectrum = np.fft.rfft(block * _window(window), FFT_SIZE)
        power = (spectrum.real**2 + spectrum.imag**2).astype(np.float32)
        blocks.append(np.log(np.maximum(power @ mel_filters(), FLOOR)))
    return np.concatenate(blocks)


def _ast(samples: Pcm) -> Frames:
    return (log_mel(samples, "hann") - np.float32(AST_MEAN)) / np.float32(2 * AST_STD)


LOGMEL = Feature("logmel", partial(log_mel, window="hamming"), BINS, RATE / HOP)
AST = Feature("ast", _ast, BINS, RATE / HOP)
