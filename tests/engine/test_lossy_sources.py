"""Lossy files decode to other samples on another CPU, and the user is told so."""

from pathlib import Path

import pytest

from spoofbench.base.errors import SpoofbenchError
from support.clips import make_corpus, small_config, voice, write_wav
from support.runs import run_in_process, run_workflow

NOTE, CAUSE = "the codec is lossy", "another kind of CPU may be the cause"
CONFIG = small_config(corpus={"kind": "folder", "path": "data/speech"})


@pytest.mark.parametrize("file", ["speech/real/a.ogg", "noise/hum/a.ogg", "speech/real/a.flac"])
def test_a_lock_that_stops_the_run_names_lossy_files_as_a_cause(workdir, capsys, file):
    make_corpus(workdir, 2)
    write_wav("data/speech/fake/b.wav", voice(1))
    write_wav(f"data/{file}", voice(2))
    run_in_process(CONFIG, ["splits"])
    assert (NOTE in capsys.readouterr().err) == file.endswith(".ogg")
    # Other content stands for another CPU here. `make test-portable` emulates one.
    write_wav(f"data/{file}", voice(3))
    with pytest.raises(SpoofbenchError, match="recordings are others") as stop:
        run_in_process(CONFIG, ["splits"])
    assert (CAUSE in str(stop.value)) == file.endswith(".ogg")


@pytest.mark.long
def test_the_report_does_not_promise_the_same_samples_on_any_cpu(workdir):
    make_corpus(workdir, 2)
    write_wav("data/speech/real/a.mp3", voice(1))
    write_wav("data/speech/fake/b.wav", voice(2))
    printed = run_workflow(workdir, CONFIG).stdout
    page = Path("results/report.html").read_text()
    assert NOTE in printed and NOTE in page
    assert "on any CPU, unless a source file has a lossy codec" in page
