"""Settings for scoring a clip's first window, or a long clip window by window."""

from typing import Any, Literal, Self

from pydantic import Field

from spoofbench.base.limits import MAX_CLIP_SECONDS
from spoofbench.base.settings import Settings
from spoofbench.config.models import Network

SHORTEST_SECONDS = 0.1
# A smaller `window` was meant as seconds.
FEWEST_WINDOW_SAMPLES = 100
_POOLS = {"mean": "their mean", "min": "the least bona fide one"}


def window_field(default: str) -> Any:
    """The key `window`. `default` says what is scored without it."""
    return Field(
        None,
        ge=1,
        le=MAX_CLIP_SECONDS * Network.sample_rate,
        description=f"The first so many samples (at least {FEWEST_WINDOW_SAMPLES}) are scored, "
        f"and a shorter clip is repeated. Default: {default}.",
    )


class Windows(Settings):
    pool: Literal["mean", "min"] = Field(
        description="A clip's score is the mean of its windows', or the least bona fide one."
    )
    seconds: float | None = Field(
        None,
        ge=SHORTEST_SECONDS,
        le=MAX_CLIP_SECONDS,
        description="A window's length. Default: the window of the `model` or `onnx` file.",
    )
    hop_seconds: float | None = Field(
        None, ge=SHORTEST_SECONDS, description="From one window to the next. Default: `seconds`."
    )

    def fitted(self, heard_samples: int | None = None, sample_rate: int = 1) -> Self:
        """A copy with `seconds` filled in, for a model that reads only `heard_samples` samples.

        Raises a ValueError if any part of a clip would not be scored.
        """
        heard = heard_samples and heard_samples / sample_rate
        if not (seconds := self.seconds or heard):
            raise ValueError("add 'seconds' to 'windows': the length that the detector takes.")
        if (self.hop_seconds or 0) > seconds:
            raise ValueError(
                f"windows of {seconds:g} s would leave gaps unheard. Lower 'hop_seconds'."
            )
        if heard_samples and round(seconds * sample_rate) > heard_samples:
            raise ValueError(
                f"it hears {heard:g} s, so the rest of each window would go unheard. Lower "
                "'seconds' in 'windows'."
            )
        return self.model_copy(update={"seconds": seconds})

    def spans(self, num_samples: int, sample_rate: int) -> list[slice]:
        """The clip's windows. The last ends with the clip, so that no padding is needed."""
        assert self.seconds
        length = round(self.seconds * sample_rate)
        hop = round((self.hop_seconds or self.seconds) * sample_rate)
        last = max(num_samples - length, 0)
        return [slice(start, start + length) for start in (*range(0, last, hop), last)]

    def described(self) -> str:
        length = f"{self.seconds:g} s" if self.seconds else "the length that the file takes"
        hop = f"{self.hop_seconds:g} s" if self.hop_seconds else length
        return (
            f"Each window of {length}, at hops of {hop}, is scored as a clip. "
            f"The recording's score is {_POOLS[self.pool]}."
        )
