"""`scores:` files that were made elsewhere. The stage `import_scores` reads them."""

from pathlib import Path

from pydantic import Field

from spoofbench.base.errors import SpoofbenchError, examples, suggest
from spoofbench.base.settings import PathText, path_of
from spoofbench.config.detectors import Detector
from spoofbench.shell.placeholders import PLACEHOLDER, SCORE_PATH, fill_path


class ScoreFiles(Detector):
    key = "scores"
    unread = frozenset({"timeout_seconds", "resources"})

    scores: PathText = Field(
        description="Scores made elsewhere: the file that answers a scoring or blind export, "
        "or a path with {benchmark}, {split}, {condition}."
    )
    frames: PathText | None = Field(
        None, description="Frame scores or intervals, with the same placeholders."
    )
    allow_extra: bool = Field(
        False, description="Ignore ids in `scores` that the split lacks, as after `limit`."
    )

    def check(self) -> None:
        super().check()
        for key, path in (("scores", self.scores), ("frames", self.frames)):
            for name in PLACEHOLDER.findall(path or ""):
                if name not in SCORE_PATH:
                    hint = suggest(name, SCORE_PATH)
                    raise ValueError(f"'{key}' has the unknown placeholder {{{name}}}. {hint}")

    @property
    def is_one_path(self) -> bool:
        """Whether `scores` is the same for all splits and conditions of a benchmark."""
        return {"split", "condition"}.isdisjoint(PLACEHOLDER.findall(self.scores))

    def check_conditions(self, conditions: list[str], where: str) -> None:
        # A single file may cover a whole export. Only its content shows that, in `import_scores`.
        if not self.is_one_path:
            self.check_path_per_condition(conditions, where)

    def check_path_per_condition(self, conditions: list[str], where: str) -> None:
        for key, path in (("scores", self.scores), ("frames", self.frames)):
            if path and len(conditions) > 1 and "condition" not in PLACEHOLDER.findall(path):
                raise ValueError(
                    f"{where}: '{key}' gives {path} to {len(conditions)} conditions "
                    f"({examples(conditions)}), and a file counts only for the audio that it was "
                    "made on. Score the list of 'spoofbench export scoring' under its own names, "
                    "or put {condition} in the path, or name that one condition in the detector's "
                    "'conditions'."
                )

    def paths(self, part: tuple[str, str, str]) -> list[str]:
        """Its files for one benchmark, split and condition."""
        return [_filled(pattern, part) for pattern in (self.scores, self.frames) if pattern]

    def path(self, pattern: str, part: tuple[str, str, str]) -> Path:
        """Its `scores` or `frames` for one benchmark, split and condition."""
        return path_of(_filled(pattern, part))

    def existing(self, pattern: str, part: tuple[str, str, str]) -> Path:
        if not (path := self.path(pattern, part)).exists():
            raise SpoofbenchError(
                f"{self.title}: {path} does not exist. Put the file there, or narrow the "
                "detector's 'benchmarks'. 'spoofbench export scoring' writes the audio to score."
            )
        return path


def _filled(pattern: str, part: tuple[str, str, str]) -> str:
    return fill_path(pattern, dict(zip(("benchmark", "split", "condition"), part, strict=True)))
