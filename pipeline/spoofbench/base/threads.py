"""Holding numerical libraries to a job's cores. Else 16 jobs would take 16 each."""

_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


def thread_variables(threads: int) -> dict[str, str]:
    """The libraries read these as they are imported."""
    return dict.fromkeys(_VARIABLES, str(threads))
