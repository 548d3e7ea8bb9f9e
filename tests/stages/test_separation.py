"""No model that a run trains may have heard its test speech, noise or rooms."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from spoofbench.audit.recordings import same_recordings
from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.load import parse_config
from spoofbench.corpora.synthetic.corpus import SyntheticSpeech
from spoofbench.store import layout, storage
from support.clips import make_corpus, manifest, voice, write_wav
from support.miniatures import MINIATURES
from support.runs import make_plan, run_in_process, run_workflow

NOISE = {"kind": "folder", "path": "data/noise"}
NOISY = {"noise": {"snr_db": 5}, "splits": ["train", "test"]}
ON_NOISE = {"train_conditions": ["snr_5db"]}
ACROSS = {"train_on": ["a"], "benchmarks": ["b"]}
FOLDS = [{"name": "folded", "column": "label", "classes": ["bonafide", "spoof"], "folds": 2}]
COMMAND = {
    "builtin": None,
    "command": "ls {model}; tail -n +2 {manifest} | cut -d, -f1 | sed 's/$/ 1/' > {scores}",
    "higher_is": "bonafide",
}
MIXING = {**COMMAND, "train": "echo {manifest} {benchmark} > {model}/m"}


@pytest.fixture(autouse=True)
def corpus(workdir):
    make_corpus(workdir, 16)


def benchmark(name, rows=None, **settings):
    """Each keyword that is a split lists its clips by number."""
    rows = rows or [
        {
            "id": f"{split}{n}",
            "path": f"c{n:02d}.wav",
            "label": ("bonafide", "spoof")[n % 2],
            "attack": ("-", "tts")[n % 2],
            "speaker": f"s{n // 2}",
            "split": split,
        }
        for split in ("train", "dev", "test")
        for n in settings.pop(split, [])
    ]
    pd.DataFrame(rows).to_csv(f"data/{name}.csv", index=False)
    return {"name": name, "corpus": {"kind": "table", "path": f"data/{name}.csv"}, **settings}


def config(*benchmarks, **detector):
    detector = {"name": "d", "builtin": "mel_linear", **detector}
    return {"benchmarks": list(benchmarks), "detectors": [detector]}


def stops(settings, message):
    with pytest.raises(SpoofbenchError, match=message):
        run_in_process(settings, ["scores"])
    assert not list(layout.RESULTS.glob("*/models/d/*"))


def stops_at_planning(settings, message):
    with pytest.raises(SpoofbenchError, match=message):
        make_plan(parse_config(settings))


def trains(settings):
    return any(job.startswith("train/") for job in run_in_process(settings, ["scores"]))


def test_snakemake_stops_before_training_and_names_the_clip(workdir):
    shutil.copy("data/c01.wav", "data/c05.wav")
    result = run_workflow(
        workdir, config(benchmark("b", train=range(4), test=range(4, 8))), "scores", check=False
    )
    assert result.returncode
    assert "1 of the 4 recordings in the test split of 'b'" in result.stdout
    assert "test5 (as train1)" in result.stdout
    assert not any(job.startswith("train/") for job in result.jobs)


@pytest.mark.parametrize(
    "other",
    [{}, {"prepare": ["level"], "clip": {"seconds": 0.3}}, {"sample_rate": 8000}],
    ids=["alike", "prepared", "resampled"],
)
def test_a_copied_file_is_found_in_another_benchmark(other):
    shutil.copy("data/c02.wav", "data/c08.wav")
    a, b = benchmark("a", train=range(4)), benchmark("b", test=range(8, 12), **other)
    stops(config(a, b, **ACROSS), r"1 of the 4 .* test8 \(as train2\)\. .*'train_on'")


def test_overlapping_stretches_are_found_under_another_path_to_their_file():
    def cut(name, split, folder, start):
        clips = {"c06.wav": "bonafide", "c07.wav": "spoof"}
        place = {"split": split, "start": start, "end": start + 1}
        rows = [{"path": folder / file, "label": label, **place} for file, label in clips.items()]
        found = benchmark(name, rows)
        found["corpus"]["cut"] = ["start", "end"]
        return found

    a, b = cut("a", "train", Path(), 0), cut("b", "test", Path("data").absolute(), 0.2)
    stops(config(a, b, **ACROSS), "2 of the 2 recordings")


def overlapping_stretches(other_path):
    """The stretches of c06.wav overlap. Those of c07.wav do not."""
    rows = [
        ("a", "c06.wav", "bonafide", "train", 0, 1),
        ("b", "c07.wav", "spoof", "train", 0, 0.5),
        ("c", other_path, "bonafide", "test", 0.2, 1.2),
        ("d", "c07.wav", "spoof", "test", 0.5, 1),
    ]
    columns = ["id", "path", "label", "split", "start", "end"]
    return benchmark("b", [dict(zip(columns, row, strict=True)) for row in rows])


def test_one_table_may_name_a_file_in_two_ways():
    stops(config(overlapping_stretches(Path("data/c06.wav").absolute())), r"1 of .* c \(as a\)")


def test_the_audit_finds_overlapping_stretches_without_a_detector():
    run_in_process({"benchmarks": [overlapping_stretches("c06.wav")]}, [str(layout.audit("b"))])
    (shared,) = storage.read_json(layout.audit("b"))["overlaps"]
    assert (shared["kind"], shared["examples"], shared["of"]) == ("recordings", ["c"], 2)


def test_a_train_corpus_is_compared():
    given = benchmark("a", train=range(4))["corpus"]
    stops(config(benchmark("b", test=range(3, 8), train_corpus=given)), r"test3 \(as train3\)")


def test_a_new_test_benchmark_is_checked_and_retrains_nothing():
    a, on_a = benchmark("a", train=range(4), test=range(4, 8)), {"train_on": ["a"]}
    assert trains(config(a, **on_a))
    assert not trains(config(a, benchmark("b", test=range(8, 12)), **on_a))
    with pytest.raises(SpoofbenchError, match="2 of the 2 recordings in the test split of 'c'"):
        run_in_process(config(a, benchmark("c", test=[0, 1]), **on_a), ["scores"])
    assert not layout.scores_folder("c", "d", "test", "clean").exists()


def test_tuning_clips_may_be_scored_as_dev_but_not_as_test():
    tuned = {**COMMAND, "train": "echo {manifest} {dev_manifest} > {model}/m"}
    shutil.copy("data/c05.wav", "data/c09.wav")
    leaky = benchmark("a", train=range(4), dev=[4, 5], test=[8, 9])
    stops(config(leaky, **tuned), r"are in the dev split of 'a'.*test9 \(as dev5\)")
    assert trains(config(benchmark("b", train=range(4), dev=[4, 5], test=[6, 7]), **tuned))


def test_a_recording_in_two_folds():
    folded = config(benchmark("b", test=range(4), tasks=FOLDS), task="folded")
    assert trains(folded)
    shutil.rmtree("results")
    shutil.rmtree("manifests")
    shutil.copy("data/c00.wav", "data/c02.wav")
    stops(folded, "fold 0 of the test split.*one value of 'speaker'")


def test_a_vocoded_copy_counts_as_its_original():
    rows = [{"id": f"r{n}", "path": f"c{n:02d}.wav", "label": "bonafide"} for n in range(2)]
    tasks = [{"column": "attack", "classes": ["lpc", "griffin_lim"]}]
    made = {"vocoders": ["lpc", "griffin_lim"], "tasks": tasks}
    a = benchmark("a", [{**row, "split": "train"} for row in rows], **made)
    shutil.copy("data/c00.wav", "data/c08.wav")
    b = benchmark("b", test=[8, 9], tasks=tasks)
    stops(config(a, b, task="attack", **ACROSS), r"test8 \(as r0_")


def test_hybrids_count_as_their_sources():
    hybrids = {
        "patterns": ["human+generated"],
        "controls": ["human", "generated"],
        "seconds": [0.3, 0.4],
    }
    a = benchmark("a", train=range(8), classes={"generated": ["tts"]}, hybrids=hybrids)
    stops(config(a, benchmark("b", test=range(16)), **ACROSS), r"test0 \(as train0\)")
    assert trains(config(a, benchmark("c", test=range(8, 12)), train_on=["a"], benchmarks=["c"]))


def test_stretches_of_one_file_are_the_same_where_they_overlap():
    def stretches(**cuts):
        columns = {"samples": list(cuts), "original_samples": None, "cut": list(cuts.values())}
        return pd.DataFrame({**columns, "file": "f"}, index=list(cuts))

    heard = stretches(long="10.0 20.0", short="11.0 12.0", left="30.0 40.0 0")
    tested = stretches(
        before="5.0 10.2", inside="14.0 16.0", after="19.8 25.0", right="30.0 40.0 1", whole=""
    )
    assert same_recordings(tested, heard).to_dict() == {"inside": "long", "whole": "long"}


@pytest.mark.parametrize("repeated", [1, 2])
def test_a_published_corpus_may_repeat_one_recording_in_a_hundred(repeated, monkeypatch, capsys):
    load, twins = SyntheticSpeech.load, {f"test00_0{n}": f"train00_0{n}" for n in range(repeated)}
    monkeypatch.setattr(
        SyntheticSpeech,
        "load",
        lambda self, clip, most: load(self, {"id": twins.get(clip["id"], clip["id"])}, most),
    )
    sizes = {"train_speakers": 1, "dev_speakers": 0, "test_speakers": 1, "utterances": 3}
    settings = config({"name": "b", "corpus": {"kind": "synthetic", **sizes}, "vocoders": ["lpc"]})
    if repeated == 2:
        stops(settings, "2 of the 3 recordings")
    else:
        assert trains(settings)
        assert "Warning: b: Detector 'd' has heard 1 of the 3" in capsys.readouterr().err
        run_in_process(settings, [str(layout.audit("b"))])
        findings = storage.read_json(layout.audit("b"))["findings"]
        assert [each["kind"] for each in findings if each["topic"] == "heard"] == ["warning"]


def test_folds_cannot_train_on_recorded_noise_or_be_tested_in_babble():
    def folded(source, **detector):
        conditions = [{"name": "snr_5db", "noise": {"snr_db": 5, "source": source}}]
        noise = NOISE if source == "recorded" else None
        b = benchmark("b", test=range(8), tasks=FOLDS, noise=noise, conditions=conditions)
        return config(b, task="folded", **detector)

    stops_at_planning(folded("recorded", **ON_NOISE), "All folds draw the same")
    stops_at_planning(folded("babble"), "made of its training clips")
    assert trains(folded("ambient", **ON_NOISE))


def noisy_pair(bank_a, bank_b, settings_b=(), **detector):
    a = benchmark("a", train=range(8), noise=bank_a, conditions=[NOISY])
    b = benchmark("b", test=range(8, 16), noise=bank_b, conditions=[NOISY], **dict(settings_b))
    return config(a, b, **ACROSS, **detector)


@pytest.mark.parametrize("detector", [ON_NOISE, MIXING])
@pytest.mark.parametrize("divide", ["auto", "shared"])
def test_an_undivided_bank_stops_at_planning(divide, detector):
    bank = {**NOISE, "divide": divide}
    stops_at_planning(noisy_pair(bank, bank, **detector), "Set 'divide: official'")
    make_plan(parse_config(noisy_pair(bank, bank)))


def test_the_remedy_keeps_the_noise_apart():
    assert trains(noisy_pair(NOISE, NOISE, **ON_NOISE))
    heard = manifest("snr_5db", "train", name="a").noise_id
    assert not manifest("snr_5db").noise_id.isin(heard).any()


@pytest.mark.parametrize(
    ("detector", "other"), [(ON_NOISE, {}), (MIXING, {}), (ON_NOISE, {"sample_rate": 8000})]
)
def test_banks_that_overlap_are_found_by_content(detector, other):
    shutil.copytree("data/noise", "copy/test")
    copied = {"kind": "folder", "path": "copy"}
    stops(noisy_pair(NOISE, copied, other, **detector), r"noise recordings .* test/h\w+/n\d \(as h")


def test_a_bank_of_one_room():
    write_wav(Path("room/hall.wav"), voice(1, 0.1) * np.linspace(1, 0, 1600) / 32768)
    b = benchmark(
        "b",
        train=range(4),
        test=range(4, 8),
        impulse_responses={"kind": "folder", "path": "room"},
        conditions=[{"reverb": {}, "splits": ["train", "test"]}],
    )
    stops(config(b, train_conditions=["reverb"]), "impulse response recordings.*: hall")
    assert trains(config(b))


def test_a_split_whose_clips_are_all_left_out():
    write_wav("data/c04.wav", np.zeros(100))
    assert trains(config(benchmark("b", train=range(4), dev=[4], test=[6, 7], on_error="skip")))


def test_another_microphone_in_a_heard_room_is_found(workdir):
    demand = {"kind": "demand", **MINIATURES["demand"]().on_disk(workdir / "demand")}
    whole = {**demand, "channel": 1, "divide": "shared"}
    stops(noisy_pair(demand, whole, **ON_NOISE), r"(\w+)/ch02 \(as \1/ch01\)")


def test_a_nemo_manifest_whose_durations_are_upper_limits():
    def nemo(name, numbers, seconds):
        rows = [
            {"audio_filepath": f"c{n:02d}.wav", "duration": seconds, "split": name}
            | {"label": ("bonafide", "spoof")[n % 2]}
            for n in numbers
        ]
        pd.DataFrame(rows).to_json(f"data/{name}.jsonl", orient="records", lines=True)
        return {"kind": "nemo", "path": f"data/{name}.jsonl"}

    corpora = {
        "train_corpus": nemo("train", [0, 1, 6, 7], 0.9),
        "corpus": nemo("test", [7, 8], 0.8),
    }
    stops(config({"name": "b", **corpora}), "1 of the 2 recordings")


def test_a_mistyped_group_is_found_when_a_published_corpus_is_not_listed_again():
    speakers = {"train_speakers": 2, "dev_speakers": 0, "test_speakers": 2, "utterances": 1}
    block = {"name": "b", "corpus": {"kind": "synthetic", **speakers}}
    run_in_process(config(block), ["splits"])
    known = manifest("clean")["speaker"].iloc[0]
    block["held_out"] = {"column": "speaker", "groups": [known, "nobody"]}
    stops(config(block), "'held_out' lists the speaker 'nobody'")
