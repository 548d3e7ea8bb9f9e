"""The Kaldi filter bank that AST models take."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spoofbench.audio import kernels
from spoofbench.audio.pcm import FULL_SCALE, Floats, Pcm
from spoofbench.features.feature import Feature, Frames

RATE = 16_000
FRAME, HOP, FFT_SIZE, BINS = 400, 160, 512, 128
PRE_EMPHASIS = 0.97
FLOOR = np.float32(1.1920929e-07)
AST_MEAN, AST_STD = -4.2677393, 4.5689974
# The number of frames per block. It fits the CPU's cache, and bounds memory for a long clip.
BLOCK = 200
WINDOWS: dict[str, Callable[[int], Floats]] = {
    "hamming": np.hamming,
    "hann": np.hanning,
    "povey": lambda length: np.hanning(length) ** 0.85,
    "blackman": np.blackman,
    "rectangular": np.ones,
}


@dataclass(frozen=True)
class FilterBank:
    sample_rate: int = RATE
    bins: int = BINS
    frame: int = FRAME
    hop: int = HOP
    range_hz: tuple[float, float] = (20.0, 8000.0)
    window_shape: str = "hamming"

    @property
    def fft_size(self) -> int:
        return 1 << (self.frame - 1).bit_length()

    @cached_property
    def filters(self) -> Floats:
        """Triangles on the Mel axis, (FFT bins, Mel bins), not normalised.

        librosa's are triangles on the axis in Hz, so its weights are not Kaldi's.
        """

        def mel(hertz: Floats) -> Floats:
            return 1127 * np.log1p(hertz / 700)

        lowest, highest = mel(np.array(self.range_hz))
        edges = np.linspace(lowest, highest, self.bins + 2)
        centres = mel(np.linspace(0, self.sample_rate / 2, self.fft_size // 2 + 1))[:, None]
        rising, falling = centres - edges[:-2], edges[2:] - centres
        return np.maximum(0, np.minimum(rising, falling) / (edges[1] - edges[0]))

    @cached_property
    def _window(self) -> Floats:
        return WINDOWS[self.window_shape](self.frame) / FULL_SCALE

    def _plain(self, samples: Pcm, mel: Frames) -> None:
        frames = sliding_window_view(samples.astype(np.float64), self.frame)[:: self.hop]
        frames = frames - frames.mean(axis=1, keepdims=True)
        frames -= PRE_EMPHASIS * np.concatenate([frames[:, :1], frames[:, :-1]], axis=1)
        spectrum = np.fft.rfft(frames * self._window, self.fft_size)
        mel[:] = (spectrum.real**2 + spectrum.imag**2) @ self.filters

    @cached_property
    def _kernel(self) -> Callable[[Pcm, Frames], None]:
        from spoofbench.audio.kernels.filter_bank import make_tables, mel_power

        weights, tables = self._window.astype(np.float32), make_tables(self.filters)
        return lambda samples, mel: mel_power(samples, weights, self.hop, PRE_EMPHASIS, tables, mel)

    def log_mel(self, samples: Pcm) -> Frames:
        """A clip shorter than one frame is repeated to fill it."""
        frame, hop = self.frame, self.hop
        samples = samples if len(samples) >= frame else np.resize(samples, frame)
        fill = self._kernel if kernels.active() else self._plain
        mel = np.empty((1 + (len(samples) - frame) // hop, self.bins), dtype=np.float32)
        for start in range(0, len(mel), BLOCK):
            block = mel[start : start + BLOCK]
            fill(samples[start * hop : (start + len(block) - 1) * hop + frame], block)
        return np.log(np.maximum(mel, FLOOR, out=mel), out=mel)

    def as_feature(self) -> Feature:
        rate = self.sample_rate
        return Feature("logmel", self.log_mel, self.bins, rate / self.hop, rate)


_HANN = FilterBank(window_shape="hann")


def _ast(samples: Pcm) -> Frames:
    return (_HANN.log_mel(samples) - np.float32(AST_MEAN)) / np.float32(2 * AST_STD)


LOGMEL = FilterBank().as_feature()
AST = Feature("ast", _ast, BINS, RATE / HOP)
