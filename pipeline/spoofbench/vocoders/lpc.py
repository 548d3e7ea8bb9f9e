"""Copy-synthesis by linear prediction: pulses or noise through an all-pole filter per frame."""

import math

import numpy as np
from numpy.typing import NDArray

from spoofbench.audio.pcm import Floats
from spoofbench.vocoders import framing, pitch
from spoofbench.vocoders.level import match_level
from spoofbench.vocoders.pieces import in_pieces
from spoofbench.vocoders.vocoder import Vocoder

HOP_SECONDS = 0.01
PRE_EMPHASIS = 0.9
# A noise floor 50 dB down keeps the filter stable for pure tones and band-limited audio.
NOISE_FLOOR = 1e-5
TINY = 1e-20


def resynthesise(signal: Floats, sample_rate: int, rng: np.random.Generator) -> Floats:
    hop = framing.fast_length(round(HOP_SECONDS * sample_rate))
    window = framing.hann(framing.OVERLAP * hop)
    size = 2 * len(window)
    original = framing.power(np.fft.rfft(framing.split(signal, hop) * window, size))
    emphasis = np.fft.rfft([1, -PRE_EMPHASIS], size)
    order = sample_rate // 1000 + 2
    correlation = np.fft.irfft(original * framing.power(emphasis))[:, : order + 1]
    inverse = framing.product(np.fft.rfft(predictor(correlation), size), emphasis)

    source = _excitation(pitch.periods(signal, sample_rate, hop), hop, len(signal), rng)
    spectra = np.fft.rfft(framing.split(source, hop) * window, size)
    spectra = framing.product(spectra, inverse.conj()) * (1 / framing.power(inverse))
    # Remove the lowest frequencies: a pulse train has a DC offset, and speech has none.
    spectra[:, : pitch.LOWEST_HZ * size // sample_rate] = 0
    gains = np.sqrt(original.sum(axis=1) / (framing.power(spectra).sum(axis=1) + TINY))
    frames = np.fft.irfft(spectra) * gains[:, None]
    return match_level(framing.overlap_add(frames, hop, len(signal)), signal)


def predictor(correlation: Floats) -> Floats:
    """Levinson-Durbin on each row: the coefficients of the inverse filter, starting with 1."""
    coefficients = np.zeros_like(correlation)
    coefficients[:, 0] = 1
    error = correlation[:, 0] * (1 + NOISE_FLOOR) + TINY
    for order in range(1, correlation.shape[1]):
        reflection = -(coefficients[:, :order] * correlation[:, order:0:-1]).sum(axis=1) / error
        coefficients[:, : order + 1] += reflection[:, None] * coefficients[:, order::-1]
        error = error * (1 - reflection * reflection)
    return coefficients


def _excitation(
    periods: NDArray[np.int64], hop: int, count: int, rng: np.random.Generator
) -> Floats:
    """A source of unit power: one pulse per period where there is a pitch, and noise elsewhere."""
    period_at = periods[(np.arange(count) + hop // 2) // hop + 1]
    source = np.where(period_at == 0, (rng.random(count) - 0.5) * math.sqrt(12), 0.0)
    position = 0
    while position < count:
        period = int(period_at[position])
        source[position] += math.sqrt(period)
        position += period or hop // 4
    return source


LPC = Vocoder(in_pieces(resynthesise), "a pitch-excited linear prediction vocoder", portable=True)
