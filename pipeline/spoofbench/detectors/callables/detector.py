"""What the kinds `python`, `hf` and `callable` share: a function of samples and their rate."""

from __future__ import annotations

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field

from spoofbench.base.settings import PathText
from spoofbench.config.windows import window_field
from spoofbench.detectors.sample_scorer import MOST_BATCH, SampleScorer
from spoofbench.detectors.scorer import Scores, ScoringJob, Shards
from spoofbench.shell.environment import check_environment

if TYPE_CHECKING:
    from spoofbench.detectors.callables.scoring import Ask


class CallableDetector(SampleScorer):
    """A kind must define `connected`."""

    window: int | None = window_field("the whole clip")
    batch_size: int | None = Field(
        None, ge=1, le=MOST_BATCH, description="Clips per call, as `[batch, window]`."
    )
    sample_rate: int | None = Field(
        None, ge=4000, le=96_000, description="The rate it takes. Default: the benchmark's."
    )

    def check(self) -> None:
        super().check()
        if self.batch_size and not self.window:
            raise ValueError("whole clips differ in length, so a batch needs a 'window'. Add one.")

    def rate_taken(self) -> int | None:
        """The sample rate that the callable takes. None means the benchmark's."""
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
    """A callable that a file's function loads, in a separate process. A kind defines `loader`."""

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
