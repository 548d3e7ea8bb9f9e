"""Build one shard of spliced clips from all the recordings of its split."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from spoofbench.audio.pcm import Pcm
from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.progress import with_progress
from spoofbench.base.schema import FORMAT_COLUMNS
from spoofbench.clips.hybrids.compose import Composer
from spoofbench.clips.hybrids.template import spliced_ids
from spoofbench.config.clips import Hybrids
from spoofbench.jobs import costs
from spoofbench.jobs.job import Job
from spoofbench.jobs.split import resolved
from spoofbench.jobs.stage import OfShard
from spoofbench.jobs.study import Study
from spoofbench.store import layout, storage
from spoofbench.store.donors import read_donors
from spoofbench.store.index import read_index
from spoofbench.store.pcm_store import STORE_COLUMNS, write_store

DONOR_COLUMNS = ["id", "speaker", "attack", "class_id", "_original"]


class Splice(OfShard):
    version = 2
    resources = {"runtime": 60}

    hybrids: Hybrids
    sample_rate: int
    seed: int

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        for split in study.every_split:
            if hybrids := (benchmark := split.benchmark).hybrids:
                inputs = [layout.donors(*split.place, "splice"), *split.unscanned_index]
                for shard, store in zip(split.scan.shards, split.stores, strict=True):
                    stage = cls(
                        benchmark=benchmark.name,
                        split=split.name,
                        shard=shard,
                        hybrids=hybrids,
                        sample_rate=benchmark.sample_rate,
                        seed=split.seed,
                        depends_on=[resolved(benchmark.classes), split.scan.table],
                    )
                    memory = costs.memory([split], 3000, table_copies=2)
                    outputs = layout.with_samples(store)
                    yield stage.job(stage.place, outputs, inputs, split.listing, memory)

    def run(self, threads: int = 1) -> None:
        benchmark, split, hybrids, seed = self.benchmark, self.split, self.hybrids, self.seed
        output = layout.hybrids(benchmark, split, self.shard)
        shards = layout.shard_names(layout.shard_count(self.shard))
        index = read_index(benchmark, split)
        stores = [layout.sources(benchmark, split, name) for name in shards]
        donors, formats = read_donors(stores), _formats(stores)
        # The column `voice` is ours only with generators. Otherwise it may be the corpus's own.
        voices = index["voice" if "_generator" in index.column_names else "speaker"]
        clips = {
            row["id"]: {**row, "_row": number}
            for number, row in enumerate(
                index.select(DONOR_COLUMNS).append_column("_voice", voices).to_pylist()
            )
            if row["id"] in donors
        }
        wanted = sorted(
            (clip_id, host["id"], is_control)
            for host in clips.values()
            for clip_id, is_control in spliced_ids(host["id"], host["class_id"], hybrids, seed)
            if shards[seeds.shard_of(clip_id, len(shards))] == self.shard
        )
        composer = Composer(clips, donors, hybrids, self.sample_rate, seed)

        def recordings() -> Iterator[tuple[dict[str, Any], Pcm]]:
            for clip_id, host_id, is_control in with_progress(wanted, len(wanted), output):
                try:
                    row, samples = composer.compose(clip_id, clips[host_id], is_control)
                except ValueError as error:
                    raise SpoofbenchError(
                        f"Benchmark '{benchmark}', {split} split: {error}."
                    ) from None
                # The corpus's further columns are those of the first segment's source.
                (first,) = index.slice(row["_row"], 1).to_pylist()
                carried = {f"corpus_{k}" if k in STORE_COLUMNS else k: v for k, v in first.items()}
                carried |= dict(zip(FORMAT_COLUMNS, formats[first["id"]], strict=True))
                yield {k: v for k, v in (carried | row).items() if not k.startswith("_")}, samples

        write_store(output, recordings())
        storage.remove_other_shardings(output)


def _formats(stores: Iterable[Path]) -> dict[str, tuple[Any, ...]]:
    rows = (row for store in stores for row in storage.iter_rows(storage.read_table(store)))
    return {row["id"]: tuple(row[name] for name in FORMAT_COLUMNS) for row in rows}
