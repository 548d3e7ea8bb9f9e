"""Check a benchmark's manifests against its lock."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from spoofbench import __version__
from spoofbench.base.errors import SpoofbenchError, notify
from spoofbench.clips.splitting import with_deal
from spoofbench.jobs import costs
from spoofbench.jobs.job import Job
from spoofbench.jobs.locked import runs_locked
from spoofbench.jobs.stage import SPLITS_TARGETS, Stage
from spoofbench.jobs.study import Study
from spoofbench.store import layout, storage
from spoofbench.store.lock import Comparison, compare, described_by, write_lock
from spoofbench.store.lock_sources import LockedSources, accepts_changes, stop_on_conflicts
from spoofbench.store.made_from import with_recordings


class Lock(Stage):
    version = f"{__version__}-3"
    incidental = frozenset({"is_locked"})

    benchmark: str
    manifests: list[Path]
    plugins: dict[str, str]
    is_locked: bool = False

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        for benchmark in study.config.benchmarks:
            name = benchmark.name
            stage = cls(
                benchmark=name,
                manifests=study.outputs("manifest", name),
                plugins=study.config.plugins_of(benchmark),
                is_locked=runs_locked(name),
                # A lock entry also holds settings, which the manifest's rows do not cover.
                depends_on=[job.recipe for job in study.jobs("manifest", name)],
            )
            # The lock also holds digests of the recordings and voices, from the stores' tables.
            stores = study.outputs("index check generate ingest", name)
            stores += (layout.bank(name, bank) for bank in benchmark.banks_in_use)
            yield stage.job(
                [name],
                [layout.lock_checked(name), layout.lock(name)],
                [*stage.manifests, *(path for path in stores if path.suffix != ".pcm")],
                resources=costs.memory(study.splits[name].values(), 1000),
                targets=[
                    *SPLITS_TARGETS,
                    "scores",
                    *(["export"] if study.jobs("export", name) else []),
                ],
                users_files=[str(layout.lock(name))],
            )

    def run(self, threads: int = 1) -> None:
        accept = accepts_changes(self.benchmark) and not self.is_locked
        result = check_lock(self.benchmark, self.manifests, self.plugins, accept)
        if not self.is_locked:
            save_lock(self.benchmark, result)
        elif result.has_new_entries:
            raise SpoofbenchError(f"{layout.lock(self.benchmark)} has just changed. Run again.")
        storage.write_json(layout.lock_checked(self.benchmark), {"warnings": result.warnings})


def check_lock(
    benchmark: str, manifests: Iterable[Path], plugins: Mapping[str, str], accept: bool = False
) -> Comparison:
    """Compare the manifests with the lock, and print warnings. Stops if they conflict."""
    entries = list(map(with_deal, with_recordings(map(described_by, manifests))))
    result = compare(benchmark, entries, plugins, accept)
    for warning in result.warnings:
        notify(f"Warning: {benchmark}/{warning}")
    if result.conflicts:
        # A lock that arrived after the sources were decoded has not been compared with them yet.
        planned = {f"{each['split']}/{each['condition']}": each["settings"] for each in entries}
        sources = LockedSources(benchmark, planned).other_stored_sources()
        stop_on_conflicts(benchmark, [*result.conflicts, *sources, *result.library_changes])
    return result


def save_lock(benchmark: str, result: Comparison) -> None:
    for notice in result.notices:
        notify(f"{benchmark}: {notice}")
    write_lock(benchmark, result.content)
