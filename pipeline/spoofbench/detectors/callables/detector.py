"""What the kinds `python`, `hf` and `callable` share: a function of samples and their rate."""

from __future__ import annotations

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.limits import MAX_CLIP_SECONDS
from spoofbench.base.settings import PathText
from spoofbench.config.models import Network
from spoofbench.config.tasks import BONAFIDE_CLASSES, Task
from spoofbench.detectors.scorer import Scorer, Scores, ScoringJob, Shards
from spoofbench.shell.environment import check_environment

if TYPE_CHECKING:
    from spoofbench.detectors.callables.scoring import Ask

MOST_BATCH = 1024


class CallableDetector(Scorer):
    """A kind must define `connected`."""

    incidental = Scorer.incidental | {"batch_size"}

    window: int | None = Field(
        None,
        ge=1,
        le=MAX_CLIP_SECONDS * Network.sample_rate,
        description="The first so many samples are scored, and a shorter clip is "
        "repeated. Default: the whole clip.",
    )
    batch_size: int | None = Field(
        None, ge=1, le=MOST_BATCH, description="Clips per call, as `[batch, window]`."
    )
    sample_rate: int | None = Field(
        None, ge=4000, le=96_000, description="The rate it takes. Default: the benchmark's."
    )

    def check(self) -> None:
        super().check()
        if self.output == "label" or self.score_column or self.frame_ms:
            raise ValueError(
                "a callable gives one score, or one value per class. Remove 'output: label', "
                "'score_column' and 'frame_ms', or run it with a 'command'."
            )
        if not (self.classes or self.higher_is):
            raise ValueError("add 'classes', in the order of its values, or 'higher_is'.")
        if self.batch_size and not self.window:
            raise ValueError("whole clips differ in length, so a batch needs a 'window'. Add one.")

    def check_task(self, task: Task) -> None:
        if not self.classes and task.column not in BONAFIDE_CLASSES:
            raise SpoofbenchError(
                f"{self.title} gives one score per clip, and task '{task.name}' needs one per "
                "class. List its 'classes', or remove 'task'."
            )

    def rate_taken(self) -> int | None:
        """None: that of the clips."""
        return self.sample_rate

    def described(self) -> dict[str, str]:
        clip = f"the first {self.window:,} samples, repeated if fewer" if self.window else ""
        rate = f", at {self.sample_rate / 1000:g} kHz" if self.sample_rate else ""
        return {"input": (clip or "the whole clip") + rate}

    def connected(self, job: ScoringJob) -> AbstractContextManager[Ask]:
        raise NotImplementedError

    def score_as_given(self, shards: Shards, job: ScoringJob) -> Scores:
        from spoofbench.detectors.callables.scoring import score_with_callable

        return score_with_callable(self, shards, job)


class LoadedDetector(CallableDetector):
    """A function in a file returns the callable, in a process of its own. Define `loader`."""

    interpreter: PathText | None = Field(
        None,
        min_length=1,
        description="The Python to run it with, such as `env/bin/python`. Default: spoofbench's, "
        "or that of `conda` or `container`.",
    )
    conda: PathText | None = Field(None, description="The name or folder of a conda environment.")
    container: PathText | None = Field(None, description="An Apptainer image.")

    def check(self) -> None:
        super().check()
        check_environment(self)

    def loader(self, scratch: Path) -> tuple[Path, str, dict[str, Any]]:
        """The file, its function and that function's keyword arguments."""
        raise NotImplementedError

    def connected(self, job: ScoringJob) -> AbstractContextManager[Ask]:
        from spoofbench.detectors.callables.worker import worker
        from spoofbench.shell.loaded import loaded

        return loaded(self.name, lambda: worker(self, job))
