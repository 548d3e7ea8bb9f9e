"""A decoded recording, and how its channels become one."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spoofbench.audio.pcm import Floats, decibels
from spoofbench.base.schema import UNKNOWN

AVERAGED, NO_END_MARK, GAPS, OTHER_TRACKS = "averaged", "no_end_mark", "gaps", "other_tracks"
# A lossy codec that is decoded in floating point, with last bits that differ between CPUs.
INEXACT = "inexact"
# Limits on the power that averaging the channels loses. Two unrelated channels lose 3 dB.
CANCELLED_DB, STEREO_DIFFERS_DB, ARRAY_DIFFERS_DB = 20.0, 1.0, 0.001
SAMPLE_CODINGS = {
    **{f"PCM_{bits}": f"s{bits}" for bits in (16, 24, 32)},
    **{"PCM_S8": "s8", "PCM_U8": "u8", "FLOAT": "f32", "DOUBLE": "f64"},
}


class UnreadableAudio(Exception):
    """One audio file cannot be used. Callers collect these errors and report them together."""


@dataclass(frozen=True)
class Recording:
    samples: Floats
    """Mono, with full scale at 1."""
    sample_rate: int
    remarks: frozenset[str] = frozenset()
    """Problems that cause a warning and not an error, such as `AVERAGED`."""
    channels: int = 1
    codec: str = UNKNOWN
    """FFmpeg's name for the codec."""


def full_scale(block: NDArray[Any]) -> Floats:
    if block.dtype == np.uint8:
        return (block - 128.0) / 128
    if block.dtype.kind == "i":
        return block * (-1 / np.iinfo(block.dtype).min)
    return block.astype(np.float64, copy=False)


class Downmix:
    """Takes one channel of each block, or averages the channels and tracks the power lost."""

    def __init__(self, channel: int | None) -> None:
        self.channel = channel
        self._most_channels, self._energy_before, self._energy_after = 1, 0.0, 0.0

    def __call__(self, block: NDArray[Any]) -> Floats:
        """`block` has a row for each channel."""
        channels = len(block)
        self._most_channels = max(self._most_channels, channels)
        if self.channel is not None:
            if self.channel >= channels:
                raise UnreadableAudio(
                    f"it has {channels} channel(s), counted from 0, so no 'channel: {self.channel}'"
                )
            return full_scale(block[self.channel])
        block = full_scale(block)
        mono = block.sum(axis=0) / channels
        if channels > 1:
            self._energy_before += float(np.square(block).sum()) / channels
            self._energy_after += float(np.square(mono).sum())
        return mono

    def finish(self, samples: Floats, rate: int, codec: str) -> Recording:
        if not np.isfinite(samples).all():
            raise UnreadableAudio("its samples include NaN or infinity")
        before = self._energy_before
        loss_db = -decibels(self._energy_after / before) if before else 0.0
        if loss_db > CANCELLED_DB:
            left = f"is {loss_db:.0f} dB down" if math.isfinite(loss_db) else "is silent"
            raise UnreadableAudio(
                f"its channels cancel, as when one is in opposite phase: their average {left}. "
                "Set 'channel: 0' to take the first alone"
            )
        allowed = STEREO_DIFFERS_DB if self._most_channels == 2 else ARRAY_DIFFERS_DB
        remarks = frozenset([AVERAGED] if loss_db > allowed else [])
        return Recording(samples, rate, remarks, self._most_channels, codec)


def codec_of(file: Any) -> str:
    """FFmpeg's name for the codec of a file that libsndfile has opened."""
    if file.format == "FLAC":
        return "flac"
    if (coding := SAMPLE_CODINGS.get(file.subtype)) is None:
        return file.subtype.lower()
    is_big = file.endian == "BIG" or (
        file.endian == "FILE" and file.format in ("AIFF", "AU", "CAF")
    )
    return f"pcm_{coding}" + ("" if coding.endswith("8") else "be" if is_big else "le")
