"""`builtin:` a baseline that the workflow trains itself."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from spoofbench.base.registry import BUILTINS
from spoofbench.config.tasks import SPOOF_TASK
from spoofbench.detectors.scorer import Scorer, Scores, ScoringJob, Shards, TrainingJob


def _output(task: str) -> dict[str, str]:
    return {"higher_is": "bonafide", "output": "llr" if task == SPOOF_TASK.name else "logit"}


class Baseline(Scorer):
    key = "builtin"
    unread = frozenset({"timeout_seconds", "score_column", "gpus"})

    builtin: str = Field(description="A baseline: `lfcc_gmm` or `mel_linear`.")

    @classmethod
    def implied_keys(cls, block: Mapping[str, Any]) -> dict[str, Any]:
        output = _output(block.get("task", SPOOF_TASK.name))
        return {**output, "threshold": 0 if output["output"] == "llr" else None}

    def check(self) -> None:
        BUILTINS.check(self.builtin)
        self.check_own_output("a built-in detector", _output(self.task))
        if self.frame_ms:
            from spoofbench.detectors.builtin import FRAME_MS

            can_locate = BUILTINS.load(self.builtin).score_frames and not self.gives_class_scores
            if not can_locate or self.frame_ms != FRAME_MS:
                raise ValueError(
                    "of the baselines only 'lfcc_gmm' scores frames, in the task 'spoof' and with "
                    f"'frame_ms: {FRAME_MS}'. Set that, or remove 'frame_ms'."
                )
        super().check()

    def uses(self, placeholder: str) -> bool:
        """With `frame_ms` it gives frame scores, as a command with `{frames}` does."""
        return placeholder == "frames" and bool(self.frame_ms)

    @property
    def gives_class_scores(self) -> bool:
        return self.task != SPOOF_TASK.name

    @property
    def trainable(self) -> bool:
        return True

    @property
    def seconds_per_clip(self) -> float:
        return 0.005

    @property
    def code_version(self) -> int:
        return BUILTINS.load(self.builtin).version

    def score_as_given(self, shards: Shards, job: ScoringJob) -> Scores:
        from spoofbench.detectors.builtin_scoring import score_with_builtin

        return score_with_builtin(self.builtin, shards, job.task, job.models, self.uses("frames"))

    def fit(self, job: TrainingJob, folder: Path) -> dict[str, Any]:
        from spoofbench.detectors.builtin_training import train

        return train(self.builtin, job.clips["train"], job.task, job.seed, folder)
