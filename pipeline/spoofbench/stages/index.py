"""List a benchmark's clips: labels, split, shard and where the audio is."""

from collections.abc import Iterator

import pandas as pd
import pyarrow as pa

from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.registry import SPEECH
from spoofbench.base.schema import UNKNOWN
from spoofbench.clips.fingerprints import check_unchanged, labels_fingerprint, places_fingerprint
from spoofbench.clips.ingestion import announce
from spoofbench.clips.selection import select_clips
from spoofbench.config.benchmark import Benchmark
from spoofbench.corpora.corpus import Listing
from spoofbench.jobs import costs
from spoofbench.jobs.job import Job
from spoofbench.jobs.locked import planned_entries
from spoofbench.jobs.split import resolved
from spoofbench.jobs.stage import Stage
from spoofbench.jobs.study import Study
from spoofbench.scoring.evaluate.slices import MOST_VALUES, check_value_counts, count_values
from spoofbench.store import layout, storage
from spoofbench.store.lock_sources import EntrySettings, LockedSources

# Raise it when `where` keeps other rows. A user's own corpus has fingerprints that show this.
WHERE_RULES = 3


class Index(Stage):
    version = 2
    incidental = frozenset({"benchmark", "entries"})
    resources = {"runtime": 30}

    benchmark: Benchmark
    seed: int
    shard_counts: dict[str, int]
    fingerprints: dict[str, tuple[str, str]]
    """For each split of a user's own corpus, digests of its labels and of its audio's locations."""
    slices: dict[str, list[str]] = {}
    """By scored split, the columns whose values the planner could not count."""
    entries: EntrySettings = {}

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        for benchmark in study.config.benchmarks:
            splits = study.splits[benchmark.name]
            scans = {name: split.scan for name, split in splits.items()}
            scored = {s for each in study.config.detectors_of(benchmark) for s in each.splits}
            stage = cls(
                benchmark=benchmark,
                seed=study.config.seed,
                shard_counts={name: len(scan.shards) for name, scan in scans.items()},
                fingerprints={name: (s.table, s.places) for name, s in scans.items() if s.audio},
                slices={
                    name: benchmark.slices
                    for name, scan in scans.items()
                    if name in scored and not scan.audio and scan.clips > MOST_VALUES
                },
                entries=planned_entries(study, benchmark.name),
                depends_on=[
                    {name: split.source_settings for name, split in splits.items()},
                    resolved(benchmark.classes),
                    SPEECH.providers(corpus.kind for corpus in benchmark.corpora),
                    *(note for scan in scans.values() for note in scan.notes),
                    *(WHERE_RULES for c in benchmark.corpora if c.where and not c.user_owned),
                ],
            )
            members = [path for corpus in benchmark.corpora for path in corpus.member_tables()]
            # The job lists the whole corpus, even if `limit` and `where` keep few rows.
            memory = costs.memory(splits.values(), 500, table_copies=6, base_mb=3000)
            outputs = [layout.index(benchmark.name)]
            yield stage.job([benchmark.name], outputs, members, resources=memory)

    def run(self, threads: int = 1) -> None:
        table, notes = self.build()
        locked = LockedSources(self.benchmark.name, self.entries)
        locked.stop_on(locked.other_clips(table))
        announce(self.benchmark.name, notes)
        storage.write_table(layout.index(self.benchmark.name), table, {"notes": notes})

    def build(self) -> tuple[pa.Table, list[str]]:
        benchmark, shard_counts = self.benchmark, self.shard_counts
        listings = [select_clips(benchmark, corpus, self.seed) for corpus in benchmark.corpora]
        self._check_as_planned(listings)
        columns = [set(listing.clips.columns) for listing in listings]
        clips = pd.concat([listing.clips for listing in listings], ignore_index=True)
        for column in set.union(*columns) - set.intersection(*columns):
            if not column.startswith("_") and column != "spans":
                clips[column] = clips[column].astype("str").fillna(UNKNOWN)
        for split, sliced in self.slices.items():
            of_split = clips.filter(sliced)[clips["split"] == split]
            check_value_counts(count_values(of_split, sliced), benchmark.name)
        notes = [note for listing in listings for note in listing.notes]
        splits = set(clips["split"].unique())
        if unplanned := splits - set(shard_counts):
            raise SpoofbenchError(
                f"Benchmark '{benchmark.name}' gained the split {', '.join(sorted(unplanned))} "
                "after the run began. Run again."
            )
        notes += [
            f"The {split} split has no clips." for split in shard_counts if split not in splits
        ]
        clips["_shard"] = [
            seeds.shard_of(clip_id, shard_counts[split])
            for clip_id, split in zip(clips["id"].tolist(), clips["split"].tolist(), strict=True)
        ]
        table = pa.Table.from_pandas(clips, preserve_index=False)
        plain = [
            field.with_type(pa.string()) if pa.types.is_large_string(field.type) else field
            for field in table.schema
        ]
        return table.cast(pa.schema(plain)), notes

    def _check_as_planned(self, listings: list[Listing]) -> None:
        found = {
            split: (labels_fingerprint(clips), places_fingerprint(clips))
            for corpus, listing in zip(self.benchmark.corpora, listings, strict=True)
            if corpus.user_owned
            for split, clips in listing.clips.groupby("split")
        }
        check_unchanged(f"The corpus of '{self.benchmark.name}'", self.fingerprints, found)
