"""Running the workflow in tests: through Snakemake, or job by job in this process."""

import subprocess
import sys
from contextlib import contextmanager
from graphlib import TopologicalSorter
from pathlib import Path

import yaml

from spoofbench.config.load import parse_config
from spoofbench.engine.batches import Batch
from spoofbench.engine.due import PlanStatus
from spoofbench.engine.packing import divide
from spoofbench.engine.runner import run_batch
from spoofbench.engine.saved_plans import publish
from spoofbench.engine.stamps import STAMPS
from spoofbench.jobs.study import Study
from spoofbench.launch.start import plan_run, start_run


@contextmanager
def noting_jobs(folder, jobs):
    """Add the names of the jobs that the block ran, which leaves out those found unchanged."""

    def stamps():
        return {path: path.stat().st_ctime_ns for path in (Path(folder) / STAMPS).rglob("*.json")}

    before = stamps()
    yield
    jobs += sorted(
        str(path.relative_to(Path(folder) / STAMPS)).removesuffix(".json")
        for path, time in stamps().items()
        if before.get(path) != time
    )


def in_order(batches):
    batch_of = {job.name: at for at, batch in enumerate(batches) for job in batch.jobs}
    needs = {
        at: {batch_of.get(job, at) for job, _ in batch.producers.values()} - {at}
        for at, batch in enumerate(batches)
    }
    return [batches[at] for at in TopologicalSorter(needs).static_order()]


def make_plan(config):
    return Study(config).plan


def run_in_process(config, targets=("all",), threads=1):
    """Run the jobs that are due in the current directory, and name those that ran."""
    plan = plan_run(parse_config(config))
    plan_name = start_run(plan)
    status = PlanStatus(plan)
    due = status.due(file for target in targets for file in plan.targets.get(target, [target]))
    batches = [Batch.of(jobs, status, plan_name) for jobs in divide(due, cores=1)]
    with noting_jobs(".", jobs := []):
        for batch in in_order(batches):
            run_batch(batch, threads)
    publish(plan_name, plan.splits)
    for file in plan.temporary:
        Path(file).unlink(missing_ok=True)
    return jobs


def spoofbench(folder, *arguments, check=True, **options):
    """The real command. `stdout` holds both streams."""
    result = subprocess.run(
        [sys.executable, "-m", "spoofbench", *map(str, arguments)],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
        **options,
    )
    assert result.returncode == 0 or not check, result.stdout[-6000:]
    return result


def write_config(folder, config):
    path = Path(folder) / "config" / "config.yaml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(config, sort_keys=False))


def run_workflow(folder, config, *arguments, check=True):
    """Run Snakemake. The result's `jobs` are the names of the jobs that finished."""
    write_config(folder, config)
    with noting_jobs(folder, jobs := []):
        result = spoofbench(folder, "run", *arguments, "--cores", 2, check=check)
    result.jobs = jobs
    return result
