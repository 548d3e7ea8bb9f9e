"""Running one job in this process."""

from importlib import import_module
from typing import Any, get_type_hints

from spoofbench.base.errors import SpoofbenchError, suggest
from spoofbench.engine.jobs import Job, load_plan

PLAIN_TYPES = (str, int, bool)


def run_job(job: Job, threads: int = 1) -> None:
    from pydantic import TypeAdapter

    stage = import_module(f"spoofbench.stages.{job.stage}").run
    types = get_type_hints(stage, include_extras=True)
    arguments: dict[str, Any] = {"threads": threads} if "threads" in types else {}
    for name, value in job.settings.items():
        plain = types[name] in PLAIN_TYPES
        arguments[name] = value if plain else TypeAdapter(types[name]).validate_python(value)
    job.stamp_path.unlink(missing_ok=True)
    stage(**arguments)
    job.write_stamp()


def run_named(name: str, threads: int) -> None:
    jobs = load_plan().jobs
    if name not in jobs:
        raise SpoofbenchError(f"There is no job '{name}'. {suggest(name, jobs)}")
    run_job(jobs[name], threads)
