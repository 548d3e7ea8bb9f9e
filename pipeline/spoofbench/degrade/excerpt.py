"""A stretch of one length that starts and ends in speech. Nothing is ever padded."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field

from spoofbench.audio import pcm
from spoofbench.audio.pcm import Pcm
from spoofbench.base.limits import MAX_CLIP_SECONDS
from spoofbench.degrade.step import Context, Record, Step, number_name

# The first and last frame should have 1/100 of the loudest frame's energy, and must have
# 1/1000. Below that they count as silence.
EDGE_RATIOS = (100, 1000)
# Background noise passes the edge test too, so a stretch's peak must reach 1/100 of the clip's.
PEAK_RATIO = 100


class TooShort(ValueError):
    """In `prepare`, this excludes the recording and notes why. The file is not at fault."""


class Excerpt(Step):
    key = "excerpt"
    sweeps = ("seconds",)

    seconds: float = Field(
        2.0,
        ge=0.1,
        le=MAX_CLIP_SECONDS,
        description="Its length. `prepare` leaves a shorter clip out; a condition keeps it whole.",
    )

    def default_name(self) -> str:
        return f"excerpt_{number_name(self.seconds)}s"

    def label(self) -> str:
        return f"excerpt {self.seconds:g} s"

    def describe(self) -> str:
        return f"a seeded excerpt of {self.seconds:g} s that starts and ends in speech"

    def apply(self, samples: Pcm, rng: np.random.Generator, context: Context) -> tuple[Pcm, Record]:
        hop = pcm.frame_length(context.sample_rate)
        count = round(self.seconds * context.sample_rate)
        start, fits = _start(samples, count, hop, rng) if len(samples) >= count else (0, False)
        if context.is_preparing and not fits:
            raise TooShort(f"it has no {self.seconds:g} s that start and end in speech")
        end = min(start + count, len(samples))
        return samples[start:end].copy(), {"trim_start": start, "trim_end": end}


def _start(samples: Pcm, count: int, hop: int, rng: np.random.Generator) -> tuple[int, bool]:
    """A start, and whether both ends are in speech. If none fits, the loudest stretch is used."""
    energies = pcm.frame_energies(samples, hop)
    windows = sliding_window_view(energies, count // hop)[: (len(samples) - count) // hop + 1]
    peaks, edges = windows.max(axis=1), np.minimum(windows[:, 0], windows[:, -1])
    is_speech = (peaks * PEAK_RATIO >= energies.max()) & (peaks > 0)
    for ratio in EDGE_RATIOS:
        if len(fitting := np.flatnonzero(is_speech & (edges * ratio >= peaks))):
            return int(fitting[rng.integers(len(fitting))]) * hop, True
    return int(windows.sum(axis=1).argmax()) * hop, False
