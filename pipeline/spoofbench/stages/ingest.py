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
from spoofbench.base import seeds
from spoofbench.base.limits import MAX_CLIP_SECONDS
from spoofbench.base.progress import with_progress
from spoofbench.base.registry import VOCODERS
from spoofbench.clips.crop import why_uncroppable
from spoofbench.clips.fingerprints import check_unchanged, shard_fingerprint
from spoofbench.clips.ingestion import describe_failure, load_pcm
from spoofbench.corpora.locations import CUT
from spoofbench.stages.settings.sources import IngestSettings
from spoofbench.store import layout, storage
from spoofbench.store.index import read_index
from spoofbench.store.pcm_store import write_store

Row = Mapping[str, Any]
Ingested = tuple[Pcm, float, set[str]]
Loaded = tuple[Row, Ingested | UnreadableAudio]
CLIPS_A_TASK = 16


@dataclass(frozen=True)
class Loader:
    settings: IngestSettings

    def load(self, row: Row) -> Ingested:
        """The samples, their gain, and remarks on the recording."""
        remarks: set[str] = set()
        settings = self.settings
        rate, original = settings.sample_rate, {**row, "id": row["_original"]}
        samples, gain = load_pcm(
            settings.corpus, original, rate, settings.resampler, MAX_CLIP_SECONDS, remarks
        )
        if settings.strict_clip and (cause := why_uncroppable(samples, settings.strict_clip, rate)):
            raise UnreadableAudio(cause)
        if row["_vocoder"]:
            vocoder = VOCODERS.load(row["_vocoder"])
            rng = seeds.generator(settings.seed, row["id"], "vocoder")
            samples, copy_gain = quantise(vocoder.resynthesise(to_float(samples), rate, rng))
            gain *= copy_gain
            if not samples.any():
                raise UnreadableAudio("its vocoded copy is all zero")
        return samples, gain, set() if row["_vocoder"] else remarks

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


def run(settings: IngestSettings, threads: int = 1) -> None:
    """Failures are recorded, not raised, so that `check` can name those of all shards at once."""
    output = layout.sources(settings.benchmark, settings.split, settings.shard)
    rows = read_index(settings.benchmark, settings.split, layout.shard_number(settings.shard))
    loader = Loader(settings)
    failures: list[dict[str, str]] = []
    about: dict[str, Any] = {"failures": failures}

    def recordings() -> Iterator[tuple[dict[str, Any], Pcm]]:
        loaded = loader.load_all(settings.corpus.prefetch(storage.iter_rows(rows)), threads)
        for row, result in with_progress(loaded, len(rows), output):
            if isinstance(result, UnreadableAudio):
                failures.append(describe_failure(row, result))
            else:
                for remark in sorted(result[2]):
                    about.setdefault("remarks", {}).setdefault(remark, []).append(row["id"])
                yield {"id": row["id"], "gain": result[1]}, result[0]
        if settings.fingerprint:
            files = (
                (row["id"], row["_file"], row.get(CUT) or "") for row in storage.iter_rows(rows)
            )
            what = f"An audio file of '{settings.benchmark}'"
            check_unchanged(what, settings.fingerprint, shard_fingerprint(files))

    write_store(output, recordings(), about)
    storage.remove_other_shardings(output)
