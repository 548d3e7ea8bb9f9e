"""The caller's side: start the child, answer its requests, and show its progress."""

import io
import os
import subprocess
import sys
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection, wait
from pathlib import Path
from threading import RLock
from typing import IO, Any

from tqdm import tqdm

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.garbage import ALLOCATOR
from spoofbench.detectors.callables import serving
from spoofbench.engine.runner import FINISHED_JOB
from spoofbench.shell import environment
from spoofbench.shell.process import own_group
from spoofbench.stages.detect import SO_FAR_KEPT

# -P keeps the files in the run's folder from being imported in place of ours.
CHILD = ["-P", "-m", "spoofbench.launch.evaluation.child"]
ERROR = "Error: "
LAST_LINES = 20
SO_FAR_KEPT_OF_VERSION = (
    "Its scores so far are kept. If they are wrong, change its version or name."
)


class _Bar(tqdm):  # type: ignore[misc]
    """A bar that leaves no monitor thread behind, and multiprocessing's start method unset."""

    monitor_interval = 0
    _lock = RLock()


class Progress:
    """A progress bar over the child's jobs. Its other lines are printed too, up to an error."""

    def __init__(self, shown: bool) -> None:
        layout = "spoofbench: {bar:20} {n}/{total_fmt} jobs, {elapsed}{postfix}"
        self.bar = _Bar(bar_format=layout, disable=not shown, miniters=0, mininterval=0.5)
        self.clips, self.lines, self._unfinished = 0, list[str](), b""
        self._has_failed = False

    def read(self, output: bytes) -> None:
        *lines, self._unfinished = (self._unfinished + output).split(b"\n")
        for line in (each.decode(errors="replace") for each in lines):
            self._has_failed |= line.startswith(ERROR)
            if FINISHED_JOB.match(line):
                self.bar.update()
                continue
            if line and line not in self.lines and not self._has_failed:
                self.bar.write(line, file=sys.stderr)
            self.lines.append(line)

    def scored(self, clips: int) -> None:
        self.clips += clips
        self.bar.set_postfix_str(f"{self.clips:,} clips scored", refresh=False)
        self.bar.update(0)

    def failure(self, code: int) -> str:
        _, found, message = "\n".join(["", *self.lines]).partition(f"\n{ERROR}")
        ending = "\n".join(self.lines[-LAST_LINES:])
        message = message.replace(SO_FAR_KEPT, SO_FAR_KEPT_OF_VERSION)
        return message.strip() if found else f"The run ended with status {code}.\n{ending}"


def run_child(
    folder: Path, task: Mapping[str, Any], callables: Mapping[str, Any], shown: bool
) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SpoofbenchError(
            f"Cannot make the folder {folder} ({error.strerror}). Name another 'folder'."
        ) from None
    with ExitStack() as stack:
        progress = Progress(shown)
        stack.callback(progress.bar.close)
        ours, theirs = map(stack.enter_context, Pipe())
        variables = environment.variables(1) | ALLOCATOR
        options = {"cwd": folder, "env": variables, "stdout": subprocess.PIPE}
        with theirs:
            started = own_group([sys.executable, *CHILD], stdin=theirs.fileno(), **options)
            child = stack.enter_context(started)
        assert child.stdout
        output = stack.enter_context(child.stdout)
        with suppress(ConnectionError):
            serving.send(ours, **task)
        raised = _serve(ours, output, callables, progress)
        if isinstance(raised, KeyboardInterrupt):
            raise raised
        if code := child.wait():
            raise SpoofbenchError(f"{progress.failure(code)}\n(in {folder})") from raised


def _serve(
    child: Connection, output: IO[bytes], callables: Mapping[str, Any], progress: Progress
) -> BaseException | None:
    """Answer the child until it ends. Returns the exception that a callable raised, if any."""
    raised, models = None, {name: serving.Inference(each) for name, each in callables.items()}
    sources: list[Any] = [output, child]
    while True:
        ready: list[Any] = wait(sources)
        if output in ready:
            if not (text := os.read(output.fileno(), 1 << 16)):
                return raised
            progress.read(text)
            continue
        try:
            message = serving.receive(child)
            samples = io.BytesIO(child.recv_bytes()) if "detector" in message else None
        except (EOFError, OSError):
            sources.remove(child)
            continue
        if samples is None:
            progress.bar.total = message["jobs"]
            continue
        model, answers = models[message["detector"]], []
        try:
            for request in message["requests"]:
                answers.append(serving.answer(model, request, samples.read(request["bytes"])))
                progress.scored(len(answers[-1]["rows"]))
        # Also on Ctrl-C, so that the child keeps the answers so far.
        except (Exception, KeyboardInterrupt) as error:
            answers.append({"error": serving.described(error)})
            raised = None if isinstance(error, serving.WrongOutput) else error
        with suppress(ConnectionError):
            serving.send(child, answers=answers)
