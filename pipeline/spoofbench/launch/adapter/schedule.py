"""The batches of one run, formed as Snakemake asks for files."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from spoofbench.base.seeds import digest
from spoofbench.engine.batches import Batch
from spoofbench.engine.due import PlanStatus
from spoofbench.engine.folder_locks import FolderLocks
from spoofbench.engine.packing import Jobs, divide, join_many_loads, join_small, with_idle_cores
from spoofbench.engine.saved_plans import publish
from spoofbench.engine.stamps import remove_stamp
from spoofbench.engine.turns import turns_of
from spoofbench.jobs.stage import settings_of

RUNS = Path(".snakemake", "spoofbench")


class RunFolder:
    """The files that a run's main process and jobs exchange. It is deleted after the run."""

    def __init__(self, run: str) -> None:
        self.path = RUNS / run
        self.config, self.plan = self.path / "config.read", self.path / "plan.done"
        self.output = self.path / "output"

    def token(self, batch: str) -> str:
        """A batch's only declared output, so that Snakemake never deletes or judges real ones."""
        return f"{self.path}/{batch}.done"

    def batch_file(self, batch: str) -> Path:
        return self.path / f"{batch}.json"

    def output_of(self, batch: str) -> str:
        """What the batch prints, for the terminal. A retry appends to the same file."""
        return f"{self.output}/{digest(batch)}"

    def create(self) -> None:
        """Backdate the output of the rule `plan`, so that it and all rules after it run."""
        self.output.mkdir(parents=True, exist_ok=True)
        self.config.touch()
        self.plan.touch()
        os.utime(self.plan, (1, 1))


@dataclass(frozen=True)
class Machine:
    """The cores and GPUs that Snakemake may use, and the options that decide what it runs."""

    cores: int
    """On a cluster, the number of jobs at once."""
    is_local: bool
    may_join_rules: bool
    forces_all: bool
    latency_seconds: float
    gpus: list[str]
    """The GPU of each slot. A job locks the slots that it uses. Empty on a cluster."""


class Schedule:
    def __init__(
        self,
        status: PlanStatus,
        folder: RunFolder,
        machine: Machine,
        plan_name: str,
        locks: FolderLocks,
    ) -> None:
        """`plan_name` is empty in a dry run, a graph or a listing. Those save and lock nothing."""
        self.status, self.plan, self.folder = status, status.plan, folder
        self.machine, self.plan_name = machine, plan_name
        self._turns: list[list[str]] = []
        """For each turn with temporary files, the tokens of the batches that read them."""
        self._turns_given = 0
        self._waits_for: dict[str, list[str]] = {}
        self.batches: dict[str, Batch] = {}
        """The batch of each job, by job name."""
        self._requested: set[str] = set()
        self._locks = locks

    def request(self, files: Iterable[str]) -> list[Batch]:
        """Schedule what these files need, and return the new batches."""
        fresh = [file for file in files if file not in self._requested]
        self._requested.update(fresh)
        due = [job for job in self.status.due(fresh) if job.name not in self.batches]
        batches = [self._batch_of(jobs) for jobs in self._packed(due)]
        if self.plan_name:
            self._locks.take(due)
            self._keep_due([job for job in due if job.name in self.status.forced])
            self._take_turns(batches)
        for batch in batches:
            for job in batch.jobs:
                self.batches[job.name] = batch
                self._requested.update(job.reads, job.outputs)
                batch.discarded += job.temporary
            self._save(batch)
        has_results = any(self.plan.producers[file].is_result for file in fresh)
        if self.plan_name and has_results and not self.batches:
            publish(self.plan_name, self.plan.splits)
        return batches

    def _keep_due(self, forced: Jobs) -> None:
        """If this run stops early, the next one redoes the rest. It must not mix old and new."""
        if self.machine.forces_all:
            # `--forceall` may be a slip, or come with `--until`. It must not cost days of scoring.
            forced = [job for job in forced if not job.repeatable]
        else:
            # A detector has one set of kept scores per benchmark.
            by_model = {(job.model, job.settings["benchmark"]): job for job in forced if job.model}
            for job in by_model.values():
                settings_of(job).forget(self.status.run)
        for job in forced:
            remove_stamp(job.name)

    def _packed(self, due: Jobs) -> list[Jobs]:
        cores = self.machine.cores
        packed = list(divide(due, cores))
        if self.machine.may_join_rules:
            packed = join_small(packed, self.plan, cores)
        if not self.machine.is_local:
            return packed
        # On a cluster the joined batches could outlast the time limit.
        return with_idle_cores(join_many_loads(packed, self.plan), cores)

    def _batch_of(self, jobs: Jobs) -> Batch:
        batch = Batch.of(jobs, self.status, self.plan_name)
        batch.latency_seconds = self.machine.latency_seconds
        slots = enumerate(self.machine.gpus)
        batch.gpu_slots = {f"{self.folder.path}/gpu_{slot}": gpu for slot, gpu in slots}
        return batch

    def _take_turns(self, batches: list[Batch]) -> None:
        for turn in turns_of([batch.jobs for batch in batches]) if self.plan.temporary else []:
            if len(self._turns) >= self.machine.cores:
                for at in turn.writers:
                    self._waits_for[batches[at].name] = self._turns[-self.machine.cores]
            self._turns.append([self.folder.token(batches[at].name) for at in sorted(turn.readers)])

    @property
    def taking_turns(self) -> list[str]:
        """The tokens of the batches that wait for a turn, and of those that they wait for."""
        waits = self._waits_for.items()
        return [each for name, before in waits for each in (self.folder.token(name), *before)]

    def new_turns(self) -> list[str]:
        """The tokens of the turns since the last call, first to last.

        If it started from the last turn, Snakemake would recurse too deeply.
        """
        new, self._turns_given = self._turns[self._turns_given :], len(self._turns)
        return [token for turn in new for token in turn]

    def _save(self, batch: Batch) -> None:
        if self.plan_name:
            batch.save(self.folder.batch_file(batch.name))

    def tokens(self, files: Iterable[str]) -> list[str]:
        """The tokens of the batches that make any of these files in this run."""
        batches = (self.batches.get(self.plan.producers[file].name) for file in files)
        return list(map(self.folder.token, dict.fromkeys(each.name for each in batches if each)))

    def inputs_of_file(self, file: str) -> list[str]:
        batch = self.batches.get(self.plan.producers[file].name)
        if batch and file in batch.discarded:
            batch.discarded.remove(file)
            self._save(batch)
        return self.tokens([file])

    def inputs_of_batch(self, name: str) -> list[str]:
        """Tokens of the batches before it, and temporary files that Snakemake deletes after it."""
        batch = self.batches[name]
        made_by = {file: self.batches.get(job) for file, (job, _) in batch.producers.items()}
        read = [file for file in made_by if made_by[file] is not batch]
        temporary = [file for file in read if file in self.plan.temporary]
        for file in temporary:
            if self.plan_name and not made_by[file]:
                # Snakemake reports a clock error if an input's time is in the future.
                Path(file).touch()
        # Snakemake treats a stale file that exists as finished. So the first outdated batch
        # of a chain depends on the rule `plan`, which always runs.
        follows = (self.plan.producers[file] for file in read if made_by[file])
        is_first = not any(map(self.status.why_outdated, follows))
        starts = is_first and any(map(self.status.why_outdated, batch.jobs))
        first = [str(self.folder.plan)] if starts else []
        return [*self.tokens(read), *temporary, *first, *self._waits_for.get(name, [])]
