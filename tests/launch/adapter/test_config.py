from pathlib import Path

import pytest
from snakemake.cli import parse_config as parse_overrides
from snakemake.settings.types import ConfigSettings

from spoofbench.base.errors import SpoofbenchError
from spoofbench.launch.adapter.config import config_of

FILE = Path("config/config.yaml")
TEXT = """\
seed: 7
limit: {train: 5}
benchmarks: [{name: b, corpus: {kind: table, path: t.csv}}]
"""


@pytest.fixture(params=[[], [FILE]], ids=["default file", "--configfile"])
def overridden(request, workdir):
    FILE.parent.mkdir()
    FILE.write_text(TEXT)

    def load(*entries):
        typed = ConfigSettings(config=parse_overrides(entries), configfiles=request.param)
        return config_of(typed.overwrite_config, [], list(typed.configfiles), typed.config)

    return load


def test_an_override_replaces_its_key_and_no_other(overridden):
    assert overridden("limit={test: 9}").benchmarks[0].limit == {"test": 9}
    config = overridden("benchmarks=[{name: c, corpus: {kind: table, path: u.csv}}]")
    assert (config.seed, config.benchmarks[0].name) == (7, "c")


def test_an_override_of_the_users_workflow_leaves_a_modules_config_alone(workdir):
    given = {"seed": 7, "benchmarks": [{"name": "b", "corpus": "asvspoof2019_la"}]}
    assert config_of(given, [], [], {"seed": 1, "colour": "red"}).seed == 7


def test_an_override_is_read_as_in_a_file(overridden):
    assert overridden("limit=null").benchmarks[0].limit is None
    corpus = "{kind: table, path: u.csv, cut: false}"
    (benchmark,) = overridden(f"benchmarks=[{{name: 1.10, corpus: {corpus}}}]").benchmarks
    assert (benchmark.name, benchmark.corpus.cut) == ("1.10", False)


def test_an_override_that_no_benchmark_would_take_is_refused(overridden):
    FILE.write_text(TEXT.replace("name: b", "name: b, limit: 300"))
    with pytest.raises(SpoofbenchError, match="every benchmark has its own 'limit'"):
        overridden("limit=null")
