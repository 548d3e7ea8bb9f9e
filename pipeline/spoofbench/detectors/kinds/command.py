"""`command:` a program of the user's, with an optional `train` command."""

from pathlib import Path
from typing import Any

from pydantic import Field

from spoofbench.base.settings import PathText
from spoofbench.detectors.scorer import Scorer, Scores, ScoringJob, Shards, TrainingJob
from spoofbench.shell import placeholders
from spoofbench.shell.environment import check_environment


class Command(Scorer):
    key = "command"
    incidental = Scorer.incidental | {"train"}

    command: str = Field(description="Runs once per shard and condition.")
    train: str | None = Field(None, description="A command that fills {model} from {manifest}.")
    corpus_ids: bool = Field(
        False,
        description="Hand `command` the corpus's ids and order, which can reveal the labels.",
    )
    conda: PathText | None = Field(None, description="The name or folder of a conda environment.")
    container: PathText | None = Field(None, description="An Apptainer image.")

    def check(self) -> None:
        super().check()
        check_environment(self)
        placeholders.check("command", self.command, placeholders.SCORING)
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
    def trainable(self) -> bool:
        return self.train is not None

    @property
    def sees_ids(self) -> bool:
        return self.corpus_ids

    @property
    def loads_once(self) -> bool:
        """Off by default: scratch must hold all conditions."""
        return bool(self.load_once)

    def score_as_given(self, shards: Shards, job: ScoringJob) -> Scores:
        from spoofbench.detectors.command_scoring import score_with_command

        yield from score_with_command(self, shards, job)

    def training_recipe(self) -> dict[str, Any]:
        keys = {"train", "train_conditions", "classes", "conda", "container"}
        return self.model_dump(include=keys)

    def fit(self, job: TrainingJob, folder: Path) -> dict[str, Any]:
        from spoofbench.detectors.command_training import train_with_command

        train_with_command(self, job, folder)
        return {}
