"""What the kinds `model` and `onnx` share: an ONNX file that onnxruntime runs."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from spoofbench.base.errors import SpoofbenchError, notify
from spoofbench.config.tasks import BONAFIDE_CLASSES, Task
from spoofbench.corpora.download.checksums import parse_checksum
from spoofbench.detectors.onnx import weights
from spoofbench.detectors.scorer import Scorer, Scores, ScoringJob, Shards

MOST_BATCH = 1024


class OnnxDetector(Scorer):
    incidental = Scorer.incidental | {"checksum", "batch_size"}
    unread = frozenset({"timeout_seconds"})
    runtime_follows_cost = shares_clips_among_threads = True

    checksum: Annotated[str, AfterValidator(parse_checksum)] | None = Field(
        None, description="Of the ONNX file, such as `sha256:...`. Replaces a model's pinned one."
    )
    input_name: str | None = Field(
        None, description="The input of samples. Default: the only one but for masks and lengths."
    )
    output_name: str | None = Field(
        None, description="The graph's output. Default: the only one, or else `logits`."
    )
    batch_size: int | None = Field(
        None, ge=1, le=MOST_BATCH, description="Clips per call. Default: 1, or 16 on a GPU."
    )

    @property
    def own_file(self) -> str | None:
        """The file as the config names it. None if it is downloaded."""
        raise NotImplementedError

    @property
    def path(self) -> Path:
        if self.download:
            return weights.download_path(self.download)
        return Path(str(self.own_file)).expanduser()

    def check(self) -> None:
        super().check()
        if self.output == "label" or self.score_column or self.frame_ms:
            raise ValueError(
                "an ONNX file gives one score, or one value per class. Remove 'output: label', "
                "'score_column' and 'frame_ms', or run it with a 'command'."
            )
        if not (self.classes or self.higher_is):
            raise ValueError("add 'classes', in the order of its values, or 'higher_is'.")

    def check_task(self, task: Task) -> None:
        if not self.classes and task.column not in BONAFIDE_CLASSES:
            raise SpoofbenchError(
                f"{self.title} gives one score per clip, and task '{task.name}' needs one per "
                "class. List the 'classes' of an 'onnx' file, or remove 'task'."
            )

    def weight_files(self) -> dict[str, str]:
        return weights.own_files(self, self.own_file) if self.own_file else {}

    def identity(self, weight_files: dict[str, str]) -> dict[str, Any]:
        """Tries the file. One that is still to be downloaded is tried when it arrives."""
        from spoofbench.detectors.onnx.graph import Graph, has_cuda, require_cuda

        if self.wants_gpu:
            require_cuda(self)
        elif has_cuda():
            notify(f"{self.title} runs on the CPU. For a GPU, add 'resources: {{gpus: 1}}'.")
        contents = [f"sha256:{digest}" for digest in weight_files.values()]
        chosen = {key: value for key, value in asdict(self.network).items() if value is not None}
        if not self.download or weights.is_downloaded(self.download):
            (graph := Graph(self.path, self)).probe()
            # Release 2 gave such a graph one sample per clip, and those scores must not be reused.
            if self.own_file and graph.inputs.samples.shape[-1] == 1:
                chosen["channel_last"] = True
        return {**chosen, "weights": contents or [self.expected_checksum]}

    def check_download(self) -> None:
        from spoofbench.detectors.onnx.graph import Graph

        Graph(self.path, self).probe()

    def score_as_given(self, shards: Shards, job: ScoringJob) -> Scores:
        from spoofbench.detectors.onnx.scoring import score_with_onnx

        return score_with_onnx(self, shards, job)
