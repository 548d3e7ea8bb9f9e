"""A job's commands, their log, and the message when one fails."""

import math
import os
import re
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from spoofbench.base import progress
from spoofbench.base.errors import SpoofbenchError, notify
from spoofbench.base.redaction import shown_command
from spoofbench.shell import environment, placeholders
from spoofbench.shell.caller import Caller
from spoofbench.shell.capped_log import capped_log
from spoofbench.shell.process import own_group

LOG_TAIL_LINES = 20
LOG_TAIL_BYTES = 4000
_CONTROL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0e-\x1f]")
_NOT_FOUND = 127


def log_path(benchmark: str, detector: str, *job: str) -> Path:
    return Path("logs", benchmark, "detectors", detector, *job[:-1], f"{job[-1]}.log")


class CommandRunner:
    """Runs the commands of one job, into one log."""

    def __init__(self, caller: Caller, job: str, scratch: Path, log: Path, threads: int):
        self.caller = caller
        self.job = job
        self.scratch = scratch
        self.log = log
        self.threads = threads
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_bytes(b"")

    @contextmanager
    def started(
        self, template: str, values: Mapping[str, object], stdin: int = subprocess.DEVNULL
    ) -> Iterator[subprocess.Popen[bytes]]:
        """Start the command. Leaving the block ends it, and completes its log."""
        command = placeholders.fill(template, {**values, "threads": self.threads})
        # A file, because conda's `run` would put a command line through a second shell.
        script = self.scratch / "command.sh"
        script.write_text(environment.script_text(self.caller, command), encoding="utf-8")
        arguments = environment.shell_arguments(self.caller, script)
        variables = environment.variables(self.threads)
        with capped_log(self.log) as log:
            log.write(f"$ {shown_command(template)}\n".encode())
            with own_group(arguments, stdin=stdin, stdout=log, env=variables) as program:
                yield program

    def run(self, template: str, values: Mapping[str, object]) -> None:
        with self.started(template, values) as program:
            code = self._wait_for(program)
        if code != 0:
            raise self.failure(self.explain(code))

    def explain(self, code: int | None) -> str:
        """Why a command failed. It has no exit code if it was ended at the timeout."""
        if code is None:
            limit = self.caller.timeout_seconds
            return f"it was ended after {limit:g} s. Raise 'timeout_seconds' if it needs longer."
        if code in (-signal.SIGKILL, 128 + signal.SIGKILL):
            return "it was killed, most often for lack of memory. Try a higher 'resources: mem_mb'."
        if code < 0:
            return f"it was ended by signal {-code} ({signal.strsignal(-code)})."
        hint = " A program was not found; commands start in the run's folder."
        return f"it exited with code {code}.{hint if code == _NOT_FOUND else ''}"

    def _wait_for(self, program: subprocess.Popen[bytes]) -> int | None:
        """The exit code, or None at the timeout. Meanwhile it shows the log's last line."""
        started, limit = time.monotonic(), self.caller.timeout_seconds or math.inf
        while (left := limit - (time.monotonic() - started)) > 0:
            with suppress(subprocess.TimeoutExpired):
                return program.wait(min(left, progress.SECONDS_BETWEEN_LINES))
            elapsed = progress.duration(time.monotonic() - started)
            last = "".join(_last_lines(self.log)[-1:])[:100]
            notify(f"{self.caller.name}, {self.job}: running for {elapsed} | {last}")
        return None

    def failure(self, cause: str) -> SpoofbenchError:
        return SpoofbenchError(
            f"{self.caller.title} failed on {self.job}: {cause}\n"
            f"Finished work is kept; mend the cause and run again. The end of {self.log}:\n"
            + "\n".join(f"  | {line}" for line in _last_lines(self.log))
        )


def _last_lines(log: Path) -> list[str]:
    with log.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - LOG_TAIL_BYTES))
        text = _CONTROL_CODES.sub("", file.read().decode(errors="replace"))
    return [line for line in text.splitlines() if line.strip()][-LOG_TAIL_LINES:]
