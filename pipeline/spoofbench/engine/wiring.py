"""What the rules ask of the plan.

The main Snakemake process reads the config, and plans when the first rule asks. A cluster job
reads the Snakefile again, but takes the saved plan: it scans nothing, and a config that is edited
during a run does not reach it.
"""

import gc
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from snakemake.settings.enums import RerunTrigger

from spoofbench.base.errors import notify, report_errors
from spoofbench.engine import warm
from spoofbench.engine.jobs import PLAN_VARIABLE, Job, Plan, job_name, load_plan
from spoofbench.engine.startup import LEAN_STAGES
from spoofbench.store import layout

# An input of every job that is due, and newer than their outputs, so that Snakemake runs them.
DUE = layout.STATE / "due"
SUMMARY = layout.RESULTS / "summary.txt"
CLIPS_WORTH_KERNELS = 500
STAGE_OF_RULE = {
    "fetch": "download",
    "render_clean": "render",
    "extract": "features",
    "extract_clean": "features",
    "write_report": "report",
    "write_export": "export",
}
ByWildcards = Callable[[Any], Any]


def _or_exit(action: Callable[[], Any]) -> Any:
    """Snakemake would wrap a user's mistake in a traceback, so leave before it can."""
    results = []
    if code := report_errors(lambda: results.append(action())):
        sys.stdout.flush()
        os._exit(code)
    return results[0]


class Wiring:
    def __init__(self, workflow: Any) -> None:
        """`workflow` is Snakemake's, which knows what the user typed."""
        self.workflow = workflow
        self.started = time.time()
        self.config = None
        # A large table and its jobs are millions of lasting objects, not worth searching often.
        gc.set_threshold(1_000_000)
        if workflow.is_main_process:
            from spoofbench.config.load import choose_config, load_config

            typed = workflow.config_settings
            self.config = _or_exit(
                lambda: load_config(choose_config(typed.configfiles), typed.config)
            )
            os.environ[PLAN_VARIABLE] = ""

    @property
    def keep_audio(self) -> bool:
        return (self.config or self.plan).keep_audio

    @cached_property
    def plan(self) -> Plan:
        return _or_exit(self._make_plan if self.config else load_plan)

    def _make_plan(self) -> Plan:
        from spoofbench.engine.planning.planner import make_plan, save_plan

        assert self.config
        plan = make_plan(self.config)
        os.environ[PLAN_VARIABLE] = str(save_plan(plan))
        return plan

    def _files(self, words: Iterable[object]) -> list[str]:
        """The files that targets stand for: named targets, rules, or paths."""
        files = []
        for word in map(str, words):
            path, stage = os.path.relpath(word), STAGE_OF_RULE.get(word, word)
            files += self.plan.targets.get(word) or [
                file
                for job in self.plan.jobs.values()
                for file in job.outputs
                if file == path or job.stage == stage
            ]
        return files

    @cached_property
    def due(self) -> set[str]:
        if not self.config:
            return set(self.plan.jobs)
        from spoofbench.engine.planning.due import due_jobs

        typed = self.workflow.dag_settings
        # Recipes replace the other triggers, which would see up-to-date jobs lose their inputs.
        typed.rerun_triggers = frozenset({RerunTrigger.MTIME})
        forced = set(self._files([*typed.forcerun, *(typed.targets if typed.forcetargets else [])]))
        due = due_jobs(
            self.plan,
            # Snakemake itself adds what is forced to the default target.
            {*self._files(typed.targets or ["all"]), *([] if typed.targets else forced)},
            {
                name
                for name, job in self.plan.jobs.items()
                if typed.forceall or forced.intersection(job.outputs)
            },
        )
        if due:
            # New content too: Snakemake overlooks a small file that only has a new time.
            DUE.write_text(str(time.time_ns()))
        if changed := Counter(
            job.stage for job in due if job.read_stamp() and not job.is_current()
        ):
            counts = ", ".join(f"{stage} ({count})" for stage, count in changed.items())
            notify(f"Settings or sources changed since these jobs ran: {counts}.")
        return {job.name for job in due}

    def _job(self, stage: str, wildcards: Any) -> Job:
        name = job_name(stage, dict(wildcards.items()))
        if name not in self.plan.jobs:
            notify(f"Error: the config has no job '{name}'. Ask for a file that it builds.")
            os._exit(1)
        return self.plan.jobs[name]

    def target(self, name: str) -> ByWildcards:
        return lambda wildcards: self.plan.targets[name]

    def inputs(self, stage: str) -> ByWildcards:
        """A job that is up to date has none, so that nothing before it can rerun it."""

        def files(wildcards: Any) -> list[str]:
            job = self._job(stage, wildcards)
            return [*job.inputs, *job.settled, str(DUE)] if job.name in self.due else []

        return files

    def job(self, stage: str) -> ByWildcards:
        return lambda wildcards: self._job(stage, wildcards).name

    def resource(self, stage: str, name: str) -> ByWildcards:
        return lambda wildcards: self._job(stage, wildcards).resources[name] or None

    def warm_up(self) -> None:
        if self.workflow.local_exec and any(name.startswith(LEAN_STAGES) for name in self.due):
            warm.start(load_kernels=self.plan.largest_split >= CLIPS_WORTH_KERNELS)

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
