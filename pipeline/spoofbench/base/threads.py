"""Limits numerical libraries to a job's cores. Otherwise each job would use every core."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


def thread_variables(threads: int) -> dict[str, str]:
    """Environment variables that limit threads. The libraries read them on import."""
    return dict.fromkeys(_VARIABLES, str(threads))


def process_pool(processes: int) -> ProcessPoolExecutor:
    """A pool of single-threaded workers, since together they already fill the job's cores."""
    # A forked process could inherit a lock that one of Arrow's threads holds.
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(processes, context, initializer=_use_one_thread)


def _use_one_thread() -> None:
    from threadpoolctl import threadpool_limits

    # The variables limit libraries that load later. The call limits those already loaded.
    os.environ.update(thread_variables(1))
    threadpool_limits(1)
