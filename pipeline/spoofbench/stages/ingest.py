"""Decode one shard's recordings, once, into a PCM store. It sees no label."""

from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from spoofbench.audio.pcm import Pcm, quantise, to_float
from spoofbench.audio.recording import UnreadableAudio
from spoofbench.audio.resample import Resampler
from spoofbench.base import seeds
from spoofbench.base.limits import MAX_CLIP_SECONDS
from spoofbench.base.progress import with_progress
from spoofbench.base.registry import STEPS, VOCODERS
from spoofbench.base.schema import FORMAT_COLUMNS
from spoofbench.base.threads import process_pool
from spoofbench.clips.crop import why_uncroppable
from spoofbench.clips.fingerprints import check_unchanged, note_content, place_of, reading_ahead
from spoofbench.clips.ingestion import OFFSET, describe_failure, fourier_mem_mb, load_source
from spoofbench.clips.preparation import prepare
from spoofbench.config.clips import Clip
from spoofbench.config.conditions import AnyStep
from spoofbench.config.corpora import SpeechCorpus
from spoofbench.corpora.locations import cut_from, forget_decoded, in_decoding_order
from spoofbench.corpora.published import Published
from spoofbench.degrade.remove_offset import RemoveOffset
from spoofbench.jobs import costs
from spoofbench.jobs.job import Job
from spoofbench.jobs.stage import OfShard
from spoofbench.jobs.study import Study
from spoofbench.store import layout, storage
from spoofbench.store.index import read_index
from spoofbench.store.pcm_store import read_samples, write_store

Row = Mapping[str, Any]
Ingested = tuple[Pcm, dict[str, Any], set[str]]
Loaded = tuple[Row, Ingested | UnreadableAudio]
CLIPS_PER_TASK, MOST_STRETCHES_PER_TASK = 16, 512
# A user's lossy file is decoded whole to be cut, and 30 minutes at 48 kHz take 700 MB.
PROCESS_MEM_MB, OWN_FILES_PROCESS_MEM_MB = 250, 1000
CLIPS_PER_PROCESS, MOST_PROCESSES = 1000, 16
# A vocoded copy takes about as long as decoding this many clips.
VOCODER_COST = 20


class Ingest(OfShard):
    version = 2
    incidental = frozenset({"corpus", "seed"})
    resources = {"runtime": 120}

    corpus: SpeechCorpus
    sample_rate: int
    resampler: Resampler
    strict_clip: Clip | None
    seed: int
    fingerprint: str | None
    generators: list[str]
    prepare: list[AnyStep]

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        # Splits share a corpus, so its files' headers are read only once.
        fourier_mb: dict[tuple[str, int], int] = {}
        for split in study.every_split:
            benchmark, scan, steps = split.benchmark, split.scan, split.benchmark.preparation
            clip, generators = benchmark.clip, [each.name for each in benchmark.generators]
            depends_on = [
                split.decoding,
                split.source_settings.get("vocoders"),
                split.seed if steps or benchmark.vocoders else None,
                VOCODERS.providers(benchmark.vocoders)
                | STEPS.providers(step.key for step in steps),
                *filter(None, (step.libraries() for step in steps)),
            ]
            corpus = split.corpus
            if isinstance(corpus, Published) and (corpus.path or corpus.has_unchecked_address):
                # Neither a scan nor a checksum covers this copy, so another may hold other audio.
                depends_on.append(corpus.model_dump(include=set(corpus.locations)))
            # Everything waits for this stage, so a split with few shards decodes each in a pool.
            work = scan.clips * (VOCODER_COST if benchmark.vocoders else 1)
            threads = max(1, min(work // CLIPS_PER_PROCESS, MOST_PROCESSES) // len(scan.shards))
            ms = costs.INGEST_MS + len(benchmark.vocoders) * costs.VOCODER_MS
            splits = study.splits[benchmark.name].values()
            memory = OWN_FILES_PROCESS_MEM_MB if corpus.user_owned else PROCESS_MEM_MB
            if (key := (benchmark.name, id(corpus))) not in fourier_mb:
                fourier_mb[key] = fourier_mem_mb(corpus, benchmark, MAX_CLIP_SECONDS)
            memory += fourier_mb[key]
            for shard in scan.shards:
                stage = cls(
                    benchmark=benchmark.name,
                    split=split.name,
                    shard=shard,
                    corpus=split.corpus,
                    sample_rate=benchmark.sample_rate,
                    resampler=benchmark.resampler,
                    strict_clip=clip if clip and clip.crop != "speech" else None,
                    seed=split.seed,
                    fingerprint=scan.audio.get(shard),
                    generators=generators,
                    prepare=steps,
                    depends_on=depends_on,
                )
                spoofs = (
                    layout.generated(benchmark.name, g, split.name, shard) for g in generators
                )
                yield stage.job(
                    stage.place,
                    layout.with_samples(layout.sources(*stage.place)),
                    layout.with_samples(*spoofs),
                    [layout.index(benchmark.name), *split.corpus.member_tables()],
                    {"threads": threads, **costs.memory(splits, 0, 1, 750 + memory * threads)},
                    seconds=split.shard_seconds * ms / 1000,
                )

    def run(self, threads: int = 1) -> None:
        """Failures are recorded, not raised, so that `check` names those of all shards at once."""
        output = layout.sources(self.benchmark, self.split, self.shard)
        rows = read_index(self.benchmark, self.split, layout.shard_number(self.shard))
        loader = Loader(self)
        files = list(map(place_of, storage.iter_rows(rows))) if self.fingerprint else []
        failures: list[dict[str, str]] = []
        about: dict[str, Any] = {"failures": failures}

        def recordings() -> Iterator[tuple[dict[str, Any], Pcm]]:
            fetched = self.corpus.prefetch(in_decoding_order(storage.iter_rows(rows)))
            loaded = loader.load_all(self._with_generated(fetched), threads)
            with reading_ahead(files) if files else nullcontext():
                for row, result in with_progress(loaded, len(rows), output):
                    if isinstance(result, UnreadableAudio):
                        failures.append(describe_failure(row, result))
                        continue
                    samples, columns, remarks = result
                    for remark in sorted(remarks):
                        about.setdefault("remarks", {}).setdefault(remark, []).append(row["id"])
                    yield {"id": row["id"], **columns}, samples
            forget_decoded()
            failures.sort(key=lambda failure: failure["id"])
            if self.fingerprint:
                what = f"An audio file of '{self.benchmark}'"
                check_unchanged(what, self.fingerprint, note_content(files))

        write_store(output, recordings(), about)
        storage.remove_other_shardings(output)

    def _with_generated(self, rows: Iterator[Row]) -> Iterator[Row]:
        """A generated spoof's row gains `_made`, its place in a store, or `_failure`."""
        made: dict[str, dict[str, Any]] = {}
        for name in self.generators:
            store = layout.generated(self.benchmark, name, self.split, self.shard)
            for stored in storage.iter_rows(storage.read_table(store)):
                made[stored["id"]] = {"_made": (store, stored)}
            for clip_id, cause in storage.read_about(store)["failures"].items():
                made[clip_id] = {"_failure": cause}
        return ({**row, **made[row["id"]]} if row.get("_generator") else row for row in rows)


@dataclass(frozen=True)
class Loader:
    settings: Ingest

    def load(self, row: Row) -> Ingested:
        """The samples, their columns in the store, and remarks on the recording."""
        remarks: set[str] = set()
        settings, rate = self.settings, self.settings.sample_rate
        samples, columns = self._recording(row, remarks)
        if not settings.prepare:
            self._check_croppable(samples)
        if row["_vocoder"]:
            vocoder = VOCODERS.load(row["_vocoder"])
            rng = seeds.generator(settings.seed, row["id"], "vocoder")
            samples, copy_gain = quantise(vocoder.resynthesise(to_float(samples), rate, rng))
            columns["gain"] *= copy_gain
            if not samples.any():
                raise UnreadableAudio("its vocoded copy is all zero")
        if settings.prepare:
            samples, done = prepare(settings.prepare, samples, row["id"], rate, settings.seed)
            columns |= done
            if any(isinstance(step, RemoveOffset) for step in settings.prepare):
                remarks.discard(OFFSET)
            self._check_croppable(samples)
        return samples, columns, set() if row["_vocoder"] else remarks

    def _recording(self, row: Row, remarks: set[str]) -> tuple[Pcm, dict[str, Any]]:
        if "_failure" in row:
            raise UnreadableAudio(row["_failure"])
        if "_made" in row:
            store, stored = row["_made"]
            return read_samples(store, stored), {k: stored[k] for k in ("gain", *FORMAT_COLUMNS)}
        settings, original = self.settings, {**row, "id": row["_original"]}
        rate, resampler = settings.sample_rate, settings.resampler
        return load_source(settings.corpus, original, rate, resampler, MAX_CLIP_SECONDS, remarks)

    def _check_croppable(self, samples: Pcm) -> None:
        clip, rate = self.settings.strict_clip, self.settings.sample_rate
        if clip and (cause := why_uncroppable(samples, clip, rate)):
            raise UnreadableAudio(cause)

    def load_each(self, rows: list[Row]) -> list[Loaded]:
        loaded: list[Loaded] = []
        for row in rows:
            try:
                loaded.append((row, self.load(row)))
            except UnreadableAudio as cause:
                loaded.append((row, cause))
        return loaded

    def load_all(self, rows: Iterator[Row], processes: int) -> Iterator[Loaded]:
        if processes == 1:
            yield from (loaded for row in rows for loaded in self.load_each([row]))
            return
        with process_pool(processes) as pool:
            # `map` would take in every row at once.
            running: deque[Future[list[Loaded]]] = deque()
            for task in _tasks(rows):
                running.append(pool.submit(self.load_each, task))
                if len(running) > 2 * processes:
                    yield from running.popleft().result()
            yield from (loaded for future in running for loaded in future.result())


def _tasks(rows: Iterator[Row]) -> Iterator[list[Row]]:
    """Group rows into tasks. Clips cut from one file stay together, so it is decoded less often."""
    task: list[Row] = []
    for row in rows:
        is_same_file = task and cut_from(row) and cut_from(row) == cut_from(task[-1])
        if len(task) >= (MOST_STRETCHES_PER_TASK if is_same_file else CLIPS_PER_TASK):
            yield task
            task = []
        task.append(row)
    if task:
        yield task
