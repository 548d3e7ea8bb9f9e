"""Short-time objective intelligibility (Taal et al., 2011).

The tests check it against pystoi, which is several times slower and takes seconds to import.
"""

import math
from functools import cache, lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from spoofbench.audio.pcm import Floats, Pcm, to_float
from spoofbench.quality.measure import Measure

# Only the start of a longer clip is measured, which bounds the cost.
LONGEST_SECONDS = 20
# STOI compares segments of 30 frames, or 384 ms.
SHORTEST_SECONDS, SEGMENT_FRAMES = 0.4, 30
RATE, FRAME, HOP, FFT_SIZE = 10_000, 256, 128, 512
WINDOW = np.hanning(FRAME + 2)[1:-1]
# The FFT bins that bound 15 one-third octave bands, the first of them centred on 150 Hz.
BAND_EDGES = np.rint(150 * 2 ** (np.arange(-1, 30, 2) / 6) * FFT_SIZE / RATE).astype(int)
SILENCE_BELOW_PEAK_DB = 40
LOWEST_SIGNAL_TO_DISTORTION_DB = -15
STOPBAND_DB = 60
OUTPUTS_PER_MATRIX = 100
# A process measures the same clips in one condition after another.
CLEAN_CLIPS_KEPT = 128
EPSILON = np.finfo(float).eps


def stoi(clean: Pcm, degraded: Pcm, sample_rate: int) -> float:
    """The samples must be aligned. A clip with too little speech gives NaN."""
    count = min(len(degraded), LONGEST_SECONDS * sample_rate)
    if count < SHORTEST_SECONDS * sample_rate or not clean[:count].any():
        return math.nan
    if not (found := _clean_side(clean[:count].tobytes(), sample_rate)):
        return math.nan
    is_speech, reference = found
    heard = _band_segments(_frames_of(degraded[:count], sample_rate)[is_speech])
    ceiling = reference * (1 + 10 ** (-LOWEST_SIGNAL_TO_DISTORTION_DB / 20))
    heard = np.minimum(heard * (_norms(reference) / (_norms(heard) + EPSILON)), ceiling)
    reference, heard = (x - x.mean(axis=-1, keepdims=True) for x in (reference, heard))
    scales = (_norms(reference) + EPSILON) * (_norms(heard) + EPSILON)
    return float(np.mean(np.vecdot(reference, heard) / scales[..., 0]))


@lru_cache(maxsize=CLEAN_CLIPS_KEPT)
def _clean_side(clean: bytes, sample_rate: int) -> tuple[NDArray[np.bool_], Floats] | None:
    """Which frames hold speech, and their band segments. None if they are too few."""
    frames = _frames_of(np.frombuffer(clean, np.int16), sample_rate)
    levels = _norms(frames)[:, 0] + EPSILON
    is_speech = levels > levels.max() / 10 ** (SILENCE_BELOW_PEAK_DB / 20)
    if is_speech.sum() <= SEGMENT_FRAMES:
        return None
    return is_speech, _band_segments(frames[is_speech])


def _frames_of(samples: Pcm, sample_rate: int) -> Floats:
    return _frames(_resampled(to_float(samples), sample_rate))


def _norms(rows: Floats) -> Floats:
    return np.sqrt(np.vecdot(rows, rows))[..., None]


def _frames(signal: Floats) -> Floats:
    """As in the authors' code, no frame includes the last sample."""
    return sliding_window_view(signal[:-1], FRAME)[::HOP] * WINDOW


def _band_segments(frames: Floats) -> Floats:
    """The envelopes of the frames once they are joined again: (bands, segments, frames)."""
    joined = np.zeros((len(frames) + 1, HOP))
    joined[:-1] = frames[:, :HOP]
    joined[1:] += frames[:, HOP:]
    spectra = np.fft.rfft(_frames(joined.ravel()), FFT_SIZE)[:, : BAND_EDGES[-1]]
    powers = np.add.reduceat(spectra.real**2 + spectra.imag**2, BAND_EDGES[:-1], axis=1)
    return sliding_window_view(np.sqrt(powers.T, order="C"), SEGMENT_FRAMES, axis=1)


@cache
def _polyphase_filter(rate: int) -> tuple[int, int, list[tuple[int, Floats]]]:
    """Octave's resampling filter, which pystoi uses. Another filter would change the values.

    Returns the input samples per period, the filter's reach in input samples, and the matrices
    that give a period's outputs, each with the position of its first input.
    """
    up, down = RATE // math.gcd(RATE, rate), rate // math.gcd(RATE, rate)
    cutoff = 1 / (2 * max(up, down))
    half = math.ceil((STOPBAND_DB - 8) / (28.714 * cutoff / 10))
    taps = np.sinc(2 * cutoff * np.arange(-half, half + 1))
    taps *= np.kaiser(len(taps), 0.1102 * (STOPBAND_DB - 8.7))
    taps = np.pad(taps * up / taps.sum(), 1)
    repeats, reach, matrices = max(OUTPUTS_PER_MATRIX // up, 1), half // up + 1, []
    for first in range(0, up * repeats, OUTPUTS_PER_MATRIX):
        outputs = down * np.arange(first, min(first + OUTPUTS_PER_MATRIX, up * repeats))
        inputs = np.arange(outputs[0] // up - reach, outputs[-1] // up + reach + 1)
        matrix = taps.take(outputs - up * inputs[:, None] + half + 1, mode="clip")
        matrices.append((int(inputs[0]), matrix))
    return down * repeats, reach, matrices


def _resampled(signal: Floats, rate: int) -> Floats:
    if rate == RATE:
        return signal
    period, reach, matrices = _polyphase_filter(rate)
    padded = np.concatenate([np.zeros(reach), signal, np.zeros(period + reach)])
    parts = [
        sliding_window_view(padded[reach + first :], len(matrix))[: len(signal) : period] @ matrix
        for first, matrix in matrices
    ]
    return np.hstack(parts).ravel()[: math.ceil(len(signal) * RATE / rate)]


STOI = Measure("STOI", "STOI predicts intelligibility, not how pleasant speech sounds.", stoi)
