"""The methods paragraph, against the settings that it describes."""

from types import SimpleNamespace

import pytest

from spoofbench.config.load import parse_config
from spoofbench.report.sections.methods import methods
from spoofbench.report.sections.scoring_methods import scoring_methods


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


def on_scoring(detector, origins=(), **settings_of_a):
    benchmarks = [{"name": name, "corpus": {"kind": "synthetic"}} for name in "ab"]
    benchmarks[0] |= settings_of_a
    config = parse_config({"benchmarks": benchmarks, "detectors": [{"name": "d", **detector}]})
    every = [
        SimpleNamespace(
            benchmark=benchmark,
            systems=[SimpleNamespace(detector=config.detectors[0], threshold_origin=origin)],
            with_metric=lambda _: [],
        )
        for benchmark, origin in zip(config.benchmarks, origins, strict=False)
    ]
    return " ".join(scoring_methods(config, every))


@pytest.mark.parametrize(("source", "tested"), ["ab", "ba"])
def test_models_of_held_out_groups_are_those_of_the_training_benchmark(source, tested):
    detector = {"builtin": "mel_linear", "train_on": source, "benchmarks": tested}
    text = on_scoring(detector, held_out={"column": "attack", "groups": ["x", "y"]})
    assert ("held-out group" in text) == (source == "a")
