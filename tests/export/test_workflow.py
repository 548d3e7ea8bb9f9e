"""Exports, the reader and the mixer on what the workflow really builds."""

import csv
import json
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
import soundfile

import spoofbench
from spoofbench.base.registry import FORMATS
from spoofbench.cli import main
from spoofbench.store import layout, storage
from spoofbench.store.contents import sha256_of
from support.clips import make_corpus, small_config
from support.runs import run_in_process, run_workflow
from support.stored_splits import label_of, samples_of

# An id that a table can hold, and another that is its export id.
IDS = ["../up", "a.b", "a%2Eb", "two words", 'it\'s "x"', "=1+1", "007", "José/声", "long" * 90]
TRAIN_IDS = [f"train{number}" for number in range(6)]
CONFIG = {
    "benchmarks": [
        {
            "name": "b",
            "corpus": {"kind": "table", "path": "clips.csv"},
            "shards": 2,
            "conditions": [{"name": "noisy", "noise": {"source": "pink", "snr_db": 5}}],
            "features": [{"name": "logmel", "dtype": "float16"}],
        }
    ],
    "exports": list(FORMATS),
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("built")
    with (root / "clips.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["id", "path", "label", "speaker", "split"])
        for number, clip_id in enumerate([*IDS, *TRAIN_IDS]):
            soundfile.write(root / f"{number}.wav", samples_of(clip_id), 16_000)
            split = "test" if clip_id in IDS else "train"
            table.writerow([clip_id, f"{number}.wav", label_of(clip_id), f"s{number}", split])
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        run_in_process(CONFIG, ("features", "export"))
    return root


def test_the_reader_gives_the_sources_and_the_stored_features(built):
    folder = built / layout.features_folder("b", "logmel", "test", "clean")
    stored = {row["id"]: row["features"] for row in pq.read_table(folder).to_pylist()}
    clips = list(spoofbench.open_split("b", root=built, features="logmel"))
    assert [clip["id"] for clip in clips] == sorted(IDS)
    for clip in clips:
        assert np.array_equal(clip["audio"] * 32768, samples_of(clip["id"]))
        assert np.array_equal(clip["features"], stored[clip["id"]])


def test_a_second_run_exports_nothing(built, monkeypatch):
    monkeypatch.chdir(built)
    assert len(list(built.glob("results/b/exports/*/test/*/manifest.parquet"))) == 2 * len(
        list(FORMATS)
    )
    assert run_in_process(CONFIG, ("export",)) == []


def test_a_csv_export_is_a_table_corpus_with_the_same_clips(built, workdir):
    table = built / layout.export("b", "csv_wav", "test", "noisy") / "clips.csv"
    corpus = {"kind": "table", "path": str(table)}
    run_in_process({"benchmarks": [{"name": "again", "corpus": corpus}]}, ("splits",))
    first, second = (
        split.manifest.replace({"%3D1+1": "=1+1"}).set_index("id")[["label", "pcm_sha256"]]
        for split in (
            spoofbench.open_split("b", "test", "noisy", built),
            spoofbench.open_split("again"),
        )
    )
    assert first.to_dict() == second.to_dict()


def write_scores(folder, path):
    """As a model would that reads the protocol: by export id. A line's score is its number."""
    lines = (folder / "protocol.txt").read_text().splitlines()
    path.write_text("".join(f"{line.split()[1]} {number}\n" for number, line in enumerate(lines)))


def test_scores_by_export_id_join_their_key(built, tmp_path, capsys):
    folder = built / layout.export("b", "asvspoof", "test", "clean")
    write_scores(folder, tmp_path / "scores.txt")
    files = ["--key", str(folder / "manifest.parquet"), "--scores", str(tmp_path / "scores.txt")]
    assert main(["score", *files, "--higher-is", "spoof", "--json"]) == 0
    labels = [label_of(clip_id) for clip_id in sorted(IDS)]
    expected = spoofbench.score_arrays(labels, range(len(IDS)), "spoof", bootstrap=0)
    assert json.loads(capsys.readouterr().out)["roc_auc"] == expected["roc_auc"]


def test_scores_by_export_id_come_back_into_the_workflow(built, monkeypatch):
    monkeypatch.chdir(built)
    for condition in ("clean", "noisy"):
        write_scores(layout.export("b", "asvspoof", "test", condition), built / f"{condition}.txt")
    # The same bytes would be taken for a copy.
    with (built / "noisy.txt").open("a") as file:
        file.write("\n")
    detector = {"name": "far", "scores": "{condition}.txt", "higher_is": "spoof"}
    run_in_process({**CONFIG, "detectors": [detector]}, ("scores",))
    rows = pq.read_table(layout.scores_folder("b", "far", "test", "noisy")).to_pylist()
    assert {row["id"]: row["score"] for row in rows} == {i: n for n, i in enumerate(sorted(IDS))}


def test_the_mixers_babble_is_training_speech_of_others(built):
    steps = {"noise": {"source": "babble", "snr_db": 0, "talkers": 5}}
    mixer = spoofbench.TrainingMixer("b", built, steps=steps)
    heard = mixer(samples_of("train0"), "train0", 0).record["noise_id"]
    assert [clip_id for clip_id in [*IDS, *TRAIN_IDS] if clip_id in heard] == TRAIN_IDS[1:]


@pytest.mark.parametrize("damage", [lambda file: file.write_text("x"), lambda file: file.unlink()])
def test_verify_names_a_changed_export_and_clearing_has_it_written_again(workdir, capsys, damage):
    make_corpus(workdir, 4)
    config = small_config(conditions=["clean"]) | {"exports": ["kaldi"]}
    run_in_process(config, ["export"])
    folder = layout.export("b", "kaldi_wav", "test", "clean")
    (added := folder / "feats.scp").touch()
    assert main(["verify", "--cores", "1"]) == 0
    added.unlink()
    assert main(["export", "kaldi"]) == main(["verify", "--cores", "1"]) == 0
    whole = (clip := next(folder.glob("wav/*.wav"))).read_bytes()
    damage(clip)
    assert main(["verify", "--cores", "1", "--clear"]) == 1
    assert f"{folder} is not as its job wrote it: see wav." in capsys.readouterr().out
    assert run_workflow(workdir, config, "export").jobs == ["export/b/kaldi_wav/test/clean"]
    assert clip.read_bytes() == whole and main(["verify", "--cores", "1"]) == 0


def test_an_export_that_lost_a_file_or_folder_is_written_again(workdir):
    make_corpus(workdir, 4)
    config = small_config(conditions=["clean"]) | {"exports": ["kaldi"]}
    run_in_process(config, ["export"])
    folder = layout.export("b", "kaldi_wav", "test", "clean")
    whole, job = sha256_of(folder), "export/b/kaldi_wav/test/clean"
    (folder / "utt2spk").unlink()
    assert run_in_process(config, ["export"]) == [job]
    shutil.rmtree(folder / "wav")
    assert run_workflow(workdir, config, "export").jobs == [job]
    assert sha256_of(folder) == whole


def test_an_export_names_the_settings_of_today_though_the_clips_are_the_same(workdir):
    make_corpus(workdir, 2)
    for seed in (1, 2):
        config = small_config(conditions=[], clip=None) | {"exports": ["csv"], "seed": seed}
        run_in_process(config, ["export"])
    manifest = layout.export("b", "csv_wav", "test", "clean") / "manifest.parquet"
    assert storage.read_about(manifest)["settings"]["seed"] == 2
