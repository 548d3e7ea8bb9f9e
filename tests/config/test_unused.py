import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.load import parse_config
from spoofbench.config.unused import stop_if_unused
from support.clips import make_corpus, small_config
from support.runs import run_workflow

COMMAND = "x {manifest} {scores}"
TASK = {"column": "a", "classes": ["x", "y"], "fold_column": "room"}
BENCHMARK_KEYS = ("tasks", "conditions", "for_mixer", "generators", "corpus")
BASELINE = {"command": None, "builtin": "lfcc_gmm", "higher_is": "bonafide"}
LABELS = {"output": "label", "higher_is": None}
IMPORTED = {"command": None, "scores": "s.txt"}
BY_COMMAND = {"command": COMMAND, "builtin": None, "scores": None, "model": None, "http": None}
SERVICE = {"command": None, "http": {"url": "http://localhost/", "score": "s"}}
BANK = {"for_mixer": [], "conditions": [{"noise": {"source": "white", "snr_db": 0}}]}
FOLDER = {"kind": "folder", "path": "a", "labels": {"tts": "spoof"}}


def config_with(keys):
    benchmark = {key: keys[key] for key in BENCHMARK_KEYS if key in keys}
    detector = {"name": "d", "command": COMMAND, "higher_is": "spoof"}
    detector |= {key: value for key, value in keys.items() if key not in benchmark}
    return small_config(features=["logmel"], **benchmark) | {"detectors": [detector]}


def check(keys):
    config = parse_config(config_with(keys))
    stop_if_unused(config, {config.benchmarks[0].name: ["dev", "test"]})


def white(*splits):
    return {"conditions": [{"noise": {"source": "white", "snr_db": 0}, "splits": list(splits)}]}


def generator(**keys):
    return {"generators": [{"name": "g", "timeout_seconds": 9, **keys}]}


def noise(source):
    return {"conditions": [{"noise": {"source": source, "snr_db": 0, "talkers": 3}}]}


@pytest.mark.parametrize(
    ("key", "unused", "cure"),
    [
        (
            "train_conditions",
            {"train_conditions": ["noisy"]},
            {"train": "x {manifest} {model}", "command": f"{COMMAND} {{model}}"},
        ),
        ("features", {"features": "logmel"}, {"command": "x {features} {scores}"}),
        ("frame_ms", {"frame_ms": 20}, {"command": f"{COMMAND} {{frames}}"}),
        ("threshold", {"threshold": 0} | LABELS, {"output": "score", "higher_is": "spoof"}),
        ("higher_is", {"output": "label"}, {"higher_is": None}),
        ("higher_is", {"output": "label"}, {"command": f"{COMMAND} {{frames}}"}),
        ("fold_column", {"tasks": [TASK]}, {"tasks": [TASK | {"folds": 3}]}),
        ("talkers", noise("white"), noise(["white", "babble"])),
        (
            "threshold",
            {"threshold": 0, "higher_is": None, "classes": ["fake", "real"]},
            {"higher_is": "spoof"},
        ),
        (
            "threshold",
            {"threshold": 0, "tasks": [TASK | {"folds": 3}], "task": "a"},
            {"task": "snr_four_class"},
        ),
        ("noise", BANK, {"conditions": [{"noise": {"snr_db": 0}}]}),
        ("noise", BANK, {"for_mixer": "noise"}),
        ("noise", BANK, {"train": "x {benchmark} {model}", "command": f"{COMMAND} {{model}}"}),
        ("splits", white("train"), white("train", "dev")),
        ("splits", white("train"), {"for_mixer": ["noise", "white_snr_0db"]}),
        ("labels", {"corpus": FOLDER | {"columns": [], "label": "spoof"}}, {"corpus": FOLDER}),
        ("score_column", BASELINE | {"score_column": "x"}, BY_COMMAND),
        ("gpus", BASELINE | {"resources": {"gpus": 1}}, {"resources": {"threads": 2}}),
        ("partition", SERVICE | {"resources": {"partition": "a"}}, BY_COMMAND),
        ("resources", IMPORTED | {"resources": {"mem_mb": 9}}, BY_COMMAND),
        ("timeout_seconds", IMPORTED | {"timeout_seconds": 9}, BY_COMMAND),
        ("timeout_seconds", generator(builtin="world"), generator(piper="en_US-john-medium")),
        (
            "timeout_seconds",
            {"command": None, "model": "aasist", "higher_is": "bonafide", "timeout_seconds": 9},
            BY_COMMAND,
        ),
    ],
)
def test_a_setting_stops_the_run_until_something_uses_it(key, unused, cure):
    with pytest.raises(SpoofbenchError, match=f"nothing uses:\n.*: '{key}'.* needs"):
        check(unused)
    check(unused | cure)


def test_removing_higher_is_beside_labels_rescores_nothing():
    configs = (config_with({"output": "label", "higher_is": each}) for each in ("spoof", None))
    before, after = (parse_config(each).detectors[0].scoring_recipe() for each in configs)
    assert before == after


def test_for_mixer_names_only_what_the_benchmark_has():
    with pytest.raises(SpoofbenchError, match=r"'for_mixer' names 'noises'.* Did you mean 'noise'"):
        check({"for_mixer": "noises"})


def test_the_workflow_stops_before_any_work(workdir):
    make_corpus(workdir, 4)
    run = run_workflow(workdir, config_with({"train_conditions": ["noisy"]}), check=False)
    assert run.returncode and "'train_conditions' needs 'train'" in run.stdout and not run.jobs
