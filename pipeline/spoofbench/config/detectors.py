"""A detector: a command, score files made elsewhere, or a built-in baseline."""

from typing import Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from spoofbench.config.tasks import SPOOF_TASK
from spoofbench.settings import Name, Settings, Splits, Words


class Resources(Settings):
    threads: PositiveInt = Field(1, description="Cores for one job.")
    mem_mb: PositiveInt = Field(4000, description="Memory for one job.")
    runtime: PositiveInt = Field(240, description="Minutes that the cluster is asked for.")
    gpus: int = Field(0, ge=0, description="GPUs for one job.")
    partition: str | None = Field(None, description="The SLURM partition.")


class Detector(Settings):
    name: Name
    command: str | None = Field(None, description="Runs once a shard.")
    scores: str | None = Field(
        None, description="Scores made elsewhere: a path with {benchmark}, {split}, {condition}."
    )
    builtin: str | None = Field(None, description="A built-in baseline.")
    train: str | None = Field(None, description="A command that fills {model} from {manifest}.")

    higher_is: Literal["bonafide", "spoof"] | None = Field(
        None, description="What a higher score means. Required wherever one score a clip is given."
    )
    output: Literal["score", "probability", "logit", "llr", "label", "reliability"] = Field(
        "score", description="What the numbers are."
    )
    threshold: float | None = Field(None, description="The decision threshold, as a raw score.")
    task: str = Field(SPOOF_TASK.name, description="`spoof`, `snr_four_class`, `hsad` or your own.")
    classes: Words | None = Field(
        None, description="The task's classes in the order of the detector's output columns."
    )
    score_column: str | None = Field(None, description="The column to use, where there are two.")
    frame_ms: PositiveFloat | None = Field(None, description="The hop of the scores in {frames}.")

    benchmarks: Words | None = Field(None, description="Default: every benchmark.")
    splits: Splits = Field(["dev", "test"], min_length=1, description="Splits to score.")
    features: str | None = Field(None, description="The set that {features} means. Default: first.")
    train_on: Words | None = Field(
        None, description="Benchmarks to train one model each on. Default: the one being scored."
    )
    train_conditions: Words = Field(["clean"], min_length=1, description="Conditions to train on.")

    inputs: Words = Field([], description="Files or folders whose change rescores.")
    timeout_seconds: PositiveFloat | None = Field(None, description="Limit for one command.")
    resources: Resources = Field(default_factory=Resources)
    conda: str | None = Field(None, description="The name or folder of a conda environment.")
    container: str | None = Field(None, description="An Apptainer image.")

    @model_validator(mode="before")
    @classmethod
    def _fill_builtin(cls, block: Any) -> Any:
        if isinstance(block, dict) and block.get("builtin"):
            binary = block.get("task", SPOOF_TASK.name) == SPOOF_TASK.name
            return {"higher_is": "bonafide", "output": "llr" if binary else "logit", **block}
        return block

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(way is not None for way in (self.command, self.scores, self.builtin)) != 1:
            raise ValueError("give exactly one of 'command', 'scores' and 'builtin'.")
        one_score = self.task == SPOOF_TASK.name and self.output != "label" and not self.classes
        if one_score and self.higher_is is None:
            raise ValueError(
                "add 'higher_is: bonafide' or 'higher_is: spoof'. "
                "There is no default, because the field uses both."
            )
        return self

    @property
    def trainable(self) -> bool:
        return self.builtin is not None or self.train is not None

    def uses(self, placeholder: str) -> bool:
        """Whether `command` has `{placeholder}`."""
        return f"{{{placeholder}}}" in (self.command or "")

    def reading_settings(self) -> dict[str, Any]:
        """What a scoring job depends on: a change in any other key rescores nothing."""
        unused = {"benchmarks", "splits", "resources", "timeout_seconds", "threshold", "higher_is"}
        return self.model_dump(mode="json", exclude=unused)


class Model(Settings):
    """One trained model, as the score shards and `metrics.csv` name it."""

    trained_on: str = ""
    """A benchmark, `benchmark:group` for a held-out group, or empty for an untrained detector."""
    fold: str = ""
    folder: str | None = None
