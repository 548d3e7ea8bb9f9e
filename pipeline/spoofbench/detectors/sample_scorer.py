"""What ONNX files and callables share: they take a clip's samples, and return numbers."""

from collections.abc import Iterable, Sequence
from math import isfinite
from typing import TYPE_CHECKING

import pyarrow as pa

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.progress import with_progress
from spoofbench.base.schema import SECONDS
from spoofbench.config.tasks import BONAFIDE_CLASSES, Task
from spoofbench.detectors.scorer import Scorer, ScoringJob

if TYPE_CHECKING:
    from spoofbench.detectors.shard import Shard

MOST_BATCH = 1024
# The length of a made-up clip for a trial call, where no window sets it.
TRIAL_SECONDS = 4
Output = tuple[str, Sequence[float], float]
"""A clip's id, its score (or one value for each of `classes`), and the seconds it took."""


class SampleScorer(Scorer):
    incidental = Scorer.incidental | {"batch_size"}

    def check(self) -> None:
        super().check()
        if self.output == "label" or self.score_column or self.frame_ms:
            raise ValueError(
                f"'{self.key}' gives one score, or one value per class. Remove 'output: label', "
                "'score_column' and 'frame_ms', or run it with a 'command'."
            )
        if not (self.classes or self.higher_is):
            raise ValueError("add 'classes', in the order of its values, or 'higher_is'.")

    def check_task(self, task: Task) -> None:
        if not self.classes and task.column not in BONAFIDE_CLASSES:
            raise SpoofbenchError(
                f"{self.title} gives one score per clip, and task '{task.name}' needs one per "
                "class. Remove 'task' or, if the model is your own, list its 'classes'."
            )

    def collect(self, outputs: Iterable[Output], shard: "Shard", job: ScoringJob) -> pa.Table:
        """The shard's scores. They are kept as they come, so that a failure does not lose them."""
        from spoofbench.detectors.once import saving

        places = {"score": 0}
        if self.classes:
            places = {f"score_{name}": self.classes.index(name) for name in job.task.classes}
        scored: dict[str, dict[str, float]] = {}
        outputs = with_progress(outputs, len(shard.ids), f"{self.name}, {shard.audio}")
        with saving(lambda: job.keep(job.models[0], shard, shard.score_table(scored))):
            for clip, values, seconds in outputs:
                if all(map(isfinite, values)):
                    scored[clip] = {n: values[at] for n, at in places.items()} | {SECONDS: seconds}
                elif not job.allow_missing:
                    raise SpoofbenchError(
                        f"{self.title} gives NaN or infinity for clip {clip} in {shard.audio}. "
                        "Mend the model, or set 'on_error: skip' to leave such clips out."
                    )
        return shard.score_table(scored)
