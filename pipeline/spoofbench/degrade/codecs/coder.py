"""`Coder`, the interface that every codec implements."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from spoofbench.audio.pcm import Floats

if TYPE_CHECKING:
    from spoofbench.degrade.codecs.system import SystemCodec


@dataclass(frozen=True)
class Decoded:
    signal: Floats
    """It starts at the input's first sample, and may be longer than the input."""
    sample_rate: int
    kbps: float
    """Payload bits over the duration of the coded frames, without any container."""


RoundTrip = Callable[[Floats, int, float], Decoded]
"""Encodes and decodes. Takes a signal within full scale, a sample rate, and kbit/s."""


@dataclass(frozen=True)
class Span:
    lowest: float
    highest: float

    def __contains__(self, kbps: float) -> bool:
        return self.lowest <= kbps <= self.highest

    def __str__(self) -> str:
        return f"{self.lowest:g} to {self.highest:g}"


@dataclass(frozen=True)
class Coder:
    title: str
    sample_rates: tuple[int, ...]
    """The supported rates, in ascending order."""
    bit_rates: Callable[[int], Span | tuple[float, ...]]
    """Returns the bit rates in kbit/s that it supports at one of `sample_rates`."""
    round_trip: RoundTrip | None = None
    system: "SystemCodec | None" = None
    """In place of `round_trip`, for a codec that runs in the system's FFmpeg."""
    fixed_kbps: float | None = None
    delay_doubt_seconds: float = 0.0
    """The largest error in the declared delay. Each clip is aligned within this range."""
    portable: bool = False
    """Whether all CPUs give the same samples. Float codecs do not, as their SIMD code varies."""
    by_quality: RoundTrip | None = None
    """Like `round_trip`, with a quality in place of the bit rate."""
    short_title: str = ""
    """A shorter name for tables, if `title` is too long."""

    def rate_for(self, sample_rate: int) -> int:
        """The lowest rate that loses no bandwidth, or else the highest."""
        enough = [rate for rate in self.sample_rates if rate >= sample_rate]
        return enough[0] if enough else self.sample_rates[-1]
