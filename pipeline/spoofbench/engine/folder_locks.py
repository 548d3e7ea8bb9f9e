"""Locks that keep two runs in one folder apart. The operating system frees a dead run's locks."""

import fcntl
from collections.abc import Iterable
from contextlib import suppress
from typing import IO

from spoofbench.base.errors import SpoofbenchError
from spoofbench.jobs.job import Job, Plan
from spoofbench.store import layout

LOCKS = layout.STATE / "in_use"


class FolderLocks:
    """One lock for each benchmark's folder, each corpus's downloads and each joint result."""

    def __init__(self) -> None:
        self._files: dict[str, IO[str]] = {}
        self._written: set[str] = set()

    def take_benchmarks(self, plan: Plan) -> None:
        """Call it before the plan is saved, which would replace the plan of a run under way."""
        self.take_files(read=[], written=(str(layout.RESULTS / name) for name in plan.splits))

    def take(self, jobs: Iterable[Job]) -> None:
        read, written = set[str](), set[str]()
        for job in jobs:
            written.update(job.outputs)
            read.update(job.reads)
        self.take_files(read, written)

    def take_files(self, read: Iterable[str], written: Iterable[str]) -> None:
        self._written.update(map(_owner, written))
        for name in sorted({*map(_owner, read), *self._written}):
            if name not in self._files:
                (LOCKS / name).parent.mkdir(parents=True, exist_ok=True)
                self._files[name] = (LOCKS / name).open("a+")
            kind = fcntl.LOCK_EX if name in self._written else fcntl.LOCK_SH
            # Some cluster file systems have no locks. There we rely on each job's own checks.
            with suppress(OSError):
                try:
                    fcntl.flock(self._files[name], kind | fcntl.LOCK_NB)
                except BlockingIOError:
                    raise SpoofbenchError(
                        f"Another run is using {name} in this folder. Wait for it, or end it."
                    ) from None


def _owner(file: str) -> str:
    return "/".join(file.split("/", 2)[:2])
