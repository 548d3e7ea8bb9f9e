"""The base of each kind of detector that the workflow runs on audio."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import pyarrow as pa
from pydantic import Field

from spoofbench.config.detectors import Detector, Model
from spoofbench.config.tasks import Task
from spoofbench.config.windows import Windows
from spoofbench.shell.visible_gpus import gpu_names
from spoofbench.shell.watched import hashes_for

if TYPE_CHECKING:
    from spoofbench.detectors.shard import Shard
    from spoofbench.detectors.training_set import LabelledClips, Part

Shards = Sequence["Shard"]
Scores = Iterator[list[pa.Table]]
"""For each shard, one table per model, with the scores of the clips that the shard lists."""


@dataclass(frozen=True)
class ScoringJob:
    """All that a detector may know besides the clips. It holds no label."""

    benchmark: str
    split: str
    condition: str
    shard: str
    task: Task
    models: list[Model]
    allow_missing: bool
    files: dict[str, str]
    """The hashes of `user_files` and `weight_files` when the run was planned."""
    threads: int
    keep: Callable[[Model, Shard, pa.Table], None] = lambda model, shard, scores: None
    """Takes a shard's scores so far, so that a failure does not lose them."""


@dataclass(frozen=True)
class TrainingJob:
    benchmark: str
    model: Model
    task: Task
    clips: dict[Part, LabelledClips]
    feature: str | None
    seed: int
    files: dict[str, str]
    """The hashes of `training_files` when the run was planned."""
    threads: int


class Scorer(Detector):
    """A kind must define `score_as_given`, and `fit` if it is `trainable`."""

    incidental = Detector.incidental | {"load_once", "keep_scores"}
    runtime_follows_cost: ClassVar[bool] = False
    """Whether a cluster job asks for more than the default time if its estimate needs it."""

    shares_clips_among_threads: ClassVar[bool] = False
    """Whether further threads make it quicker and leave its scores the same."""

    keep_scores: bool = Field(
        True,
        description="Score equal samples only once. Switch it off if a score depends on the batch.",
    )
    load_once: bool | None = Field(
        None,
        description="One job scores all conditions of a shard. Default: true, but for a `command`.",
    )
    windows: Windows | None = Field(
        None, description="Score a long clip window by window, and pool the scores."
    )

    def check(self) -> None:
        super().check()
        if not (windows := self.sized_windows):
            return
        if not self.gives_one_score or any(map(self.uses, ("audio", "features", "frames"))):
            raise ValueError(
                "'windows' pools one score per clip, in the task 'spoof', and hands a command its "
                "windows in {manifest}, with no {audio}, {features} or {frames}. Remove 'windows'."
            )
        # An `onnx` file may fix their length, and loading a config reads no file.
        if windows.seconds or not self.onnx:
            windows.fitted()

    def windows_to_score(self) -> Windows | None:
        """Like `sized_windows`, but it may open the detector's file to learn the window length."""
        return self.sized_windows

    @property
    def loads_once(self) -> bool:
        return self.load_once is not False

    @property
    def claim_name(self) -> str:
        """Jobs with the same name never score the same clip at the same time."""
        return self.name

    @property
    def sees_ids(self) -> bool:
        return False

    @property
    def seconds_per_clip(self) -> float:
        """A rough time on one core. 0 means unknown, and keeps a shard's conditions together."""
        return 0

    @property
    def code_version(self) -> int | None:
        """The version of our own code that trains and scores it."""
        return None

    @property
    def hardware(self) -> str:
        """The processor and GPUs that it scores on, for `cost.csv`."""
        from spoofbench.detectors.timing import processor

        threads = self.resources.threads
        cpu = f"{processor()}, {threads} {'thread' if threads == 1 else 'threads'}"
        if self.wants_gpu:
            return f"{gpu_names() or 'a GPU was asked for, but nvidia-smi names none'}; {cpu}"
        # Users' code often takes any GPU that it sees, and its times would pass for a CPU's.
        if self.watched_command and gpu_names():
            return f"{cpu}; it may also have used {gpu_names()}"
        return cpu

    @property
    def receipts(self) -> list[Path]:
        """Files that a fetch job writes, and whose content decides the scores."""
        return []

    def answered(self, digests: set[str], sample_rate: int) -> set[str]:
        """The digests that it can score from stored answers, though they have no kept score."""
        return set()

    @property
    def watched_command(self) -> str | None:
        """A command line that names the user's files."""
        return self.command

    def user_files(self) -> dict[str, str]:
        """The SHA-256 of each of the user's files that decide the scores, by its path."""
        return hashes_for(self, self.watched_command, with_weights=True)

    def weight_files(self) -> dict[str, str]:
        """Like `user_files`, but `identity` uses only their content, so they may be moved."""
        return {}

    def identity(self, weight_files: dict[str, str]) -> Any:
        """What decides the scores besides the config keys. It may raise, before any work starts."""
        return self.code_version

    def check_download(self) -> None:
        """Stop if the file of `download`, which has just arrived, cannot be used."""

    def score(self, shards: Shards, job: ScoringJob) -> Scores:
        """The tables also have the columns of `timing.TIMES`."""
        from spoofbench.detectors.timing import on_hardware, timed
        from spoofbench.detectors.windows import WindowedShard

        if windows := self.windows_to_score():
            shards = [WindowedShard.of(shard, windows) for shard in shards]

        def per_clip(shard: Shard, scores: pa.Table) -> pa.Table:
            if isinstance(shard, WindowedShard):
                scores = shard.pooled(scores, self)
            return on_hardware(scores, self.hardware)

        def keep(model: Model, shard: Shard, scores: pa.Table) -> None:
            clips = shard.clips if isinstance(shard, WindowedShard) else shard
            job.keep(model, clips, per_clip(shard, scores))

        scored = zip(shards, self.score_as_given(shards, replace(job, keep=keep)), strict=True)
        yield from timed([per_clip(shard, table) for table in tables] for shard, tables in scored)

    def score_as_given(self, shards: Shards, job: ScoringJob) -> Scores:
        """Like `score`, but without windows. A table has `id` and the score columns.

        A kind that can time each clip adds `seconds`. Else the clips share the time of this call.
        """
        raise NotImplementedError

    def training_files(self) -> dict[str, str]:
        return hashes_for(self, self.train, with_weights=True)

    def training_recipe(self) -> dict[str, Any]:
        """The settings that decide a trained model."""
        return self.model_dump(include={self.key, "train_conditions", "classes"})

    def fit(self, job: TrainingJob, folder: Path) -> dict[str, Any]:
        """Write a model into `folder`, and return the entries to add to its description."""
        raise NotImplementedError
