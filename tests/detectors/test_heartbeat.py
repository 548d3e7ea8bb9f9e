from spoofbench.base import progress
from support.detector_runs import command_detector, labelled, score_split, store_split


def test_a_long_command_says_that_it_is_alive(workdir, monkeypatch, capfd):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0.02)
    store_split("test", labelled("t", 2))
    command = "echo epoch 7; sleep 0.3; awk -F, 'NR > 1 {print $1, NR}' {manifest} > {scores}"
    score_split(command_detector(command))
    assert "running for" in capfd.readouterr().err
