"""`Feature`, the interface that every feature implements."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from spoofbench.audio.pcm import Pcm
from spoofbench.base.errors import SpoofbenchError

Frames = NDArray[np.float32]


@dataclass(frozen=True)
class Feature:
    name: str
    compute: Callable[[Pcm], Frames]
    """Turns stored samples into an array of shape (frames, bins)."""
    bins: int
    frames_per_second: float
    sample_rate: int = 16_000
    clip_seconds: float | None = None
    version: int = 1

    def check(self, sample_rate: int, clip_seconds: float | None) -> None:
        if sample_rate != self.sample_rate:
            raise ValueError(
                f"feature '{self.name}' is defined at {self.sample_rate} Hz. "
                f"Set 'sample_rate: {self.sample_rate}', or remove the feature."
            )
        if self.clip_seconds and clip_seconds != self.clip_seconds:
            raise ValueError(
                f"feature '{self.name}' needs 'clip: {{seconds: {self.clip_seconds:g}}}'."
            )

    def frames(self, samples: Pcm, dtype: str) -> NDArray[np.floating]:
        """Call `compute`, convert to `dtype` and check the result, which may be a plugin's."""
        with np.errstate(over="ignore"):
            frames = np.asarray(self.compute(samples), dtype)
        if frames.shape[1:] != (self.bins,):
            raise SpoofbenchError(
                f"The feature '{self.name}' gives the shape {frames.shape}, and declares "
                f"{self.bins} bins. Make it return (frames, bins)."
            )
        if dtype == "float16" and np.isinf(frames).any():
            raise SpoofbenchError(
                f"The feature '{self.name}' has values too large for float16. Use float32."
            )
        return frames
