"""Measuring the cues of one clip."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from spoofbench.audio import pcm
from spoofbench.audio.pcm import Floats, Pcm
from spoofbench.audit.cues import BAND_EDGES_HZ, BANDS, CUES, FAINT_DB

SILENCE_BELOW_PEAK_DB = 30
BANDWIDTH_BELOW_PEAK_DB = 60
SPECTRUM_FRAMES = 16
# This is below the level of any clip that has a non-zero sample.
SILENT_DB = -170.0
# This is relative to the RMS. A smaller offset comes from rounding, or from where the clip was cut.
LEAST_OFFSET_DB = -50.0
# A voice's level varies this much within a pitch period, so a smaller step is no fade or click.
LEAST_EDGE_DB = 10
# Only a long window keeps the voice from leaking into the bands below it.
BLOCK_SECONDS, MOST_BLOCKS = 2, 4
# Shares of the sample rate. Resamplers act above the first, and empty the band above the second.
TOP_BAND_SHARE, LAST_BAND_SHARE = 0.45, 0.495
# Rounding to 16 bits adds noise with a variance of 1/12, or 1/4 with dither.
EMPTY_VARIANCE = 0.5
TILT_FROM_HZ = 200
PAUSE_SHARE = 0.05
# Samples within 1 % of the peak count as clipped, less the few that surround any natural peak.
CLIPPED_LEVEL, SAMPLES_OF_A_PEAK = 0.99, 10
MODULATIONS_HZ = {"slow_modulation_db": (2, 8), "fast_modulation_db": (8, 25)}
Values = dict[str, float]


@lru_cache(maxsize=8)
def _window(length: int) -> NDArray[np.float32]:
    return np.hanning(length).astype(np.float32)


@lru_cache(maxsize=8)
def _window_power(length: int) -> float:
    return float(np.square(_window(length)).mean())


def _decibels(ratio: float) -> float:
    # Round, so that 16-bit quantisation noise does not rank clips that are otherwise alike.
    return round(max(pcm.decibels(ratio), SILENT_DB), 2)


def measure(samples: Pcm, sample_rate: int) -> Values:
    """A value for each of `CUES`. It is NaN where the clip has none, as for the tilt of silence."""
    duration = len(samples) / sample_rate
    found = dict.fromkeys(CUES, math.nan) | {"duration_s": duration}
    if not samples.any():
        silences = dict.fromkeys(("leading_silence_s", "trailing_silence_s"), duration)
        return found | silences | {"level_dbfs": SILENT_DB, "digital_silence_share": 1.0}
    length = pcm.frame_length(sample_rate)
    frames = np.append(samples, np.zeros(-len(samples) % length, np.int16)).reshape(-1, length)
    energies = pcm.frame_energies(frames.ravel(), length)
    sounding = np.flatnonzero(energies * 10 ** (SILENCE_BELOW_PEAK_DB // 10) >= energies.max())
    power = int(energies.sum()) / len(samples)
    mean = int(samples.sum(dtype=np.int64)) / len(samples)
    # A padded last frame ends in a step, which would fill the spectrum.
    unpadded = sounding[:-1] if len(sounding) > 1 else sounding
    spread = unpadded[:: -(-len(unpadded) // SPECTRUM_FRAMES)]
    return found | {
        "leading_silence_s": int(sounding[0]) * length / sample_rate,
        "trailing_silence_s": max(len(samples) - (int(sounding[-1]) + 1) * length, 0) / sample_rate,
        "level_dbfs": _decibels(power / pcm.FULL_SCALE**2),
        "bandwidth_hz": _bandwidth(frames[spread], sample_rate),
        "offset_db": max(_decibels(mean**2 / power), LEAST_OFFSET_DB),
        **_gaps(samples, sample_rate // 1000, length),
        **_envelope(energies[: max(len(samples) // length, 1)]),
        **_waveform(samples, mean),
        **_bands(samples, mean, sample_rate),
    }


def _bandwidth(frames: Pcm, sample_rate: int) -> float:
    """The highest frequency whose power is within a margin of the strongest."""
    length = frames.shape[1]
    power = power_spectrum(frames, length)
    occupied = np.flatnonzero(power >= power.max() / 10 ** (BANDWIDTH_BELOW_PEAK_DB / 10))
    return int(occupied[-1]) * sample_rate / length


def power_spectrum(frames: NDArray[np.number], size: int) -> Floats:
    """The power spectrum summed over frames, each Hann-windowed and padded to `size`."""
    spectra = np.fft.rfft(frames * _window(frames.shape[1]), size)
    return np.asarray((spectra.real**2 + spectra.imag**2).sum(axis=0), np.float64)


def _gaps(samples: Pcm, millisecond: int, frame: int) -> Values:
    """Zeros, fades and clicks, which may be much shorter than a frame."""
    starts = np.arange(max(len(samples) // millisecond, 1)) * millisecond
    is_heard = np.logical_or.reduceat(samples != 0, starts)
    found = {"digital_silence_share": float(1 - is_heard.mean())}
    for cue, inwards in (("start_edge_db", samples), ("end_edge_db", samples[::-1])):
        squares = np.square(inwards[:frame], dtype=np.float64)
        edge = _decibels(squares[:millisecond].mean() / (squares.mean() or 1))
        found[cue] = edge if abs(edge) > LEAST_EDGE_DB else 0.0
    return found


def _envelope(energies: NDArray[np.int64]) -> Values:
    if not energies.any():
        return {}
    # Digital silence is a cue of its own, and has no noise floor.
    heard = np.sort(energies[energies > 0])
    found = {"noise_floor_db": _decibels(heard[int(PAUSE_SHARE * len(heard))] / heard.mean())}
    found["faint_floor_db"] = min(found["noise_floor_db"], FAINT_DB)
    envelope = np.sqrt(energies)
    # Pad to at least one second, so that both modulation bands have FFT bins.
    size = max(len(envelope), round(1 / pcm.FRAME_SECONDS))
    power = np.abs(np.fft.rfft(envelope / envelope.mean() - 1, size)) ** 2
    hertz = np.fft.rfftfreq(size, pcm.FRAME_SECONDS)
    for cue, (low, high) in MODULATIONS_HZ.items():
        inside = power[(hertz >= low) & (hertz < high)].sum()
        found[cue] = _decibels(2 * inside / (size * len(envelope)))
    return found


def _waveform(samples: Pcm, mean: float) -> Values:
    peak = max(int(samples.max()), -int(samples.min()))
    top = math.ceil(CLIPPED_LEVEL * peak)
    clipped = np.count_nonzero((samples >= top) | (samples <= -top))
    found = {"clipped_share": max(int(clipped) - SAMPLES_OF_A_PEAK, 0) / len(samples)}
    found["peak_dbfs"] = _decibels((peak / pcm.FULL_SCALE) ** 2)
    centred = samples - mean
    squares = centred * centred
    if variance := float(squares.mean()):
        skew = round(float(squares.dot(centred)) / len(samples) / variance**1.5, 4)
        kurtosis = round(float(squares.dot(squares)) / len(samples) / variance**2, 4)
        found |= {"skew": skew, "asymmetry": abs(skew), "kurtosis": kurtosis}
    return found


def _bands(samples: Pcm, mean: float, sample_rate: int) -> Values:
    """Each band's share of the energy, over a few blocks that are spread through the clip."""
    size = BLOCK_SECONDS * sample_rate
    count = min(math.ceil(len(samples) / size), MOST_BLOCKS)
    starts = np.linspace(0, len(samples) - size, count).astype(int) if count > 1 else [0]
    blocks = np.array([samples[at : at + size] for at in starts], np.float64)
    blocks -= mean
    power = power_spectrum(blocks, size)
    # The total is taken without the window. With it, a pause in the middle would raise the share
    # of a steady noise.
    if not (total := float(np.vdot(blocks, blocks)) * _window_power(blocks.shape[1]) * size / 2):
        return {}
    top = TOP_BAND_SHARE * sample_rate
    edges: dict[str, tuple[float, float]]
    edges = {cue: (low, min(high, top)) for cue, (low, high) in BANDS.items()}
    edges |= {"band_treble_db": (BAND_EDGES_HZ[-1], top), "band_top_db": (top, sample_rate)}
    found = {
        cue: _decibels(
            power[round(low * BLOCK_SECONDS) : round(high * BLOCK_SECONDS)].sum() / total
        )
        for cue, (low, high) in edges.items()
        if low < high
    }
    # An empty band gets one value, since the share of rounding noise would only measure the level.
    last = power[round(LAST_BAND_SHARE * size) :]
    is_empty = last.mean() < EMPTY_VARIANCE * blocks.size * _window_power(blocks.shape[1])
    found["band_last_db"] = SILENT_DB if is_empty else _decibels(last.sum() / total)
    sloping = {cue: edges[cue] for cue in BANDS if cue in found and edges[cue][0] >= TILT_FROM_HZ}
    if len(sloping) > 1:
        octaves = np.log2([math.sqrt(low * high) for low, high in sloping.values()])
        densities = [found[cue] - pcm.decibels(high - low) for cue, (low, high) in sloping.items()]
        octaves -= octaves.mean()
        found["tilt_db"] = round(float(octaves.dot(densities) / octaves.dot(octaves)), 2)
    return found
