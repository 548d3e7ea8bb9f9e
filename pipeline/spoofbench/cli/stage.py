"""`spoofbench stage JOB`: what every rule calls."""

import argparse
import gc
import os
import sys

from spoofbench.errors import SpoofbenchError, suggest
from spoofbench.jobs import load_plan
from spoofbench.runner import run_job

THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
)
# pyarrow imports pandas if it can, which would double the start-up of these many short jobs.
WITHOUT_PANDAS = ("render", "features", "manifest", "measure", "check", "lock", "examples")


class _HidePandas:
    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("pandas is hidden from this stage", name=name)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", help="such as render/demo/test/snr_10db/00000-of-00001")
    parser.add_argument("--threads", type=int, default=1)


def run(arguments: argparse.Namespace) -> None:
    jobs = load_plan().jobs
    if arguments.job not in jobs:
        raise SpoofbenchError(f"There is no job '{arguments.job}'. {suggest(arguments.job, jobs)}")
    job = jobs[arguments.job]
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(arguments.threads)))
    # Looking for pydantic plugins, and collecting garbage among imports, are a tenth of start-up.
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"
    gc.set_threshold(100_000)
    if job.stage in WITHOUT_PANDAS:
        sys.meta_path.insert(0, _HidePandas())
    run_job(job, arguments.threads)
    gc.freeze()
