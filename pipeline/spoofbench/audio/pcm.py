"""16-bit mono samples: conversion, identity and level.

Power is summed exactly, so that every CPU gives the same bits.
"""

import hashlib
import io
import math

import numpy as np
from numpy.typing import NDArray

Pcm = NDArray[np.int16]
Floats = NDArray[np.float64]
Whole = Pcm | Floats
"""16-bit samples, which a caller may have converted to floats once for several uses."""

FULL_SCALE = 32768
PEAK = 32767
FRAME_SECONDS = 0.02
# A frame is active speech when its power is within 15.9 dB of the active level (ITU-T P.56).
ACTIVITY_MARGIN = 39


def to_float(samples: Pcm) -> Floats:
    return samples / FULL_SCALE


def quantise(signal: NDArray[np.floating], scale: float = FULL_SCALE) -> tuple[Pcm, float]:
    """Round a signal in [-1, 1) to 16 bits. Past full scale it is scaled, never clipped.

    Returns the samples and the gain that was applied. `scale` is the integer that 1 becomes.
    """
    scaled = np.multiply(signal, scale, dtype=np.float64)
    top, bottom = float(scaled.max(initial=0)), float(scaled.min(initial=0))
    if not math.isfinite(top - bottom):
        raise ValueError("the samples include NaN or infinity")
    gain = 1.0
    if top >= PEAK + 0.5 or bottom < -FULL_SCALE - 0.5:
        gain = PEAK / max(top, -bottom)
        scaled *= gain
    return np.rint(scaled, out=scaled).astype(np.int16), gain


def as_wav(samples: Pcm, sample_rate: int) -> bytes:
    import soundfile

    soundfile.write(file := io.BytesIO(), samples, sample_rate, "PCM_16", format="WAV")
    return file.getvalue()


def pcm_sha256(samples: Pcm) -> str:
    return hashlib.sha256(np.ascontiguousarray(samples, dtype="<i2").data).hexdigest()


def energy(samples: Whole) -> int:
    whole = samples.astype(np.float64, copy=False)
    return exact_dot(whole, whole)


def exact_dot(first: Floats, second: Floats) -> int:
    """The dot product of whole numbers in the 16-bit range.

    Every partial sum of a block is below 2^53 and so exact, in whatever order BLAS adds.
    """
    block = 1 << 21
    return sum(
        int(np.dot(first[start : start + block], second[start : start + block]))
        for start in range(0, len(first), block)
    )


def frame_length(sample_rate: int) -> int:
    return round(FRAME_SECONDS * sample_rate)


def frame_energies(samples: Whole, length: int) -> NDArray[np.int64]:
    frames = np.asarray(samples[: len(samples) // length * length], np.float64).reshape(-1, length)
    # Exact, like `exact_dot`, and several times as fast as in integers.
    return np.vecdot(frames, frames).astype(np.int64)


def active_frames(energies: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Mark frames within `ACTIVITY_MARGIN` of the active frames' mean, found by iteration."""
    active, raised = energies, energies * ACTIVITY_MARGIN
    while True:
        chosen = raised >= int(active.sum()) // max(len(active), 1)
        narrowed = energies[chosen]
        if len(narrowed) == len(active):
            return chosen
        active = narrowed


def active_power(samples: Whole, sample_rate: int) -> float:
    """Mean square of the samples over the frames that hold speech."""
    length = frame_length(sample_rate)
    energies = frame_energies(samples, length)
    if not energies.any():
        return energy(samples) / max(len(samples), 1)
    active = energies[active_frames(energies)]
    return int(active.sum()) / (len(active) * length)


def decibels(power_ratio: float) -> float:
    return 10 * math.log10(power_ratio) if power_ratio > 0 else -math.inf


def power_ratio(level_db: float) -> float:
    """10^(dB/10), cut to 12 digits because the last bit of `pow` varies between C libraries."""
    return float(f"{10 ** (level_db / 10):.12e}")
