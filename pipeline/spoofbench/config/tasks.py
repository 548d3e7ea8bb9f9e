"""Classification tasks on a manifest column, and ways to divide clips for training."""

from typing import Any, Self

from pydantic import Field, model_validator

from spoofbench.base.errors import examples
from spoofbench.base.schema import BONAFIDE, HYBRID, LABELS, SNR_CLASSES, SPEECH_CLASSES
from spoofbench.base.settings import Name, Settings, Words


class Fold(Settings):
    train: Words = Field(min_length=1, description="Values of `fold_column` to train on.")
    dev: Words = Field([], description="Values to tune on.")
    test: Words = Field(min_length=1, description="Values to test on.")

    @model_validator(mode="after")
    def _check_disjoint(self) -> Self:
        values = [*self.train, *self.dev, *self.test]
        if repeated := sorted({value for value in values if values.count(value) > 1}):
            raise ValueError(f"{examples(repeated)} is in two parts of one fold. Keep it in one.")
        return self


class Task(Settings):
    name: Name = Field(description="Default: the column.")
    column: str = Field(description="The manifest column that holds the true class.")
    classes: Words = Field(min_length=2, description="Its values. Clips with others are left out.")
    folds: list[Fold] | int | None = Field(
        None,
        description="Cross-validation inside the test split: a list of `{train, dev, test}`, "
        "or a number of folds to deal the values of `fold_column` into.",
    )
    fold_column: str = Field("speaker", description="The column whose values folds list.")

    @model_validator(mode="before")
    @classmethod
    def _name_after_column(cls, block: Any) -> Any:
        if isinstance(block, dict) and "column" in block:
            return {"name": block["column"], **block}
        return block

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(set(self.classes)) < len(self.classes):
            raise ValueError("'classes' lists a class twice. Remove one.")
        if self.folds is not None and self.fold_count < 2:
            raise ValueError("'folds' needs at least 2 folds. Leave it out to use the splits.")
        return self

    @property
    def fold_count(self) -> int:
        return self.folds if isinstance(self.folds, int) else len(self.folds or [])

    @property
    def model_folds(self) -> list[int | None]:
        """The fold of each model to train. Without folds there is one model."""
        return [*range(self.fold_count)] if self.folds else [None]


SPOOF_TASK = Task(name="spoof", column="label", classes=list(LABELS))
# Bona fide or spoof, clean or noisy. A noisy condition is scored together with the clean one.
SNR_TASK = Task(name="snr_four_class", column="snr_class", classes=list(SNR_CLASSES))
HSAD_TASK = Task(name="hsad", column="class_name", classes=list(SPEECH_CLASSES))
BUILTIN_TASKS = {task.name: task for task in (SPOOF_TASK, SNR_TASK, HSAD_TASK)}
# This is keyed by column, so that a user's own task on `label`, such as with folds, has an EER.
BONAFIDE_CLASSES = {
    SPOOF_TASK.column: (BONAFIDE,),
    SNR_TASK.column: SNR_CLASSES[:2],
    HSAD_TASK.column: SPEECH_CLASSES[:1],
}


def hsad_task(declared: list[str], makes_hybrids: bool) -> Task:
    """The task `hsad`, with only the classes that the benchmark has."""
    present = {*declared, *([SPEECH_CLASSES[HYBRID]] if makes_hybrids else [])}
    return HSAD_TASK.model_copy(update={"classes": [c for c in SPEECH_CLASSES if c in present]})


class HeldOut(Settings):
    """A trainable detector gets one more model per group. Each model is scored on each group."""

    column: str = Field(description="The manifest column that divides the clips.")
    groups: dict[Name, Words] = Field(
        min_length=1, description="A list of values, or a mapping from a group's name to values."
    )

    @model_validator(mode="before")
    @classmethod
    def _name_groups_after_values(cls, block: Any) -> Any:
        if isinstance(block, dict) and isinstance(block.get("groups"), list):
            return {**block, "groups": {str(value): [value] for value in block["groups"]}}
        return block
