"""`hf:` an audio classifier of transformers, from the Hugging Face hub or a folder."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationInfo, field_validator

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import BONAFIDE, LABELS, label_of
from spoofbench.base.settings import PathText, path_of
from spoofbench.config.tasks import SPOOF_TASK
from spoofbench.detectors.callables import hub_classifier
from spoofbench.detectors.callables.checkpoint import Checkpoint, needed_files
from spoofbench.detectors.callables.detector import LoadedDetector
from spoofbench.detectors.callables.hub_download import HubRepository
from spoofbench.detectors.sample_scorer import TRIAL_SECONDS
from spoofbench.shell.watched import hash_of

THRESHOLDS = {"probability": 0.5, "logit": 0}


class HubModel(LoadedDetector):
    key = "hf"
    # A checkpoint is identified by its content, so naming the pinned revision rescores nothing.
    incidental = LoadedDetector.incidental | {"hf", "revision"}

    hf: PathText = Field(
        min_length=1, description="An audio classifier: `owner/name` on the hub, or a folder."
    )
    revision: str | None = Field(
        None, min_length=1, description="A commit, tag or branch. Default: `main` at first use."
    )
    labels: dict[str, str] = Field(
        {}, description="The class of each of its labels. `real`, `fake` and the like are known."
    )
    trust_remote_code: bool = Field(False, description="Run the code that comes with it.")

    @field_validator("labels")
    @classmethod
    def _in_our_words(cls, labels: dict[str, str], info: ValidationInfo) -> dict[str, str]:
        if info.data.get("task") != SPOOF_TASK.name:
            return labels
        return {label: label_of(meaning) or meaning for label, meaning in labels.items()}

    @classmethod
    def implied_keys(cls, block: Mapping[str, Any]) -> dict[str, Any]:
        if block.get("task", SPOOF_TASK.name) == SPOOF_TASK.name:
            output = block.get("output", "probability")
            return {
                "higher_is": BONAFIDE,
                "output": output,
                "threshold": THRESHOLDS.get(str(output)),
            }
        labels = block.get("labels")
        meanings = map(str, labels.values()) if isinstance(labels, dict) else []
        return {"output": "probability", "classes": sorted(set(meanings))}

    def check(self) -> None:
        if self.task == SPOOF_TASK.name:
            if self.higher_is != BONAFIDE or self.classes or self.output not in THRESHOLDS:
                raise ValueError(
                    "'hf' gives the probability of bona fide, or with 'output: logit' its log "
                    "odds. Remove 'higher_is', 'classes' and any other 'output'."
                )
            if wrong := [meaning for meaning in self.labels.values() if meaning not in LABELS]:
                raise ValueError(f"'labels' leads to bonafide or spoof, not to '{wrong[0]}'.")
        elif not self.classes or self.higher_is or self.output != "probability":
            raise ValueError(
                f"in task '{self.task}', 'hf' gives the probability of each class. Give the class "
                "of every label in 'labels', and no 'higher_is' or 'output'."
            )
        if self.sample_rate:
            raise ValueError("the model's feature extractor decides the 'sample_rate'. Remove it.")
        super().check()

    @property
    def repository(self) -> HubRepository | None:
        """The repository on the hub, or None if `hf` names a folder."""
        is_name = re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", self.hf, re.ASCII)
        if not is_name or Path(self.hf).is_dir():
            return None
        return HubRepository(self.hf, self.revision or "main", self.trust_remote_code)

    @property
    def receipts(self) -> list[Path]:
        return [self.repository.receipt] if self.repository else []

    def described(self) -> dict[str, str]:
        labels = ", ".join(f"{label}: {meaning}" for label, meaning in self.labels.items())
        rows = {
            "revision": self.repository and self.repository.used_commit(),
            "labels": labels,
            "trust_remote_code": "true" if self.trust_remote_code else None,
        }
        clip = super().described()["input"] if self.window else "the clip"
        rows["input"] = f"{clip}, through its feature extractor, which may cut a long one"
        return {key: text for key, text in rows.items() if text}

    def _checkpoint(self, folder: Path) -> Checkpoint:
        return Checkpoint(folder, f"{self.title}: {self.hf}")

    def check_checkpoint(self, folder: Path, weights: list[str]) -> None:
        checkpoint = self._checkpoint(folder)
        checkpoint.check(weights, self.trust_remote_code)
        checkpoint.groups(self.labels, self.classes or LABELS)
        try:
            if self.windows:
                self.windows.fitted(checkpoint.most_samples, checkpoint.sample_rate)
        except ValueError as cause:
            raise SpoofbenchError(f"{checkpoint.title}: {cause}") from None

    def weight_files(self) -> dict[str, str]:
        if self.repository:
            return {}
        if not (folder := self._folder()).is_dir():
            raise SpoofbenchError(
                f"{self.title}: '{self.hf}' is no folder, and no name on the hub such as "
                f"owner/name. Correct 'hf'; a relative path starts from {Path.cwd()}."
            )
        if self.revision:
            raise SpoofbenchError(
                f"{self.title}: {self.hf} is a folder here, which has no 'revision'. Remove the "
                "key or, if you mean the hub, move the folder."
            )
        names = (path.name for path in folder.iterdir())
        small, weights = needed_files(names, self.trust_remote_code)
        self.check_checkpoint(folder, weights)
        return {str(folder / name): hash_of(str(folder / name)) for name in (*small, *weights)}

    def identity(self, weight_files: dict[str, str]) -> Any:
        return [self.output, {Path(file).name: digest for file, digest in weight_files.items()}]

    def _folder(self) -> Path:
        return self.repository.fetched()[0] if self.repository else path_of(self.hf)

    def rate_taken(self) -> int:
        return self._checkpoint(self._folder()).sample_rate

    def loader(self, scratch: Path) -> tuple[Path, str, dict[str, Any]]:
        folder = self._folder()
        if repository := self.repository:
            for name, digest in repository.fetched()[1].items():
                if hash_of(str(folder / name)) != digest:
                    raise SpoofbenchError(
                        f"{folder / name} is missing or damaged. Delete {repository.receipt}, and "
                        "run again to fetch it."
                    )
            # Another detector may have fetched it, and then only that one's labels were checked.
            self.check_checkpoint(folder, needed_files(repository.fetched()[1], False)[1])
        checkpoint = self._checkpoint(folder)
        rate = checkpoint.sample_rate
        arguments = {
            "folder": str(folder),
            "groups": checkpoint.groups(self.labels, self.classes or LABELS),
            "output": "classes" if self.classes else self.output,
            "gpu": self.wants_gpu,
            "trusted": self.trust_remote_code,
            "trial": [self.batch_size or 1, self.window or TRIAL_SECONDS * rate, rate],
        }
        return Path(shutil.copy(hub_classifier.__file__, scratch)), "load", arguments
