"""Memory management in our own processes. A user's process keeps its settings."""

import atexit
import gc

# Without these glibc hands each clip's arrays back to the system, and log-Mel costs double.
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": "33554432", "MALLOC_TRIM_THRESHOLD_": "134217728"}


def collect_garbage_seldom() -> None:
    """Searching pandas and matplotlib for garbage is a tenth of start-up, and 0.25 s at exit."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
