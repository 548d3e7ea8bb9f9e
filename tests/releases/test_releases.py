"""What releases 1 (e87859c) and 2 (eb53320) stored, in `1/` and `2/`. Neither is regenerated."""

import json
import os
import re
import shutil
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import soundfile
import yaml

from spoofbench import SpoofbenchError, load_scores, open_split
from spoofbench.base.registry import FORMATS
from spoofbench.cli import main
from spoofbench.config.load import parse_config, read_yaml
from spoofbench.detectors.scorer import Scorer
from spoofbench.jobs.stage import settings_of
from spoofbench.jobs.study import Study
from spoofbench.store import layout, storage
from spoofbench.upgrade import release_1, release_2
from spoofbench.upgrade.old_scores import ids_tell_labels
from support.clips import (
    lock_text,
    locked_digests,
    make_corpus,
    manifest,
    small_config,
    stored_audio,
)
from support.miniatures import asvspoof2019_la
from support.miniatures_packing import write_files
from support.runs import run_in_process, run_workflow

HERE = Path(__file__).parent
OLD_HYBRIDS = {"hybrids": {"control_speakers": "same", "ends": "quiet", "whole_level": False}}
OLD_FAIR = ["remove_offset", {"excerpt": {"seconds": 0.5}}, "level", "band_limit"]
OLD_FAIR += ["remove_offset", "level"]
AS_SAVED = {"normalise": False}
# The lines that CHANGELOG.md gives, by release and benchmark.
KEEPING_LINES = {
    1: {"steps": {"noise": AS_SAVED, "impulse_responses": AS_SAVED}, "hybrid": OLD_HYBRIDS},
    2: {
        "fair": {"noise": AS_SAVED, "prepare": OLD_FAIR},
        "plain": {
            "prepare": "none",
            "corpus": {"infer_columns": False},
            "noise": {"divide": "hash", **AS_SAVED},
        },
        "hybrid": {"prepare": "none", **OLD_HYBRIDS},
    },
}
UNCHANGED = "eer|auc|dcf|cllr|^n_"
COSTLY = "generate|splice|render|render_command|features|train|detect"


@dataclass
class Release:
    number: int
    stored: Path
    as_written: dict

    @property
    def benchmarks(self):
        return [benchmark["name"] for benchmark in self.as_written["benchmarks"]]

    def with_lines(self, lines=None):
        config = json.loads(json.dumps(self.as_written))
        for benchmark in config["benchmarks"]:
            for key, value in (
                (lines or KEEPING_LINES[self.number]).get(benchmark["name"], {}).items()
            ):
                is_block = isinstance(value, dict) and key in benchmark
                benchmark[key] = benchmark[key] | value if is_block else value
            for condition in benchmark.get("conditions", []):
                if isinstance(condition, dict) and "command" in condition:
                    condition["command"]["version"] = 1
        config["detectors"][[1, 2].index(self.number)]["corpus_ids"] = True
        return config

    def without_results(self):
        for folder in ("results", *(f"manifests/{name}" for name in self.benchmarks)):
            shutil.rmtree(folder)

    def assert_same_samples_and_figures(self):
        for name in self.benchmarks:
            assert locked_digests(".", name) == locked_digests(self.stored, name)
            roots = self.stored, Path()
            then, now = (pd.read_csv(root / f"results/{name}/metrics.csv") for root in roots)
            # An attack's accuracy took in the bona fide clips, and is now its own recall.
            by_attack = (then["slice"] == "attack") & ~then.metric.str.contains(UNCHANGED)
            then = then[~by_attack].reset_index(drop=True)
            place = list(then.columns[:10])
            kept = then[place].merge(now, on=place, how="left")
            # Their intervals were too narrow on so few clips, and are not held fixed.
            same = [*place, "value", "n"]
            pd.testing.assert_frame_equal(kept[same], then[same])


def restore(number, workdir, monkeypatch):
    """Both releases knew a user's files by their size and time, and git keeps no times."""
    shutil.copytree(HERE / str(number), workdir, dirs_exist_ok=True)
    for path in workdir.rglob("*"):
        os.utime(path, (1_700_000_000,) * 2)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    as_written = json.loads(json.dumps(read_yaml(Path("config/config.yaml"))))
    return Release(number, HERE / str(number), as_written)


@pytest.fixture(params=[1, 2])
def release(request, workdir, monkeypatch):
    return restore(request.param, workdir, monkeypatch)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_it_verifies_and_reading_changes_nothing(release, capsys):
    before = contents(".")
    assert main(["verify", "--cores", "1"]) == 0
    expected = {1: "61 clips match 13 manifests", 2: "55 clips match 7 manifests"}
    assert expected[release.number] in capsys.readouterr().out
    assert main(["lock"]) == 0
    assert contents(".") == before


def test_its_audio_features_and_scores_are_read(release):
    for path in Path("manifests").glob("*/*/*.parquet"):
        name, split, condition = path.with_suffix("").parts[1:]
        clips = {clip["id"]: clip["audio"] for clip in open_split(name, split, condition)}
        stored = stored_audio(condition, split, name=name)
        assert clips.keys() == stored.keys()
        assert all(np.array_equal(clips[key] * 32768, stored[key]) for key in stored)
    name, clip, frames = {1: ("vocoded", "r2_lpc", 4), 2: ("plain", "c1", 13)}[release.number]
    assert open_split(name, features="logmel")[clip]["features"].shape == (frames, 128)
    scores = load_scores("hybrid", detector="loudness").set_index("id").score
    audio = stored_audio("clean", name="hybrid")
    assert scores.to_dict() == {key: abs(audio[key].astype(int)).sum() for key in audio}


def test_it_is_exported(release):
    for name in FORMATS:
        assert main(["export", name]) == 0
        exported = list(Path("results").glob(f"*/exports/{name}*/test/*/manifest.parquet"))
        assert len(exported) == {1: 12, 2: 6}[release.number]
        assert not any("MADE_UP_KEY" in str(pq.read_metadata(p).metadata) for p in exported)
    name = release.benchmarks[release.number - 1]
    wav = soundfile.read(f"results/{name}/exports/csv_wav/test/snr_10db/wav/c1.wav", dtype="int16")
    assert np.array_equal(wav[0], stored_audio("snr_10db", name=name)["c1"])


@pytest.mark.long
def test_a_run_upgrades_it_in_place_and_redoes_nothing_that_is_the_same(release, workdir):
    kept = [*Path("results").glob("*/audio/**/*.parquet"), *Path().glob("results/**/*.npz")]
    times = [path.stat().st_mtime_ns for path in kept]
    printed = run_workflow(workdir, release.with_lines()).stdout
    assert "Report: " in printed
    # Release 2's manifests are rebuilt, since their `snr_class` may be wrong.
    cheap = "index|ingest|bank|manifest" if release.number == 1 else "index|ingest|bank"
    assert not re.findall(rf"Finished (?:{cheap}|{COSTLY})/\S+: (?!unchanged)", printed)
    assert [path.stat().st_mtime_ns for path in kept] == times
    scores = pd.read_parquet("results/hybrid/scores/loudness/test/clean").sort_values("id")
    assert list(scores.pcm_sha256) == list(manifest("clean", name="hybrid").pcm_sha256)
    release.assert_same_samples_and_figures()
    assert not any(b"MADE_UP_KEY" in content for content in contents("manifests").values())
    assert main(["verify", "--cores", "1"]) == 0


def test_audio_that_was_touched_is_decoded_again_and_keeps_its_scores(release):
    for path in Path("results").rglob("*"):
        path.touch()
    time.sleep(0.05)
    for path in Path("data").rglob("*.flac"):
        os.utime(path, (1_700_000_000,) * 2)
    jobs = run_in_process(release.with_lines(), ["scores"])
    assert "ingest/hybrid/test/00000-of-00001" in jobs
    assert not [job for job in jobs if job.startswith("generate") or "loudness" in job]


@pytest.mark.parametrize("corpus_ids", [True, False])
def test_its_scores_are_kept_when_the_shards_change(release, monkeypatch, corpus_ids):
    def scores():
        folder = Path("results/hybrid/scores/loudness/test/clean")
        return pd.read_parquet(folder).set_index("id")["score"].to_dict()

    before, config = scores(), release.with_lines()
    next(each for each in config["benchmarks"] if each["name"] == "hybrid")["shards"] = 2
    next(d for d in config["detectors"] if d["name"] == "loudness")["corpus_ids"] = corpus_ids
    monkeypatch.setattr(Scorer, "score", lambda *_: pytest.fail("a clip was scored again"))
    shards = [
        layout.scores("hybrid", "loudness", "test", "clean", n) for n in layout.shard_names(2)
    ]
    assert len([job for job in run_in_process(config, map(str, shards)) if "detect" in job]) == 2
    assert scores() == before


@pytest.mark.parametrize(
    ("name", "tells"),
    [("{label}/{n}", True), ("c{n}_{label}", True), ("c{spoof}{n:02}", True), ("c{n}", False)],
)
def test_old_scores_are_doubted_where_the_ids_told_the_label(name, tells):
    labels = np.random.default_rng(0).choice(["bonafide", "spoof"], 40)
    ids = [name.format(n=n, label=at, spoof=int(at == "spoof")) for n, at in enumerate(labels)]
    assert ids_tell_labels(pd.DataFrame({"id": ids, "label": labels})) == tells


@pytest.mark.long
def test_its_locks_regenerate(release):
    release.without_results()
    run_in_process(release.with_lines())
    release.assert_same_samples_and_figures()
    for name in release.benchmarks:
        assert lock_text(".", name) == lock_text(release.stored, name)
    assert main(["lock", "--update"]) == 0
    for name in release.benchmarks:
        assert json.loads(lock_text(".", name))["format_version"] == 2
        assert "MADE_UP_KEY" not in lock_text(".", name)


def test_a_moved_default_stops_the_run_with_the_lines_that_keep_the_samples(release):
    before = contents(".")
    with pytest.raises(SpoofbenchError, match="spoofbench lock --update") as stop:
        run_in_process(release.as_written)
    assert contents(".") == before
    printed = re.findall(r"benchmark '(\w+)':((?:\n    .*)+)", str(stop.value))
    assert {name: yaml.safe_load(lines) for name, lines in printed} == KEEPING_LINES[release.number]
    assert ("step 'version: 1'" in str(stop.value)) == (release.number == 2)


def test_a_moved_default_is_accepted_by_updating_the_lock(workdir, monkeypatch):
    release = restore(2, workdir, monkeypatch)
    release.without_results()
    config = {**release.as_written, "detectors": []}
    stopped = run_workflow(workdir, config, "splits", check=False)
    assert stopped.returncode and "prepare: none" in stopped.stdout and not stopped.jobs
    assert "Traceback" not in stopped.stdout
    assert lock_text(".", "hybrid") == lock_text(release.stored, "hybrid")
    assert main(["lock", "--update"]) == 0
    config["benchmarks"][0]["prepare"] = OLD_FAIR
    config["benchmarks"][2]["hybrids"]["seconds"] = [0.2, 0.3]
    run_in_process(config, ["splits"])
    assert locked_digests(".", "fair") == locked_digests(release.stored, "fair")
    for name in ("plain", "hybrid"):
        assert locked_digests(".", name) != locked_digests(release.stored, name)


def test_one_wrong_digest_fails(release):
    release.without_results()
    position = release.number - 1
    name = release.benchmarks[position]
    lock = json.loads(lock_text(".", name))
    entry = lock["splits"]["test"]["snr_10db"]
    entry["digest"] = entry["digest"][::-1]
    Path(f"manifests/{name}.lock.json").write_text(json.dumps(lock))
    config = release.with_lines()
    config |= {"benchmarks": [config["benchmarks"][position]], "detectors": []}
    with pytest.raises(SpoofbenchError, match=r"test/snr_10db: .* samples differ"):
        run_in_process(config, ["splits"])


@pytest.mark.parametrize("where", [{"attack": "A07"}, {}])
def test_a_filtered_published_corpus_does_not_keep_an_index_with_other_rows(workdir, where):
    copy = write_files(workdir / "copy", asvspoof2019_la().unpacked)
    corpus = {"kind": "asvspoof2019_la", "path": copy, "splits": ["test"], "where": where}
    config, index = {"benchmarks": [{"name": "b", "corpus": corpus}]}, layout.index("b")
    run_in_process(config, [str(index)])
    (job,) = Study(parse_config(config)).jobs("index")
    assert release_1._is_as_built_today(job, settings_of(job))
    storage.write_table(index, storage.read_table(index).slice(1))
    assert release_1._is_as_built_today(job, settings_of(job)) == (not where)
    assert release_2._is_same_work(job, job.settings) == (not where)


def test_spoofs_are_kept_when_more_of_their_generators_files_are_watched(workdir):
    make_corpus(workdir, 4)
    write_files(workdir, {"tts.py": b"import voice", "voice.py": b""})
    generator = {"name": "own", "command": "python3 tts.py {manifest} {out}"}
    job = Study(parse_config(small_config(generators=[generator]))).jobs("generate")[0]
    # The fingerprint of the recordings is another check, which needs a built index.
    then, watched = job.settings | {"fingerprint": None}, job.settings["files"]
    assert set(watched) == {"tts.py", "voice.py"}
    assert release_2._is_same_work(job, then | {"files": {"tts.py": watched["tts.py"]}})
    assert not release_2._is_same_work(job, then | {"files": {"tts.py": "edited since"}})
