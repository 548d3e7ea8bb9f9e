"""All that we use of Snakemake beyond its documented interface, each with its reason.

This is why `pyproject.toml` allows only the tested minor version.
"""

import logging
import os
import re
import sys
import threading
from collections.abc import Iterable
from itertools import cycle, islice
from pathlib import Path
from typing import Any, Literal

from snakemake.common.configfile import load_configfile
from snakemake.io import IOFile
from snakemake.logging import logger
from snakemake.utils import available_cpu_count

from spoofbench.jobs.job import Plan
from spoofbench.launch.adapter.schedule import Machine, RunFolder
from spoofbench.shell.visible_gpus import visible_gpus

DOWNLOADS_AT_ONCE = 4
# A number of jobs, per number of seconds.
DEFAULT_JOB_RATE = (100, 1)
GRAPH_OPTIONS = ("--rulegraph", "--dag", "--d3dag")
Mode = Literal["run", "dry run", "graph", "files"]


class Internals:
    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow

    @property
    def is_main_process(self) -> bool:
        """A cluster job reads the Snakefile again, and must not plan again."""
        return self._workflow.is_main_process

    @property
    def mode(self) -> Mode:
        """Only a real run may change the folder. `files` is a listing, such as `--summary`."""
        if self._workflow.execution_settings is not None:
            return "dry run" if self._workflow.dryrun or self._workflow.touch else "run"
        # No setting distinguishes a graph, which shows batches, from a listing of real files.
        return "graph" if any(word.startswith(GRAPH_OPTIONS) for word in sys.argv) else "files"

    @property
    def is_quiet(self) -> bool:
        return any(level.name == "ALL" for level in self._workflow.output_settings.quiet or ())

    def unsupported(self) -> str | None:
        """Jobs find their files by fixed relative paths, which these features would move."""
        if self._workflow.storage_settings.default_storage_provider:
            return "spoofbench needs a shared file system, and cannot use a storage provider."
        if self._workflow.modifier.path_modifier.modify("results/file") != "results/file":
            return "spoofbench cannot take a module 'prefix'. Choose its folder with --directory."
        return None

    def config_sources(self) -> tuple[list[Path], list[Path], dict[str, Any]]:
        """The files of `configfile:` and `--configfile`, which we read again, and `--config`."""
        typed = self._workflow.config_settings
        return list(map(Path, self._workflow.configfiles)), list(typed.configfiles), typed.config

    def set_default_resources(self) -> None:
        """These cannot be set in the default profile: its `cores` would override a cluster
        profile's, and any `--resources` would drop all of its `resources`."""
        settings = self._workflow.resource_settings
        if settings.cores is None and settings.nodes is None:
            settings.cores = available_cpu_count()
            self._workflow.register_resource("_cores", settings.cores)
        if "downloads" not in self._workflow.global_resources:
            self._workflow.register_resource("downloads", DOWNLOADS_AT_ONCE)

    def machine(self, needs_gpus: bool) -> Machine:
        workflow = self._workflow
        settings, is_local = workflow.resource_settings, not workflow.non_local_exec
        cores = settings.cores if is_local else settings.nodes
        latency = workflow.execution_settings.latency_wait if self.mode == "run" else 0
        gpus = self._gpu_slots() if needs_gpus and is_local and self.mode == "run" else []
        forces_all = workflow.dag_settings.forceall
        return Machine(cores or 1, is_local, self._may_join_rules, forces_all, latency, gpus)

    def _gpu_slots(self) -> list[str]:
        """One job per GPU by default. With a higher `--resources gpu=N`, jobs share them evenly."""
        if not (visible := visible_gpus()):
            return []
        if "gpu" not in self._workflow.global_resources:
            self._workflow.register_resource("gpu", len(visible))
        return list(islice(cycle(visible), self._workflow.global_resources["gpu"].value))

    @property
    def is_on_cluster(self) -> bool:
        return self._workflow.non_local_exec or self._workflow.remote_exec

    @property
    def _may_join_rules(self) -> bool:
        """Whether one rule's process may do the work of others. Per-rule options forbid that."""
        workflow = self._workflow
        if self.mode != "run" or not workflow.local_exec:
            return False
        dag, resources = workflow.dag_settings, workflow.resource_settings
        by_rule = dag.until or dag.omit_from or resources.overwrite_threads
        return not (by_rule or workflow.execution_settings.keep_going)

    def drop_default_job_rate(self) -> None:
        """Under a rate limit, each finished job starts a timer that wakes the scheduler every
        second for as long as any job waits. After a hundred jobs that takes a fifth of a core."""
        settings = self._workflow.scheduling_settings
        limit = settings.max_jobs_per_timespan
        is_default = limit and (limit.max_jobs, limit.timespan) == DEFAULT_JOB_RATE
        if is_default and self._workflow.local_exec:
            settings.max_jobs_per_timespan = None

    @property
    def named_files(self) -> list[str]:
        """The command line's targets. Requested at once, their jobs can share batches."""
        return [os.path.relpath(str(word)) for word in self._workflow.dag_settings.targets]

    def forced(self, plan: Plan, folder: RunFolder) -> Iterable[str]:
        """The jobs that `--forcerun` and similar options name. The planner decides what runs."""
        typed = self._workflow.dag_settings
        if typed.forceall:
            yield from plan.jobs
        for word in map(str, [*typed.forcerun, *(typed.targets if typed.forcetargets else [])]):
            if self._workflow.is_rule(word):
                rule = self._workflow.get_rule(word)
                stages = re.compile(rule.params.get("forces") or "")
                for name, job in plan.jobs.items():
                    if stages.fullmatch(job.stage) or rule.is_producer(folder.token(name)):
                        yield name
            elif (file := os.path.relpath(word)) in plan.producers:
                yield plan.producers[file].name

    def stops_at_any(self, tokens: list[str]) -> bool:
        """Whether `--until` names the rule of one. Snakemake starts no job that follows those."""
        names = filter(self._workflow.is_rule, map(str, self._workflow.dag_settings.until))
        return any(self._workflow.get_rule(n).is_producer(each) for n in names for each in tokens)

    def forget(self, file: str) -> None:
        """Delete Snakemake's record of the file. Its input differs per run, forcing a rerun."""
        self._workflow.persistence.cleanup_metadata(IOFile(file))

    def default_resource(self, name: str, wildcards: Any, **context: Any) -> str | None:
        """A rule's own resource of None would erase the default, which may be an expression."""
        default = (self._workflow.resource_settings.default_resources or {}).get(name)
        return default.evaluate(wildcards, **context).value if default else None


def as_snakemake_reads(config: Path) -> dict[str, Any]:
    """The file as Snakemake parses it, to find which values of `config` came from it."""
    return load_configfile(str(config))


def hide_log_after(interrupted: threading.Event) -> None:
    """Ctrl-C also reaches the local jobs, and Snakemake would report each as a failure."""
    logger.addFilter(lambda _: not interrupted.is_set())


def hide_remarks_on_stored_files() -> None:
    """Hide Snakemake's warning that a file appeared before its rule ran, as all of ours do."""
    rules = re.compile(r"(stored|temporary)_(file|folder)")

    def is_shown(record: logging.LogRecord) -> bool:
        return record.levelno != logging.WARNING or not rules.search(record.getMessage())

    logger.addFilter(is_shown)
