import json
from pathlib import Path

import pandas as pd
import pytest
import soundfile

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.registry import Registry
from spoofbench.config.load import parse_config
from spoofbench.config.tasks import SNR_TASK, HeldOut, Task
from spoofbench.detectors.model_folder import is_whole
from spoofbench.store import layout, storage
from support.detector_runs import (
    command_detector,
    hum,
    labelled,
    score_split,
    store_split,
    train_model,
)
from support.runs import make_plan

SCORE = 'tail -n +2 {manifest} | cut -d, -f1 | sed "s/$/ $(cat {model}/value)/" > {scores}'
KEEP = "cp {manifest} {model}/train.csv"
FOLDS = [
    {"train": ["s0"], "dev": ["s1"], "test": ["s2"]},
    {"train": ["s1", "s2"], "test": ["s0"]},
]
FOLDED = Task(name="folded", column="label", classes=["bonafide", "spoof"], folds=FOLDS)


@pytest.fixture(autouse=True)
def splits(workdir):
    store_split("train", labelled("train", segments=[{"start": 0}]), shard_count=3)
    store_split("test", labelled("test"), shard_count=2)


def files_after(command, settings=None, **options):
    detector = command_detector(SCORE, train=command, **settings or {})
    return Path(train_model(detector, **options).folder, "files")


def ids_in(path):
    return list(pd.read_csv(path)["id"])


def test_the_command_gets_labelled_training_clips_in_each_condition():
    store_split("train", labelled("train", hertz=900, noise_offset=7), "noisy", shard_count=3)
    command = KEEP + "; echo {seed} {benchmark} > {model}/model.json; cp -r $(dirname {manifest}) s"
    files = files_after(command, {"train_conditions": ["noisy", "clean"]}, seed=9)
    rows = pd.read_csv(files / "train.csv", dtype=str, keep_default_na=False)
    assert list(rows.columns[:4]) == ["id", "path", "label", "class"]
    assert not {"shard", "row", "segments"} & set(rows.columns)
    assert list(rows["id"]) == [f"train{at // 2:03d}" for at in range(24)]
    assert list(rows["noise_offset"]) == ["", "7"] * 12
    for row in rows.itertuples():
        samples, _ = soundfile.read(Path("s", *Path(row.path).parts[-3:]), dtype="int16")
        assert (samples == hum(row.id, int(row.hertz))).all()
        assert not Path(row.path).exists()
    assert (files / "model.json").read_text() == "9 b\n"
    described = json.loads((files.parent / "model.json").read_text())
    assert (described["format_version"], described["clips"]) == (1, {"bonafide": 12, "spoof": 12})
    assert is_whole(files.parent)


@pytest.mark.parametrize("change", [lambda file: file.write_text("2"), Path.unlink])
def test_a_model_that_changed_after_training_scores_nothing(change):
    train = "cd {model}; echo 1 > value; touch run.log; ln -s $PWD/value last"
    writes = "; date | tee -a {model}/run.log > {model}/cache"
    detector = command_detector(SCORE + writes, train=train)
    model = train_model(detector)
    assert set(score_split(detector, [model])["score"]) == {1}
    change(Path(model.folder, "files", "value"))
    with pytest.raises(SpoofbenchError, match="files/value is damaged, missing or changed"):
        score_split(detector, [model])


def test_a_fold_sees_nothing_of_its_test_speakers():
    for path in layout.shards_in(layout.audio_folder("b", "test", "clean")):
        features = layout.features("b", "f", "test", "clean", path.stem)
        storage.write_table(features, storage.read_table(path, ["id"]))
    command = "cp -r {manifest} {dev_manifest} {audio} {features} {dev_audio} {model}"
    files = files_after(command, task=FOLDED, fold=0, feature="f")
    first, second = ([f"test{at:03d}" for at in range(start, start + 4)] for start in (0, 4))
    assert (ids_in(files / "manifest.csv"), ids_in(files / "dev_manifest.csv")) == (first, second)
    for name, expected in (("audio", first), ("features", first), ("dev_audio", second)):
        copied = pd.read_parquet(files / name)
        assert sorted(copied["id"]) == expected
        assert ("audio" in copied) == (name != "features")


def test_each_folds_model_scores_every_clip():
    detector = command_detector(SCORE, train="wc -l < {manifest} > {model}/value")
    models = [train_model(detector, FOLDED, f"fold{fold}", fold) for fold in (0, 1)]
    scores = score_split(detector, models)
    assert scores.groupby("fold")["score"].agg(list).to_dict() == {"0": [5] * 12, "1": [9] * 12}


def test_one_models_scores_do_not_pass_for_the_next():
    once = "test -e done || { touch done; " + SCORE + "; }"
    detector = command_detector(once, train="echo 1 > {model}/value")
    with pytest.raises(SpoofbenchError, match="without writing"):
        score_split(detector, [train_model(detector, name=name) for name in "ab"])


def test_a_held_out_attack_keeps_all_bona_fide_clips():
    files = files_after(KEEP, held_out=HeldOut(column="attack", groups=["A", "B"]), group="A")
    assert pd.read_csv(files / "train.csv")["attack"].value_counts().to_dict() == {"-": 6, "A": 3}


@pytest.mark.parametrize(
    ("command", "options", "message"),
    [
        (KEEP + "; echo oops; exit 2", {}, r"(?s)code 2.*\| oops"),
        (": {model}", {}, "wrote nothing"),
        (KEEP, {"splits": ["test"]}, "needs a train split"),
        (KEEP + " {dev_manifest}", {}, "needs a dev split"),
        (KEEP + " {dev_manifest}", {"task": FOLDED, "fold": 1}, "none in the dev part of fold 1"),
        (KEEP, {"settings": {"train_conditions": "noisy"}}, "'splits' of condition 'noisy'"),
        (KEEP, {"task": Task(column="attack", classes=["A", "C"])}, "no training clip of class C"),
    ],
)
def test_a_failure_leaves_no_model(command, options, message):
    earlier = files_after(KEEP).parent
    with pytest.raises(SpoofbenchError, match=message):
        files_after(command, **options)
    assert not list(earlier.parent.iterdir())


def test_tuning_on_development_clips_needs_no_training_split():
    store_split("dev", labelled("dev", 2))
    files = files_after("cp {dev_manifest} {model}/dev.csv", splits=["dev", "test"])
    assert ids_in(files / "dev.csv") == ["dev000", "dev001"]


def test_only_a_command_that_can_mix_may_lack_the_noisy_classes():
    rows = [{**row, "snr_class": f"{row['label']}_clean"} for row in labelled("train")]
    store_split("train", rows)
    files = files_after(KEEP + "; echo {benchmark}", task=SNR_TASK)
    assert set(pd.read_csv(files / "train.csv")["class"]) == {"bonafide_clean", "spoof_clean"}
    with pytest.raises(SpoofbenchError, match=r"bonafide_noisy, spoof_noisy.*train_conditions"):
        files_after(KEEP, task=SNR_TASK)


def plan_with_features(tested, source, tested_rate=16_000, **keys):
    corpus = {"kind": "synthetic", "train_speakers": 2, "dev_speakers": 1, "test_speakers": 2}
    benchmarks = [
        {"name": name, "corpus": corpus, "vocoders": ["lpc"], "features": features}
        for name, features in (("tested", tested), ("source", source))
    ]
    benchmarks[0]["sample_rate"] = tested_rate
    detector = {
        "name": "d",
        "train": "fit {features} {model}",
        "command": "score {features} {model} {scores}",
        "higher_is": "spoof",
        "benchmarks": "tested",
        "train_on": "source",
    }
    return make_plan(parse_config({"benchmarks": benchmarks, "detectors": [detector | keys]}))


@pytest.mark.parametrize("train", ["fit {features} {model}", "fit {dev_features} {model}"])
def test_features_that_the_training_benchmark_lacks_are_named(workdir, train):
    with pytest.raises(SpoofbenchError, match="features 'logmel', which benchmark 'source' lacks"):
        plan_with_features(["logmel"], ["ast"], features="logmel", train=train)


def test_a_model_does_not_score_other_features_than_it_learnt_from(workdir):
    with pytest.raises(SpoofbenchError, match=r"features 'ast' of 'source', and score 'logmel'"):
        plan_with_features(["logmel", "ast"], ["ast", "logmel"])
    with pytest.raises(SpoofbenchError, match="which have other settings"):
        plan_with_features(["logmel"], [{"name": "logmel", "hop_ms": 20}], features="logmel")
    with pytest.raises(SpoofbenchError, match="same set and 'sample_rate'"):
        plan_with_features(["logmel"], ["logmel"], tested_rate=22_050)
    plan_with_features(["logmel", "ast"], ["ast", "logmel"], features="ast")
    plan_with_features(["logmel"], [{"name": "mel", "preset": "logmel", "dtype": "float16"}])


def test_features_are_needed_only_in_the_benchmark_where_they_are_read(workdir):
    plan_with_features([], ["logmel"], command="score {manifest} {model} {scores}")
    with pytest.raises(SpoofbenchError, match="features 'logmel', which benchmark 'tested' lacks"):
        plan_with_features([], ["logmel"])


def test_a_change_in_a_condition_for_the_mixer_trains_again(monkeypatch):
    def recipe(tested=0, unbuilt=0, listed=0):
        corpus = {"kind": "synthetic", "train_speakers": 2, "dev_speakers": 0, "test_speakers": 2}
        conditions = [
            {"name": name, "noise": {"source": "white", "snr_db": snr}, "splits": split}
            for name, snr, split in (
                ("a", tested, "test"),
                ("b", unbuilt, "dev"),
                ("c", listed, "test"),
            )
        ]
        benchmark = {"name": "b", "corpus": corpus, "vocoders": ["lpc"], "conditions": conditions}
        detector = command_detector(SCORE, train="fit {benchmark} {model}")
        config = {"benchmarks": [benchmark | {"for_mixer": "c"}], "detectors": [detector]}
        return next(iter(make_plan(parse_config(config)).of_stage("train"))).recipe

    assert (before := recipe()) == recipe(tested=5)
    assert before not in (recipe(unbuilt=5), recipe(listed=5))
    monkeypatch.setattr(Registry, "providers", lambda _, keys: dict.fromkeys(keys, "2.0"))
    assert recipe() != before


def test_an_edit_of_a_script_that_the_mixer_runs_trains_again():
    corpus = {"kind": "synthetic", "train_speakers": 2, "dev_speakers": 0, "test_speakers": 2}
    condition = {"name": "c", "command": {"run": "sh effect.sh {manifest} {out}"}}
    benchmark = {"name": "b", "corpus": corpus, "conditions": [condition], "for_mixer": "c"}
    detector = command_detector(SCORE, train="fit {benchmark} {model}")
    config, recipes = parse_config({"benchmarks": [benchmark], "detectors": [detector]}), set()
    for edit in "ab":
        Path("effect.sh").write_text(edit)
        recipes.add(make_plan(config).of_stage("train")[0].recipe)
    assert len(recipes) == 2


@pytest.mark.parametrize(
    "divided",
    [
        {"held_out": {"column": "attack", "groups": ["lpc", "griffin_lim"]}},
        {"tasks": [{"name": "t", "column": "label", "classes": ["bonafide", "spoof"], "folds": 2}]},
    ],
)
def test_a_command_that_opens_the_split_itself_cannot_hold_clips_out(divided):
    def plan(train):
        corpus = {"kind": "synthetic", "train_speakers": 2, "dev_speakers": 0, "test_speakers": 2}
        benchmark = {"name": "b", "corpus": corpus, "vocoders": ["lpc", "griffin_lim"]} | divided
        detector = command_detector(SCORE, train=train, task="t" if "tasks" in divided else "spoof")
        return make_plan(parse_config({"benchmarks": [benchmark], "detectors": [detector]}))

    with pytest.raises(SpoofbenchError, match="not told which clips each may learn from"):
        plan("fit {benchmark} {model}")
    assert len(plan("fit {benchmark} {manifest} {model}").of_stage("train")) > 1
