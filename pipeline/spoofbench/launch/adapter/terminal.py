"""What the user sees of a run: its jobs' own lines, in place of Snakemake's bookkeeping."""

import atexit
import os
import shutil
import signal
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from types import FrameType

from snakemake_logger_plugin_spoofbench import CLEAR_LINE
from spoofbench.base.progress import duration
from spoofbench.engine.runner import FINISHED_JOB
from spoofbench.jobs.job import Job
from spoofbench.launch.adapter.schedule import RunFolder
from spoofbench.store import layout

SECONDS_BETWEEN_LOOKS = 0.5
MOST_ERRORS = 3
STOPPED = "Stopping. Finished jobs are kept: run the same command to go on."


def watch_for_ctrl_c() -> threading.Event:
    """An event that Ctrl-C sets. Ctrl-C still stops the run as usual."""
    interrupted = threading.Event()

    def stop(number: int, frame: FrameType | None) -> None:
        if not interrupted.is_set():
            interrupted.set()
            # The signal may arrive in the middle of a `print`, which cannot be entered twice.
            os.write(2, f"\n{STOPPED}\n".encode())
        signal.default_int_handler(number, frame)

    is_main_thread = threading.current_thread() is threading.main_thread()
    if is_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, stop)
    return interrupted


class Progress:
    def __init__(self) -> None:
        self.expected: Counter[str] = Counter()
        self.done: Counter[str] = Counter()
        self._first_done: dict[str, tuple[float, int]] = {}

    def finish(self, stage: str, now: float) -> None:
        self.done[stage] += 1
        if stage not in self._first_done or self._first_done[stage][0] == now:
            self._first_done[stage] = now, self.done[stage]

    def line(self, now: float) -> str:
        """The stages under way, each with the time left at its rate so far."""
        waiting = [stage for stage, count in self.expected.items() if self.done[stage] < count]
        parts = [f"{self.done.total()}/{self.expected.total()} jobs"]
        for stage in [stage for stage in waiting if self.done[stage]] or waiting[:1]:
            done, count = self.done[stage], self.expected[stage]
            since, done_then = self._first_done.get(stage, (now, 0))
            parts.append(f"{stage} {done}/{count}")
            if done > done_then:
                parts[-1] += (
                    f", {duration((now - since) / (done - done_then) * (count - done))} left"
                )
        return " | ".join(parts)


class Terminal:
    """Relays the jobs' output from files, so that it arrives from cluster nodes too."""

    def __init__(
        self, folder: RunFolder, executes: bool, is_quiet: bool, interrupted: threading.Event
    ) -> None:
        # Snakemake leaves the working directory before the process ends.
        self.root, self.folder = Path.cwd(), folder
        self.is_quiet, self.is_live = is_quiet, executes and sys.stderr.isatty()
        self.progress, self.output = Progress(), dict[Path, bytes]()
        self._summary_stage, self._interrupted = "", interrupted
        self._printing, self._ended = threading.RLock(), threading.Event()
        if executes:
            threading.Thread(target=self._watch, daemon=True).start()
        atexit.register(self._end)

    def expect(self, jobs: Iterable[Job]) -> None:
        with self._printing:
            for job in jobs:
                self.progress.expected[job.stage] += 1
                if str(layout.SUMMARY) in job.outputs:
                    self._summary_stage = job.stage
            self._draw()

    def _draw(self) -> None:
        if self.is_live and self.progress.expected:
            width = shutil.get_terminal_size().columns - 1
            self._write(self.progress.line(time.monotonic())[:width])

    def _write(self, text: str) -> None:
        # After Ctrl-C, jobs print only that they were stopped.
        if not (self.is_quiet or self._interrupted.is_set()):
            with self._printing:
                print(
                    CLEAR_LINE + text if self.is_live else text, end="", file=sys.stderr, flush=True
                )

    def _watch(self) -> None:
        while not self._ended.wait(SECONDS_BETWEEN_LOOKS):
            with self._printing:
                if self._ended.is_set():
                    return
                self._relay()
                self._draw()

    def _relay(self) -> None:
        now = time.monotonic()
        for path in sorted((self.root / self.folder.output).glob("*")):
            seen = self.output.get(path, b"")
            if path.stat().st_size == len(seen):
                continue
            whole_lines = b"".join(path.read_bytes().rpartition(b"\n")[:2])
            self.output[path] = whole_lines
            for line in whole_lines.removeprefix(seen).decode(errors="replace").splitlines():
                if finished := FINISHED_JOB.match(line):
                    self.progress.finish(finished[1], now)
                if not (finished and self.is_live):
                    self._write(f"{line}\n")

    def _end(self) -> None:
        with self._printing:
            self._ended.set()
            self._relay()
            self._write("")
        self.is_quiet = False
        texts = [f"\n{text.decode(errors='replace')}" for text in self.output.values()]
        if self.progress.done[self._summary_stage]:
            summary = (self.root / layout.SUMMARY).read_text(encoding="utf-8").rstrip()
            self._write(f"\n{summary}\n\nReport: {self.root / layout.REPORT}\n")
        lines = (line for text in texts for line in text.splitlines())
        for warning in dict.fromkeys(line for line in lines if line.startswith("Warning: ")):
            self._write(f"{warning}\n")
        # An error before a finished job is that of an attempt which `--retries` has repeated.
        ends = (FINISHED_JOB.split(text)[-1] for text in texts)
        errors = (error.rstrip() for end in ends for error in end.split("\nError: ")[1:])
        distinct = {error.rpartition("\n(from ")[0]: error for error in errors}
        for error in list(distinct.values())[:MOST_ERRORS]:
            self._write(f"\nError: {error}\n")
        shutil.rmtree(self.root / self.folder.path, ignore_errors=True)
