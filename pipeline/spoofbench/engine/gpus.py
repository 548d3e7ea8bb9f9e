"""Giving each local job its own GPUs. Otherwise all jobs would use the first GPU."""

import fcntl
import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

VISIBLE = "CUDA_VISIBLE_DEVICES"


def visible_gpus() -> list[str]:
    if VISIBLE in os.environ:
        return [name for name in os.environ[VISIBLE].replace(" ", "").split(",") if name]
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=index", "--format=csv,noheader"]
    listed = subprocess.run(query, capture_output=True, text=True, check=False)
    return [] if listed.returncode else listed.stdout.split()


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
