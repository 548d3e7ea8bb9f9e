"""Running the workflow in tests: through Snakemake, or job by job in this process."""

import subprocess
import sys
from pathlib import Path

import yaml

from spoofbench.config.load import parse_config
from spoofbench.engine.planning.due import due_jobs
from spoofbench.engine.planning.planner import make_plan, save_plan
from spoofbench.engine.runner import run_job


def run_in_process(config, targets=("all",)):
    """Run the jobs that are due in the current directory, and return their names."""
    plan = make_plan(parse_config(config))
    save_plan(plan)
    due = due_jobs(plan, {file for target in targets for file in plan.targets[target]})
    for job in due:
        run_job(job)
    return [job.name for job in due]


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
    done = Path(folder) / "results" / ".state" / "done"
    before = {path: path.stat().st_mtime_ns for path in done.rglob("*.txt")}
    result = spoofbench(folder, "run", *arguments, "--cores", 2, check=check)
    result.jobs = sorted(
        str(path.relative_to(done)).removesuffix(".txt")
        for path in done.rglob("*.txt")
        if before.get(path) != path.stat().st_mtime_ns
    )
    return result
