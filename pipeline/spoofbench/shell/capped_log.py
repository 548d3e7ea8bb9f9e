"""A command's output, in a log that cannot fill the disk."""

import os
import select
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from spoofbench.base.errors import naming_file
from spoofbench.base.limits import MAX_LOG_BYTES

# A log past the limit keeps this much of its start, and of its end.
KEPT_BYTES = MAX_LOG_BYTES // 5
GAP = b"\n[The log grew too long, so output is left out here.]\n"
# The most that a pipe can hold.
PIPE_BYTES = 1 << 20
POLL_SECONDS = 0.1


@contextmanager
def capped_log(path: Path) -> Iterator[IO[bytes]]:
    """A pipe whose content is appended to the file. Past the limit, the middle is dropped."""
    reading, writing = os.pipe()
    ended = threading.Event()
    with ThreadPoolExecutor(1) as pool, os.fdopen(writing, "wb", buffering=0) as pipe:
        copying = pool.submit(_copy, reading, path, ended)
        try:
            yield pipe
        finally:
            ended.set()
    copying.result()


def _copy(reading: int, path: Path, ended: threading.Event) -> None:
    # A process that the command detached may hold the pipe open, so its end is not waited for.
    with naming_file(path), os.fdopen(reading, "rb", buffering=0) as pipe, path.open("a+b") as log:
        is_last = False
        while not is_last:
            is_last = ended.is_set()
            if select.select([pipe], [], [], 0 if is_last else POLL_SECONDS)[0]:
                _append(log, pipe.read(PIPE_BYTES))


def _append(log: IO[bytes], data: bytes) -> None:
    if log.seek(0, os.SEEK_END) + len(data) > MAX_LOG_BYTES:
        log.seek(-KEPT_BYTES, os.SEEK_END)
        data = GAP + log.read() + data
        log.truncate(KEPT_BYTES)
    log.write(data)
    log.flush()
