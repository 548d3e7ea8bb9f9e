"""Setting up the process that a job runs in. It must come before numpy and pyarrow are imported."""

import gc
import os
import sys

THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
)
# The many short jobs. pyarrow imports pandas if it can, which would double their start-up.
LEAN_STAGES = ("render", "features", "manifest", "measure", "check", "lock", "examples")
# Else glibc hands each clip's arrays back to the system, which doubles the cost of log-Mel.
# It reads these as a process starts, so they are for the parent to set.
ALLOCATOR_SETTINGS = {"MALLOC_MMAP_THRESHOLD_": "33554432", "MALLOC_TRIM_THRESHOLD_": "134217728"}


class _HidePandas:
    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("pandas is hidden from this stage", name=name)


def prepare(threads: int, lean: bool) -> None:
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(threads)))
    if lean:
        sys.meta_path.insert(0, _HidePandas())
        os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Collecting garbage among imports is a tenth of start-up.
    gc.set_threshold(100_000)
