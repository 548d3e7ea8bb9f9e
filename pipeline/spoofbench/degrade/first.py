"""Keeps the first seconds of speech, which is all that a detector has early in a call."""

import numpy as np
from pydantic import Field

from spoofbench.audio import pcm
from spoofbench.audio.pcm import Pcm
from spoofbench.base.limits import MAX_CLIP_SECONDS
from spoofbench.degrade.step import Context, Record, Step, number_name


class First(Step):
    key = "first"
    sweeps = ("seconds",)

    seconds: float = Field(
        ge=0.1,
        le=MAX_CLIP_SECONDS,
        description="Counted from where speech starts. A shorter clip stays whole.",
    )

    def default_name(self) -> str:
        return f"first_{number_name(self.seconds)}s"

    def label(self) -> str:
        return f"first {self.seconds:g} s"

    def describe(self) -> str:
        return f"the first {self.seconds:g} s from where speech starts, or a shorter clip whole"

    def apply(self, samples: Pcm, rng: np.random.Generator, context: Context) -> tuple[Pcm, Record]:
        count, start = round(self.seconds * context.sample_rate), 0
        if len(samples) > count:
            hop = pcm.frame_length(context.sample_rate)
            start = int(pcm.active_frames(pcm.frame_energies(samples, hop)).argmax()) * hop
        end = min(start + count, len(samples))
        return samples[start:end].copy(), {"trim_start": start, "trim_end": end}
