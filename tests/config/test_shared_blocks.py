import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.load import parse_config

SHARED = {
    "conditions": [{"noise": {"source": "pink", "snr_db": [10, 0]}}, {"suite": "robust_1"}],
    "clip": {"seconds": 2},
    "limit": {"train": 5, "test": {"per_class": 3}},
}
BARE = {"name": "a", "corpus": "synthetic"}


def test_a_shared_block_is_as_if_written_in_each_benchmark_that_lacks_it():
    own = BARE | {"name": "own", "conditions": [], "clip": None, "limit": 7}
    config = parse_config({"benchmarks": [BARE, own], **SHARED})
    assert config.benchmarks == parse_config({"benchmarks": [BARE | SHARED, own]}).benchmarks
    assert parse_config(config.as_json()) == config


def test_a_fault_in_a_shared_block_is_named_once():
    with pytest.raises(SpoofbenchError, match="\n  conditions: unknown step") as error:
        parse_config({"conditions": ["nois"], "benchmarks": [BARE, BARE | {"name": "b"}]})
    assert str(error.value).count("\n") == 1
