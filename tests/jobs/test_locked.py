"""A clone whose lock was made before a default moved, by a build with the same version number."""

import shutil

import pytest

from spoofbench.base.errors import SpoofbenchError
from support.clips import lock_text, make_corpus, small_config, voice, write_wav
from support.runs import run_in_process


def test_a_locked_run_prints_the_lines_that_keep_the_samples(workdir):
    for number in range(len(make_corpus(workdir, 4))):
        write_wav(f"data/c{number:02d}.wav", voice(number), 8000)
    vocoded = {"conditions": [], "vocoders": ["lpc"]}
    run_in_process(small_config(**vocoded, prepare="none"), ["splits"])
    locked = lock_text()
    shutil.rmtree("results")
    with pytest.raises(SpoofbenchError, match=r"keys to benchmark 'b':\n +prepare: none\n"):
        run_in_process(small_config(**vocoded), ["splits"])
    run_in_process(small_config(**vocoded, prepare="none"), ["splits"])
    assert lock_text() == locked
