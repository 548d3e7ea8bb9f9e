"""Which jobs must run, decided from recipes and content digests. File times play no part.

Snakemake's own triggers cannot do this. They cannot require a file first without rerunning later
jobs whenever it is rebuilt, and behind an `ancient` input they overlook real changes.
"""

import secrets
from collections.abc import Callable, Collection, Iterable
from functools import cache
from pathlib import Path

from spoofbench.engine.stamps import Stamp, read_stamp
from spoofbench.jobs.job import Job, Plan
from spoofbench.store.contents import seal_of

SETTINGS_CHANGED = "its settings or sources changed"


class PlanStatus:
    """The state of a plan's jobs in this folder, read as it is first asked for."""

    def __init__(
        self,
        plan: Plan,
        forced: Collection[str] = (),
        root: Path = Path(),
        read_stamp: Callable[[str, Path], Stamp | None] = read_stamp,
    ) -> None:
        self.plan, self.forced = plan, forced
        self.run = secrets.token_hex(4)
        self._redone = set(forced)
        self._stamp = cache(lambda name: read_stamp(name, root))
        self._seal = cache(lambda file: seal_of(root / file))
        self._reasons: dict[str, str | None] = {}

    def exists(self, file: str) -> bool:
        return self._seal(file) is not None

    def why_outdated(self, job: Job) -> str | None:
        """Why the job is out of date, or None. A deleted download or shard does not count."""
        if job.name not in self._reasons:
            self._reasons[job.name] = self._find_reason(job)
        return self._reasons[job.name]

    def _find_reason(self, job: Job) -> str | None:
        stamp = self._stamp(job.name)
        if stamp is None:
            return "no finished job is on record for it"
        if stamp.recipe != job.recipe:
            return SETTINGS_CHANGED
        if job.name in self._redone:
            return "it is to be redone"
        contents = {}
        for file in job.inputs:
            producer = self.plan.producers[file]
            if self.why_outdated(producer) or not (before := self._stamp(producer.name)):
                return f"{file} is out of date"
            contents[file] = before.wrote[file]
        if stamp.read != contents:
            return "it was made from other files"
        if any(map(self.is_foreign, job.outputs)):
            return "it is not the file that its job wrote"
        return None

    def is_foreign(self, file: str) -> bool:
        """Whether the file was damaged, or replaced by another run's, after its job ended."""
        stamp = self._stamp(self.plan.producers[file].name)
        if stamp is None:
            return False
        return file not in stamp.seals or self._seal(file) not in (None, stamp.seals[file])

    def due(self, wanted: Iterable[str]) -> list[Job]:
        """The jobs to run, in order, to bring these files up to date."""
        wanted = list(wanted)
        due = self._needed(wanted)
        # A deleted score or model may differ when it is rebuilt, so later jobs are due as well.
        while redone := [j for j in due.values() if not j.repeatable and not self.why_outdated(j)]:
            self._redone.update(job.name for job in redone)
            self._reasons.clear()
            due = self._needed(wanted)
        return [job for name, job in self.plan.jobs.items() if name in due] if due else []

    def _needed(self, wanted: list[str]) -> dict[str, Job]:
        due, seen, pending = {}, set(), list(wanted)
        while pending:
            if (file := pending.pop()) in seen:
                continue
            seen.add(file)
            job = self.plan.producers[file]
            files = [file, *(job.inputs if job.stands_for_inputs else [])]
            if job.name not in due and (self.why_outdated(job) or not all(map(self.exists, files))):
                due[job.name] = job
                pending += job.reads
        return due
