"""What a bundle keeps of a user's detector: how to read its scores, and what identifies it."""

import re
from typing import Any

from pydantic import Field

from spoofbench.base import seeds
from spoofbench.base.redaction import DIGEST_DIGITS, shown_notes, shown_setting
from spoofbench.config.detectors import KINDS, Detector
from spoofbench.config.windows import Windows

# These keys say where a detector ran. They may differ between co-authors who use one detector.
ENVIRONMENT_KEYS = ("conda", "container", "interpreter")
# The digests cover the input and the arguments. Their rows are for reading, and differ by release.
SHOWN_ONLY = {"input", "arguments"}


class Bundled(Detector):
    """No config can name this kind. It holds no command, file or address, so it cannot run."""

    key = "bundled"

    was_trained: bool = False
    has_frames: bool = False
    windows: Windows | None = None
    provenance: dict[str, str] = Field({}, description="Its rows in the report.")
    digests: dict[str, str] = Field({}, description="Of each setting of its own kind.")

    @classmethod
    def of(cls, detector: Detector) -> "Bundled":
        keys = (*KINDS, "train", "frames", "conda", "container")
        given = {key: getattr(detector, key) for key in keys}
        rows = {
            key: shown_setting(key, _without_folders(text))
            for key, text in given.items()
            if text and isinstance(text, str)
        }
        rows |= detector.described()
        if detector.onnx:
            rows["input"] = detector.network.described()
        chosen = detector.model_dump(mode="json", exclude_defaults=True)
        own = detector.scoring_recipe().keys() - {*Detector.model_fields, *ENVIRONMENT_KEYS}
        return cls(
            **detector.model_dump(include=set(Detector.model_fields) - {"inputs", "resources"}),
            was_trained=detector.trainable,
            has_frames=bool(detector.uses("frames") or detector.frames),
            windows=detector.sized_windows,
            provenance=rows,
            digests={key: _digest(chosen[key]) for key in sorted(own & chosen.keys())},
        )

    @property
    def trainable(self) -> bool:
        return self.was_trained

    def uses(self, placeholder: str) -> bool:
        return placeholder == "frames" and self.has_frames

    def described(self) -> dict[str, str]:
        return self.provenance


def _without_folders(text: str) -> str:
    """Remove folders, but not from a URL: only its digest distinguishes two models on one host."""
    return text if re.search(r"\w://", text) else shown_notes(text)


def _digest(value: Any) -> str:
    plain = _without_folders(value) if isinstance(value, str) else shown_notes(value)
    return seeds.digest(plain)[:DIGEST_DIGITS]
