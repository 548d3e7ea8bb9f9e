"""Giving each local job its own GPUs. Otherwise all jobs would use the first GPU."""

import fcntl
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from spoofbench.shell.visible_gpus import VISIBLE


@contextmanager
def own_gpus(slots: Mapping[str, str], count: int) -> Iterator[None]:
    """Snakemake starts a job only when enough slots are free. `slots` maps lock files to GPUs."""
    taken: list[str] = []
    with ExitStack() as held:
        for path, gpu in slots.items():
            if len(taken) < count:
                with suppress(BlockingIOError):
                    file = held.enter_context(Path(path).open("a"))
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    taken.append(gpu)
        if taken:
            os.environ[VISIBLE] = ",".join(dict.fromkeys(taken))
        yield
