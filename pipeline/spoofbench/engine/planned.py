"""What the last run was to build, for the commands that work on a run's folder without a config."""

import json
from dataclasses import dataclass
from pathlib import Path

from spoofbench.base.schema import CLEAN
from spoofbench.engine.due import Status
from spoofbench.engine.jobs import latest_plan
from spoofbench.store import layout

OLD_LATEST_PLAN = layout.STATE / "latest_plan"


@dataclass(frozen=True)
class Planned:
    files: frozenset[str] | None = None
    """None: the folder has no plan of this benchmark."""
    keeps_audio: bool = True
    status: Status | None = None
    """Release 1's plans give none."""

    @classmethod
    def of(cls, benchmark: str) -> "Planned":
        if plan := latest_plan(benchmark):
            return cls(frozenset(plan.producers), not plan.temporary, Status(plan))
        try:
            old = json.loads(Path(OLD_LATEST_PLAN.read_text()).read_text())
        except FileNotFoundError:
            return cls()
        files = frozenset(file for job in old["jobs"].values() for file in job["outputs"])
        return cls(files if f"lock/{benchmark}" in old["jobs"] else None, old["keep_audio"])

    def has(self, path: Path) -> bool:
        """False for what an earlier config left behind."""
        return self.files is None or str(path) in self.files

    def may_lack_audio(self, condition: str) -> bool:
        return not self.keeps_audio and condition != CLEAN

    def foreign_tables(self, benchmark: str) -> list[Path]:
        if not self.status:
            return []
        files = (file for file in self.status.plan.producers if file.endswith(".parquet"))
        ours = (file for file in files if Path(file).parts[1] == benchmark)
        return list(map(Path, filter(self.status.is_foreign, ours)))

    def why_outdated(self, path: Path) -> str | None:
        job = self.status and self.status.plan.producers.get(str(path))
        reason = self.status and job and self.status.why_outdated(job)
        return f"{path} is out of date: {reason}. Run the workflow." if reason else None
