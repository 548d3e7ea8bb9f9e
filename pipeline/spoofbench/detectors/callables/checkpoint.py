"""A checkpoint as transformers saves it: its files, and what they say without loading it."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import label_of

CONFIG, EXTRACTOR, PROCESSOR = "config.json", "preprocessor_config.json", "processor_config.json"
# The defaults of transformers, for keys that a file leaves out.
DEFAULT_LABEL_COUNT, DEFAULT_RATE = 2, 16_000
AST_HOP_SAMPLES = 160
OWN_CODE = "load it with your own code under 'python'"


def needed_files(names: Iterable[str], trusted: bool) -> tuple[list[str], list[str]]:
    """The needed files of a repository: first its settings and code, then its weights."""
    top = sorted(name for name in names if "/" not in name and not name.startswith("."))
    small = [name for name in top if name.endswith((".json", ".py") if trusted else ".json")]
    weights = [name for name in top if name.endswith(".safetensors")]
    pickled = [name for name in top if name.endswith(".bin") and "model" in name]
    return small, weights or pickled


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    title: str
    """The text that error messages start with."""

    def _read(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / name).read_bytes()))
        except FileNotFoundError:
            raise SpoofbenchError(
                f"{self.title} has no {name}. Save both the model and its feature extractor with "
                f"save_pretrained, or {OWN_CODE}."
            ) from None
        except (ValueError, TypeError) as error:
            raise SpoofbenchError(
                f"{self.title}: its {name} holds no settings ({error}). Save or copy it again."
            ) from None

    def _extractor(self) -> dict[str, Any]:
        """The feature extractor's settings. A copy in the processor's file takes precedence."""
        processor = self._read(PROCESSOR) if (self.folder / PROCESSOR).exists() else {}
        return processor.get("feature_extractor") or self._read(EXTRACTOR)

    @property
    def sample_rate(self) -> int:
        rate = self._extractor().get("sampling_rate", DEFAULT_RATE)
        if not re.fullmatch(r"[1-9]\d*(\.0)?", str(rate)):
            raise SpoofbenchError(
                f"{self.title}: its 'sampling_rate' is {rate!r}. Give it in Hz, in {EXTRACTOR}."
            )
        return int(float(rate))

    @property
    def most_samples(self) -> int | None:
        """The length to which the feature extractor cuts a clip, if it is known to do so."""
        match self._extractor():
            case {"feature_extractor_type": "WhisperFeatureExtractor", "chunk_length": int(length)}:
                return length * self.sample_rate
            case {"feature_extractor_type": "ASTFeatureExtractor", "max_length": int(frames)}:
                return frames * AST_HOP_SAMPLES
        return None

    @property
    def labels(self) -> list[str]:
        """The label names, in the order of the model's outputs."""
        config = self._read(CONFIG)
        if named := config.get("id2label"):
            if not (isinstance(named, dict) and all(map(str.isdecimal, named))):
                raise SpoofbenchError(
                    f"{self.title}: in {CONFIG}, 'id2label' must map each output's number to its "
                    'label, as in {"0": "real", "1": "fake"}.'
                )
            return [str(named[place]) for place in sorted(named, key=int)]
        return [f"LABEL_{place}" for place in range(config.get("num_labels", DEFAULT_LABEL_COUNT))]

    def check(self, weights: list[str], trusted: bool) -> None:
        config = self._read(CONFIG)
        if not weights:
            raise SpoofbenchError(
                f"{self.title} has no model.safetensors or pytorch_model.bin. Name a checkpoint "
                f"that transformers saved, or {OWN_CODE}."
            )
        # Without trust, transformers may silently use its own class in place of the model's code.
        if (config.get("auto_map") or self._extractor().get("auto_map")) and not trusted:
            raise SpoofbenchError(
                f"{self.title} brings code of its own. Read it and, if you trust it, set "
                "'trust_remote_code: true'."
            )
        saved_as = config.get("architectures") or []
        if saved_as and not trusted and not any("Classif" in name for name in saved_as):
            raise SpoofbenchError(
                f"{self.title} was saved as a {examples(saved_as)}, so it has no weights for a "
                f"classifier's head. Name a fine-tuned checkpoint, or {OWN_CODE}."
            )
        is_exclusive = config.get("problem_type") in (None, "single_label_classification")
        if not is_exclusive or len(self.labels) < 2:
            raise SpoofbenchError(
                f"{self.title} does not choose among two or more labels, so its outputs are no "
                f"probabilities of classes. To score with it, {OWN_CODE}."
            )

    def groups(self, given: Mapping[str, str], classes: Iterable[str]) -> list[list[int]]:
        """For each class, the indices of the model's outputs that belong to it."""
        labels = self.labels
        if unknown := [name for name in given if name not in labels]:
            raise SpoofbenchError(
                f"{self.title} has no label '{unknown[0]}'. Its labels are {examples(labels, 30)}. "
                "Correct 'labels'."
            )
        meanings = [given.get(label) or label_of(label) for label in labels]
        groups = {name: [at for at, m in enumerate(meanings) if m == name] for name in classes}
        if unclear := [name for name, m in zip(labels, meanings, strict=True) if m not in groups]:
            example = ", ".join(f"{json.dumps(label)}: ..." for label in unclear[:30])
            raise SpoofbenchError(
                f"{self.title} does not say what these labels mean. Look them up in its model "
                f"card, and add 'labels: {{{example}}}' with {' or '.join(groups)} for each."
            )
        if empty := [name for name, group in groups.items() if not group]:
            raise SpoofbenchError(
                f"{self.title}: none of its labels ({examples(labels, 30)}) means {empty[0]}. "
                "Correct 'labels'."
            )
        return list(groups.values())
