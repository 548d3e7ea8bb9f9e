"""Run a program so that nothing that it started outlives the job."""

import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

GRACE_SECONDS, KILL_SECONDS = 5, 60
# This process leads the command's process group, and kills the group when its own input closes.
# That happens even if this job is killed outright, so no orphan keeps a GPU.
_WATCHDOG = ["sh", "-c", "trap '' TERM HUP INT; read -r _; kill -s KILL 0"]


@contextmanager
def own_group(arguments: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Start the program with `Popen`'s options. Leaving the block ends it and all its children."""
    with subprocess.Popen(_WATCHDOG, stdin=subprocess.PIPE, process_group=0) as watchdog:
        program = subprocess.Popen(
            arguments, stderr=subprocess.STDOUT, process_group=watchdog.pid, **options
        )
        try:
            yield program
        finally:
            try:
                os.killpg(watchdog.pid, signal.SIGTERM)
                with suppress(subprocess.TimeoutExpired):
                    program.wait(GRACE_SECONDS)
            finally:
                # A fork of this process may hold the watchdog's input open.
                os.killpg(watchdog.pid, signal.SIGKILL)
                program.kill()
                # A plain `wait` can block for ever after Ctrl-C has interrupted an earlier one.
                with suppress(subprocess.TimeoutExpired):
                    program.wait(KILL_SECONDS)
