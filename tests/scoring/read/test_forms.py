"""Keys and score files that could be taken for something else. The true EER is 15 %."""

import json
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.cli import main
from spoofbench.config.detectors import Detector
from spoofbench.config.tasks import SPOOF_TASK
from spoofbench.scoring.read.score_files import read_detector_output

CLIPS = range(40)
LABELS = ["bonafide", "spoof"] * 20
SCORES = np.round(np.random.default_rng(0).normal(0, 1, 40) + [2, 0] * 20, 4)
REAL = 1 / (1 + np.exp(2 - 2 * SCORES))
KEY = ["file,label", *(f"{n + 1}.wav,{LABELS[n]}" for n in CLIPS)]
PLAIN = [f"{n + 1} {SCORES[n]}" for n in CLIPS]
LISTED = list(enumerate(sorted(CLIPS, key=str), start=1))
POINTER = ["version https://git-lfs.github.com/spec/v1", "oid sha256:5e", "size 64044"]


@pytest.fixture
def score(workdir, capsys):
    """Gives the result, or the message of a refusal."""

    def score(scores, key=KEY, options=()):
        for name, lines in (("key", key), ("scores", scores)):
            Path(name).write_text("\n".join(lines))
        given = "score --key key --scores scores --higher-is bonafide --bootstrap 0 --json"
        failed = main([*given.split(), *options])
        out, error = capsys.readouterr()
        return error if failed else json.loads(out) | {"notes": error}

    return score


@pytest.mark.parametrize("header", [[], ["idx,filename,score"], ["id,wav,score"], ["n,take,score"]])
def test_a_counter_is_no_id_beside_names(score, header):
    rows = [f"{row},{n + 1}_16k.wav,{SCORES[n]}" for row, n in LISTED]
    for lines in (rows, rows[::-1], [row.replace(".wav", ".raw") for row in rows]):
        assert "may only count the rows" in score(header + lines)


def test_numbered_clips_are_still_ids(score):
    assert score(PLAIN)["eer"] == 0.15
    assert score(["id,text,score", *(f"{n + 1},no {n},{SCORES[n]}" for n in CLIPS)])["eer"] == 0.15
    named = [f"{n + 1},take_{n},{SCORES[n]}" for n in CLIPS]
    assert score(named, options=["--id-column", "1"])["eer"] == 0.15


def test_a_keys_counter_is_no_id_beside_names(score):
    key = [f"{row},{n + 1}_16k.wav,{LABELS[n]}" for row, n in LISTED]
    assert "missing ids: 40" in score(PLAIN, key)


@pytest.mark.parametrize("classes", [("real", "fake"), ("LABEL_0", "LABEL_1"), ("1", "0")])
@pytest.mark.parametrize("top", [1, 100])
def test_the_confidence_of_the_winning_class_is_refused(score, classes, top):
    def table(values):
        rows = (f"{n + 1}.wav,{classes[int(REAL[n] < 0.5)]},{values[n] * top}" for n in CLIPS)
        return ["file,label,score", *rows]

    assert "confidence in whichever class" in score(table(np.maximum(REAL, 1 - REAL)))
    assert score(table(REAL))["eer"] == 0.15
    # A threshold on these gives the classes, so they are one class's probability.
    assert score(table(0.5 + REAL / 2))["eer"] == 0.15


def test_other_spellings_and_a_third_word_do_not_hide_a_confidence(score):
    words = ["Real", "unsure", *(["real", "FAKE"][int(p < 0.5)] for p in REAL[2:])]
    rows = [f"{n + 1}.wav {words[n]} {max(REAL[n], 1 - REAL[n])}" for n in CLIPS]
    assert "confidence in whichever class" in score(rows)


@pytest.mark.parametrize("row", ['{},"[{}, {}]"', "{} [{} {}]", "{}\t[[{}, {}]]", "{},[{},{}]"])
def test_a_pair_is_the_second_logit_minus_the_first(score, row):
    result = score([row.format(n + 1, n % 7, SCORES[n] + n % 7) for n in CLIPS])
    assert (result["eer"], result["cllr"]) == (0.15, pytest.approx(score(PLAIN)["cllr"]))
    assert "the class of the second value" in result["notes"]


def test_a_pair_of_probabilities_is_the_second(workdir):
    Path("s").write_text('ID,Score,Label\na,"[0.9, 0.1]",0\nb,"[0.25, 0.75]",1\n')

    def read(**settings):
        detector = Detector(name="d", scores="s", output="probability", **settings)
        return read_detector_output(Path("s"), detector, SPOOF_TASK, ["a", "b"])

    assert list(read(higher_is="bonafide").score) == [0.1, 0.75]
    with pytest.raises(SpoofbenchError, match="class of the second"):
        read(classes=["spoof", "bonafide"])


@pytest.mark.parametrize("forms", [("NFC", "NFD"), ("NFD", "NFC")])
@pytest.mark.parametrize("name", ["José_{}.wav", "Zoë and José {}"])
def test_composed_and_decomposed_names_are_one_id(score, forms, name):
    in_key, scored = (unicodedata.normalize(form, name) for form in forms)
    key = ["file,label", *(f"{in_key.format(n)},{LABELS[n]}" for n in CLIPS)]
    assert score([f"{scored.format(n)} {SCORES[n]}" for n in CLIPS], key)["eer"] == 0.15


def test_json_lists_and_lines_are_tables(score):
    rows = [{"file": f"test/{n + 1}.mp4", "modify_audio": n % 2 == 1, "at": [1]} for n in CLIPS]
    lines = [json.dumps({"id": n + 1, "score": SCORES[n]}) for n in CLIPS]
    words = ["--labels", "false=bonafide,true=spoof"]
    assert score(lines, [json.dumps(rows, indent=4)], words)["eer"] == 0.15
    assert "is JSON, in a form" in score([json.dumps({"1": 0.5, "2": 0.1})])
    assert "is JSON, in a form" in score([pd.DataFrame({"id": CLIPS, "score": SCORES}).to_json()])
    assert "not valid JSON" in score(PLAIN, [json.dumps(rows)[:-9]])


def test_a_git_lfs_pointer_is_named(score):
    assert "scores is a Git LFS pointer" in score(POINTER)
    assert "key is a Git LFS pointer" in score(PLAIN, POINTER)


def test_asv_scores_of_another_set_are_refused(score):
    def result(key, attacks):
        trials = ["bonafide target 3", "bonafide nontarget -3", "bonafide target -4"]
        Path("asv").write_text("\n".join(trials + [f"{name} spoof 4" for name in attacks]))
        return score(PLAIN, key, ["--asv-scores", "asv"])

    key = [f"S {n + 1} - {['-', 'A01', '-', 'A02'][n % 4]} {LABELS[n]}" for n in CLIPS]
    assert "none for the clips' A01, A02" in result(key, ["A07", "A08"])
    assert "none for the clips' A02" in result(key, ["A01"])
    assert "same set" not in result(key, ["A01", "A02"])["notes"]
    assert "nothing shows that asv is of the same set" in result(KEY, ["A07"])["notes"]


def test_predictions_are_not_taken_for_a_keys_labels(score):
    rows = [f"{n + 1}.wav,{n % 2},{LABELS[int(REAL[n] < 0.5)]}" for n in CLIPS]
    key = ["file,is_fake,Predicted Label", *rows]
    assert "--labels" in score(PLAIN, key)
    assert score(PLAIN, key, ["--labels", "0=real,1=fake"])["eer"] == 0.15


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        ("id,prob,label", "{id},None,{flag}", "only in column label"),
        ("id,verdict,duration", "{id},real,{time}", "only in column duration"),
        ("id,confidence,ms", "{id},{percent}%,{time}", "column confidence seems"),
        ("id;confidence;ms", "{id};{percent},5 %;{time}", "column confidence seems"),
        ("", '{{"id": {id}, "ms": {time}, "result": {{"score": {score}}}}}', "may be in result"),
        ("", '{{"id": {id}, "label": {flag}, "score": [{score}]}}', "may be in score"),
        ("", '{{"id": {id}, "at": [1], "score": {score}}}', None),
        ("id,score,confidence", "{id},{score},{percent}%", None),
    ],
)
def test_other_numbers_do_not_stand_in_for_scores_that_are_not_read(score, header, row, message):
    rows = [
        row.format(id=n + 1, flag=1 - n % 2, time=90 + n % 7, percent=n % 3, score=SCORES[n])
        for n in CLIPS
    ]
    result = score([header, *rows])
    assert message in result if message else result["eer"] == 0.15


def test_a_parquet_list_may_hold_the_scores(workdir):
    pd.DataFrame({"id": ["a"], "logits": [[0.5, 2]], "ms": [90]}).to_parquet("s")
    detector = Detector(name="d", scores="s", higher_is="spoof")
    with pytest.raises(SpoofbenchError, match="may be in logits"):
        read_detector_output(Path("s"), detector, SPOOF_TASK, ["a"])


def test_a_row_that_is_left_aside_does_not_turn_probabilities_into_logits(score):
    rows = [f"{n + 1} [{1 - REAL[n]}, {REAL[n]}]" for n in CLIPS]
    result = score([*rows, "other [nan, nan]"], options=["--allow-extra"])
    assert result["eer_threshold"] == score(rows)["eer_threshold"]
    assert "NaN, infinite or no number: 1" in score(["1 [nan, 0.5]", *rows[1:]])


@pytest.mark.parametrize(
    ("header", "row"),
    [("file,label,use", "{},{},{}"), ("", "{} S {} {}"), ("", "S {0} {2} A01 {1}")],
)
def test_training_clips_are_not_pooled_with_test_clips(score, header, row):
    key = [header, *(row.format(n + 1, LABELS[n], "test" if n > 9 else "train") for n in CLIPS)]
    assert "Say which to score with --subset" in score(PLAIN, key)
    assert score(PLAIN, key, ["--subset", "test"])["n_spoof"] == 15


def test_four_columns_name_an_attack_only_beside_a_score(score):
    for last, has_attacks in (("0.5", True), ("female", False)):
        key = [f"{n + 1} S{n % 3} {LABELS[n]} {last}" for n in CLIPS]
        assert ("bpcer_at_apcer_10" in score(PLAIN, key)) == has_attacks


def test_one_file_does_not_take_two_values_of_an_option(score):
    rows = ["id,a,b", *(f"{n + 1},{SCORES[n]},{n}" for n in CLIPS)]
    assert "--score-column has 2 values" in score(rows, options=["--score-column", "a", "b"])


def test_a_header_that_is_not_recognised_is_named_as_a_cause(score):
    assert "If that line is a header" in score(PLAIN, ["Datei,Klasse", *KEY[1:]])


def test_a_counter_named_id_is_doubted_after_sorting_too(score):
    rows = [f"{row},{n + 1}.wav,{SCORES[n]}" for row, n in LISTED]
    for lines in (rows, rows[::-1]):
        assert "id and file both name clips" in score(["id,file,score", *lines])
