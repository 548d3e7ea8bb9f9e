import os
import pty
import subprocess
import sys
from contextlib import suppress

from spoofbench.engine.adapter.terminal import Progress
from support.clips import make_corpus, small_config
from support.runs import write_config


def test_the_time_left_follows_the_rate_of_each_stage():
    progress = Progress()
    progress.expected.update(index=1, render=11, detect=4)
    for stage, now in (("index", 1), ("render", 100), ("render", 110), ("render", 120)):
        progress.finish(stage, now)
    assert progress.line(120) == "4/16 jobs | render 3/11, 80 s left"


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
