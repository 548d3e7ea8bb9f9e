"""Triangular Mel bands and their non-negative inverse, without BLAS.

librosa's bank differs from this one in the sixth decimal, and the vocoder's samples are frozen.
"""

import numpy as np

from spoofbench.audio.pcm import Floats

INVERSION_PASSES = 6
TINY = 1e-30


class MelBank:
    """HTK's Mel scale from 0 Hz to half the rate, with triangles of height 1."""

    def __init__(self, sample_rate: int, frame_length: int, bands: int) -> None:
        hertz = np.arange(frame_length // 2 + 1) * (sample_rate / frame_length)
        steps = np.arange(bands + 2) / (bands + 1)
        edges = np.round(700 * ((1 + sample_rate / 1400) ** steps - 1), 4)
        self._bins = len(hertz)
        self._triangles: list[tuple[slice, Floats]] = []
        for low, centre, high in zip(edges, edges[1:], edges[2:], strict=False):
            inside = slice(np.searchsorted(hertz, low, "right"), np.searchsorted(hertz, high))
            rising = (hertz[inside] - low) / (centre - low)
            falling = (high - hertz[inside]) / (high - centre)
            self._triangles.append((inside, np.minimum(rising, falling)[:, None]))

    def apply(self, magnitudes: Floats) -> Floats:
        """Turn magnitudes of shape [frames, bins] into [frames, bands]."""
        return self._gather(np.ascontiguousarray(magnitudes.T)).T

    def invert(self, mel: Floats) -> Floats:
        """Smooth magnitudes that have about these band values, by Richardson-Lucy updates."""
        coverage = self._spread(np.ones((len(self._triangles), 1))) + TINY
        estimate = np.ones((self._bins, len(mel)))
        for _ in range(INVERSION_PASSES):
            estimate *= self._spread(mel.T / (self._gather(estimate) + TINY)) / coverage
        return np.ascontiguousarray(estimate.T)

    def _gather(self, bins: Floats) -> Floats:
        return np.stack([(bins[at] * weights).sum(axis=0) for at, weights in self._triangles])

    def _spread(self, bands: Floats) -> Floats:
        bins = np.zeros((self._bins, bands.shape[1]))
        for band, (at, weights) in zip(bands, self._triangles, strict=True):
            bins[at] += weights * band
        return bins
