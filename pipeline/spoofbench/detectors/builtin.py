"""The interface of a built-in baseline."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from spoofbench.audio.pcm import Floats

FRAME_MS = 10
Arrays = Mapping[str, Floats]


@dataclass(frozen=True)
class Builtin:
    describe: Callable[[Floats, int], Floats]
    """Maps a signal and its sample rate to feature rows: one per frame, or one for the clip."""
    fit: Callable[[list[Floats], int], Arrays]
    """Trains a model from each class's rows and a seed."""
    score: Callable[[Arrays, Floats], Floats]
    """Maps a model and one clip's rows to a log-likelihood per class, up to a shared constant."""
    most_clips: int
    most_rows: int
    """Training draws at most this many clips and rows, in equal parts for the classes."""
    method: str
    """Its features and its model, for the methods paragraph."""
    version: int = 1
    score_frames: Callable[[Arrays, Floats], Floats] | None = None
    """Like `score`, but gives one value per class and row. Rows are `FRAME_MS` apart."""
