"""The functions through which the Snakemake rules call the engine.

A rule that runs something writes only a token, and reads the tokens of the batches before it. So
the planner alone decides what is rebuilt, and one process can make many files. For a user's own
rules, each real file is the output of a rule with no action, whose input is its batch's token.

The main process plans when the first rule asks. A cluster job reads the Snakefile again, but only
its own batch.
"""

import os
import re
import secrets
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, Literal, NoReturn, TypeVar

from snakemake.io import ancient

from spoofbench.base.errors import notify, report_errors
from spoofbench.engine.batches import Batch
from spoofbench.engine.due import SETTINGS_CHANGED, PlanStatus
from spoofbench.engine.folder_locks import FolderLocks
from spoofbench.launch.adapter.internals import (
    Internals,
    hide_log_after,
    hide_remarks_on_stored_files,
)
from spoofbench.launch.adapter.schedule import RunFolder, Schedule
from spoofbench.launch.adapter.terminal import Terminal, watch_for_ctrl_c

RUN_VARIABLE = "SPOOFBENCH_RUN"
# A rule that asks for one of these would get what an earlier config left behind.
_ONLY_OURS = re.compile(
    r"(manifests/[^/]+/(train|dev|test)|results/[^/]+/(audio|features|scores)/.+)/[^/]+\.parquet"
)
ByWildcards = Callable[[Any], Any]
Result = TypeVar("Result")
_by_workflow_id: dict[int, "Wiring"] = {}


def _or_exit(action: Callable[[], Result]) -> Result:
    """Snakemake would wrap a user's mistake in a traceback, but it lets an exit through."""
    results = []
    if code := report_errors(lambda: results.append(action())):
        sys.exit(code)
    return results[0]


def _refuse(message: str) -> NoReturn:
    notify(f"Error: {message}")
    sys.exit(1)


def wire(workflow: Any, config: Mapping[str, Any]) -> "Wiring":
    """The run's one `Wiring`, although each `use rule` of a module reads the Snakefile again."""
    snakemake = Internals(workflow)
    if cause := snakemake.unsupported():
        _refuse(cause)
    if id(workflow) not in _by_workflow_id:
        _by_workflow_id[id(workflow)] = Wiring(snakemake, config)
    if _by_workflow_id[id(workflow)].config != config:
        _refuse("spoofbench is imported with two configs. List all benchmarks in one.")
    return _by_workflow_id[id(workflow)]


class Wiring:
    def __init__(self, snakemake: Internals, config: Mapping[str, Any]) -> None:
        self.snakemake, self.config = snakemake, config
        if snakemake.is_main_process:
            os.environ[RUN_VARIABLE] = secrets.token_hex(4)
            snakemake.set_default_resources()
            self._interrupted = watch_for_ctrl_c()
            if not snakemake.is_on_cluster:
                hide_log_after(self._interrupted)
        hide_remarks_on_stored_files()
        self.folder = RunFolder(os.environ.get(RUN_VARIABLE, ""))

    @cached_property
    def _terminal(self) -> Terminal:
        executes = self.snakemake.mode == "run"
        return Terminal(self.folder, executes, self.snakemake.is_quiet, self._interrupted)

    @cached_property
    def _schedule(self) -> Schedule:
        schedule = _or_exit(self._start)
        named = filter(schedule.plan.producers.get, self.snakemake.named_files)
        self._request(schedule, named)
        return schedule

    def _start(self) -> Schedule:
        from spoofbench.launch.adapter.config import config_of
        from spoofbench.launch.start import plan_run, start_run

        snakemake, plan_name, locks = self.snakemake, "", FolderLocks()
        plan = plan_run(config_of(self.config, *snakemake.config_sources()))
        if snakemake.mode == "run":
            locks.take_benchmarks(plan)
            plan_name = start_run(plan)
            snakemake.drop_default_job_rate()
        self.folder.create()
        # A graph shows the whole flow, even if everything is built.
        forced = plan.jobs if snakemake.mode == "graph" else snakemake.forced(plan, self.folder)
        machine = snakemake.machine(any(job.resources.get("gpus") for job in plan.jobs.values()))
        return Schedule(PlanStatus(plan, set(forced)), self.folder, machine, plan_name, locks)

    def _request(self, schedule: Schedule, files: Iterable[str]) -> None:
        terminal, batches = self._terminal, _or_exit(lambda: schedule.request(files))
        if batches and self.snakemake.stops_at_any(schedule.taking_turns):
            _refuse(
                "with 'keep_audio: false', rendering and scoring take turns, so --until cannot "
                "stop at either. Name a target instead, such as 'splits' or 'scores'."
            )
        terminal.expect(jobs := [job for batch in batches for job in batch.jobs])
        why_outdated = schedule.status.why_outdated
        if changed := Counter(job.stage for job in jobs if why_outdated(job) == SETTINGS_CHANGED):
            counts = ", ".join(f"{stage} ({count})" for stage, count in changed.items())
            notify(f"Settings or sources changed since these jobs ran: {counts}.")

    def _in_main_process(self, inputs: ByWildcards) -> ByWildcards:
        return lambda wildcards: inputs(wildcards) if self.snakemake.is_main_process else []

    def target(self, name: str) -> ByWildcards:
        def inputs(wildcards: Any) -> list[str]:
            schedule, files = self._schedule, self._schedule.plan.targets[name]
            self._request(schedule, files)
            if self.snakemake.mode == "files":
                # Snakemake may delete the files in this list, so the user's own are left out.
                return [f for f in files if f not in schedule.plan.producers[f].users_files]
            # Snakemake runs a rule with no inputs every time.
            return [*schedule.new_turns(), *schedule.tokens(files)] or [str(self.folder.config)]

        return self._in_main_process(inputs)

    def made_by(self, kind: Literal["kept", "temporary"]) -> ByWildcards:
        def inputs(wildcards: Any) -> list[Any]:
            file, schedule = wildcards.stored, self._schedule
            job = schedule.plan.producers.get(file)
            if not job and _ONLY_OURS.fullmatch(file):
                _refuse(f"the config does not build {file}. Ask for a file that it builds.")
            if not job or (file in job.temporary) != (kind == "temporary"):
                # An input that cannot be made leaves the file to another rule.
                return [f"(not a {kind} file of spoofbench's config)"]
            self._request(schedule, [file])
            self.snakemake.forget(file)
            listed = job.reads if self.snakemake.mode == "files" else []
            return [
                *schedule.new_turns(),
                *schedule.inputs_of_file(file),
                *map(ancient, filter(schedule.status.exists, listed)),
            ]

        return self._in_main_process(inputs)

    def batches_of(self, stage: str) -> str:
        """The output of the rule that runs this stage."""
        return self.folder.token(f"{{batch,{stage}(/.+)?}}")

    @property
    def batches_before(self) -> ByWildcards:
        return self._in_main_process(lambda named: self._schedule.inputs_of_batch(named.batch))

    def _batch(self, wildcards: Any) -> Batch:
        if self.snakemake.is_main_process:
            return self._schedule.batches[wildcards.batch]
        return Batch.load(self.folder.batch_file(wildcards.batch))

    def declared(self, resource: str) -> ByWildcards:
        """A function that gives how much of this resource a batch asks for."""
        return lambda wildcards: self._batch(wildcards).resource(resource)

    def gpus(self, wildcards: Any) -> int | None:
        """SLURM takes either `--gres` or `--gpus`."""
        batch = self._batch(wildcards)
        has_gres = self.snakemake.is_on_cluster and "gpu" in (batch.resource("gres") or "")
        return None if has_gres else batch.resource("gpus")

    def declared_or_default(self, resource: str, in_snakemake: str) -> Callable[..., str | None]:
        # Snakemake gives these arguments by name, and the user's default may need them.
        def value(
            wildcards: Any, input: Any, attempt: int, threads: int, rulename: str, async_run: Any
        ) -> str | None:
            context = {"input": input, "attempt": attempt, "threads": threads}
            context |= {"rulename": rulename, "async_run": async_run}
            own = self._batch(wildcards).resource(resource)
            return own or self.snakemake.default_resource(in_snakemake, wildcards, **context)

        return value
