import re

import numpy as np
import pandas as pd
import pytest

from spoofbench import score_arrays
from spoofbench.base.bundle import preset_path
from spoofbench.cli import main
from spoofbench.launch.estimates import inferences
from spoofbench.launch.estimates.precision import MIXED_SOURCES, ONE_SOURCE, expected_interval
from support import graphs
from support.clips import make_corpus, small_config, voice, write_wav
from support.runs import run_in_process, write_config
from support.server import serving


def test_the_disk_estimate_is_near_what_a_run_writes(workdir, capsys):
    make_corpus(workdir, 40)
    config = small_config(clip={"seconds": 4}, features=["logmel"]) | {"exports": ["csv"]}
    write_config(workdir, config)
    assert main(["plan"]) == 0
    printed = capsys.readouterr().out
    assert "40 clips, 80 in all conditions" in printed and not (workdir / "results").exists()
    assert "if speakers differ strongly" in printed
    run_in_process(config, ["features", "export"])
    written = sum(path.stat().st_size for path in workdir.glob("results/**/*") if path.is_file())
    assert float(re.search(r"Disk +(\d+) MB", printed)[1]) == pytest.approx(written / 1e6, rel=0.2)


def test_init_writes_a_preset_once_and_plan_sizes_it_offline(workdir, capsys):
    assert main(["init", "snr_bench"]) == 0
    assert main(["init", "demo"]) == 1
    assert (workdir / "config/config.yaml").read_bytes() == preset_path("snr_bench").read_bytes()
    assert main(["plan"]) == 0
    assert re.search(r"Download +4[23]\.\d GB", capsys.readouterr().out)


def plan_output(capsys, config, *arguments):
    write_config(".", config)
    assert main(["plan", *arguments]) == 0
    return capsys.readouterr().out


def test_the_disk_estimate_counts_the_noise(workdir, capsys):
    make_corpus(workdir, 2)
    write_wav("data/noise/hum/long.flac", voice(0).repeat(56), 8000)
    write_wav("data/noise/hiss/long.flac", voice(1).repeat(56), 8000)
    hum = {"kind": "folder", "path": "data/noise", "categories": "hum"}
    assert "noise 7 MB" in plan_output(capsys, small_config())
    assert "noise 4 MB" in plan_output(capsys, small_config(noise=hum))
    assert "noise 700 MB" in plan_output(capsys, small_config(noise="ms_snsd"))


def test_clips_that_are_cut_from_a_file_count_with_their_own_length(workdir, capsys):
    write_wav("long.wav", voice(0).repeat(60))
    (workdir / "t.csv").write_text("id,path,start,end,label\na,long.wav,0,60,spoof\n")
    corpus = {"kind": "table", "path": "t.csv", "cut": ["start", "end"]}
    assert "sources 2 MB" in plan_output(capsys, {"benchmarks": [{"name": "b", "corpus": corpus}]})


@pytest.mark.parametrize("kind", ["folder", "table", "parquet", "kaldi"])
def test_a_tilde_without_its_slash_is_a_path_that_is_not_there(workdir, capsys, kind):
    write_config(".", {"benchmarks": [{"name": "b", "corpus": {"kind": kind, "path": "~data/x"}}]})
    assert main(["plan"]) == 1
    assert "~data/x" in capsys.readouterr().err


def test_a_commands_audio_counts_on_disk_also_where_other_audio_is_deleted(workdir, capsys):
    command = {"name": "mine", "command": {"run": "run {manifest} {out}"}}
    config = {"benchmarks": [{"name": "b", "corpus": "asvspoof2021_df", "conditions": [command]}]}
    kept, saving = (
        re.search(r"Disk +([\d.]+) GB", plan_output(capsys, config | {"keep_audio": keeps}))[1]
        for keeps in (True, False)
    )
    assert saving == kept


@pytest.mark.parametrize("reader", ["training", "export"])
def test_the_peak_covers_a_condition_that_is_on_disk_whole(workdir, capsys, reader):
    split = "train" if reader == "training" else "test"
    noisy = {"name": "noisy", "noise": {"source": "white", "snr_db": 5}, "splits": [split]}
    config = {"benchmarks": [{"name": "b", "corpus": "asvspoof2019_la", "conditions": [noisy]}]}
    if reader == "training":
        config["detectors"] = [{"name": "d", "builtin": "lfcc_gmm", "train_conditions": ["noisy"]}]
    else:
        config["exports"] = [{"format": "csv"}]
    kept, saving = (
        plan_output(capsys, config | {"keep_audio": keeps}, "--cores", "1")
        for keeps in (True, False)
    )
    assert re.search(r"Disk .*?GB", saving)[0] == re.search(r"Disk .*?GB", kept)[0]


def test_inferences_loads_and_precision_at_full_size(workdir, capsys, monkeypatch):
    levels = {"noise": {"source": "white", "snr_db": list(range(19))}}
    benchmark = {"name": "b", "corpus": "asvspoof2021_df", "conditions": [levels]}
    command = {"name": "c", "command": "run {scores}", "higher_is": "spoof"}
    config = {"benchmarks": [benchmark], "detectors": [{"name": "a", "model": "aasist"}, command]}
    printed = plan_output(capsys, config)
    count = 533_928 * 20 + 59_325
    assert f"a: {count:,} inferences, 64 model loads" in printed
    assert f"c: {count:,} inferences, 1,296 model loads" in printed
    monkeypatch.setattr("os.cpu_count", lambda: 16)
    kept = float(re.search(r"audio ([\d.]+) GB", printed)[1])
    printed = plan_output(capsys, {**config, "keep_audio": False})
    waiting = float(re.search(r"on 16 cores ([\d.]+) GB", printed)[1])
    assert waiting == pytest.approx(kept * 19 / 20 * 16 / 64, rel=0.01)
    benchmark["limit"] = 1000
    printed = plan_output(capsys, config)
    assert "28 bona fide and 972 spoof" in printed and "{per_class: 500}" in printed
    benchmark["limit"] = {"per_class": 500}
    printed = plan_output(capsys, config)
    assert "500 bona fide and 500 spoof" in printed and "5 [3.6, 6.6]" in printed


def test_no_interval_is_predicted_from_clips_that_a_filter_leaves_out(workdir, capsys):
    corpus = {"kind": "asvspoof2019_la", "where": {"speaker": "LA_0001"}}
    printed = plan_output(capsys, {"benchmarks": [{"name": "b", "corpus": corpus}]})
    assert "upper bounds" in printed and "interval" not in printed


def test_timing_runs_each_detector_and_stores_no_score(workdir, capsys, monkeypatch):
    monkeypatch.setattr(inferences, "TRIAL_COUNTS", [2])
    make_corpus(workdir, 4)
    checksum = graphs.linear("m.onnx", 64_600)
    command = "cp {features} seen; tail -n +2 {manifest} | sed 's/,.*/ 1/' > {scores}"
    with serving({"m.onnx": (workdir / "m.onnx").read_bytes()}) as server:
        detectors = [
            {"name": "a", "model": "aasist", "url": f"{server.url}/m.onnx", "checksum": checksum},
            {"name": "c", "command": command, "higher_is": "spoof"},
            {"name": "g", "builtin": "lfcc_gmm"},
        ]
        config = small_config(features=["logmel"], split_by_speaker={"train": 1, "test": 1})
        config["detectors"] = detectors
        good, detectors[0]["url"] = detectors[0]["url"], f"{server.url}/gone.onnx"
        write_config(workdir, config)
        assert main(["plan", "--check"]) == 1 and "detector's 'url'" in capsys.readouterr().err
        detectors[0]["url"] = good
        assert "m.onnx  ok" in plan_output(capsys, config, "--check")
        printed = plan_output(capsys, config, "--time")
        assert printed.count("from 3 clips") == 2 and "not been trained" in printed
        assert len(pd.read_parquet("seen")) == 3 and not (workdir / "results/b").exists()
        assert "nothing to download" in plan_output(capsys, config, "--check")


def test_the_load_is_told_from_the_time_a_clip():
    cold = iter([30.0])
    timing = inferences.fit_timing(lambda clips: next(cold, 0) + 8 + 0.25 * clips)
    assert timing == inferences.Timing(8, 0.25, clips=65)


@pytest.mark.parametrize(
    ("file", "higher_is"), [("rawgat_st_mul.txt", "bonafide"), ("ocsoftmax.txt", "spoof")]
)
def test_the_predicted_interval_is_that_of_real_subsamples(real_data, file, higher_is):
    folder = real_data / "scores/asvspoof2019_la"
    names = ["speaker", "id", "-", "attack", "label"]
    key = pd.read_csv(folder / "ASVspoof2019.LA.cm.eval.trl.txt", sep=" ", names=names)
    scores = pd.read_csv(folder / file, sep=r"\s+", names=["id", "score"], usecols=[0, 3])
    trials = key.merge(scores)
    eer = score_arrays(trials["label"], trials["score"], higher_is, bootstrap=0)["eer"]
    classes = [group for _, group in trials.groupby("label")]
    for count in (100, 300, 1000, 3000):
        widths = []
        for seed in range(8):
            part = pd.concat(group.sample(count, random_state=seed) for group in classes)
            result = score_arrays(part["label"], part["score"], higher_is, speakers=part["speaker"])
            low, high = result["intervals"]["eer"]
            widths.append(high - low)
        low, high = expected_interval(eer, count, count, trials["speaker"].nunique())
        assert high - low == pytest.approx(sum(widths) / len(widths), rel=0.25)


def test_on_mixed_sources_only_the_second_prediction_is_wide_enough(real_data):
    key = pd.read_csv(real_data / "scores/cross/key.csv")
    scores = pd.read_csv(real_data / "scores/cross/tcm.txt", sep=" ", header=None, index_col=0)
    key["score"] = key["id"].map(scores.iloc[:, -1])
    eer = score_arrays(key["label"], key["score"], "bonafide", bootstrap=0)["eer"]
    rng, widths = np.random.default_rng(0), []
    classes = [
        [clips for _, clips in group.groupby("speaker") if len(clips) >= 20]
        for _, group in key.groupby("label")
    ]
    for _ in range(20):
        drawn = (each[at] for each in classes for at in rng.choice(len(each), 10, replace=False))
        part = pd.concat(clips.sample(20, random_state=rng) for clips in drawn)
        result = score_arrays(part["label"], part["score"], "bonafide", speakers=part["speaker"])
        widths += np.diff(result["intervals"]["eer"]).tolist()
    usual, mixed = (
        np.diff(expected_interval(eer, 200, 200, 10, share))[0]
        for share in (ONE_SOURCE, MIXED_SOURCES)
    )
    assert np.median(widths) > 1.4 * usual
    assert mixed == pytest.approx(np.median(widths), rel=0.25)


def test_a_stub_in_place_of_an_archive_is_no_working_address(workdir, capsys):
    name = "release_in_the_wild.zip"
    with serving({name: b'{"error": "quota exceeded"}'}) as server:
        corpus = {"kind": "in_the_wild", "mirror": server.url}
        config = {"benchmarks": [{"name": "b", "corpus": corpus}]}
        write_config(workdir, config)
        assert main(["plan", "--check"]) == 1 and "another file" in capsys.readouterr().out
        corpus["downloads"] = {name: {"checksum": f"md5:{'a' * 32}"}}
        assert "ok: 27 bytes" in plan_output(capsys, config, "--check")
