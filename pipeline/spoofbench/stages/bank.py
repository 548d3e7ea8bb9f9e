"""Decode a benchmark's noise or impulse responses, and keep test and training recordings apart."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from spoofbench.audio.pcm import Pcm, energy
from spoofbench.audio.recording import INEXACT, UnreadableAudio
from spoofbench.audio.resample import Resampler
from spoofbench.base.errors import SpoofbenchError, suggest
from spoofbench.base.limits import MAX_NOISE_SECONDS
from spoofbench.base.progress import with_progress
from spoofbench.base.registry import BANKS
from spoofbench.clips.fingerprints import check_unchanged, files_of, note_content
from spoofbench.clips.ingestion import (
    announce,
    describe_failure,
    fourier_mem_mb,
    list_failures,
    load_for_bank,
    warnings_of,
)
from spoofbench.clips.selection import list_corpus
from spoofbench.config.corpora import AnyBank
from spoofbench.corpora.corpus import BankCorpus
from spoofbench.jobs.job import Job
from spoofbench.jobs.locked import planned_entries
from spoofbench.jobs.scan import scan_bank
from spoofbench.jobs.split import resolved
from spoofbench.jobs.stage import SPLITS_TARGETS, Stage
from spoofbench.jobs.study import Study
from spoofbench.store import layout, storage
from spoofbench.store.bank import SHARED_POOL, TEST_POOL, TRAIN_POOL
from spoofbench.store.digests import table_digest
from spoofbench.store.lock_sources import EntrySettings, LockedSources
from spoofbench.store.pcm_store import RUNNING_CRCS, running_crcs, write_samples

Row = dict[str, Any]
# A user's recording is resampled whole. With soxr, 30 minutes at 192 kHz take up to 5,900 MB.
OWN_FILES_MEM_MB = 6500


class Bank(Stage):
    incidental = frozenset({"corpus", "entries"})
    resources = {"runtime": 120}
    targets = SPLITS_TARGETS

    benchmark: str
    bank: str
    corpus: AnyBank
    sample_rate: int
    resampler: Resampler
    fingerprint: str | None
    undivided: bool
    """No recording is set aside for training, unless the corpus's own folders do so."""
    entries: EntrySettings = {}

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        for benchmark in study.config.benchmarks:
            for bank, corpus in benchmark.banks.items():
                stage = cls(
                    benchmark=benchmark.name,
                    bank=bank,
                    corpus=corpus,
                    sample_rate=benchmark.sample_rate,
                    resampler=benchmark.resampler,
                    fingerprint=scan_bank(corpus),
                    undivided=corpus.divide == "auto"
                    and "train" not in study.splits[benchmark.name],
                    entries=planned_entries(study, benchmark.name),
                    depends_on=[resolved(corpus), BANKS.providers([corpus.kind])],
                )
                outputs = layout.with_samples(layout.bank(benchmark.name, bank))
                fourier = fourier_mem_mb(corpus, benchmark, MAX_NOISE_SECONDS)
                memory = {"mem_mb": max(OWN_FILES_MEM_MB, fourier)} if corpus.user_owned else {}
                yield stage.job([benchmark.name, bank], outputs, corpus.member_tables(), (), memory)

    def run(self, threads: int = 1) -> None:
        benchmark, bank, corpus = self.benchmark, self.bank, self.corpus
        output = layout.bank(benchmark, bank)
        listing = list_corpus(corpus)
        listed = _of_categories(listing.clips.sort_values("id").to_dict("records"), corpus)
        failures = []
        remarked: dict[str, list[str]] = {}

        def recordings() -> Iterator[tuple[Row, Pcm]]:
            for row in with_progress(listed, len(listed), output):
                remarks: set[str] = set()
                try:
                    samples = load_for_bank(corpus, row, self.sample_rate, self.resampler, remarks)
                except UnreadableAudio as cause:
                    failures.append(describe_failure(row, cause))
                    continue
                for remark in remarks:
                    remarked.setdefault(remark, []).append(row["id"])
                peak_at = int(np.argmax(np.abs(samples.astype(np.int32))))
                described = {"id": row["id"], "category": row["category"], "pool": row.get("pool")}
                described |= {"energy": energy(samples), "peak_at": peak_at}
                yield {**described, RUNNING_CRCS: running_crcs(samples)}, samples

        rows = list(write_samples(output, recordings()))
        if failures:
            raise SpoofbenchError(
                f"The '{bank}' of benchmark '{benchmark}' has {len(failures):,} unusable "
                f"recordings:{list_failures(failures)}\nRepair or remove them."
            )
        if self.fingerprint:
            everything = corpus.list_clips([]).clips
            check_unchanged(
                f"The '{bank}' folder", self.fingerprint, note_content(files_of(everything))
            )
        groups = {row["id"]: row["group"] for row in listed if "group" in row}
        rows, notes = divide(rows, corpus.divide, self.undivided, groups)
        notes = listing.notes + notes + warnings_of(remarked, bank)
        announce(f"{benchmark}, {bank}", notes)
        table, about = storage.table_from_rows(rows), {"notes": notes}
        locked = LockedSources(benchmark, self.entries)
        locked.stop_on(locked.other_bank(bank, table), INEXACT in remarked)
        # The CRCs follow from the samples, so they are left out of the content digest.
        content = table_digest(table.drop_columns(RUNNING_CRCS), about)
        storage.write_table(output, table, about, content)


def _of_categories(rows: list[Row], corpus: BankCorpus) -> list[Row]:
    known = {row["category"].lower() for row in rows}
    wanted = {category.lower() for category in corpus.categories}
    if category := min(wanted - known, default=None):
        raise SpoofbenchError(
            f"The {corpus.kind} bank has no category '{category}'. {suggest(category, known)}"
        )
    return [row for row in rows if corpus.keeps(row["category"])]


def divide(
    rows: list[Row], method: str, undivided: bool = False, groups: Mapping[str, str] | None = None
) -> tuple[list[Row], list[str]]:
    """Give each recording its `pool`. Equal content is never in both the training and test pools.

    `groups` names, by id, what recordings have in common, such as a room. A group stays together.
    """
    # Reversed, so that the first row decides where equal recordings differ in group or category.
    unit_of = {
        row["pcm_sha256"]: groups[row["id"]] if groups else row["pcm_sha256"]
        for row in reversed(rows)
    }
    units = {unit_of[row["pcm_sha256"]]: row["category"] for row in reversed(rows)}
    if method == "shared" or len(units) < 2:
        only = f"all are of {next(iter(units))}" if groups else "there is only one recording"
        cause = "as configured" if method == "shared" else f"as {only}"
        note = f"Training and test splits share the same recordings, {cause}."
        return [{**row, "pool": SHARED_POOL} for row in rows], [note]
    if method in ("official", "auto") and all(row["pool"] for row in rows):
        tested = {row["pcm_sha256"] for row in rows if row["pool"] == TEST_POOL}
        kept = [row for row in rows if row["pool"] == TEST_POOL or row["pcm_sha256"] not in tested]
        note = f"Left out {len(rows) - len(kept)} training recordings that equal test recordings."
        return kept, [note] if len(kept) < len(rows) else []
    if undivided:
        note = "Every recording serves for testing, as the benchmark has no training split."
        return [{**row, "pool": SHARED_POOL} for row in rows], [note]
    # Pools alternate within a category, so both get every category that has at least two units.
    dealt = sorted(units, key=lambda unit: (units[unit], unit))
    pools = {unit: (TEST_POOL, TRAIN_POOL)[turn % 2] for turn, unit in enumerate(dealt)}
    return [{**row, "pool": pools[unit_of[row["pcm_sha256"]]]} for row in rows], []
