"""What the kinds `model` and `onnx` share: an ONNX file that onnxruntime runs."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from spoofbench.base.errors import notify
from spoofbench.base.settings import path_of
from spoofbench.corpora.download.checksums import parse_checksum
from spoofbench.detectors.onnx import weights
from spoofbench.detectors.sample_scorer import MOST_BATCH, SampleScorer
from spoofbench.detectors.scorer import Scores, ScoringJob, Shards


class OnnxDetector(SampleScorer):
    incidental = SampleScorer.incidental | {"checksum"}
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
        return path_of(str(self.own_file))

    def weight_files(self) -> dict[str, str]:
        return weights.own_files(self, self.own_file) if self.own_file else {}

    def identity(self, weight_files: dict[str, str]) -> dict[str, Any]:
        """Also test-runs the file. A file that is not downloaded yet is tested when it arrives."""
        from spoofbench.detectors.onnx.graph import Graph, has_cuda, require_cuda

        if self.wants_gpu:
            require_cuda(self)
        elif has_cuda():
            notify(f"{self.title} runs on the CPU. For a GPU, add 'resources: {{gpus: 1}}'.")
        contents = [f"sha256:{digest}" for digest in weight_files.values()]
        chosen = {key: value for key, value in asdict(self.network).items() if value is not None}
        if not self.download or weights.is_downloaded(self.download):
            (graph := Graph(self)).probe()
            # Release 2 gave such a graph one sample per clip, and those scores must not be reused.
            if self.own_file and graph.inputs.samples.shape[-1] == 1:
                chosen["channel_last"] = True
            if graph.is_of_transformers and self.network.normalise:
                chosen["epsilon"] = graph.epsilon
        return {**chosen, "weights": contents or [self.expected_checksum]}

    def check_download(self) -> None:
        from spoofbench.detectors.onnx.graph import Graph

        Graph(self).probe()

    def score_as_given(self, shards: Shards, job: ScoringJob) -> Scores:
        from spoofbench.detectors.onnx.scoring import score_with_onnx

        return score_with_onnx(self, shards, job)
