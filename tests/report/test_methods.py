"""The methods paragraph, against the settings that it describes."""

from types import SimpleNamespace

import pytest

from spoofbench.config.load import parse_config
from spoofbench.report.sections.methods import methods


def paragraph(**settings):
    benchmark = {"name": "b", "corpus": {"kind": "synthetic"}, **settings}
    config = parse_config({"benchmarks": [benchmark]})
    excluded = {"count": 0, "too_short": {}}
    audit = {"splits": {"test": {"clips": 9}}, "banks": {}, "excluded": excluded}
    results = SimpleNamespace(benchmark=config.benchmarks[0], audit=audit, systems=[])
    return next(methods(config, [results])).text


@pytest.mark.parametrize("is_spliced", [True, False])
def test_controls_are_called_spliced_only_if_they_are(is_spliced):
    text = paragraph(
        vocoders=["lpc"], classes={"generated": ["lpc"]}, hybrids={"splice_controls": is_spliced}
    )
    assert ("spliced in the same way" in text) == is_spliced
    assert ("Controls changed speaker" in text) == is_spliced


def test_a_step_of_prepare_is_named_each_time_that_it_runs():
    assert paragraph(prepare=["level", "remove_rumble", "level"]).count("normalisation") == 2
