"""The batches of one run, formed as Snakemake asks for files."""

import os
from collections.abc import Iterable
from pathlib import Path

from spoofbench.engine.batches import Batch, divide
from spoofbench.engine.due import Status
from spoofbench.store import layout

RUNS = layout.STATE / "runs"


class RunFolder:
    """What the main process and the jobs of one run pass each other. It is deleted afterwards."""

    def __init__(self, run: str) -> None:
        self.path = RUNS / run
        self.planned, self.begun = self.path / "planned", self.path / "begun"
        self.output = self.path / "output"

    def token(self, batch: str) -> str:
        """A batch's only declared output, so that Snakemake never deletes or judges real ones."""
        return f"{self.path}/{batch}.done"

    def batch_file(self, batch: str) -> Path:
        return self.path / f"{batch}.json"

    def create(self) -> None:
        """`begun` is older than `planned`, so the rule `begin` runs, and so do all after it."""
        self.output.mkdir(parents=True, exist_ok=True)
        self.planned.touch()
        self.begun.touch()
        os.utime(self.begun, (1, 1))


class Schedule:
    def __init__(self, status: Status, folder: RunFolder, cores: int, executes: bool) -> None:
        self.status, self.plan, self.folder = status, status.plan, folder
        self.cores, self.executes = cores, executes
        self.batches: dict[str, Batch] = {}
        """By the name of each of their jobs."""
        self._requested: set[str] = set()

    def request(self, files: Iterable[str]) -> list[Batch]:
        """Schedule what these files need, and return the new batches."""
        fresh = [file for file in files if file not in self._requested]
        self._requested.update(fresh)
        due = [job for job in self.status.due(fresh) if job.name not in self.batches]
        batches = [Batch.of(jobs, self.status) for jobs in divide(due, self.cores)]
        for batch in batches:
            for job in batch.jobs:
                self.batches[job.name] = batch
                self._requested.update(job.reads, job.outputs)
                batch.discarded += self.plan.temporary.intersection(job.outputs)
            self._save(batch)
        return batches

    def _save(self, batch: Batch) -> None:
        if self.executes:
            batch.save(self.folder.batch_file(batch.name))

    def inputs_of_file(self, file: str) -> list[str]:
        if not (batch := self.batches.get(self.plan.producers[file].name)):
            return []
        if file in batch.discarded:
            batch.discarded.remove(file)
            self._save(batch)
        return [self.folder.token(batch.name)]

    def inputs_of_batch(self, name: str) -> list[str]:
        """Only what this run makes or deletes. Each job checks the rest for itself."""
        batch, inputs = self.batches[name], []
        for file, (producer, _) in batch.producers.items():
            if (made_by := self.batches.get(producer)) and made_by is not batch:
                inputs.append(file)
            elif not made_by and file in self.plan.temporary:
                inputs.append(file)
                if self.executes:
                    # Snakemake takes an input from the future for a wrong clock.
                    Path(file).touch()
        # A batch that only brings back a missing file runs if Snakemake needs that file.
        outdated = any(map(self.status.why_outdated, batch.jobs))
        return inputs + [str(self.folder.begun)] * outdated
