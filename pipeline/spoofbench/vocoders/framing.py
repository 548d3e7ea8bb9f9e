"""Overlapping frames and their spectra, computed so that every CPU gives the same bits.

NumPy's complex product, complex magnitude and trigonometry differ in the last bit between CPUs.
Real sums, products, quotients and square roots do not, so the rest is built from those.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from spoofbench.audio.pcm import Floats

Spectra = NDArray[np.complex128]

# Each sample lies in this many frames.
OVERLAP = 4


def hann(length: int) -> Floats:
    return np.round(0.5 - 0.5 * np.cos(2 * np.pi * np.arange(length) / length), 9)


def split(signal: Floats, hop: int, length: int | None = None) -> Floats:
    """Cut into frames, zero-padded at the ends. Frame i is centred on sample (i - 1) x `hop`."""
    length = length or OVERLAP * hop
    count = -(-len(signal) // hop) + OVERLAP - 1
    before = length // 2 + hop
    padded = np.zeros(count * hop + length + hop)
    padded[before : before + len(signal)] = signal
    return sliding_window_view(padded, length)[::hop][:count]


def overlap_add(frames: Floats, hop: int, count: int) -> Floats:
    """Add frames at the positions that `split` used. A frame may be longer by whole hops."""
    blocks = frames.reshape(len(frames), -1, hop)
    total = np.zeros((len(frames) + blocks.shape[1], hop))
    for block in range(blocks.shape[1]):
        total[block : block + len(frames)] += blocks[:, block]
    return total.ravel()[(OVERLAP - 1) * hop :][:count]


def power(spectra: Spectra) -> Floats:
    return spectra.real * spectra.real + spectra.imag * spectra.imag


def product(left: Spectra, right: Spectra) -> Spectra:
    result = np.empty(np.broadcast_shapes(left.shape, right.shape), dtype=np.complex128)
    result.real = left.real * right.real - left.imag * right.imag
    result.imag = left.real * right.imag + left.imag * right.real
    return result


def fast_length(least: int) -> int:
    """The smallest length from `least` up that has no prime factor but 2, 3 and 5."""
    odd_parts = (3**threes * 5**fives for threes in range(4) for fives in range(3))
    return min(odd << (-(-least // odd) - 1).bit_length() for odd in odd_parts)
