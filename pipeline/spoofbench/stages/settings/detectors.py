"""Of the stages that train and score."""

from pathlib import Path
from typing import Any

from pydantic import Field

from spoofbench.config.detectors import Detector, Model
from spoofbench.config.tasks import HeldOut, Task
from spoofbench.shell.placeholders import SCORE_PATH, fill_path
from spoofbench.stages.settings.base import (
    Hashes,
    OfBenchmark,
    OfCondition,
    StageSettings,
)


class TrainSettings(OfBenchmark):
    stage = "train"
    repeatable = False
    incidental = frozenset({"detector", "splits"})

    detector: Detector
    task: Task
    model: Model
    fold: int | None = None
    held_out: HeldOut | None = None
    group: str | None = None
    splits: list[str]
    feature: str | None = None
    seed: int
    files: Hashes = Field({})

    @property
    def place(self) -> tuple[str, ...]:
        return self.benchmark, self.detector.name, Path(str(self.model.folder)).name

    def recipe(self) -> dict[str, Any]:
        keys = {"builtin", "train", "train_conditions", "classes", "conda", "container"}
        return {**super().recipe(), "detector": self.detector.model_dump(include=keys)}


class _Scoring(OfCondition):
    repeatable = False
    incidental = frozenset({"detector"})

    detector: Detector
    task: Task
    allow_missing: bool = False
    files: Hashes = Field({})

    def recipe(self) -> dict[str, Any]:
        return {**super().recipe(), "detector": self.detector.scoring_recipe()}


class FetchModelSettings(StageSettings):
    stage = "fetch_model"
    incidental = frozenset({"detector"})

    resource: str
    detector: Detector

    @property
    def place(self) -> tuple[str, ...]:
        return (self.resource,)


class DetectSettings(_Scoring):
    stage = "detect"
    incidental = frozenset({"detector", "weights"})

    shard: str
    models: list[Model]
    feature: str | None = None
    weights: Hashes = Field({})
    """A user's ONNX files. `depends_on` has their content, so that moving them rescores nothing."""

    @property
    def place(self) -> tuple[str, str, str, str, str]:
        return self.benchmark, self.detector.name, self.split, self.condition, self.shard


class ImportSettings(_Scoring):
    stage = "import_scores"

    @property
    def place(self) -> tuple[str, str, str, str]:
        return self.benchmark, self.detector.name, self.split, self.condition

    def path(self, pattern: str) -> str:
        """The detector's `scores` or `frames` for this split and condition."""
        return fill_path(pattern, self.model_dump(include=set(SCORE_PATH)))
