"""Score shards with an ONNX file that is loaded once."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from spoofbench.audio.pcm import Pcm, to_float
from spoofbench.audio.resample import resample
from spoofbench.base.errors import SpoofbenchError, notify
from spoofbench.detectors.onnx import weights
from spoofbench.detectors.onnx.detector import OnnxDetector
from spoofbench.detectors.onnx.graph import Graph, TooShort
from spoofbench.detectors.sample_scorer import Output
from spoofbench.detectors.scorer import Scores, ScoringJob, Shards
from spoofbench.detectors.shard import Shard
from spoofbench.shell.watched import check_files
from spoofbench.store import layout

BATCHES_PER_WORKER = 4


def score_with_onnx(detector: OnnxDetector, shards: Shards, job: ScoringJob) -> Scores:
    if detector.download and not weights.is_downloaded(detector.download):
        receipt = layout.receipt(weights.resource_of(detector.download))
        raise SpoofbenchError(
            f"{detector.path} is missing or damaged. Delete {receipt}, and run again to fetch it."
        )
    graph = Graph(detector, min(job.threads, detector.resources.threads), detector.wants_gpu)
    # Check after loading, to detect a file that was replaced since the run was planned.
    check_files(job.files)
    for shard in shards:
        yield [detector.collect(_outputs(graph, shard, job), shard, job)]


def _outputs(graph: Graph, shard: Shard, job: ScoringJob) -> Iterator[Output]:
    # A graph keeps no state, so the clips' order can affect scores only within a batch.
    clips = shard.shuffled_samples() if graph.batch_size > 1 else shard.samples()
    batches = iter(lambda: dict(islice(clips, graph.batch_size)), {})
    rate = shard.sample_rate

    def score(batch: dict[str, Pcm]) -> list[Output]:
        started, first = time.perf_counter(), f"'{next(iter(batch))}' in {shard.audio}"
        signals = (resample(to_float(s), rate, graph.network.sample_rate) for s in batch.values())
        try:
            rows = graph.scores([graph.prepare(signal) for signal in signals], first)
        except TooShort:
            if not job.allow_missing:
                raise
            notify(f"{graph.detector.title} fails on {first}, a short clip. It is left out.")
            return []
        seconds = (time.perf_counter() - started) / len(batch)
        return [(name, row, seconds) for name, row in zip(batch, rows.tolist(), strict=True)]

    # Extra threads score other clips. Inside the graph they could change the order of its sums.
    workers = max(job.threads // graph.detector.resources.threads, 1)
    with ThreadPoolExecutor(workers) as pool:
        while some := list(islice(batches, BATCHES_PER_WORKER * workers)):
            for outputs in pool.map(score, some):
                yield from outputs
