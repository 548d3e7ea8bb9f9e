"""The child process of `evaluate`: plan the config in the current folder, and run what is due."""

import os
import signal
import subprocess
import sys
from graphlib import TopologicalSorter
from itertools import groupby
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import yaml

from spoofbench.base.errors import SpoofbenchError, notify, report_errors
from spoofbench.base.garbage import collect_garbage_seldom
from spoofbench.base.settings import path_of
from spoofbench.base.threads import process_pool
from spoofbench.config import own_clips
from spoofbench.config.load import DEFAULT_CONFIG, parse_config
from spoofbench.detectors.callables import serving
from spoofbench.detectors.kinds.in_caller import CALLER
from spoofbench.engine.batches import Batch
from spoofbench.engine.due import PlanStatus
from spoofbench.engine.folder_locks import FolderLocks
from spoofbench.engine.packing import calls, needs, with_idle_cores
from spoofbench.engine.runner import FINISHED_JOB, run_batch
from spoofbench.engine.saved_plans import publish
from spoofbench.jobs.job import Job
from spoofbench.launch.evaluation.reporter import Reporter
from spoofbench.launch.start import plan_run, start_run
from spoofbench.store import storage

HEADER = "# Written by spoofbench.evaluate, which replaces it at every call.\n"
# With less work than this before the scoring, starting Snakemake costs more than it saves.
LEAST_SECONDS_FOR_SNAKEMAKE = 10


def run(caller: Connection, reporter: Reporter) -> None:
    task = serving.receive(caller)
    if DEFAULT_CONFIG.exists() and not DEFAULT_CONFIG.read_bytes().startswith(HEADER.encode()):
        raise SpoofbenchError(
            f"{DEFAULT_CONFIG} is a config of your own, and evaluate would replace it. Name "
            "another 'folder'."
        )
    # A second call must not replace the config while Snakemake is still to read it.
    (locks := FolderLocks()).take_files(read=[], written=[str(DEFAULT_CONFIG)])
    config = task["config"]
    _complete_corpus(config["benchmarks"][0], task["table"])
    plan = plan_run(parse_config(config, "The config that the arguments make"))
    storage.write_state(DEFAULT_CONFIG, HEADER + yaml.safe_dump(config, sort_keys=False))
    status = PlanStatus(plan)
    serving.send(caller, jobs=len(status.due(plan.targets["all"])))
    if _build_audio_on_many_cores(status, task["cores"]):
        status = PlanStatus(plan)
    _run_due_jobs(status, locks, task["cores"] or os.cpu_count() or 1, reporter)


def _complete_corpus(benchmark: dict[str, Any], table: str | None) -> None:
    corpus = benchmark.get("corpus")
    if table is not None:
        path = Path("data", f"{benchmark['name']}.csv")
        if not path.exists():
            storage.write_text(path, table)
        benchmark["corpus"]["path"] = str(path)
    elif isinstance(corpus, dict) and "kind" not in corpus and isinstance(corpus.get("path"), str):
        if not path_of(typed := corpus["path"]).exists():
            raise SpoofbenchError(f"The clips '{typed}' do not exist. Name a folder or a table.")
        benchmark["corpus"] = own_clips.block_of(typed) | corpus
        # Only a bare path can be listed here, since further keys may say how to read it.
        if len(corpus) == 1:
            own_clips.count_test_clips(benchmark["corpus"])


def _build_audio_on_many_cores(status: PlanStatus, cores: int | None) -> bool:
    """Render through Snakemake. Returns False, and does nothing, if there is little to do."""
    plan = status.plan
    unscored = [file for job in plan.of_stage("audit") for file in job.outputs]
    unscored += (file for job in plan.of_stage("quality") for file in job.outputs)
    due = status.due([*plan.targets["splits"], *unscored])
    if cores == 1 or sum(job.seconds for job in due) < LEAST_SECONDS_FOR_SNAKEMAKE:
        return False
    command = [sys.executable, "-P", "-m", "spoofbench", "run", "splits", *unscored]
    # Snakemake's lock would remain after a Ctrl-C. The engine's locks end with their process.
    command += ["--nolock", f"--cores={cores or 'all'}"]
    # A profile of the user's could send these jobs to a cluster.
    variables = {name: value for name, value in os.environ.items() if name != "SNAKEMAKE_PROFILE"}
    options: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    held_back = []
    with subprocess.Popen(command, env=variables, **options) as snakemake:
        for line in (each.decode(errors="replace").rstrip() for each in snakemake.stdout or []):
            if FINISHED_JOB.match(line) or line.startswith("Warning"):
                notify(line)
            else:
                held_back.append(line)
    if snakemake.returncode:
        output = "\n".join(["", *held_back])
        raise SpoofbenchError(
            output.partition("\nError: ")[2].strip() or f"Snakemake failed:{output}"
        )
    return True


def _run_due_jobs(status: PlanStatus, locks: FolderLocks, cores: int, reporter: Reporter) -> None:
    plan = status.plan
    locks.take_benchmarks(plan)
    locks.take(due := status.due(plan.targets["all"]))
    plan_name, groups = start_run(plan), calls(due)
    ordered = (job for at in TopologicalSorter(needs(groups)).static_order() for job in groups[at])
    for (detector, is_report), jobs in groupby(ordered, _kind_of):
        batch = Batch.of(with_idle_cores([list(jobs)], cores)[0], status, plan_name)
        if is_report:
            reporter.write(batch)
        elif detector:
            run_batch(batch, min(batch.resource("threads"), cores))
        else:
            reporter.expect(plan)
            run_batch(batch)
    publish(plan_name, plan.splits)


def _kind_of(job: Job) -> tuple[Any, bool]:
    return job.settings.get("detector"), job.stage == "report"


def main() -> int:
    # Ctrl-C arrives as SIGTERM. Exiting lets a job keep its scores and remove its partial files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    collect_garbage_seldom()
    CALLER.set(caller := serving.take_standard_input())
    with process_pool(1) as pool:
        reporter = Reporter(pool)
        return report_errors(lambda: run(caller, reporter))


if __name__ == "__main__":
    sys.exit(main())
