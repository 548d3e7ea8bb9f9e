"""The Kaldi filter bank, for many frames at once.

Frames lie along the last axis, so every loop below is one vector operation over all of them. A
library FFT takes a frame at a time, and is several times slower at this size.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from spoofbench.audio.pcm import Pcm

Singles = NDArray[np.float32]


@njit(cache=True)
def _load(
    samples: Pcm, window: Singles, hop: int, pre_emphasis: float, real: Singles, imaginary: Singles
) -> None:
    """Windowed frames, with even samples as real parts and odd ones as imaginary parts."""
    count = real.shape[1]
    emphasised = np.zeros(len(samples), np.float32)
    later, into = samples[1:], emphasised[1:]
    for position in range(len(later)):
        into[position] = later[position] - pre_emphasis * samples[position]
    offsets = np.empty(count, np.float32)
    for frame in range(count):
        framed, total = samples[frame * hop :], 0
        for position in range(len(window)):
            total += framed[position]
        offsets[frame] = (1 - pre_emphasis) * total / len(window)
        real[0, frame] = ((1 - pre_emphasis) * framed[0] - offsets[frame]) * window[0]
    for position in range(1, len(window)):
        row = imaginary[position // 2] if position % 2 else real[position // 2]
        source, weight = emphasised[position:], window[position]
        for frame in range(count):
            row[frame] = (source[np.uint64(frame * hop)] - offsets[frame]) * weight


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
    samples: Pcm,
    window: Singles,
    hop: int,
    pre_emphasis: float,
    tables: tuple[Singles, Singles, NDArray[np.int64], Singles],
    mel: Singles,
) -> None:
    """Fill `mel`, (frames, bins). `tables` come from `make_tables`."""
    cosines, sines, reversed_rows, filters = tables
    half, count = len(cosines) - 1, len(mel)
    real, imaginary = np.zeros((half, count), np.float32), np.zeros((half, count), np.float32)
    _load(samples, window, hop, pre_emphasis, real, imaginary)
    _transform(real, imaginary, cosines, sines)
    power, sums = np.empty(count, np.float32), np.zeros((mel.shape[1], count), np.float32)
    for line in range(half + 1):
        # The real signal's spectrum, times 2, from that of the half-length complex one.
        direct, mirrored = reversed_rows[line % half], reversed_rows[(half - line) % half]
        a, b, c, d = real[direct], imaginary[direct], real[mirrored], imaginary[mirrored]
        cosine, sine = cosines[line], sines[line]
        for frame in range(count):
            across, up = b[frame] + d[frame], c[frame] - a[frame]
            first = a[frame] + c[frame] + across * cosine + up * sine
            second = b[frame] - d[frame] + up * cosine - across * sine
            power[frame] = first * first + second * second
        for band in range(len(sums)):
            if filters[line, band]:
                row, weight = sums[band], filters[line, band]
                for frame in range(count):
                    row[frame] += weight * power[frame]
    for frame in range(count):
        for band in range(len(sums)):
            mel[frame, band] = sums[band, frame]


def make_tables(
    filters: NDArray[np.float64],
) -> tuple[Singles, Singles, NDArray[np.int64], Singles]:
    """For `filters` of shape (FFT bins, Mel bins)."""
    half = len(filters) - 1
    angles = np.linspace(0, np.pi, half + 1)
    width = half.bit_length() - 1
    reversed_rows = np.array([int(f"{row:0{width}b}"[::-1], 2) for row in range(half)])
    cosines, sines = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
    return cosines, sines, reversed_rows, (filters / 4).astype(np.float32)
