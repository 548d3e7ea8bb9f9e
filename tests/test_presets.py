"""Every preset runs on miniatures of its corpora, from loopback to a report."""

import io
import re
import shlex
import sys

import numpy as np
import pandas as pd
import pytest
import soundfile
import yaml

from spoofbench.base.bundle import preset_names, preset_path
from spoofbench.config.load import load_config, parse_config
from spoofbench.store import layout
from support import miniatures
from support.miniatures import MINIATURES
from support.miniatures_packing import Miniature, assert_stays_on_loopback
from support.runs import run_in_process, run_workflow
from support.server import serving

PRESETS = [name for name in preset_names() if name not in ("demo", "arena", "fair", "modern")]
QUICK = ("had",)


def on_loopback(config, server, folder, given=()):
    """Point every corpus of the config at its miniature."""
    for benchmark in config["benchmarks"]:
        benchmark["shards"] = 1
        for key in {"corpus", "train_corpus", "noise"} & set(benchmark):
            kind = benchmark[key]["kind"]
            mini = dict(given).get(kind) or MINIATURES[kind]()
            benchmark[key] |= mini.served(server) if mini.published else mini.on_disk(folder / kind)
            if kind in ("dfadd", "fake_or_real", "sonar"):
                benchmark[key]["max_missing"] = 5_000
    for benchmark in parse_config(config).benchmarks:
        for corpus in (*benchmark.corpora, *benchmark.banks.values()):
            assert_stays_on_loopback(corpus)
    return config | {"scoring": {"bootstrap": 20}}


def preset(name):
    return yaml.safe_load(preset_path(name).read_text(encoding="utf-8"))


def figures(benchmark, metric, **columns):
    table = pd.read_csv(layout.metrics(benchmark), dtype=str, keep_default_na=False)
    for column, value in {"metric": metric, "split": "test", "versus": "", **columns}.items():
        table = table[table[column] == value]
    return table[table["value"] != ""]


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_is_valid_also_with_its_commented_settings(name, tmp_path):
    text = preset_path(name).read_text(encoding="utf-8")
    (tmp_path / "all.yaml").write_text(re.sub(r"(?m)^( +)# (?=[ -]*[a-z_0-9]+:)", r"\1", text))
    as_shipped, with_all = load_config(preset_path(name)), load_config(tmp_path / "all.yaml")
    assert as_shipped.benchmarks[0].name == name
    assert len(with_all.detectors) == len(as_shipped.detectors) + 1


@pytest.mark.parametrize("kind", MINIATURES)
def test_a_corpus_goes_through_download_and_ingest_to_manifests(kind, workdir):
    mini = MINIATURES[kind]()
    is_noise = "category" in next(iter(mini.rows.values()))
    benchmark = {"name": "b", "corpus": {"kind": kind}}
    if is_noise:
        benchmark |= {"corpus": {"kind": "in_the_wild"}, "noise": {"kind": kind}}
        benchmark["for_mixer"] = "noise"
    with serving() as server:
        run_in_process(on_loopback({"benchmarks": [benchmark]}, server, workdir), ["splits"])
    tables = [layout.bank("b", "noise")] if is_noise else layout.MANIFESTS.glob("b/*/clean.parquet")
    rows = pd.concat(pd.read_parquet(table).assign(split=table.parent.name) for table in tables)
    assert sorted(rows["id"]) == sorted(mini.rows)
    for row in rows.to_dict("records"):
        expected = dict(mini.rows[row["id"]])
        if expected.pop("spans", None):
            fake = [(each["start"], each["end"]) for each in row["segments"] if each["class_id"]]
            assert fake == ([(4_800, 11_200)] if row["label"] == "spoof" else [])
        assert expected.items() <= row.items()
        seconds = soundfile.info(io.BytesIO(mini.audio[row["id"]])).duration
        assert row["num_samples"] == round(16_000 * seconds)


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[] if name in QUICK else pytest.mark.slow) for name in PRESETS],
)
def test_a_preset_runs_to_a_report(name, workdir):
    with serving() as server:
        config = on_loopback(preset(name), server, workdir)
        run_in_process(config)
    benchmark = parse_config(config).benchmarks[0]
    assert benchmark.corpus.about.title in layout.REPORT.read_text(encoding="utf-8")
    metric = "accuracy" if name in ("hsad", "audiomnist") else "eer"
    if name == "had":
        # Its test split has one class.
        assert figures(name, "eer").empty
        assert len(figures(name, "eer", slice="all", split="dev")) == len(benchmark.conditions)
        metric = "range_eer"
        scores = pd.read_parquet(layout.scores(name, "lfcc_gmm", "test", "clean", "x").parent)
        assert {len(each) for each in scores["frame_scores"]} == {100}
        assert list(scores["frame_scores"].map(np.mean)) == pytest.approx(
            list(scores["score"]), rel=0.1
        )
    scored = set(figures(name, metric, slice="all")["condition"])
    assert scored == {condition.name for condition in benchmark.conditions}
    assert set(figures(name, metric)["slice"]) >= set(benchmark.slices)
    if name == "audiomnist":
        folds = figures(name, metric, condition="clean", slice="all").groupby("task")["fold"]
        assert folds.agg(set).to_dict() == {
            "digit": {*"01234", "mean", "std"},
            "sex": {*"0123", "mean", "std"},
        }
    if name == "speechfake":
        held_out = figures(name, metric, slice="held_out")
        assert set(held_out["slice_value"]) == {"TTS", "VC", "NV"}
        assert "speechfake:VC" in set(held_out["trained_on"])
        for tested in (name, "asvspoof2019_la"):
            assert set(figures(tested, metric)["trained_on"]) >= {name, "asvspoof2019_la"}


BRIGHTNESS = """
import csv, sys
import numpy as np, soundfile
with open(sys.argv[1]) as manifest, open(sys.argv[2], "w") as scores:
    for row in csv.DictReader(manifest):
        samples = soundfile.read(row["path"])[0]
        print(row["id"], np.diff(samples).std() / samples.std(), file=scores)
"""


def real_miniatures(real_data):
    folder = real_data / "asvspoof2021_df"
    audio = {file.stem: file.read_bytes() for file in folder.glob("flac/*.flac")}
    key = (folder / "trial_metadata.txt").read_bytes()
    noise = {}
    for category in sorted((real_data / "noise").iterdir()):
        for number, file in enumerate(sorted(category.glob("*.ogg")), start=1):
            wav = io.BytesIO()
            soundfile.write(wav, *soundfile.read(file), "PCM_16", format="WAV")
            pool = "test" if number < 3 else "train"
            noise[f"noise_{pool}/{category.name.title()}_{number}.wav"] = wav.getvalue()
    return {
        "asvspoof2021_df": miniatures.pack_df(Miniature("asvspoof2021_df"), audio, key),
        "ms_snsd": miniatures.pack_ms_snsd(Miniature("ms_snsd"), noise),
    }


def stored_audio(condition):
    shards = pd.read_parquet(layout.audio_folder("snr_bench", "test", condition))
    files = (io.BytesIO(audio["bytes"]) for audio in shards["audio"])
    return dict(zip(shards["id"], (soundfile.read(file)[0] for file in files), strict=True))


@pytest.mark.slow
def test_real_df_clips_in_real_noise_go_through_snakemake_to_a_report(workdir, real_data):
    (workdir / "score.py").write_text(BRIGHTNESS)
    command = f"{shlex.quote(sys.executable)} score.py {{manifest}} {{scores}}"
    detectors = [{"name": "brightness", "command": command, "higher_is": "bonafide"}]
    with serving() as server:
        config = preset("snr_bench") | {"detectors": detectors}
        config = on_loopback(config, server, workdir, real_miniatures(real_data))
        server.faults["ASVspoof2021_DF_eval_part01.tar.gz"] = ["drop", 503]
        run_workflow(workdir, config)
    assert run_workflow(workdir, config).jobs == []

    published = pd.read_csv(real_data / "asvspoof2021_df/clips.csv", index_col="id")
    manifests = [layout.manifest("snr_bench", split, "clean") for split in ("dev", "test")]
    ours = pd.concat(map(pd.read_parquet, manifests)).set_index("id")
    assert len(ours) == 46
    assert ours["source_sha256"].to_dict() == published["decoded_sha256"].to_dict()
    assert ours["label"].to_dict() == published["label"].to_dict()

    clean = stored_audio("clean")
    for snr_db in range(-5, 36, 5):
        condition = f"snr_{snr_db}db".replace("-", "m")
        manifest = pd.read_parquet(layout.manifest("snr_bench", "test", condition)).set_index("id")
        assert manifest["noise_id"].str.startswith("noise_test/").all()
        for clip, noisy in stored_audio(condition).items():
            speech = manifest["output_gain"][clip] * clean[clip]
            measured = 10 * np.log10(np.sum(speech**2) / np.sum((noisy - speech) ** 2))
            assert measured == pytest.approx(snr_db, abs=0.05)
    assert list(figures("snr_bench", "eer", slice="all")["n"]) == ["45"] * 11
    assert "brightness" in layout.REPORT.read_text(encoding="utf-8")
