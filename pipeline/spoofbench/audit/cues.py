"""Properties of a clip that say nothing of how it was made, and so should not predict its label."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from spoofbench.audio import pcm

CUES = {
    "duration_s": "duration",
    "leading_silence_s": "leading silence",
    "trailing_silence_s": "trailing silence",
    "level_dbfs": "level",
    "bandwidth_hz": "bandwidth",
    "offset_db": "constant offset",
}
SILENCE_BELOW_PEAK_DB = 30
BANDWIDTH_BELOW_PEAK_DB = 60
SPECTRUM_FRAMES = 16
# Below any clip that has a sample other than zero.
SILENT_DBFS = -170.0
# Against the RMS. A smaller offset is that of rounding, or of where the clip was cut.
LEAST_OFFSET_DB = -50.0


@cache
def _window(length: int) -> NDArray[np.float32]:
    return np.hanning(length).astype(np.float32)


def measure(samples: pcm.Pcm, sample_rate: int) -> tuple[float, ...]:
    """The values of `CUES`, in order."""
    duration = len(samples) / sample_rate
    length = pcm.frame_length(sample_rate)
    whole = len(samples) // length * length
    frames = samples[:whole].reshape(-1, length)
    if whole < len(samples):
        frames = np.vstack([frames, np.pad(samples[whole:], (0, whole + length - len(samples)))])
    energies = pcm.frame_energies(frames.ravel(), length)
    if not energies.any():
        return duration, duration, duration, SILENT_DBFS, 0.0, LEAST_OFFSET_DB
    sounding = np.flatnonzero(energies * 10 ** (SILENCE_BELOW_PEAK_DB // 10) >= energies.max())
    leading = int(sounding[0]) * length / sample_rate
    trailing = max(len(samples) - (int(sounding[-1]) + 1) * length, 0) / sample_rate
    level = pcm.decibels(int(energies.sum()) / len(samples) / pcm.FULL_SCALE**2)
    mean = int(samples.sum(dtype=np.int64)) / len(samples) / pcm.FULL_SCALE
    offset = max(pcm.decibels(mean**2) - level, LEAST_OFFSET_DB)
    # A padded last frame ends in a step, which would fill the spectrum.
    unpadded = sounding[:-1] if len(sounding) > 1 else sounding
    spread = unpadded[:: -(-len(unpadded) // SPECTRUM_FRAMES)]
    # Clips of one level would otherwise be ranked by what rounding to 16 bits left.
    return (
        duration,
        leading,
        trailing,
        round(level, 2),
        _bandwidth(frames[spread], sample_rate),
        offset,
    )


def _bandwidth(frames: pcm.Pcm, sample_rate: int) -> float:
    """The highest frequency whose power is within a margin of the strongest."""
    length = frames.shape[1]
    spectra = np.fft.rfft(frames * _window(length))
    power = (spectra.real**2 + spectra.imag**2).sum(axis=0)
    occupied = np.flatnonzero(power >= power.max() / 10 ** (BANDWIDTH_BELOW_PEAK_DB / 10))
    return int(occupied[-1]) * sample_rate / length
