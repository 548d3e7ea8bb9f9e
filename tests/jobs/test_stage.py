import pytest

from spoofbench.jobs.stage import stage_named
from spoofbench.jobs.study import STAGE_NAMES


@pytest.mark.parametrize("name", STAGE_NAMES)
def test_a_stage_defines_its_work(name):
    """The two default methods call each other."""
    own = (each for each in stage_named(name).__mro__ if each.__module__ != "spoofbench.jobs.stage")
    assert any({"run", "run_together"} & vars(each).keys() for each in own)
