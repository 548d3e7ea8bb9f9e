"""WebRTC's noise suppressor, which browsers and many calling apps run on the microphone."""

from importlib.metadata import version
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from spoofbench.audio import pcm
from spoofbench.audio.pcm import Pcm
from spoofbench.degrade.resample import resample_whole
from spoofbench.degrade.step import Context, Record, Step

LEVELS = ("low", "moderate", "high", "very_high")
# In samples, at the rates that it is run at.
DELAYS = {16_000: 96, 48_000: 312}
FRAMES_A_SECOND = 100
# In a call it has been listening for a while. Started cold, it lets the first seconds' noise by.
WARM_UP_SECONDS = 3


class NoiseSuppression(Step):
    key: ClassVar[str] = "noise_suppression"
    sweeps: ClassVar[tuple[str, ...]] = ("level",)

    level: Literal["low", "moderate", "high", "very_high"] = Field(
        "high", description="Noise falls by up to 6, 12, 18 or 21 dB."
    )

    @property
    def portable(self) -> bool:
        return False

    def libraries(self) -> dict[str, str]:
        return {"pywebrtc-audio": version("pywebrtc-audio")}

    def default_name(self) -> str:
        return f"noise_suppression_{self.level}"

    def describe(self) -> str:
        return f"WebRTC's noise suppression at the {self.level.replace('_', ' ')} level"

    def apply(self, samples: Pcm, rng: np.random.Generator, context: Context) -> tuple[Pcm, Record]:
        from pywebrtc_audio import NoiseSuppressor

        rate = context.sample_rate
        run_at = min(DELAYS) if rate <= min(DELAYS) else max(DELAYS)
        signal = resample_whole(pcm.to_float(samples), rate, run_at)
        # Resampling can overshoot, and the suppressor would clip that.
        fit = 1 / max(float(np.abs(signal).max()), 1.0)
        frame = run_at // FRAMES_A_SECOND
        fed = np.pad(signal * fit, (frame, frame + -len(signal) % frame)).astype(np.float32)
        suppressor = NoiseSuppressor(run_at, 1, LEVELS.index(self.level))
        suppressor.process(np.resize(fed[frame:-frame], WARM_UP_SECONDS * run_at))
        output = suppressor.process(fed)[frame + DELAYS[run_at] :].astype(np.float64)
        result, gain = pcm.quantise(resample_whole(output, run_at, rate)[: len(samples)])
        kept = pcm.energy(result) / max(pcm.energy(samples), 1) / (fit * gain) ** 2
        return result, {
            "noise_suppression_level": self.level,
            "noise_suppression_kept_energy": kept,
            "output_gain": fit * gain,
        }
