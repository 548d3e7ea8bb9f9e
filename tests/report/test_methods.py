"""The methods paragraph, against the settings that it describes."""

from types import SimpleNamespace

import pytest

from spoofbench.config.load import parse_config
from spoofbench.detectors.kinds.bundled import Bundled
from spoofbench.report.sections.methods import methods
from spoofbench.report.sections.scoring_methods import scoring_methods
from spoofbench.scoring.evaluate.operating_point import DEV_EER, TEST_EER


def paragraph(banks=None, splits=("test",), **settings):
    benchmark = {"name": "b", "corpus": {"kind": "synthetic"}, **settings}
    config = parse_config({"benchmarks": [benchmark]})
    excluded = {"count": 0, "too_short": {}}
    sizes = {split: {"clips": 9} for split in splits}
    audit = {"splits": sizes, "banks": banks or {}, "excluded": excluded}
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


def test_the_settings_that_choose_and_label_a_corpus_s_clips_are_named():
    text = paragraph(
        corpus={"kind": "codecfake", "resynthesised": "bonafide", "path": "/data/private"},
        train_corpus={"kind": "asvspoof2019_la", "where": {"attack": ["A01", "A02"]}},
    )
    assert "'Codecfake' (resynthesised: bonafide)" in text
    assert "'ASVspoof 2019 LA' (attack: A01, A02)" in text


def test_a_part_of_a_bank_is_not_called_all_of_it():
    noise = {"kind": "folder", "path": "n", "title": "N", "citation": "Li", "categories": ["rain"]}
    banks = {"noise": {"pools": {"shared": 3}, "in_both_pools": 0}}
    assert "Noise came from 'N' (Li; categories: rain);" in paragraph(banks, noise=noise)


def test_a_sample_of_the_training_split_is_not_said_to_shape_the_test():
    splits = ("train", "test")
    assert "Accuracy" not in paragraph(splits=splits, limit={"train": {"per_class": 5}})
    assert "was used for train." in paragraph(splits=splits, limit={"train": 5})


def on_scoring(detector, origins=(), **settings_of_a):
    benchmarks = [{"name": name, "corpus": {"kind": "synthetic"}} for name in "ab"]
    benchmarks[0] |= settings_of_a
    config = parse_config({"benchmarks": benchmarks, "detectors": [{"name": "d", **detector}]})
    every = [
        SimpleNamespace(
            benchmark=benchmark,
            systems=[SimpleNamespace(detector=config.detectors[0], threshold_origin=origin)],
            with_metric=lambda _: [],
            notes=[],
        )
        for benchmark, origin in zip(config.benchmarks, origins, strict=False)
    ]
    return " ".join(scoring_methods(config, every))


@pytest.mark.parametrize(("source", "tested"), ["ab", "ba"])
def test_models_of_held_out_groups_are_those_of_the_training_benchmark(source, tested):
    detector = {"builtin": "mel_linear", "train_on": source, "benchmarks": tested}
    text = on_scoring(detector, held_out={"column": "attack", "groups": ["x", "y"]})
    assert ("held-out group" in text) == (source == "a")


def test_a_command_that_can_mix_noise_is_not_said_to_learn_from_clean_speech_alone():
    detector = {"command": "x {manifest} {scores} {model}", "higher_is": "bonafide"}
    assert "(clean)" in on_scoring(detector | {"train": "x {manifest} {model}"})
    assert "(clean)" not in on_scoring(detector | {"train": "x {benchmark} {model}"})


def test_a_detector_that_hears_part_of_a_clip_is_said_to():
    assert "Its input was the first 64,600 samples" in on_scoring({"model": "aasist"})
    detector = {"model": "aasist", "windows": {"pool": "min"}}
    assert "score is the least bona fide one." in on_scoring(detector)


def test_thresholds_that_differ_between_benchmarks_are_told_apart():
    text = on_scoring({"model": "aasist"}, [DEV_EER, TEST_EER])
    assert "threshold of d on a was set for the EER on clean dev" in text
    assert "threshold of d on b was set for the EER on clean test" in text
    assert "threshold of d was" in on_scoring({"model": "aasist"}, [DEV_EER, DEV_EER])


def test_a_bundled_command_is_not_said_to_learn_from_the_training_split():
    detector = {"name": "d", "command": "x {manifest} {scores} {model}", "higher_is": "bonafide"}
    detector["train"] = "x {dev_manifest} {model}"
    benchmarks = [{"name": "a", "corpus": {"kind": "synthetic"}}]
    config = parse_config({"benchmarks": benchmarks, "detectors": [detector]})
    bundled = config.model_copy(update={"detectors": [Bundled.of(*config.detectors)]})
    assert "tuned on the dev split" in " ".join(scoring_methods(config, []))
    assert "training split" not in " ".join(scoring_methods(bundled, []))
