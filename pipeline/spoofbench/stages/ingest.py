"""Decode one shard's recordings, once, into a PCM store. It sees no label."""

import multiprocessing
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import Any

from spoofbench.audio.decode import UnreadableAudio
from spoofbench.audio.pcm import Pcm, quantise, to_float
from spoofbench.audio.resample import Resampler
from spoofbench.base import seeds
from spoofbench.base.limits import MAX_CLIP_SECONDS
from spoofbench.base.progress import with_progress
from spoofbench.base.registry import VOCODERS
from spoofbench.clips.crop import why_uncroppable
from spoofbench.clips.ingestion import describe_failure, load_pcm
from spoofbench.config.clips import Clip
from spoofbench.config.corpora import SpeechCorpus
from spoofbench.corpora.corpus import Corpus
from spoofbench.store import layout, storage
from spoofbench.store.index import read_index
from spoofbench.store.pcm_store import write_store

Row = Mapping[str, Any]
Loaded = tuple[Row, tuple[Pcm, float] | UnreadableAudio]
CLIPS_A_TASK = 16


@dataclass(frozen=True)
class Loader:
    corpus: Corpus
    sample_rate: int
    resampler: Resampler
    strict_clip: Clip | None
    seed: int

    def load(self, row: Row) -> tuple[Pcm, float]:
        rate, original = self.sample_rate, {**row, "id": row["_original"]}
        samples, gain = load_pcm(self.corpus, original, rate, self.resampler, MAX_CLIP_SECONDS)
        if self.strict_clip and (cause := why_uncroppable(samples, self.strict_clip, rate)):
            raise UnreadableAudio(cause)
        if row["_vocoder"]:
            vocoder = VOCODERS.load(row["_vocoder"])
            rng = seeds.generator(self.seed, row["id"], "vocoder")
            samples, copy_gain = quantise(vocoder.resynthesise(to_float(samples), rate, rng))
            gain *= copy_gain
            if not samples.any():
                raise UnreadableAudio("its vocoded copy is all zero")
        return samples, gain

    def load_each(self, rows: list[Row]) -> list[Loaded]:
        loaded: list[Loaded] = []
        for row in rows:
            try:
                loaded.append((row, self.load(row)))
            except UnreadableAudio as cause:
                loaded.append((row, cause))
        return loaded

    def load_all(self, rows: Iterator[Row], processes: int) -> Iterator[Loaded]:
        tasks = iter(lambda: list(islice(rows, CLIPS_A_TASK)), [])
        if processes == 1:
            yield from (loaded for task in tasks for loaded in self.load_each(task))
            return
        # Not forked: Arrow's threads may hold locks.
        with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:
            # `map` would take in every row at once.
            running: deque[Future[list[Loaded]]] = deque()
            for task in tasks:
                running.append(pool.submit(self.load_each, task))
                if len(running) > 2 * processes:
                    yield from running.popleft().result()
            yield from (loaded for future in running for loaded in future.result())


def run(
    benchmark: str,
    split: str,
    shard: str,
    corpus: SpeechCorpus,
    sample_rate: int,
    resampler: Resampler,
    strict_clip: Clip | None,
    seed: int,
    threads: int = 1,
) -> None:
    """Failures are recorded, not raised, so that `check` can name those of all shards at once."""
    output = layout.sources(benchmark, split, shard)
    rows = read_index(benchmark, split, layout.shard_number(shard))
    loader = Loader(corpus, sample_rate, resampler, strict_clip, seed)
    failures: list[dict[str, str]] = []

    def recordings() -> Iterator[tuple[dict[str, Any], Pcm]]:
        loaded = loader.load_all(storage.iter_rows(rows), threads)
        for row, result in with_progress(loaded, len(rows), output):
            if isinstance(result, UnreadableAudio):
                failures.append(describe_failure(row, result))
            else:
                yield {"id": row["id"], "gain": result[1]}, result[0]

    write_store(output, recordings(), {"failures": failures})
    storage.remove_other_shardings(output)
