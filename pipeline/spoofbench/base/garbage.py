"""Memory management in our own processes. A user's process keeps its settings."""

import atexit
import gc

# Without these, glibc returns each clip's arrays to the system, and log-Mel takes twice as long.
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": "33554432", "MALLOC_TRIM_THRESHOLD_": "134217728"}


def collect_garbage_seldom() -> None:
    """Collect less often. Collection takes a tenth of start-up time, and 0.25 s at exit."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
