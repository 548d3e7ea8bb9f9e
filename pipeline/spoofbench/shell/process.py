"""Run a program so that nothing that it started outlives the job."""

import math
import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import IO

from spoofbench.base import progress

GRACE_SECONDS = 5
# Leads the command's process group, and ends the group when its input closes. That happens even
# if this job is killed outright, so no orphan keeps a GPU.
_WATCHDOG = ["sh", "-c", "trap '' TERM HUP INT; read -r _; kill -s KILL 0"]


def run_in_own_group(
    arguments: Sequence[str],
    variables: Mapping[str, str],
    log: IO[bytes],
    timeout: float | None,
    show_alive: Callable[[float], None],
) -> int | None:
    """The exit code, or None if the program was ended at the timeout."""
    with subprocess.Popen(_WATCHDOG, stdin=subprocess.PIPE, process_group=0) as watchdog:
        program = subprocess.Popen(
            arguments,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
            env=variables,
            process_group=watchdog.pid,
        )
        try:
            started = time.monotonic()
            while (left := (timeout or math.inf) - (time.monotonic() - started)) > 0:
                with suppress(subprocess.TimeoutExpired):
                    return program.wait(min(left, progress.SECONDS_BETWEEN_LINES))
                show_alive(time.monotonic() - started)
            return None
        finally:
            os.killpg(watchdog.pid, signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                program.wait(GRACE_SECONDS)
            program.kill()
            program.wait()
