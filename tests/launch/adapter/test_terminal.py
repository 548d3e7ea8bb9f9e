import logging
import os
import pty
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

from snakemake.settings.types import OutputSettings
from snakemake_interface_logger_plugins.common import LogEvent

from snakemake_logger_plugin_spoofbench import LogHandler
from spoofbench.launch.adapter.schedule import RunFolder
from spoofbench.launch.adapter.terminal import STOPPED, Progress, Terminal
from support.clips import make_corpus, small_config
from support.runs import write_config


def test_the_time_left_follows_the_rate_of_each_stage():
    progress = Progress()
    progress.expected.update(index=1, render=11, detect=4)
    for stage, now in (("index", 1), ("render", 100), ("render", 110), ("render", 120)):
        progress.finish(stage, now)
    assert progress.line(120) == "4/16 jobs | render 3/11, 80 s left"


def test_only_the_errors_that_no_retry_mended_are_repeated_at_the_end(workdir, monkeypatch, capsys):
    monkeypatch.setattr("atexit.register", (at_exit := []).append)
    (folder := RunFolder("run")).create()
    terminal = Terminal(folder, False, True, threading.Event())
    failure = "Error: {0} failed.\nFinished work is kept.\n(from logs/{0}.log)\n".format
    (folder.output / "a").write_text(failure("a") + "Finished detect/b/a: 1 s\n")
    (folder.output / "b").write_text(failure("b") * 2)
    at_exit[0]()
    assert capsys.readouterr().err == f"\n{failure('b')}"
    assert terminal.progress.done == {"detect": 1}


def test_why_the_cluster_ended_a_job_is_shown_although_rules_are_quiet(capsys):
    handler = LogHandler(OutputSettings(), None)
    handler.addFilter(lambda record: False)
    failed = {"event": LogEvent.JOB_ERROR, "rule_name": "detect", "log": ["1.log"]}
    for cause in (None, "SLURM status is: 'TIMEOUT'. For further error details see the log."):
        handler.handle(logging.makeLogRecord(failed | {"rule_msg": cause}))
    assert capsys.readouterr().err.splitlines() == [
        "Error in rule detect: SLURM status is: 'TIMEOUT'.",
        "  Run again, and ask for more with --set-resources detect:runtime=MINUTES.",
        "  Log: 1.log",
    ]


def test_a_terminal_shows_progress_in_place_of_a_line_a_job(workdir):
    make_corpus(workdir, 2)
    write_config(workdir, small_config())
    reader, writer = pty.openpty()
    command = [sys.executable, "-m", "spoofbench", "run", "results/b/work/index.parquet", "-c1"]
    shown = b""
    with subprocess.Popen(command, stdout=writer, stderr=writer) as process:
        os.close(writer)
        with suppress(OSError):
            while piece := os.read(reader, 4096):
                shown += piece
    os.close(reader)
    assert process.returncode == 0, shown
    assert b"0/1 jobs | index 0/1" in shown and b"Finished" not in shown


def test_a_run_has_no_banner_and_ctrl_c_ends_it_with_one_line(workdir):
    make_corpus(workdir, 2)
    waits = f"touch {workdir}/started; sleep 60; echo {{manifest}} {{out}}"
    write_config(workdir, small_config(conditions=[{"command": {"run": waits}}]))
    with subprocess.Popen(
        [sys.executable, "-m", "spoofbench", "run", "splits", "-c2"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        # A shell starts its background jobs with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        while not (workdir / "started").exists() and process.poll() is None:
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGINT)
        lines = process.communicate()[0].splitlines()
    expected = ("Using workflow specific profile", "Wrote .gitignore", "Finished ")
    assert [line for line in lines if line and not line.startswith(expected)] == [STOPPED]
    assert process.returncode and not list(workdir.glob(".snakemake/locks/*"))
