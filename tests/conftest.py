import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")
# A shell ignores Ctrl-C in what it starts in the background, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def signal_handlers_stay():
    """One that is left behind makes some later test hang, and only now and then."""
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield
    assert {number: signal.getsignal(number) for number in before} == before


@pytest.fixture(scope="session")
def real_data():
    if "SPOOFBENCH_TEST_DATA" not in os.environ:
        pytest.skip("SPOOFBENCH_TEST_DATA does not name the folder of real audio and scores")
    return Path(os.environ["SPOOFBENCH_TEST_DATA"]).resolve()


@pytest.fixture
def workdir(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path
