"""The Kaldi filter bank, for many frames at once.

Frames lie along the last axis, so every loop below is one vector operation over all of them. A
library FFT takes a frame at a time, and is several times slower at this size.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from spoofbench.audio.pcm import Pcm

Singles = NDArray[np.float32]
Integers = NDArray[np.int64]
Tables = tuple[Singles, Singles, Integers, Singles, Integers]
# Rows are padded to whole SIMD vectors, since leftover frames would be processed one by one.
FRAMES_PER_VECTOR = 8


@njit(cache=True)
def _transpose(source: Singles, target: Singles) -> None:
    for row in range(target.shape[0]):
        for column in range(target.shape[1]):
            target[row, column] = source[column, row]


@njit(cache=True)
def _load(
    samples: Pcm, window: Singles, hop: int, pre_emphasis: float, real: Singles, imaginary: Singles
) -> None:
    """Windowed frames, with even samples as real parts and odd ones as imaginary parts."""
    width = real.shape[1]
    hops = width + len(window) // hop
    emphasised = np.zeros(hops * hop, np.float32)
    later, into = samples[1:], emphasised[1:]
    for position in range(len(later)):
        into[position] = later[position] - pre_emphasis * samples[position]
    # Row n holds the nth sample of every hop.
    by_phase = np.empty((hop, hops), np.float32)
    _transpose(emphasised.reshape(hops, hop), by_phase)
    offsets = np.zeros(width, np.float32)
    for frame in range(1 + (len(samples) - len(window)) // hop):
        framed, total = samples[frame * hop :], 0
        for position in range(len(window)):
            total += framed[position]
        offsets[frame] = (1 - pre_emphasis) * total / len(window)
        real[0, frame] = ((1 - pre_emphasis) * framed[0] - offsets[frame]) * window[0]
    for position in range(1, len(window)):
        row = imaginary[position // 2] if position % 2 else real[position // 2]
        source, weight = by_phase[position % hop, position // hop :], window[position]
        for frame in range(width):
            row[frame] = (source[frame] - offsets[frame]) * weight


@njit(cache=True)
def _transform(real: Singles, imaginary: Singles, cosines: Singles, sines: Singles) -> None:
    """A radix-2 FFT down the rows, in place. It leaves them in bit-reversed order."""
    span = len(real) // 2
    while span:
        for start in range(0, len(real), 2 * span):
            for step in range(span):
                turn = step * len(real) // span
                cosine, sine = cosines[turn], sines[turn]
                a, b = real[start + step], imaginary[start + step]
                c, d = real[start + step + span], imaginary[start + step + span]
                for frame in range(len(a)):
                    across, up = a[frame] - c[frame], b[frame] - d[frame]
                    a[frame] += c[frame]
                    b[frame] += d[frame]
                    c[frame] = across * cosine + up * sine
                    d[frame] = up * cosine - across * sine
        span //= 2


@njit(cache=True)
def mel_power(
    samples: Pcm, window: Singles, hop: int, pre_emphasis: float, tables: Tables, mel: Singles
) -> None:
    """Fill `mel`, (frames, bins). `samples` end with the last frame."""
    cosines, sines, reversed_rows, filters, band_ranges = tables
    half, width = len(cosines) - 1, len(mel) + -len(mel) % FRAMES_PER_VECTOR
    real, imaginary = np.zeros((half, width), np.float32), np.zeros((half, width), np.float32)
    _load(samples, window, hop, pre_emphasis, real, imaginary)
    _transform(real, imaginary, cosines, sines)
    power, sums = np.empty(width, np.float32), np.zeros((mel.shape[1], width), np.float32)
    for line in range(half + 1):
        # The real signal's spectrum, times 2, from that of the half-length complex one.
        direct, mirrored = reversed_rows[line % half], reversed_rows[(half - line) % half]
        a, b, c, d = real[direct], imaginary[direct], real[mirrored], imaginary[mirrored]
        cosine, sine = cosines[line], sines[line]
        for frame in range(width):
            across, up = b[frame] + d[frame], c[frame] - a[frame]
            first = a[frame] + c[frame] + across * cosine + up * sine
            second = b[frame] - d[frame] + up * cosine - across * sine
            power[frame] = first * first + second * second
        for band in range(band_ranges[line, 0], band_ranges[line, 1]):
            weight = filters[line, band]
            for frame in range(width):
                sums[band, frame] += weight * power[frame]
    _transpose(sums, mel)


def make_tables(filters: NDArray[np.float64]) -> Tables:
    """Build the tables for `filters`, (FFT bins, Mel bins). A bin's bands must be adjacent."""
    half = len(filters) - 1
    angles = np.linspace(0, np.pi, half + 1)
    width = half.bit_length() - 1
    reversed_rows = np.array([int(f"{row:0{width}b}"[::-1], 2) for row in range(half)])
    cosines, sines = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
    first_bands = (filters > 0).argmax(axis=1)
    band_ranges = np.column_stack([first_bands, first_bands + (filters > 0).sum(axis=1)])
    return cosines, sines, reversed_rows, (filters / 4).astype(np.float32), band_ranges
