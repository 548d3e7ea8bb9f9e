"""Cutting stretches at quiet points, matching their levels and cross-fading them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spoofbench.audio.pcm import (
    FULL_SCALE,
    Pcm,
    active_power,
    energy,
    frame_length,
    power_ratio,
    quantise,
)

# A cut's audibility is judged by the energy within this distance of it.
CUT_SECONDS = 0.01
# A stretch needs this share of the loudest stretch's energy, so that it is speech and not a pause.
FULLNESS = 0.4
# We draw among this many quietest cuts, so that a donor does not always give the same stretch.
CHOICES = 3
# A frame counts as speech if this many times its energy reaches the stretch's mean frame energy.
SOUNDING_RATIO = 10


@dataclass(frozen=True)
class Piece:
    source: Pcm
    offset: int
    length: int
    level_span: tuple[int, int]
    """The stretch of the source whose active level is matched."""


def quiet_offset(
    source: Pcm,
    length: int,
    cuts: Sequence[int],
    margin: int,
    sample_rate: int,
    rng: np.random.Generator,
    sounding: Sequence[int],
) -> int:
    """An offset where `length` samples contain speech and are quiet at each of `cuts`.

    `margin` samples are kept free on both sides, for the fades. Where possible, the frame that
    starts at each of `sounding` is speech.
    """
    reach = round(CUT_SECONDS * sample_rate)
    running = np.concatenate([[0], np.cumsum(source.astype(np.int64) ** 2)])
    offsets = np.arange(margin, len(source) - length - margin + 1, reach)
    held = running[offsets + length] - running[offsets]
    offsets = offsets[held >= FULLNESS * held.max()]
    frame = min(frame_length(sample_rate), length)
    for start in sounding:
        edge = running[offsets + start + frame] - running[offsets + start]
        mean = (running[offsets + length] - running[offsets]) // (length // frame)
        is_speech = edge * SOUNDING_RATIO >= mean
        if is_speech.any():
            offsets = offsets[is_speech]
    at_cuts = np.zeros(len(offsets), dtype=np.int64)
    for cut in cuts:
        at_cuts += running[np.minimum(offsets + cut + reach, len(source))]
        at_cuts -= running[np.maximum(offsets + cut - reach, 0)]
    quietest = offsets[np.argsort(at_cuts, kind="stable")[:CHOICES]] if cuts else offsets
    return int(quietest[rng.integers(len(quietest))])


def join(
    pieces: Sequence[Piece], half_fade: int, level_dbfs: float, sample_rate: int
) -> tuple[Pcm, list[float]]:
    """The spliced clip and each piece's gain. A fade is centred on its join and keeps power."""
    target = power_ratio(level_dbfs) * FULL_SCALE**2
    rising = np.sqrt((np.arange(2 * half_fade) + 0.5) / max(2 * half_fade, 1))
    signal = np.zeros(sum(piece.length for piece in pieces))
    gains, start = [], 0
    for position, piece in enumerate(pieces):
        power = active_power(piece.source[slice(*piece.level_span)], sample_rate)
        if not power:
            raise ValueError("a source is silent wherever the segment could be cut from")
        gains.append(math.sqrt(target / power))
        before = half_fade if position else 0
        after = half_fade if position < len(pieces) - 1 else 0
        part = piece.source[piece.offset - before : piece.offset + piece.length + after] * gains[-1]
        if before:
            part[: 2 * before] *= rising
        if after:
            part[-2 * after :] *= rising[::-1]
        signal[start - before : start + piece.length + after] += part
        start += piece.length
    samples, fit = quantise(signal / FULL_SCALE)
    return samples, [gain * fit for gain in gains]


def at_whole_level(samples: Pcm, gains: list[float], level_dbfs: float) -> tuple[Pcm, list[float]]:
    """Scale to an RMS level, and remove the mean, which is larger in cut clips with rumble."""
    total, count = int(samples.sum(dtype=np.int64)), len(samples)
    scale = math.sqrt(
        power_ratio(level_dbfs) * count**2 / max(energy(samples) * count - total**2, 1)
    )
    scaled, fit = quantise((samples - total / count) * scale)
    return scaled, [gain * scale * FULL_SCALE * fit for gain in gains]
