"""The plan of the last run, for the commands that work on a run's folder without a config."""

from dataclasses import dataclass
from pathlib import Path

from spoofbench.base.schema import CLEAN
from spoofbench.engine.due import PlanStatus
from spoofbench.engine.saved_plans import latest_plan
from spoofbench.store import layout
from spoofbench.upgrade import old_plans


@dataclass(frozen=True)
class LastRun:
    status: PlanStatus | None
    """None if the folder has no plan of this benchmark."""

    @classmethod
    def of(cls, benchmark: str, root: Path = Path()) -> "LastRun":
        plan = latest_plan(benchmark, root)
        return cls(
            PlanStatus(plan, root=root) if plan else old_plans.latest_status(benchmark, root)
        )

    def has(self, path: Path) -> bool:
        """Whether the plan builds this file. False for a file that an earlier config left."""
        return not self.status or str(path) in self.status.plan.producers

    def absent_from(self, folder: Path, root: Path) -> list[str]:
        """The folder's planned files that do not exist."""
        planned, prefix = self.status.plan.producers if self.status else [], f"{folder}/"
        return [file for file in planned if file.startswith(prefix) and not (root / file).exists()]

    def may_lack_audio(self, condition: str) -> bool:
        keeps_audio = not self.status or self.status.plan.config["keep_audio"]
        return not keeps_audio and condition != CLEAN

    def results(self, benchmark: str) -> list[str]:
        """The files that the plan writes for this benchmark, and for all benchmarks together."""
        return [
            file
            for job in (self.status.plan.jobs.values() if self.status else ())
            for file in job.outputs
            if file not in job.users_files
            and (Path(file).parts[1] == benchmark or Path(file).parent == layout.RESULTS)
        ]

    def why_outdated(self, path: Path) -> str | None:
        job = self.status and self.status.plan.producers.get(str(path))
        reason = self.status and job and self.status.why_outdated(job)
        return f"{path} is out of date: {reason}. Run the workflow." if reason else None
