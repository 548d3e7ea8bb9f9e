"""What a bundle keeps of each kind of detector, corpus and side file."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from spoofbench.config.detectors import KINDS, Detector
from spoofbench.config.load import parse_config
from spoofbench.detectors.scorer import Scorer
from spoofbench.runs.bundles.joint_config import _identity
from spoofbench.runs.bundles.public import public_benchmark, public_detector, read_detector
from spoofbench.store import layout
from support.runs import run_in_process

SCORE = {"higher_is": "spoof", "threshold": 0.3}
BLOCKS = {
    "model": {"model": "aasist", "url": "https://me:SECRET@example.org/a.onnx?SECRET"},
    "builtin": {"builtin": "lfcc_gmm", "inputs": ["/SECRET/a"]},
    "onnx": {"onnx": "/SECRET/a.onnx", "window": 16000, **SCORE},
    "command": {"command": "run {scores} SECRET", "conda": "/SECRET/env", **SCORE},
    "http": {"http": {"url": "https://example.org/SECRET", "score": "p"}, **SCORE},
    "scores": {"scores": "/SECRET/{condition}.txt", **SCORE},
    "python": {"python": "/SECRET/a.py:load", "arguments": {"key": "SECRET"}, **SCORE},
    "hf": {"hf": "/SECRET/model"},
    "callable": {"callable": "model", "version": "1", **SCORE},
}


@pytest.mark.parametrize("kind", list(KINDS))
def test_each_kind_keeps_how_its_scores_are_read_and_no_secret(kind, workdir):
    detector = Detector(name="d", **BLOCKS[kind])
    block = public_detector(detector)
    assert "SECRET" not in json.dumps(block)
    read = read_detector(block)
    assert public_detector(read) == block
    for key in ("higher_is", "threshold", "output", "trainable", "all_training_corpora"):
        assert getattr(read, key) == getattr(detector, key)
    assert isinstance(read, Scorer) == (kind in ("model", "builtin"))


def test_arguments_are_shown_and_a_bundle_without_their_row_still_merges():
    def bundled(**arguments):
        block = BLOCKS["python"] | {"arguments": arguments}
        return read_detector(public_detector(Detector(name="d", **block)))

    new = bundled(layer=6, weights="/mine/a.pt")
    assert '"layer": 6' in new.described()["arguments"]
    old = new.model_copy(update={"provenance": {"python": new.provenance["python"]}})
    for same in (old, bundled(layer=6, weights="/yours/a.pt")):
        assert _identity(same, {}) == _identity(new, {})
    assert _identity(bundled(layer=7, weights="/mine/a.pt"), {}) != _identity(new, {})


def test_a_benchmark_loses_its_commands_and_addresses_and_keeps_its_classes():
    command = "python make.py {manifest} {out} SECRET"
    benchmark = {
        "name": "b",
        "corpus": {"kind": "asvspoof2019_la", "mirror": "https://example.org/SECRET"},
        "generators": [{"name": "g", "command": command, "inputs": "/SECRET/a"}],
        "prepare": "none",
        "conditions": [{"name": "c", "command": {"run": command}}],
        "tasks": [{"name": "t", "column": "vowel", "classes": ["/a", "~e"]}],
    }
    (before,) = parse_config({"benchmarks": [benchmark]}).benchmarks
    block = public_benchmark(before.as_json())
    (after,) = parse_config({"benchmarks": [block]}).benchmarks
    assert "SECRET" not in json.dumps(block)
    assert public_benchmark(after.as_json()) == block
    assert after.generators[0].describe() == before.generators[0].describe()
    assert after.tasks == before.tasks


def assert_merges_to_its_own_figures(command, names):
    command("bundle", "a.zip")
    command("merge", "a.zip", "--out", "merged")
    files = [path(name) for name in names for path in (layout.metrics, layout.failures)]
    for path in (*files, layout.LEADERBOARD, layout.SUMMARY):
        assert ("merged" / path).read_text() == path.read_text()


@pytest.mark.slow
def test_hybrids_trained_models_frames_and_asv_scores(workdir, command):
    speech = {"kind": "synthetic", "train_speakers": 4, "dev_speakers": 2, "test_speakers": 4}
    common = {"corpus": speech | {"utterances": 2}, "vocoders": ["griffin_lim", "lpc"]}
    hybrids = {"classes": {"cloned": ["griffin_lim"], "generated": ["lpc"]}, "hybrids": {}}
    trials = [("bonafide", "target", 2), ("bonafide", "nontarget", -2)]
    trials += [(attack, "spoof", 1) for attack in common["vocoders"]]
    lines = (f"{attack} {kind} {mean + n}\n" for attack, kind, mean in trials for n in range(-3, 4))
    Path("asv.txt").write_text("".join(lines))
    config = {
        "benchmarks": [
            {"name": "plain", **common, "asv_scores": str(workdir / "asv.txt")},
            {"name": "spliced", **common, **hybrids},
        ],
        "detectors": [
            {"name": "gmm", "builtin": "lfcc_gmm", "frame_ms": 10, "benchmarks": "spliced"},
            {"name": "four", "builtin": "mel_linear", "task": "hsad", "benchmarks": "spliced"},
            {"name": "linear", "builtin": "mel_linear", "benchmarks": "plain"},
        ],
        "scoring": {"bootstrap": 20},
        "report": {"figures": False},
    }
    run_in_process(config)
    assert_merges_to_its_own_figures(command, ["plain", "spliced"])
    metrics = {m for b in ("plain", "spliced") for m in pd.read_csv(layout.metrics(b))["metric"]}
    assert {"min_tdcf_2019", "range_eer", "accuracy"} <= metrics
    min(layout.model("plain", "linear", "").glob("*/arrays.npz")).write_bytes(b"other weights")
    assert "is not the file that its job wrote" in command("verify", "--cores", 1, code=1)
    command("verify", "--cores", 1, "--clear", code=1)
    command("verify", "--cores", 1)


@pytest.mark.slow
def test_a_run_with_no_detector_gives_its_data_sheet(workdir, command):
    corpus = {"kind": "synthetic", "train_speakers": 0, "dev_speakers": 0, "test_speakers": 2}
    run_in_process({"benchmarks": [{"name": "b", "corpus": corpus}], "report": {"figures": False}})
    assert "no detector" in command("bundle", "a.zip")
    command("merge", "a.zip", "--out", "merged")
    assert ("merged" / layout.SUMMARY).read_text() == layout.SUMMARY.read_text()


@pytest.mark.slow
def test_bundles_with_other_benchmarks_and_conditions_are_joined(workdir, command, monkeypatch):
    speakers = {"train_speakers": 2, "dev_speakers": 0, "test_speakers": 2, "utterances": 1}
    common = {"corpus": {"kind": "synthetic", **speakers}, "vocoders": ["lpc"], "shards": 1}
    quiet = [{"name": "quiet", "gain": {"gain_db": -6}}]
    # `first` scores `quiet` in y, so its `conditions` cannot leave that out of x.
    for name, benchmarks in {"first": {"x": [], "y": quiet}, "second": {"x": quiet}}.items():
        (workdir / name).mkdir()
        monkeypatch.chdir(workdir / name)
        config = {
            "benchmarks": [{"name": b, "conditions": c, **common} for b, c in benchmarks.items()],
            "detectors": [{"name": name, "builtin": "mel_linear"}],
            "scoring": {"bootstrap": 0, "quality_clips": 0},
            "report": {"figures": False},
        }
        run_in_process(config)
        command("bundle", workdir / f"{name}.zip")
    monkeypatch.chdir(workdir)
    assert "Only some bundles have quiet" in command(
        "merge", "first.zip", "second.zip", "--out", "."
    )

    def eers(folder, benchmark):
        rows = pd.read_csv(folder / layout.metrics(benchmark))
        rows = rows.query("metric == 'eer' and slice == 'all' and versus.isna()")
        return rows.set_index(["detector", "condition"])["value"].to_dict()

    assert eers(workdir, "x") == eers(workdir / "first", "x") | eers(workdir / "second", "x")
    assert eers(workdir, "y") == eers(workdir / "first", "y")
    assert len(eers(workdir, "x")) == 3


FRAMES = """import csv, os, sys
for row in csv.DictReader(open(sys.argv[1])):
    print(row["id"], os.path.getsize(row["path"]))
    print(row["id"], 0, 1, file=open(sys.argv[2], "a"))
"""


def test_compare_needs_neither_frames_nor_a_dev_split_that_it_does_not_use(workdir, command):
    Path("frames.py").write_text(FRAMES)
    speech = {"kind": "synthetic", "train_speakers": 0, "dev_speakers": 2, "test_speakers": 2}
    benchmark = {"corpus": speech | {"utterances": 2}, "vocoders": ["griffin_lim", "lpc"]}
    benchmark |= {"classes": {"cloned": ["griffin_lim"], "generated": ["lpc"]}, "hybrids": {}}
    detector = {"command": "python3 frames.py {manifest} {frames} > {scores}", "frame_ms": 200}
    detector |= {"higher_is": "spoof", "splits": ["dev", "test"]}
    detectors = [{"name": "tuned", **detector}, {"name": "own", "threshold": 5e4, **detector}]
    run_in_process({"benchmarks": [{"name": "b", **benchmark}], "detectors": detectors}, ["scores"])
    shutil.rmtree(layout.scores_folder("b", "own", "dev", "clean"))
    for name in ("tuned", "own"):
        assert "same" in command("compare", ".", ".", "--detector", name)
