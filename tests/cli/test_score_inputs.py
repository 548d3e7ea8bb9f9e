"""How `spoofbench score` reads and joins keys and scores, and which it refuses."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

from spoofbench.store import storage
from support.trials import DF_ROW, SCORES, TRIALS, key_of


@pytest.mark.parametrize(
    "key",
    [
        key_of("S {0} - {2} {1}"),
        key_of(DF_ROW),
        key_of("S {0} {3} asvspoof {2} {1} notrim eval"),
        key_of("S {0} F {3} - - AC1 {2} {1} -"),
        key_of("S {0} R3 M3 d4 r1 m1 s4 c4 {1} notrim eval")
        + "S X R3 M3 d4 r1 m1 s4 c4 spoof trim hidden\n",
        key_of("{0} eval {1}") + "X progress spoof\n",
        key_of("{0} {4}.5 {1}"),
        key_of("{1} {0}"),
        key_of("{0} {2} {3} S {1}"),
        key_of("/data/{0}.wav {1}"),
        key_of("{0},{1}", "name,class\n"),
        key_of("row{4},{0}.mp4,{1}", "id,file,label\n"),
        key_of("{0} {1}", "My key, 2025 edition\n"),
        key_of("{0}\t{1}", "filename\tcm-label\n"),
        key_of("audio/{0}.wav;Alec Guinness;{1}", "\ufeffFile;Speaker;Label\n;;\n"),
        key_of("{0},{1}", "id,label\n").replace("bonafide", "Bona-Fide").replace("spoof", "FAKE"),
        key_of("{0} 0.00-1.00-T {1}").replace("bonafide", "1").replace("spoof", "0"),
    ],
)
def test_every_key_format_gives_the_same_eer(score, key):
    result = score(key)
    assert (result["eer"], result["n_bonafide"], result["n_spoof"]) == (pytest.approx(7 / 24), 3, 4)


def test_a_manifest_is_a_key(score, workdir):
    ids, labels, *_ = zip(*TRIALS, strict=True)
    table = pa.table({"id": ids, "label": labels, "snr_db": [5.0, None] * 3 + [5.0]})
    storage.write_table(workdir / "clean.parquet", table)
    slices = score(workdir / "clean.parquet", SCORES, "--by", "snr_db")["by"]["snr_db"]
    assert {value: each["eer"] for value, each in slices.items()} == {"-": 0, "5": 0.5}


def test_scores_of_other_subsets_are_left_aside_and_counted(score):
    key = key_of(DF_ROW) + DF_ROW.format("DF_8", "spoof", "A07", "mp3").replace(
        "eval", "hidden_track"
    )
    text = score(key, SCORES + "DF_8 9\n", as_json=False)
    assert "Subset eval: 3 bona fide and 4 spoof trials. Left aside: 1 scores" in text
    assert "29.1667" in text
    assert score(key, SCORES + "DF_8 9\n", "--subset", "all")["n_spoof"] == 5
    assert score(key, "DF_8 9\n", "--subset", "hidden")["eer"] is None
    assert "Did you mean 'eval'" in score(key, SCORES, "--subset", "evl", fails=True)


def test_a_keys_attacks_show_that_its_labels_are_swapped(score):
    key = "id,label,attack\na,0,-\nb,1,A07\n"
    said = score(key, "a 1\nb 0\n", "--labels", "1=bonafide,0=spoof", fails=True)
    assert "every bona fide clip has an attack" in said


def test_the_name_of_a_keys_column_shows_that_its_labels_are_swapped(score):
    said = score("id,is_fake\na,0\nb,1\n", "a 1\nb 0\n", "--labels=1=real,0=fake", fails=True)
    assert "1 or true means spoof" in said


def test_a_key_with_two_spellings_of_a_speaker_is_refused(score):
    key = "id,label,speaker\na,real,Anna\nb,fake,anna\n"
    assert "'speaker' has both 'Anna' and 'anna'" in score(key, fails=True)


def test_a_key_with_two_speaker_columns_is_refused(score):
    key = key_of("{0},{1},{2},{3}", "id,label,spk,talker\n")
    assert "could each be the speaker" in score(key, fails=True)


@pytest.mark.parametrize(
    ("column", "other"),
    [
        ("split", "train"),
        ("Partition", "train"),
        ("subset", "train"),
        ("set", "train"),
        ("set", "eval"),
    ],
)
def test_a_keys_splits_are_pooled_only_when_asked(score, column, other):
    key = key_of("{0},{1},test,{2}", f"id,label,{column},attack_id\n") + f"T,spoof,{other},A01\n"
    key, scores = key.replace("spoof,test", "spoof,Test.", 1), SCORES + "T 9\n"
    assert "--subset" in score(key, scores, fails=True)
    result = score(key, scores, "--subset", "test", "--by", "attack")
    assert (result["n_spoof"], list(result["by"]["attack"])) == (4, ["A07", "A08"])
    assert score(key, scores, "--subset", "all")["n_spoof"] == 5


@pytest.mark.parametrize(
    ("ours", "other"),
    [("holdout", "train"), ("unseen", "Val"), ("eval", "progress"), ("", "train")],
)
def test_training_clips_are_not_pooled_with_a_subset_of_any_name(score, ours, other):
    key = key_of("{0},{1}," + ours, "id,label,split\n") + f"T,spoof,{other}\n"
    assert "Say which to score with --subset" in score(key, SCORES + "T 9\n", fails=True)
    assert score(key.replace(other, "hidden"), SCORES + "T 9\n")["n_spoof"] == 5


@pytest.mark.parametrize("other", ["", "T,spoof,train\n"])
def test_clips_with_no_split_are_not_left_aside_as_another_split(score, other):
    key = key_of("{0},{1},test", "id,label,split\n").replace("spoof,test", "spoof,", 2) + other
    said = score(key, SCORES, "--subset", "test", fails=True)
    assert "'split' is empty for 2 clips, which --subset would leave out: DF_4, DF_5" in said


def test_a_subset_that_is_no_split_may_mark_only_some_clips(score):
    key = key_of("{0},{1},hard", "id,label,subset\n").replace("spoof,hard", "spoof,", 2)
    assert score(key, SCORES, "--subset", "hard")["n_spoof"] == 2


def test_a_dev_key_of_several_splits_asks_for_its_own_option(score, workdir):
    header = "id,label,split\n"
    (workdir / "dev.csv").write_text(key_of("{0},{1},dev", header) + "T,spoof,train\n")
    (workdir / "dev.txt").write_text(SCORES + "T 9\n")
    given = key_of("{0},{1},test", header), SCORES, "--dev-key=dev.csv", "--dev-scores=dev.txt"
    assert "--dev-subset" in score(*given, fails=True)
    assert score(*given, "--dev-subset", "dev")["n_spoof"] == 4


def test_options_resolve_what_a_file_leaves_open(score):
    key = key_of("{0},{1}", "id,label\n").replace("bonafide", "0").replace("spoof", "1")
    scores = SCORES.replace(" ", " 0.5 ") + "other 0.5 1\n"
    labels = ["--labels", "0=real,1=fake"]
    assert "--labels" in score(key, scores, fails=True)
    assert "--score-column" in score(key, scores, *labels, fails=True)
    assert "--allow-extra" in score(key, scores, *labels, "--score-column", 3, fails=True)
    result = score(key, scores, *labels, "--score-column", 3, "--allow-extra", "--threshold", 3)
    assert (result["accuracy"], result["balanced_accuracy"], result["n_extra"]) == (6 / 7, 7 / 8, 1)


@pytest.mark.parametrize(
    ("key", "scores", "message"),
    [
        ("", SCORES, "lists no clips"),
        (key_of("{0}"), SCORES, "not a row of a known key"),
        (key_of("{0} {1}") + "DF_1 spoof\n", SCORES, "lines 1 and 8"),
        (key_of("{0} {1}") + "DF_9 unsure\n", SCORES, "line 8: 'unsure' is not a known label"),
        (key_of("{0} {1}"), "", "holds no scores"),
        (key_of("{0} {1}"), SCORES.replace("DF_7 4\n", ""), "missing ids: 1 (DF_7)"),
        (key_of("{0} {1}"), SCORES.replace(" 4", " nan"), "1 (DF_7: 'nan')"),
        (key_of("{0} {1}"), Path("absent.txt"), "cannot be read"),
        (key_of("{0} {1}"), key_of("{0} {2}"), "no column of numbers"),
        (key_of("{0},{1}", "id,label\n") + ",spoof\n", SCORES, "line 9: the id is empty"),
    ],
)
def test_bad_files_print_no_metric(score, key, scores, message):
    assert message in score(key, scores, fails=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--subset eval", "names no subsets"),
        ("--id-column utt", "scores.txt has no column 'utt'"),
        ("--key-id-column utt", "key.txt has no column 'utt'"),
        ("--asv-key key.txt", "--asv-scores"),
        ("--dev-subset dev", "--dev-key"),
        ("--output probability --threshold 50", "For 50 %, give 0.5"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(score, options, message):
    assert message in score(key_of("{0} {1}"), SCORES, *options.split(), fails=True)


# Numbered clips, listed in another order than their numbers. The EER is 25 %.
NUMBERED = [
    (n, "spoof" if n % 2 else "bonafide", s)
    for n, s in zip(
        [3, 0, 5, 6, 2, 1, 7, 4], [0.5, 6.5, 1.5, 7.5, 2.25, 4.5, 2.5, 5.5], strict=True
    )
]


def numbered(row, header=""):
    lines = (
        row.format(row=at, id=n, label=label, score=s, flag=1 - n % 2)
        for at, (n, label, s) in enumerate(NUMBERED)
    )
    return header + "".join(f"{line}\n" for line in lines)


KEY = numbered("{id}.wav,{label}", "file,label\n")
PLAIN = numbered("{id} {score}")


@pytest.mark.parametrize(
    ("key", "scores", "options"),
    [
        (KEY, numbered("{row},{id}.wav,{score}", ",audio,score\n"), []),
        (KEY, numbered("{row},{id}.wav,{score}", ",which,score\n"), []),
        (KEY, numbered("{row},{row},{id},{score}", ",Unnamed: 0,utt,score\n"), []),
        (KEY, numbered("{id},{score}", ",score\n"), []),
        (KEY, numbered("videos/{id}.mp4 {score}"), []),
        (KEY, numbered("{id} wav model-2.0 {score}"), []),
        (KEY, numbered("{row} {id}.wav {score}"), ["--id-column", 2, "--score-column", 3]),
        (numbered("{id}.wav {label}"), PLAIN, []),
        (numbered("{id}.wav {label}"), numbered("x/{id}.flac {score}"), []),
        (numbered("{row},{id}.wav,{label}", ",file,label\n"), PLAIN, []),
        (numbered("{row} {id}.wav {label}"), PLAIN, ["--key-id-column", 2]),
    ],
)
def test_numbered_clips_are_not_joined_on_row_numbers(score, key, scores, options):
    assert score(key, scores, "--bootstrap", 0, *options)["eer"] == 0.25


@pytest.mark.parametrize(
    ("key", "scores", "message"),
    [
        (KEY, numbered("{row} {id}.wav {score}"), "columns 1 and 2 both name clips"),
        (KEY, numbered("{row},{id}.wav,{score}", "id,file,score\n"), "id and file both name"),
        (KEY, numbered("{row},other_{id},{score}", ",which,score\n"), "unknown ids: 8 (other_3"),
        (KEY, numbered("{id}.wav tensor({score}) {flag}"), "'tensor(0.5)' is no number"),
        (KEY, numbered("{id}.wav [{score}] {flag}"), "'[0.5]' is no number"),
        (KEY, numbered("{id},None,{flag}", "id,score,truth\n"), "'None' is no number"),
        (numbered("{row},{id}.wav,{label}", "id,file,label\n"), PLAIN, "--key-id-column"),
        (numbered("{id} {label} spoof"), PLAIN, "'2', '3' could each be the label"),
        (numbered("{id} {flag}"), PLAIN, "--labels"),
    ],
)
def test_two_readings_are_never_chosen_between(score, key, scores, message):
    assert message in score(key, scores, fails=True)


def test_parquet_is_read_and_the_columns_are_named(score, workdir):
    clips = pd.DataFrame(NUMBERED, columns=["Utt", "Label", "llr"]).astype({"llr": "float32"})
    clips[["Utt", "Label"]].to_parquet("key.parquet")
    clips[["Utt", "llr"]].sort_values("llr").to_parquet("scores.parquet")
    files = workdir / "key.parquet", workdir / "scores.parquet"
    result = score(*files)
    assert (result["eer"], result["columns"]["scores"]) == (0.25, {"id": "utt", "score": "llr"})
    assert "ids from column utt, labels from column label" in score(*files, as_json=False)
    files[1].write_bytes(files[1].read_bytes()[:-20])
    assert "damaged" in score(*files, fails=True)


def test_published_scores_on_the_arenas_key_with_and_without_pandas(score, real_data):
    key, path = real_data / "arena/in_the_wild.csv", real_data / "scores/in_the_wild/xlsr_sls.txt"
    table = pd.read_csv(path, sep=" ", names=["audio", "score"])
    for scores in (path, table.sort_values("audio", ignore_index=True).to_csv()):
        assert round(score(key, scores, "--bootstrap", 0)["eer"], 6) == 0.074641


def test_a_shard_with_a_declined_clip_names_it(score, workdir):
    ids, *_, scores = zip(*TRIALS, strict=True)
    shard = {"id": ids, "trained_on": [""] * 7, "fold": [""] * 7}
    path, key = workdir / "shard.parquet", key_of("{0} {1}")
    storage.write_table(path, pa.table({**shard, "score": scores}), {"detector": "d"})
    assert score(key, path)["eer"] == pytest.approx(7 / 24)
    storage.write_table(path, pa.table({**shard, "score": [None, *scores[1:]]}), {"detector": "d"})
    assert "no number: 1 (DF_1: '')" in score(key, path, fails=True)
