"""Invert the polarity. It is inaudible, but a voice or a microphone has a typical polarity."""

import numpy as np
from pydantic import Field

from spoofbench.audio import pcm
from spoofbench.audio.pcm import Pcm
from spoofbench.degrade.step import Context, Record, Step, number_name


class FlipSign(Step):
    key = "flip_sign"
    sweeps = ("share",)

    share: float = Field(
        1.0, gt=0, le=1, description="The chance that a clip is flipped. 0.5 hides its own sign."
    )

    def default_name(self) -> str:
        return "flip_sign" + (f"_{number_name(100 * self.share)}pct" if self.share < 1 else "")

    def describe(self) -> str:
        chosen = f" in a seeded {100 * self.share:g} % of clips" if self.share < 1 else ""
        return f"a flip of the waveform's sign{chosen}"

    def apply(self, samples: Pcm, rng: np.random.Generator, context: Context) -> tuple[Pcm, Record]:
        is_flipped = rng.random() < self.share
        # The lowest 16-bit value has no opposite, so it becomes the highest.
        result = -np.maximum(samples, -pcm.PEAK) if is_flipped else samples.copy()
        return result, {"sign_flipped": is_flipped}
