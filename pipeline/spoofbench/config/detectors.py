"""A detector: a command, score files made elsewhere, or a built-in baseline."""

from typing import Any, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from spoofbench.base.errors import suggest
from spoofbench.base.registry import BUILTINS
from spoofbench.base.settings import Name, Paths, PathText, Settings, Splits, Words
from spoofbench.config.tasks import SPOOF_TASK
from spoofbench.shell import placeholders
from spoofbench.shell.caller import Resources


def _builtin_output(task: str) -> dict[str, str]:
    return {"higher_is": "bonafide", "output": "llr" if task == SPOOF_TASK.name else "logit"}


class Detector(Settings):
    name: Name = Field(description="Names its scores and its rows in the report.")
    command: str | None = Field(None, description="Runs once a shard.")
    scores: PathText | None = Field(
        None, description="Scores made elsewhere: a path with {benchmark}, {split}, {condition}."
    )
    frames: PathText | None = Field(
        None, description="Beside `scores`: frame scores or intervals, with the same placeholders."
    )
    allow_extra: bool = Field(
        False, description="Ignore ids in `scores` that the split lacks, as after `limit`."
    )
    builtin: str | None = Field(None, description="A baseline: `lfcc_gmm` or `mel_linear`.")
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

    inputs: Paths = Field(
        [], description="Files or folders whose change rescores, beside files in the command."
    )
    timeout_seconds: PositiveFloat | None = Field(None, description="Limit for one command.")
    resources: Resources = Field(default_factory=Resources)
    conda: PathText | None = Field(None, description="The name or folder of a conda environment.")
    container: PathText | None = Field(None, description="An Apptainer image.")

    @model_validator(mode="before")
    @classmethod
    def _fill_builtin(cls, block: Any) -> Any:
        if isinstance(block, dict) and block.get("builtin"):
            output = _builtin_output(block.get("task", SPOOF_TASK.name))
            return {**output, "threshold": 0 if output["output"] == "llr" else None, **block}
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
        self._check_keys_apply()
        if self.builtin is not None:
            self._check_builtin(self.builtin)
        if self.command is not None:
            self._check_commands(self.command)
        for key, path in (("scores", self.scores), ("frames", self.frames)):
            for name in placeholders.PLACEHOLDER.findall(path or ""):
                if name not in placeholders.SCORE_PATH:
                    hint = suggest(name, placeholders.SCORE_PATH)
                    raise ValueError(f"'{key}' has the unknown placeholder {{{name}}}. {hint}")
        return self

    def _check_keys_apply(self) -> None:
        needs = {"command": ("train", "conda", "container"), "scores": ("frames", "allow_extra")}
        for needed, keys in needs.items():
            for key in keys:
                if getattr(self, key) and getattr(self, needed) is None:
                    raise ValueError(f"'{key}' applies only beside '{needed}'. Remove it.")
        if self.conda and self.container:
            raise ValueError("give 'conda' or 'container', not both.")
        if self.conda and self.conda.endswith((".yaml", ".yml")):
            raise ValueError(
                "'conda' is the name or folder of an existing environment. "
                f"Create one with 'conda env create --file {self.conda}'."
            )
        if self.train_on and not self.trainable:
            raise ValueError("'train_on' needs 'train' or 'builtin'. Add one, or remove it.")

    def _check_builtin(self, builtin: str) -> None:
        BUILTINS.check(builtin)
        for key, value in {**_builtin_output(self.task), "classes": None}.items():
            if getattr(self, key) != value:
                raise ValueError(f"a built-in detector decides its own '{key}'. Remove the key.")

    def _check_commands(self, command: str) -> None:
        placeholders.check("command", command, placeholders.SCORING)
        if not self.uses("scores"):
            raise ValueError("'command' has no {scores}. Add it where the output file is named.")
        if self.train is None:
            if self.uses("model"):
                raise ValueError(
                    "{model} is the folder that 'train' fills. Add 'train', or write the "
                    "checkpoint's path in the command and list it in 'inputs'."
                )
            return
        placeholders.check("train", self.train, placeholders.TRAINING)
        if not (self.trains_with("model") and self.uses("model")):
            raise ValueError(
                "put {model} in both 'train' and 'command': it is the folder that passes "
                "from one to the other."
            )

    @property
    def title(self) -> str:
        return f"Detector '{self.name}'"

    @property
    def trainable(self) -> bool:
        return self.builtin is not None or self.train is not None

    def uses(self, placeholder: str) -> bool:
        """Whether `command` has `{placeholder}`."""
        return placeholder in placeholders.named_in(self.command)

    def trains_with(self, *names: str) -> bool:
        """Whether `train` has any of these placeholders."""
        return not placeholders.named_in(self.train).isdisjoint(names)

    @property
    def tunes_only(self) -> bool:
        """`train` reads development clips alone, so it needs no training split."""
        names = placeholders.TRAINING_DATA
        return self.trains_with(*placeholders.DEV_DATA) and not self.trains_with(
            *names, "benchmark"
        )

    def scoring_recipe(self) -> dict[str, Any]:
        """The settings that decide the stored scores. A change in any other rescores nothing."""
        unused = {"benchmarks", "splits", "resources", "timeout_seconds", "threshold", "higher_is"}
        # These act through the content of files: the model's, the features', the user's own.
        unused |= {"train", "train_on", "train_conditions", "features", "inputs"}
        return {
            **self.model_dump(mode="json", exclude=unused, exclude_defaults=True),
            "output": self.output == "label",
            "one_score": self.higher_is is not None,
        }


class Model(Settings):
    """One trained model, as the score shards and `metrics.csv` name it."""

    trained_on: str = ""
    """A benchmark, `benchmark:group` for a held-out group, or empty for an untrained detector."""
    fold: str = ""
    folder: str | None = None
