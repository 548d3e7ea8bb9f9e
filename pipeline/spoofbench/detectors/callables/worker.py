"""The process that loads a detector's callable, in the detector's own environment."""

import json
import math
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, NoReturn

from spoofbench.base.errors import SpoofbenchError
from spoofbench.detectors.callables import serving
from spoofbench.detectors.callables.detector import LoadedDetector
from spoofbench.detectors.callables.scoring import Ask, Call
from spoofbench.detectors.scorer import ScoringJob
from spoofbench.shell.command import CommandRunner, log_path
from spoofbench.shell.process import GRACE_SECONDS
from spoofbench.shell.scratch import scratch_folder
from spoofbench.shell.watched import check_files, stop_if_files_change

COMMAND = "exec {python} {serving} {file} {function} {arguments}"
SECONDS_BETWEEN_LOOKS = 0.5


@contextmanager
def worker(detector: LoadedDetector, job: ScoringJob) -> Iterator[Ask]:
    log = log_path(job.benchmark, detector.name, job.split, job.condition, job.shard)
    with scratch_folder() as scratch, ExitStack() as running:
        runner = CommandRunner(detector, "loading", scratch, log, job.threads)
        running.enter_context(stop_if_files_change(detector, detector.watched_command, job.files))
        ours, theirs = Pipe()
        with theirs:
            started = runner.started(COMMAND, _values(detector, scratch), theirs.fileno())
            program = running.enter_context(started)
        running.enter_context(ours)

        def fail(cause: str) -> NoReturn:
            # The message quotes the log, which is complete only when the process has ended.
            running.close()
            raise runner.failure(cause) from None

        def receive() -> dict[str, Any]:
            deadline = time.monotonic() + (detector.timeout_seconds or math.inf)
            with suppress(EOFError, ConnectionError):
                # The model's own children may hold the socket open after it has died.
                while program.poll() is None:
                    if ours.poll(SECONDS_BETWEEN_LOOKS):
                        return serving.receive(ours)
                    if time.monotonic() > deadline:
                        fail(runner.explain(None))
            with suppress(subprocess.TimeoutExpired):
                program.wait(GRACE_SECONDS)
            fail(runner.explain(program.returncode) if program.returncode else "it ended early.")

        def ask(call: Call) -> dict[str, Any]:
            runner.job = call.what
            with suppress(ConnectionError):
                serving.send(ours, **call.request)
                ours.send_bytes(call.samples)
            answer = receive()
            if "error" in answer:
                fail(answer["error"])
            return answer

        receive()
        # Check again, in case a file was replaced while the model was loading.
        check_files(job.files)
        # One call at a time, so that a crash or a timeout names its clip.
        yield lambda calls: map(ask, calls)
        ours.close()
        with suppress(subprocess.TimeoutExpired):
            program.wait(GRACE_SECONDS)


def _values(detector: LoadedDetector, scratch: Path) -> dict[str, object]:
    """The values for `COMMAND`. serving.py is copied to scratch, which a container can see."""
    file, function, arguments = detector.loader(scratch)
    (written := scratch / "arguments.json").write_text(json.dumps(arguments))
    return {
        "python": _interpreter(detector),
        "serving": shutil.copy(serving.__file__, scratch),
        "file": file,
        "function": function,
        "arguments": written,
    }


def _interpreter(detector: LoadedDetector) -> str:
    if detector.conda or detector.container:
        return detector.interpreter or "python"
    # Use a string: a Path would drop the './' that distinguishes a file from a program on PATH.
    if found := shutil.which(os.path.expanduser(detector.interpreter or sys.executable)):  # noqa: PTH111
        return found
    raise SpoofbenchError(
        f"{detector.title}: {detector.interpreter} is no program. Set 'interpreter' to a Python, "
        f"such as env/bin/python; a relative path starts from {Path.cwd()}."
    )
