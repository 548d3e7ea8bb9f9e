"""What the rules ask of the plan.

The main Snakemake process reads the config, and plans when the first rule asks. A cluster job
reads the Snakefile again, but takes the saved plan: it scans nothing, and a config that is edited
during a run does not reach it.
"""

import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from spoofbench import layout
from spoofbench.errors import notify, report_errors
from spoofbench.jobs import PLAN_VARIABLE, Job, Plan, job_name, load_plan

# Every job's input. It is new, and counts, only for a job whose recorded recipe is not the plan's.
CHANGED = layout.STATE / "settings_or_sources_changed"
SUMMARY = layout.RESULTS / "summary.txt"
ByWildcards = Callable[[Any], Any]


def _or_exit(action: Callable[[], Any]) -> Any:
    """Snakemake would wrap a user's mistake in a traceback, so leave before it can."""
    results = []
    if code := report_errors(lambda: results.append(action())):
        sys.stdout.flush()
        os._exit(code)
    return results[0]


class Wiring:
    def __init__(
        self,
        is_main_process: bool,
        config_files: Sequence[Path],
        overrides: Mapping[str, Any],
        ancient: Callable[[str], Any],
    ) -> None:
        self.ancient = ancient
        self.started = time.time()
        self.stale: set[str] = set()
        self.config = None
        if is_main_process:
            from spoofbench.config.load import choose_config, load_config

            self.config = _or_exit(lambda: load_config(choose_config(config_files), overrides))
            os.environ[PLAN_VARIABLE] = ""

    @property
    def keep_audio(self) -> bool:
        return (self.config or self.plan).keep_audio

    @cached_property
    def plan(self) -> Plan:
        return _or_exit(self._make_plan if self.config else load_plan)

    def _make_plan(self) -> Plan:
        from spoofbench.planning.planner import make_plan, save_plan

        assert self.config
        plan = make_plan(self.config)
        os.environ[PLAN_VARIABLE] = str(save_plan(plan))
        recorded = {name: job.recorded_stamp() for name, job in plan.jobs.items()}
        self.stale = {name for name, job in plan.jobs.items() if recorded[name] != job.stamp()}
        if self.stale or not CHANGED.exists():
            # New content too: Snakemake overlooks a small file that only has a new time.
            CHANGED.write_text(str(time.time_ns()))
        if changed := Counter(
            plan.jobs[name].stage for name in recorded if recorded[name] and name in self.stale
        ):
            counts = ", ".join(f"{stage} ({count})" for stage, count in changed.items())
            notify(f"Settings or sources changed since these jobs ran: {counts}.")
        return plan

    def _job(self, stage: str, wildcards: Any) -> Job:
        name = job_name(stage, dict(wildcards.items()))
        if name not in self.plan.jobs:
            notify(f"Error: the config has no job '{name}'. Ask for a file that it builds.")
            os._exit(1)
        return self.plan.jobs[name]

    def target(self, name: str) -> ByWildcards:
        return lambda wildcards: self.plan.targets[name]

    def inputs(self, stage: str) -> ByWildcards:
        def files(wildcards: Any) -> list[Any]:
            job = self._job(stage, wildcards)
            changed = str(CHANGED) if job.name in self.stale else self.ancient(str(CHANGED))
            return [*job.inputs, *map(self.ancient, job.settled), changed]

        return files

    def job(self, stage: str) -> ByWildcards:
        return lambda wildcards: self._job(stage, wildcards).name

    def resource(self, stage: str, name: str) -> ByWildcards:
        return lambda wildcards: self._job(stage, wildcards).resources[name] or None

    def print_summary(self) -> None:
        if layout.REPORT.exists() and layout.REPORT.stat().st_mtime >= self.started:
            notify(f"\n{SUMMARY.read_text().rstrip()}\n\nReport: {layout.REPORT.resolve()}")

    def print_errors(self) -> None:
        """Repeat the failed jobs' own messages, which Snakemake's have pushed out of sight."""
        messages = {}
        for name in self.plan.jobs:
            log = layout.log(name)
            if log.exists() and log.stat().st_mtime >= self.started:
                _, found, message = f"\n{log.read_text(errors='replace')}".partition("\nError: ")
                if found:
                    messages[message.rstrip()] = log
        for message, log in list(messages.items())[:3]:
            notify(f"\nError: {message}\n(from {log})")
