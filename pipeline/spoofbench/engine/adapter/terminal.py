"""What the user sees of a run: its jobs' own lines, in place of Snakemake's bookkeeping."""

import atexit
import logging.handlers
import re
import shutil
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from snakemake.logging import logger

from spoofbench.base.progress import duration
from spoofbench.engine.adapter.schedule import RunFolder
from spoofbench.engine.jobs import Job
from spoofbench.engine.runner import FINISHED
from spoofbench.store import layout

SECONDS_BETWEEN_LOOKS = 0.5
MOST_ERRORS = 3
FILE_REMARK = re.compile(r"output files of rule (\S+) were not present|missing metadata: (.+)")
# With this status the job has said why. Any other, as after a kill for memory, is news.
OUR_JOB_FAILED = re.compile(r"-m spoofbench stage .* exit status 1\.")
CLEAR_LINE = "\r\x1b[K"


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

    def __init__(self, workflow: Any, folder: RunFolder, executes: bool) -> None:
        # Snakemake leaves the working directory before the process ends.
        self.root, self.folder = Path.cwd(), folder
        self.executes, self.is_live = executes, executes and sys.stderr.isatty()
        self.progress, self.output = Progress(), dict[Path, bytes]()
        self.rules = {rule.name for rule in workflow.rules if _is_ours(rule)}
        self._job_ids: set[int] = set()
        self._printing, self._ended = threading.RLock(), threading.Event()
        self.is_quiet = any(level.name == "ALL" for level in workflow.output_settings.quiet or ())
        shows_all = workflow.output_settings.verbose or workflow.output_settings.printshellcmds
        for handler in () if shows_all else logger.handlers:
            if not isinstance(handler, logging.FileHandler | logging.handlers.QueueHandler):
                handler.filters.insert(0, self._is_worth_showing)
        logger.addFilter(self._is_true)
        if executes:
            threading.Thread(target=self._watch, daemon=True).start()
        atexit.register(self._end)

    def expect(self, jobs: Iterable[Job]) -> None:
        with self._printing:
            self.progress.expected.update(job.stage for job in jobs)
            self._draw()

    def _draw(self) -> None:
        if self.is_live and self.progress.expected:
            width = shutil.get_terminal_size().columns - 1
            self._write(self.progress.line(time.monotonic())[:width])

    def _is_true(self, record: logging.LogRecord) -> bool:
        """Snakemake remarks on files that appear before their rule, or that it has no record of."""
        remark = FILE_REMARK.search(record.getMessage())
        return not (remark and self.rules.issuperset((remark[1] or remark[2]).split()))

    def _is_worth_showing(self, record: logging.LogRecord) -> bool:
        fields, text = vars(record), record.getMessage()
        event, job_id = str(fields.get("event")), fields.get("jobid", fields.get("job_id"))
        if event == "job_info" and fields["rule_name"] in self.rules:
            self._job_ids.add(fields["jobid"])
        if not self.executes:
            return True
        if event in ("job_started", "progress", "run_info", "group_info") or text.startswith(
            "Select jobs"
        ):
            return False
        if OUR_JOB_FAILED.search(text) or (
            event in ("job_info", "job_finished") and job_id in self._job_ids
        ):
            return False
        self._write("")
        return True

    def _write(self, text: str) -> None:
        if not self.is_quiet:
            with self._printing:
                print(CLEAR_LINE * self.is_live + text, end="", file=sys.stderr, flush=True)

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
            # A job that is tried again starts its file anew.
            for line in whole_lines.removeprefix(seen).decode(errors="replace").splitlines():
                if is_finished := line.startswith(FINISHED):
                    self.progress.finish(
                        line.removeprefix(FINISHED).split(":")[0].split("/")[0], now
                    )
                if not (is_finished and self.is_live):
                    self._write(f"{line}\n")

    def _end(self) -> None:
        with self._printing:
            self._ended.set()
            self._relay()
            self._write("")
        self.is_quiet = False
        texts = [f"\n{text.decode(errors='replace')}" for text in self.output.values()]
        if self.progress.done["report"]:
            summary = (self.root / layout.SUMMARY).read_text().rstrip()
            self._write(f"\nReport: {self.root / layout.REPORT}\n\n{summary}\n")
        lines = (line for text in texts for line in text.splitlines())
        for warning in dict.fromkeys(line for line in lines if line.startswith("Warning: ")):
            self._write(f"{warning}\n")
        errors = filter(None, (text.partition("\nError: ")[2].rstrip() for text in texts))
        distinct = {error.rpartition("\n(from ")[0]: error for error in errors}
        for error in list(distinct.values())[:MOST_ERRORS]:
            self._write(f"\nError: {error}\n")
        shutil.rmtree(self.root / self.folder.path, ignore_errors=True)


def _is_ours(rule: Any) -> bool:
    """Whatever it was renamed to."""
    return any(rule.params.get(name) is not None for name in ("forces", "batch_file"))
