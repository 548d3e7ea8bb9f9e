import pytest

from spoofbench import SpoofbenchError
from support.clips import make_corpus, small_config
from support.runs import run_in_process


def test_a_run_that_would_skip_every_clip_stops(workdir):
    for path in make_corpus(workdir, 2)["path"]:
        (workdir / "data" / path).write_bytes(b"no audio")
    with pytest.raises(SpoofbenchError, match="Repair them, as no clip is left"):
        run_in_process(small_config(on_error="skip", noise=None, conditions=[]), ["splits"])
