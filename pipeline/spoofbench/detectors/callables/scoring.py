"""The job's side: hand a shard's clips to a callable in another process, and collect its values."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spoofbench.audio.pcm import Pcm, to_float
from spoofbench.audio.resample import resample
from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.detectors.callables.detector import CallableDetector
from spoofbench.detectors.sample_scorer import Output
from spoofbench.detectors.scorer import Scores, ScoringJob, Shards
from spoofbench.detectors.shard import Shard

Clips = Iterator[tuple[str, Pcm]]
# Waking another process takes longer than a fast model's call, so such calls are sent in groups.
SECONDS_PER_ASKING, MOST_CALLS_PER_ASKING = 0.02, 16
SHARDS_DECODED_AHEAD = 2


class Call(NamedTuple):
    request: dict[str, Any]
    samples: bytes
    clips: list[str]
    what: str
    """Names the clips in an error."""


Ask = Callable[[list[Call]], Iterator[dict[str, Any]]]
"""Yields what `serving.answer` gave for each call."""


def score_with_callable(detector: CallableDetector, shards: Shards, job: ScoringJob) -> Scores:
    # Shards are decoded while the model loads, or while it scores earlier shards.
    with ThreadPoolExecutor(SHARDS_DECODED_AHEAD) as decoder:
        decoding = (decoder.submit(_decoded, shard) for shard in shards)
        upcoming = deque(islice(decoding, SHARDS_DECODED_AHEAD))
        with detector.connected(job) as ask:
            for shard in shards:
                upcoming.extend(islice(decoding, 1))
                outputs = _outputs(detector, ask, shard, upcoming.popleft().result())
                yield [detector.collect(outputs, shard, job)]


def _decoded(shard: Shard) -> Clips:
    """The clips are shuffled, because a callable may keep state and learn from their order.

    Taking the first clip here makes this thread decode them all into a temporary file.
    """
    clips = shard.shuffled_samples()
    return chain(list(islice(clips, 1)), clips)


def _outputs(detector: CallableDetector, ask: Ask, shard: Shard, clips: Clips) -> Iterator[Output]:
    rate = detector.rate_taken() or shard.sample_rate
    try:
        if detector.windows:
            detector.windows.fitted(detector.window, rate)
    except ValueError as cause:
        raise SpoofbenchError(f"{detector.title}: {cause} Or raise 'window'.") from None
    request = {"sample_rate": rate, "values": len(detector.classes or [None])}
    condition = shard.audio.parent.name

    def prepare(samples: Pcm) -> NDArray[Any]:
        signal: NDArray[Any] = samples
        if rate != shard.sample_rate:
            signal = resample(to_float(samples), shard.sample_rate, rate).astype(np.float32)
        return np.resize(signal, detector.window) if detector.window else signal

    def calls() -> Iterator[Call]:
        while batch := dict(islice(clips, detector.batch_size or 1)):
            signals = list(map(prepare, batch.values()))
            what = f"{'a batch of' if len(batch) > 1 else 'clip'} {examples(batch)} in {condition}"
            given = np.stack(signals) if detector.batch_size else signals[0]
            described = {**request, "shape": given.shape, "type": given.dtype.name}
            yield Call(described, given.tobytes(), list(batch), what)

    for call, answer in _answered(calls(), ask):
        for name, row in zip(call.clips, answer["rows"], strict=True):
            yield name, row, answer["seconds"] / len(call.clips)


def _answered(calls: Iterator[Call], ask: Ask) -> Iterator[tuple[Call, dict[str, Any]]]:
    count = 1
    while together := list(islice(calls, count)):
        started = time.perf_counter()
        yield from zip(together, ask(together), strict=True)
        is_quick = time.perf_counter() - started < SECONDS_PER_ASKING
        count = min(2 * count, MOST_CALLS_PER_ASKING) if is_quick else max(count // 2, 1)
