"""Score shards with an ONNX file that is loaded once."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pyarrow as pa

from spoofbench.audio.pcm import Floats, Pcm, to_float
from spoofbench.audio.resample import resample
from spoofbench.base.errors import SpoofbenchError, examples, notify
from spoofbench.base.progress import with_progress
from spoofbench.base.schema import SECONDS
from spoofbench.config.tasks import Task
from spoofbench.detectors.once import saving
from spoofbench.detectors.onnx import weights
from spoofbench.detectors.onnx.detector import OnnxDetector
from spoofbench.detectors.onnx.graph import Graph, TooShort
from spoofbench.detectors.scorer import Scores, ScoringJob, Shards
from spoofbench.detectors.shard import Shard
from spoofbench.shell.watched import check_files
from spoofbench.store import layout

BATCHES_PER_WORKER = 4


def score_with_onnx(detector: OnnxDetector, shards: Shards, job: ScoringJob) -> Scores:
    path = detector.path
    if detector.download and not weights.is_downloaded(detector.download):
        receipt = layout.receipt(weights.resource_of(detector.download))
        raise SpoofbenchError(
            f"{path} is missing or damaged. Delete {receipt}, and run again to fetch it."
        )
    graph = Graph(path, detector, min(job.threads, detector.resources.threads), detector.wants_gpu)
    # After loading, so that a file which was replaced meanwhile cannot pass for the planned one.
    check_files(job.files)
    for shard in shards:
        yield [_score(graph, shard, job)]


def _score(graph: Graph, shard: Shard, job: ScoringJob) -> pa.Table:
    what, rate = f"{graph.detector.name}, {shard.audio}", shard.sample_rate
    # A graph keeps no state, so only a batch could show it the order.
    samples = shard.shuffled_samples() if graph.batch_size > 1 else shard.samples()
    clips = with_progress(samples, len(shard.ids), what)
    batches = iter(lambda: dict(islice(clips, graph.batch_size)), {})

    def score(batch: dict[str, Pcm]) -> Floats:
        """One row per clip: its values, and then its seconds."""
        started, first = time.perf_counter(), f"'{next(iter(batch))}' in {shard.audio}"
        signals = (resample(to_float(s), rate, graph.network.sample_rate) for s in batch.values())
        windows = [graph.prepare(signal) for signal in signals]
        try:
            values = graph.scores(windows, first)
        except TooShort:
            if not job.allow_missing:
                raise
            notify(f"{graph.detector.title} fails on {first}, a short clip. It is left out.")
            values = np.full((1, len(graph.detector.classes or ["score"])), np.nan)
        seconds = (time.perf_counter() - started) / len(batch)
        return np.column_stack([values, np.full(len(batch), seconds)])

    scored: dict[str, Floats] = {}

    def save() -> None:
        if job.keep and scored:
            job.keep(job.models[0], shard, _table(graph.detector, shard, job.task, scored, True))

    # Further threads take other clips. Inside the graph they could change the order of its sums.
    workers = max(job.threads // graph.detector.resources.threads, 1)
    with ThreadPoolExecutor(workers) as pool, saving(save):
        while some := list(islice(batches, BATCHES_PER_WORKER * workers)):
            for batch, rows in zip(some, pool.map(score, some), strict=True):
                scored.update(zip(batch, rows, strict=True))
        return _table(graph.detector, shard, job.task, scored, job.allow_missing)


def _table(
    detector: OnnxDetector, shard: Shard, task: Task, scored: dict[str, Floats], allow_missing: bool
) -> pa.Table:
    # A copy, since a save may come while clips are added.
    names, rows = zip(*scored.copy().items(), strict=True)
    ids, values = pa.array(names, pa.string()), np.array(rows)
    finite = np.isfinite(values).all(axis=1)
    if not (finite.all() or allow_missing):
        raise SpoofbenchError(
            f"{detector.title} gives NaN or infinity for {examples(ids.filter(~finite))} in "
            f"{shard.audio}. Mend the model, or set 'on_error: skip' to leave these out."
        )
    if detector.classes:
        columns = {f"score_{c}": values[finite, detector.classes.index(c)] for c in task.classes}
    else:
        columns = {"score": values[finite, 0]}
    columns[SECONDS] = values[finite, -1]
    return shard.in_stored_order(pa.table({"id": ids.filter(finite), **columns}))
