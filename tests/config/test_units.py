import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.load import parse_config
from spoofbench.config.units import stop_if_in_wrong_units
from support.clips import make_corpus, small_config
from support.runs import run_workflow

FUNCTION = {"name": "d", "python": "model.py:load", "higher_is": "spoof"}
PROBABILITY = FUNCTION | {"output": "probability"}


def config_with(detector=FUNCTION, range_hz=(20, 8000)):
    features = [{"preset": "logmel", "range_hz": list(range_hz)}]
    return small_config(features=features) | {"detectors": [detector]}


@pytest.mark.parametrize(
    ("config", "remedy"),
    [
        (config_with(FUNCTION | {"window": 4}), "For 4 s at 16 kHz, write 64000"),
        (config_with({"name": "d", "onnx": "m", "higher_is": "spoof", "window": 30}), "480000"),
        (config_with(PROBABILITY | {"threshold": 50}), "For 50 %, give 0.5"),
        (config_with(PROBABILITY | {"threshold": -1.2}), "is -1.2, and a probability"),
        (config_with(range_hz=(0, 8)), "For 8 kHz, write 8000"),
    ],
)
def test_a_stored_config_in_wrong_units_opens_but_does_not_run(config, remedy):
    parsed = parse_config(config)
    with pytest.raises(SpoofbenchError, match=remedy):
        stop_if_in_wrong_units(parsed)


@pytest.mark.parametrize(
    "detector",
    [
        FUNCTION | {"window": 100, "threshold": 50},
        PROBABILITY | {"threshold": 1},
        PROBABILITY | {"classes": ["bonafide", "spoof"], "threshold": -1.2},
    ],
)
def test_a_raw_score_and_log_odds_may_have_any_threshold(detector):
    assert stop_if_in_wrong_units(parse_config(config_with(detector))) is None


def test_the_workflow_stops_before_any_work(workdir):
    make_corpus(workdir, 4)
    run = run_workflow(workdir, config_with(FUNCTION | {"window": 4}), check=False)
    assert run.returncode and "'window' counts samples" in run.stdout and not run.jobs
