import logging
import os
import signal
import sys
import threading
import traceback
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn.metrics import roc_auc_score

import spoofbench
from spoofbench import SpoofbenchError, evaluate
from spoofbench.detectors.callables import scoring
from spoofbench.launch.evaluation import arguments, serve
from spoofbench.scoring.read.stored import read_metrics
from spoofbench.store import layout
from support import runs
from support.hums import CONDITIONS, MODEL, roughness, write_clips
from support.service import scoring_service

SETTINGS = {"higher_is": "spoof", "conditions": CONDITIONS, "report": {"figures": False}}
COMMAND = """
import csv, sys, soundfile, model
with open(sys.argv[2], "w") as scores:
    for clip in csv.DictReader(open(sys.argv[1])):
        print(clip["id"], model.load()(*soundfile.read(clip["path"], dtype="float32")), file=scores)
"""


def state_of_the_process():
    handlers = list(map(signal.getsignal, (signal.SIGINT, signal.SIGTERM)))
    logger = logging.getLogger()
    logs = logger.level, list(logger.handlers)
    children = psutil.Process().children(recursive=True)
    return Path.cwd(), handlers, logs, dict(os.environ), threading.active_count(), children


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """The clips' samples, what the model was given, and the result."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("evaluate"))
        clips, given, before = write_clips(Path("clips")), [], state_of_the_process()

        def model(samples, sample_rate):
            given.append((samples, sample_rate, Path.cwd(), threading.current_thread()))
            return roughness(samples, sample_rate)

        result = evaluate(model, "clips", **SETTINGS)
        assert state_of_the_process() == before
        yield clips, given, result


def test_the_callable_gets_each_clip_here_in_an_order_that_tells_nothing(first):
    clips, given, result = first
    assert len(given) == 24
    seen = {(samples.dtype.name, samples.flags.writeable, *rest) for samples, *rest in given}
    assert seen == {("float32", True, 16_000, result.folder.parents[1], threading.main_thread())}
    names = [
        name for samples, *_ in given for name in clips if np.array_equal(samples, clips[name])
    ]
    assert sorted(names) == sorted(clips) != names


def test_the_result_holds_the_scores_the_figures_and_the_report(first):
    clips, _, result = first
    clean = result.scores[result.scores["condition"] == "clean"]
    expected = [roughness(clips[name.split("/")[-1]], 16_000) for name in clean["id"]]
    assert list(clean["score"]) == expected
    whole = result.metrics.query("condition == 'clean' and slice == 'all' and versus == ''")
    figures = whole.set_index("metric")["value"]
    assert figures["roc_auc"] == pytest.approx(roc_auc_score(clean["label"] == "spoof", expected))
    assert result.report == result.folder / layout.REPORT and result.report.is_file()
    assert list(result.eer["condition"]) == ["clean", "white_snr_10db"]
    assert 0 < figures["eer"] == result.eer["value"][0]
    assert f"{100 * figures['eer']:.1f} [" in repr(result) and "Limits:" in result._repr_html_()
    assert repr(result) == f"{result.summary}\n\nReport: {result.report}"
    (marks,) = result.plot().axes[0].lines
    assert list(marks.get_xdata()) == list(100 * result.eer["value"])


@pytest.mark.slow
def test_a_second_call_rescores_unless_there_is_a_version(first):
    calls = []

    def reversed_model(*clip):
        calls.append(clip)
        return -roughness(*clip)

    models = {"model": reversed_model, "kept": {"callable": roughness, "version": 1}}
    with runs.noting_jobs(first[2].folder, jobs := []):
        second = evaluate(models, "clips", **SETTINGS)
    assert len(calls) == 24 and not [job for job in jobs if job.startswith(("render", "ingest"))]
    by_name = dict(list(second.scores.groupby("detector")["score"]))
    assert list(-by_name["model"]) == list(by_name["kept"]) == list(first[2].scores["score"])

    third = evaluate({"kept": reversed_model}, "clips", version=1, **SETTINGS)
    assert len(calls) == 24 and list(third.scores["score"]) == list(by_name["kept"])


def test_an_exception_names_the_clip_and_keeps_the_traceback(first):
    """It has the first model's name and folder, and so must not get its scores."""

    def fragile(samples, sample_rate):
        return 1 / (not np.array_equal(samples, first[0]["s3"]))

    with pytest.raises(SpoofbenchError, match=r"'model' failed on clip \S*s3 in clean") as caught:
        evaluate(fragile, "clips", **SETTINGS)
    assert traceback.extract_tb(caught.value.__cause__.__traceback__)[-1].name == "fragile"


def test_a_layer_in_training_mode_stops_it(first, monkeypatch):
    """torch's hooks are simulated here. `make test-torch` tries the real ones."""
    hooks = []
    torch = SimpleNamespace(
        register_module_forward_pre_hook=lambda hook: nullcontext(hooks.append(hook))
    )
    monkeypatch.setitem(sys.modules, "torch.nn.modules.module", torch)
    layer = SimpleNamespace(training=True, track_running_stats=True)
    with pytest.raises(SpoofbenchError, match=r"in training mode.*Call \.eval\(\)"):
        evaluate(lambda *clip: hooks[0](layer, clip), "clips", **SETTINGS)


def test_quick_calls_are_asked_for_together_and_slow_ones_alone(monkeypatch):
    now, sizes = [0.0], []
    monkeypatch.setattr(scoring.time, "perf_counter", lambda: now[0])

    def ask(calls):
        sizes.append(len(calls))
        now[0] += sum(call >= 47 for call in calls)
        return (-call for call in calls)

    assert list(scoring._answered(iter(range(80)), ask)) == [(n, -n) for n in range(80)]
    assert sizes == [1, 2, 4, 8, 16, 16, 16, 8, 4, 2, 1, 1, 1]


@pytest.mark.slow
def test_ctrl_c_leaves_no_process_and_a_version_resumes(first):
    calls, before = [], state_of_the_process()

    def model(*clip):
        calls.append(clip)
        if len(calls) == 18:
            signal.raise_signal(signal.SIGINT)
        return roughness(*clip)

    with pytest.raises(KeyboardInterrupt):
        evaluate(model, "clips", version="a", **SETTINGS)
    assert state_of_the_process() == before
    result = evaluate(model, "clips", version="a", **SETTINGS)
    assert len(calls) == 25 and list(result.scores["score"]) == list(first[2].scores["score"])


def test_a_command_a_callable_a_file_and_a_service_give_the_same_figures(first, tmp_path):
    result = first[2]
    (tmp_path / "model.py").write_text(MODEL)
    (tmp_path / "score.py").write_text(COMMAND)
    corpus = {"kind": "folder", "path": str(Path("clips").absolute()), "columns": ["label"]}
    with scoring_service(roughness) as service:
        detectors = [
            {"name": "command", "command": f"{sys.executable} score.py {{manifest}} {{scores}}"},
            {"name": "file", "python": "model.py:load"},
            service.detector(),
        ]
        config = {
            "benchmarks": [{"name": "clips", "corpus": corpus, "conditions": CONDITIONS}],
            "detectors": [each | {"higher_is": "spoof"} for each in detectors],
            "report": SETTINGS["report"],
        }
        runs.run_workflow(tmp_path, config)

    def figures(metrics, name):
        own = metrics[(metrics["detector"] == name) & ~metrics["versus"].str.startswith("detector")]
        shared = own[own["metric"].isin(result.metrics["metric"])]
        return shared.drop(columns="detector").reset_index(drop=True)

    metrics = read_metrics(tmp_path / layout.metrics("clips"))
    for name in (each["name"] for each in detectors):
        pd.testing.assert_frame_equal(figures(metrics, name), figures(result.metrics, "model"))
        scores = spoofbench.load_scores("clips", root=tmp_path, detector=name)
        columns = ["id", "condition", "pcm_sha256", "score"]
        pd.testing.assert_frame_equal(scores[columns], result.scores[columns], check_exact=True)


@pytest.mark.slow
def test_its_folder_is_an_ordinary_one(workdir):
    write_clips(Path("clips"), 40)
    files = sorted(Path("clips").glob("*/*.wav"))
    frame = pd.DataFrame({"path": files, "label": [file.parent.name for file in files]})
    shapes = set()

    def batched(batch, sample_rate):
        shapes.add(batch.shape)
        return np.abs(np.diff(batch)).mean(axis=1, keepdims=True)

    Path("model.py").write_text(MODEL)
    file = {"python": "model.py:load", "higher_is": "spoof", "conditions": ["clean"]}
    both = evaluate({"model": roughness, "file": file}, frame, folder="a", **SETTINGS)
    assert both.scores.value_counts("detector").to_dict() == {"model": 160, "file": 80}
    assert len(both.eer) == 3 and "file" in repr(both)
    result = evaluate(batched, frame, batch_size=32, window=9000, folder="b", **SETTINGS)
    assert shapes == {(32, 9000), (16, 9000)}
    runs.spoofbench("b", "verify")
    runs.spoofbench("b", "export", "csv", "--out", "copy")
    assert "snr_10db" in runs.spoofbench(".", "compare", "a", "b").stdout
    with runs.noting_jobs("b", jobs := []):
        runs.spoofbench("b", "run", "--cores", 1)
    assert not jobs and len(result.scores) == 160
    forced = runs.spoofbench("b", "run", "--cores", 1, "--forcerun", "detect", check=False)
    assert "only spoofbench.evaluate can reach" in forced.stdout


@pytest.mark.slow
def test_much_audio_is_rendered_by_snakemake_also_after_a_ctrl_c(workdir, monkeypatch):
    write_clips(Path("clips"))
    (workdir / "eager.py").write_text(
        "from spoofbench.launch.evaluation import child\n"
        "child.LEAST_SECONDS_FOR_SNAKEMAKE = 0\n"
        "if __name__ == '__main__': raise SystemExit(child.main())"
    )
    monkeypatch.setattr(serve, "CHILD", [str(workdir / "eager.py")])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(serve._Bar, "update", lambda *_: signal.raise_signal(signal.SIGINT))
        evaluate(roughness, "clips", folder="run", cores=2, **SETTINGS)
    assert Path("run/.snakemake/log").is_dir()
    assert len(evaluate(roughness, "clips", folder="run", cores=2, **SETTINGS).scores) == 24

    Path("clips/spoof/s0.wav").write_bytes(b"RIFF")
    with pytest.raises(SpoofbenchError, match=r"s0\.wav"):
        evaluate(roughness, "clips", folder="run", cores=2, **SETTINGS)


def test_the_result_repeats_the_corpus_warnings_and_their_remedy_needs_no_kind(workdir):
    write_clips(Path("clips"))
    for number, file in enumerate(sorted(Path("clips").glob("*/*.wav"))):
        (folder := file.parent / f"voice{number % 2}").mkdir(exist_ok=True)
        file.rename(folder / file.name)
    settings = SETTINGS | {"conditions": ["clean"]}
    assert "the intervals are too narrow" in repr(evaluate(roughness, "clips", **settings))
    corpus = {"path": "clips", "columns": ["label", "speaker"]}
    result = evaluate(roughness, {"corpus": corpus}, folder="named", **settings)
    assert "are not used" not in repr(result) and result.scores["speaker"].nunique() == 2
    with pytest.raises(SpoofbenchError, match="absent' do not exist"):
        evaluate(roughness, {"corpus": corpus | {"path": "absent"}}, **settings)


def test_a_config_of_the_users_own_is_never_replaced(tmp_path):
    runs.write_config(tmp_path, {"seed": 1})
    with pytest.raises(SpoofbenchError, match="a config of your own"):
        evaluate(roughness, tmp_path, folder=tmp_path, **SETTINGS)
    assert (tmp_path / "config/config.yaml").read_text() == "seed: 1\n"


def test_paths_count_from_the_callers_folder(workdir):
    Path("saved").mkdir()
    corpus = {"path": {"test": Path("a.json")}, "root": "~/audio", "where": {"file": "a"}}
    detectors = [{"hf": "saved"}, {"hf": "org/net"}, {"python": "m.py:load", "inputs": ("w",)}]
    plain = arguments.as_plain({"corpus": corpus, "detectors": detectors, "snr": np.arange(2)})
    assert plain["corpus"] == corpus | {"path": {"test": f"{workdir}/a.json"}}
    assert plain["snr"] == [0, 1]
    assert plain["detectors"] == [
        {"hf": f"{workdir}/saved"},
        {"hf": "org/net"},
        {"python": f"{workdir}/m.py:load", "inputs": [f"{workdir}/w"]},
    ]


@pytest.mark.parametrize(
    ("model", "clips", "message"),
    [
        ("clips", roughness, "cannot be called"),
        ({}, ".", "no model"),
        ({"a": {"model": "aasist"}}, ".", "higher_is apply only to callables"),
        (roughness, "absent", "do not exist"),
        (roughness, ["a.wav"], "are a list"),
        (roughness, {"name": "../up"}, "cannot name a folder"),
        (roughness, {"conditions": []}, "not in both"),
    ],
)
def test_wrong_arguments_are_refused_before_anything_is_written(workdir, model, clips, message):
    with pytest.raises(SpoofbenchError, match=message):
        evaluate(model, clips, **SETTINGS)
    assert not list(workdir.iterdir())


@pytest.mark.long
def test_a_changed_frame_pays_only_for_its_new_clips(workdir):
    write_clips(Path("clips"), 4)
    files = sorted(Path("clips").glob("*/*.wav"))
    frame = pd.DataFrame({"path": files, "label": [file.parent.name for file in files]})
    settings = {key: SETTINGS[key] for key in ("conditions", "report")}
    with scoring_service(roughness) as service:
        vendor = {"vendor": service.detector()}
        with pytest.raises(SpoofbenchError, match="folder='spoofbench_runs/clips_"):
            evaluate(vendor, frame, **settings)
        assert not service.calls
        for clips in (frame[1:], frame):
            result = evaluate(vendor, clips, folder="run", **settings)
    assert len(service.calls) == len(result.scores) == 2 * len(frame)


def test_an_index_that_repeats_a_column_or_has_no_name_is_left_out():
    frame = pd.DataFrame({"path": ["a.wav", "b.wav"], "label": ["real", "fake"]})
    by_label = pd.concat(dict(list(frame.groupby("label", sort=False))), names=["label", None])
    for each in (frame, frame.set_index("path"), frame.set_index("path", drop=False), by_label):
        assert arguments.table_text(each) == "path,label\na.wav,real\nb.wav,fake\n"


def test_a_name_is_that_of_a_lone_callable_and_so_of_its_kept_scores():
    (block,), callables = arguments.detectors(roughness, {"name": "second", "version": 1})
    assert block["name"] == "second" and list(callables) == ["second"]
