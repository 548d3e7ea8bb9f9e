"""Each kind of leak is planted in a corpus, which then goes through the pipeline."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

from spoofbench.config.benchmark import Benchmark
from spoofbench.store import layout, storage
from support.report_pages import Page, burst, write_corpus, write_noise
from support.runs import run_in_process

NOISY = [{"noise": {"snr_db": 10}, "splits": ["train", "test"]}]


def rows_of(count, split="test", spoof=None, seed=0):
    rng = np.random.default_rng(seed)
    return [
        {
            "audio": burst(rng, **changes),
            "label": label,
            "split": split,
            "speaker": f"{split}{n % 4}",
        }
        for label, changes in (("bonafide", {}), ("spoof", spoof or {}))
        for n in range(count)
    ]


def audit_of(rows, **settings):
    benchmark = {"name": "b", "corpus": write_corpus(rows), "shards": 2, **settings}
    run_in_process({"benchmarks": [benchmark], "report": {"audio_examples": 0}})
    audit = storage.read_json(layout.audit("b"))
    text = Page(layout.REPORT).text
    assert all(finding["text"] in text for finding in audit["findings"])
    return audit


def warnings_of(audit):
    found = {}
    for finding in audit["findings"]:
        if finding["kind"] == "warning":
            found[finding["topic"]] = found.get(finding["topic"], "") + finding["text"]
    return found


def test_a_sound_benchmark_has_no_warning(workdir):
    rows = rows_of(25) + rows_of(10, "train", seed=1)
    audit = audit_of(rows, noise=write_noise(16), conditions=NOISY)
    assert warnings_of(audit) == {}
    assert {entry["kind"]: entry["count"] for entry in audit["overlaps"]} == dict.fromkeys(
        ["speakers", "recordings", "noise"], 0
    )
    test = audit["splits"]["test"]
    assert test["balance"]["label"] == {"bonafide": 25, "spoof": 25}
    assert test["seconds"] == pytest.approx(sum(len(row["audio"]) for row in rows[:50]) / 16_000)
    assert test["snr"][0]["largest_error_db"] < 0.05


@pytest.mark.parametrize(
    ("cue", "spoof"),
    [
        ("duration_s", {"seconds": 0.62}),
        ("leading_silence_s", {"lead": 0.15}),
        ("trailing_silence_s", {"trail": 0.15}),
        ("level_dbfs", {"level": 0.02}),
        ("bandwidth_hz", {"cutoff": 4000}),
    ],
)
def test_a_planted_cue_is_reported_and_no_other(workdir, cue, spoof):
    audit = audit_of(rows_of(20, spoof=spoof))
    shortcuts = audit["splits"]["test"]["shortcuts"]
    # These five are drawn apart. Later cues follow them, as digital silence follows a pause.
    assert [entry["cue"] for entry in shortcuts[:5] if entry["verdict"] == "leak"] == [cue]
    assert cue.split("_")[0] in warnings_of(audit)["shortcut"]


def test_a_speaker_and_a_recording_in_train_and_test(workdir):
    test, train = rows_of(4), rows_of(4, "train", seed=1)
    train[0]["speaker"] = "test2"
    train[5]["audio"] = test[6]["audio"]
    # Cropped, so that the two clips of the one recording differ.
    found = warnings_of(audit_of(test + train, clip={"seconds": 0.2}))
    assert "1 of the 4 speakers in test are in train too: test2" in found["shared_speakers"]
    assert "1 of the 8 recordings in test are in train too: c006" in found["shared_recordings"]


def test_splices_are_checked_by_the_recordings_behind_them(workdir):
    rows = [
        {**row, "attack": "tts" if row["label"] == "spoof" else "-"}
        for row in rows_of(6) + rows_of(6, "train", seed=1)
    ]
    rows[12]["audio"] = rows[1]["audio"]
    hybrids = {
        "patterns": ["human+generated"],
        "controls": ["human", "generated"],
        "seconds": [0.3, 0.4],
    }
    audit = audit_of(rows, classes={"generated": ["tts"]}, hybrids=hybrids)
    assert "are in train too: c001" in warnings_of(audit)["shared_recordings"]
    verdicts = {(e["target"], e["cue"]): e["verdict"] for e in audit["splits"]["test"]["shortcuts"]}
    assert verdicts["hybrid", "joins"] == "constant"


def test_the_known_flaws_of_real_asvspoof_clips_are_found(workdir, real_data):
    corpus = {"kind": "table", "path": str(real_data / "asvspoof2021_df" / "clips.csv")}
    conditions = [{"noise": {"snr_db": 10, "source": "white"}}]
    run_in_process({"benchmarks": [{"name": "b", "corpus": corpus, "conditions": conditions}]})
    audit = storage.read_json(layout.audit("b"))
    assert "leading silence" in warnings_of(audit)["shortcut"]
    assert audit["splits"]["test"]["snr"][0]["gap_db"] == pytest.approx(1.6, abs=0.3)


@pytest.mark.parametrize(("in_train", "count"), [("00{}", 4), ("{}.0", 4), ("{}0", 1), ("{}.5", 0)])
def test_a_speakers_number_is_found_as_spreadsheets_save_it(workdir, in_train, count):
    rows = [row | {"speaker": str(n % 4)} for n, row in enumerate(rows_of(4))]
    train = enumerate(rows_of(4, "train", seed=1))
    rows += [row | {"speaker": in_train.format(n % 4)} for n, row in train]
    (speakers,) = (each for each in audit_of(rows)["overlaps"] if each["kind"] == "speakers")
    assert (speakers["count"], speakers["of"]) == (count, 4)


def test_unknown_speakers_are_not_one_speaker(workdir):
    rows = [{**row, "speaker": ""} for row in rows_of(3) + rows_of(3, "train", seed=1)]
    assert warnings_of(audit_of(rows)) == {}


@pytest.mark.parametrize(("named", "warning"), [(8, "In test, 4 clips name no speaker"), (9, "")])
def test_some_names_do_not_pass_for_known_speakers(workdir, named, warning):
    rows = [row | {"speaker": ""} if n % 10 >= named else row for n, row in enumerate(rows_of(10))]
    assert warnings_of(audit_of(rows)).get("unnamed", "").partition(", though")[0] == warning


def test_the_report_says_what_could_have_shown_and_never_that_it_passed(workdir):
    (reach,) = (f for f in audit_of(rows_of(19))["findings"] if f["topic"] == "reach")
    assert (reach["kind"], reach["split"]) == ("info", "test")
    assert 0.15 < reach["weakest_leak_eer"] < 0.25
    assert f"under {int(100 * reach['weakest_leak_eer'])} %" in reach["sentence"]
    on_first_page = f"may miss leaks weaker than {int(100 * reach['weakest_leak_eer'])} % EER"
    assert on_first_page in Page(layout.REPORT).text
    assert not re.search("no leak|Passed", Page(layout.REPORT).text)


def test_a_gross_leak_between_too_few_speakers_is_still_a_warning(workdir):
    rows = rows_of(12, spoof={"level": 0.01})
    rows = [{**row, "speaker": f"{row['label']}{n % 2}"} for n, row in enumerate(rows)]
    found = warnings_of(audit_of(rows))
    assert "level (0.0 % EER)" in found["few_speakers"] and "shortcut" not in found


def test_copies_are_a_warning_and_are_no_evidence_of_a_leak(workdir):
    rows = rows_of(15)
    rows[15:] = [{**row, "audio": rows[15]["audio"] * 0.1} for row in rows[15:]]
    found = warnings_of(audit_of(rows))
    assert list(found) == ["copies"]
    assert "15 of the 30 clips are copies of one another: c015" in found["copies"]


def test_noise_that_leaves_the_upper_band_clean_and_cuts_of_short_clips(workdir):
    """A sweep of lengths goes on past a short clip, and a cut has no STOI."""
    noise = write_noise(2)
    for number, file in enumerate(Path(noise["path"]).rglob("*.wav")):
        soundfile.write(file, np.random.default_rng(number).normal(0, 0.1, 8000), 8000)
    cuts = [{"excerpt": {"seconds": [0.2, 1.2]}}, {"first": {"seconds": 1.2}}]
    rows = rows_of(2, spoof={"seconds": 1.5})
    audit = audit_of(rows, noise=noise, conditions=[{"noise": {"snr_db": 0}}, *cuts])
    assert re.search(r"leave the band above about 4\.[01] kHz", warnings_of(audit)["narrow_noise"])
    assert audit["splits"]["test"]["shorter_than_cut"] == {"excerpt_1p2s": 2, "first_1p2s": 2}
    measured = pd.read_csv(layout.quality("b")).query("n > 0")
    assert set(measured["condition"]) == {"clean", "snr_0db"}


def test_one_recording_with_both_labels(workdir):
    rows = rows_of(3)
    rows[4]["audio"] = rows[1]["audio"]
    assert "c001, c004" in warnings_of(audit_of(rows, on_error="skip"))["repeats"]


def test_a_bank_too_small_to_divide(workdir):
    audit = audit_of(
        rows_of(3) + rows_of(3, "train", seed=1), noise=write_noise(1), conditions=NOISY
    )
    assert "noise bank is shared" in warnings_of(audit)["shared_noise"]
    assert "1 of the 1 noise recordings in test are in train" in warnings_of(audit)["shared_noise"]


@pytest.mark.parametrize(("level", "warned"), [("whole", True), ("active", False)])
def test_long_pauses_in_one_class_confound_whole_clip_snr(workdir, level, warned):
    conditions = [{"noise": {"snr_db": 10, "source": "white", "level": level}}]
    audit = audit_of(rows_of(12, spoof={"seconds": 0.6, "lead": 0.3}), conditions=conditions)
    assert ("active_snr" in warnings_of(audit)) == warned
    assert "snr" not in warnings_of(audit)


def test_a_clip_too_quiet_for_its_snr(workdir):
    rows = rows_of(3)
    rows[2]["audio"] = burst(np.random.default_rng(0), level=3e-5)
    audit = audit_of(rows, conditions=[{"noise": {"snr_db": 35, "source": "white"}}])
    assert "c002" in warnings_of(audit)["snr"]


def test_exclusions_and_imbalance(workdir):
    rows = rows_of(10)[8:]
    rows[0]["audio"] = np.zeros(8000)
    audit = audit_of(rows, on_error="skip")
    assert [clip["id"] for clip in audit["excluded"]["clips"]] == ["c000"]
    assert "excluded" in warnings_of(audit)
    assert "c000" in Page(layout.REPORT).pieces
    assert "always answering 'spoof' is 90.9 % accurate" in Page(layout.REPORT).text


def test_a_split_with_one_class(workdir):
    assert "one class only (spoof)" in warnings_of(audit_of(rows_of(3)[3:]))["balance"]


def test_a_corpus_without_labels(workdir):
    rows = [{"audio": row["audio"], "digit": n % 2} for n, row in enumerate(rows_of(3))]
    audit = audit_of(rows, tasks=[{"column": "digit", "classes": [0, 1]}])
    assert audit["splits"]["test"]["balance"] == {"digit": {"0": 3, "1": 3}}
    assert "has no labels" in Page(layout.REPORT).text


def test_probes_are_not_audited():
    conditions = [{"suite": "probes_1"}, {"lowpass": {"cutoff_hz": 4000}, "name": "low"}]
    benchmark = Benchmark(name="b", corpus={"kind": "table", "path": "t"}, conditions=conditions)
    assert [each.name for each in benchmark.conditions if each.is_audited] == ["low"]
