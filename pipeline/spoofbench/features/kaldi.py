"""The Kaldi filter bank that AST models take."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spoofbench import compiled
from spoofbench.features.feature import Feature, Frames
from spoofbench.pcm import FULL_SCALE, Floats, Pcm

RATE = 16_000
FRAME, HOP, FFT_SIZE, BINS = 400, 160, 512, 128
LOW_HZ, HIGH_HZ = 20.0, 8000.0
PRE_EMPHASIS = 0.97
FLOOR = np.float32(1.1920929e-07)
AST_MEAN, AST_STD = -4.2677393, 4.5689974
# Frames at a time: what fits the CPU's cache, and bounds memory for a long clip.
BLOCK = 200


@cache
def mel_filters() -> Floats:
    """Triangles on the Mel axis, (FFT bins, Mel bins), not normalised."""

    def mel(hertz: Floats) -> Floats:
        return 1127 * np.log1p(hertz / 700)

    edges = np.linspace(mel(np.array(LOW_HZ)), mel(np.array(HIGH_HZ)), BINS + 2)
    centres = mel(np.linspace(0, RATE / 2, FFT_SIZE // 2 + 1))[:, None]
    rising, falling = centres - edges[:-2], edges[2:] - centres
    return np.maximum(0, np.minimum(rising, falling) / (edges[1] - edges[0]))


@cache
def _window(name: str) -> Floats:
    return (np.hamming if name == "hamming" else np.hanning)(FRAME) / FULL_SCALE


def _plain(window: Floats, samples: Pcm, mel: Frames) -> None:
    frames = sliding_window_view(samples.astype(np.float64), FRAME)[::HOP]
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames -= PRE_EMPHASIS * np.concatenate([frames[:, :1], frames[:, :-1]], axis=1)
    spectrum = np.fft.rfft(frames * window, FFT_SIZE)
    mel[:] = (spectrum.real**2 + spectrum.imag**2) @ mel_filters()


@cache
def _kernel(window: str) -> Callable[[Pcm, Frames], None]:
    from spoofbench.compiled.filter_bank import make_tables, mel_power

    weights, tables = _window(window).astype(np.float32), make_tables(mel_filters())
    return lambda samples, mel: mel_power(samples, weights, HOP, PRE_EMPHASIS, tables, mel)


def log_mel(samples: Pcm, window: str) -> Frames:
    """A clip shorter than one frame is repeated to fill it."""
    samples = samples if len(samples) >= FRAME else np.resize(samples, FRAME)
    fill = _kernel(window) if compiled.active() else partial(_plain, _window(window))
    mel = np.empty((1 + (len(samples) - FRAME) // HOP, BINS), dtype=np.float32)
    for start in range(0, len(mel), BLOCK):
        block = mel[start : start + BLOCK]
        fill(samples[start * HOP : (start + len(block) - 1) * HOP + FRAME], block)
    return np.log(np.maximum(mel, FLOOR, out=mel), out=mel)


def _ast(samples: Pcm) -> Frames:
    return (log_mel(samples, "hann") - np.float32(AST_MEAN)) / np.float32(2 * AST_STD)


LOGMEL = Feature("logmel", partial(log_mel, window="hamming"), BINS, RATE / HOP)
AST = Feature("ast", _ast, BINS, RATE / HOP)
