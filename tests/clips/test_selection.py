import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.registry import SPEECH
from spoofbench.clips.sampling import apportion, sample
from spoofbench.clips.selection import select_clips
from spoofbench.config.clips import PerClass
from spoofbench.config.load import parse_config
from spoofbench.corpora.corpus import Listing
from support.clips import small_config, voice, write_wav
from support.runs import run_workflow

TABLE = pd.DataFrame(
    {
        "path": [f"{number}.wav" for number in range(1000)],
        "label": ["bonafide"] * 100 + ["spoof"] * 900,
        "attack": ["-"] * 100 + ["A1"] * 300 + ["A2"] * 600,
        "speaker": [f"s{number % 10}" for number in range(1000)],
        "codec": ["none", "mp3"] * 500,
    }
)


def select(table=TABLE, seed=1, where=None, **benchmark):
    table.to_csv("t.csv", index=False)
    corpus = {"kind": "table", "path": "t.csv", "where": where or {}}
    (parsed,) = parse_config(small_config(corpus=corpus, **benchmark)).benchmarks
    return pd.concat(select_clips(parsed, own, seed).clips for own in parsed.corpora)


def test_limit_is_stratified_seeded_and_blind_to_row_order(workdir):
    clips = select(limit=50)
    assert clips.attack.value_counts().to_dict() == {"A2": 30, "A1": 15, "-": 5}
    assert list(select(TABLE[::-1], limit=50).id) == list(clips.id)
    assert list(select(limit=50, seed=2).id) != list(clips.id)
    assert set(select(limit=2).label) == {"bonafide", "spoof"}


def test_an_attack_filter_keeps_bona_fide_clips_and_a_codec_filter_does_not(workdir):
    assert select(where={"attack": "A1"}).label.value_counts().tolist() == [300, 100]
    assert select(where={"codec": "none"}).label.value_counts().tolist() == [450, 50]
    assert set(select(where={"label": "spoof"}).label) == {"spoof"}
    with pytest.raises(SpoofbenchError, match="Did you mean 'none'"):
        select(where={"codec": "nonee"})


@pytest.mark.parametrize("column", ["attack", "vocoder"])
@pytest.mark.parametrize(
    ("of_real", "listed", "kept"),
    [
        (["none", ""], [], 100),
        (["libri", "vctk"], [], 100),
        (["libri", "vctk"], ["vctk"], 50),
        (["-", "bonafide"], ["-"], 100),
    ],
)
def test_an_attack_filter_keeps_all_real_sources_unless_it_names_one(
    workdir, column, of_real, listed, kept
):
    table = TABLE.assign(**{column: [*of_real * 50, *TABLE["attack"][100:]]})
    assert select(table, where={column: ["A1", *listed]}).label.value_counts().tolist() == [
        300,
        kept,
    ]


def test_speaker_splits_are_disjoint_and_copies_stay_with_their_speaker(workdir):
    clips = select(split_by_speaker={"train": 0.8, "test": 0.2}, vocoders="lpc")
    assert clips.groupby("split").speaker.nunique().to_dict() == {"train": 8, "test": 2}
    assert (clips.attack == "lpc").sum() == 100


@pytest.mark.parametrize(
    ("column", "spellings", "settings"),
    [
        ("speaker", ["Anna", "anna"], {"split_by_speaker": {"train": 0.5, "test": 0.5}}),
        ("speaker", ["Jose\N{COMBINING ACUTE ACCENT}", "José"], {}),
        ("speaker", ["Ann Lee", "Ann\N{NO-BREAK SPACE}Lee"], {}),
        ("speaker", ["Ann  Lee", "Ann Lee"], {}),
        ("speaker", ["An\N{ZERO WIDTH SPACE}na", "An\N{ZERO WIDTH NO-BREAK SPACE}na"], {}),
        ("attack", ["XTTS", "xtts"], {}),
        ("codec", ["MP3", "mp3"], {"where": {"codec": "mp3"}}),
        ("gender", ["F", "f"], {"groups": "gender"}),
    ],
)
def test_two_spellings_of_a_value_are_refused(workdir, column, spellings, settings):
    table = TABLE.assign(**{column: spellings * 500})
    message = "t.csv: '{}' has both {!r} and {!r}".format(column, *spellings)
    with pytest.raises(SpoofbenchError, match=re.escape(message)):
        select(table, **settings)


def test_texts_and_unused_columns_may_have_two_spellings(workdir):
    table = TABLE.assign(text=["Yes", "yes", "No", "no"] * 250, note=["OK", "ok"] * 500)
    clips = select(table, split_by={"column": "text", "train": 0.5, "test": 0.5})
    assert sorted(map(sorted, clips.groupby("split").text.unique())) == [
        ["No", "no"],
        ["Yes", "yes"],
    ]


def task(**keys):
    return {"tasks": [{"name": "t", "column": "label", "classes": ["bonafide", "spoof"], **keys}]}


def held_out(*groups):
    return {"held_out": {"column": "attack", "groups": list(groups)}}


FOLDS = [{"train": ["s0", "s1"], "test": ["s2"]}, {"train": ["s2"], "test": ["s0", "s11"]}]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (held_out("A1", "A22"), "'held_out' lists the attack 'A22', .* leaves out A2\\."),
        (held_out("A1", "a2") | {"limit": 50}, "the attack 'a2', .* leaves out A2\\."),
        (task(folds=FOLDS), "'folds' lists the speaker 's11', .* leaves out s1, s3"),
        (task(column="codec", classes=["none", "MP3"]), "'classes' lists the codec 'MP3'"),
    ],
)
def test_a_mistyped_value_does_not_drop_its_clips(workdir, settings, message):
    with pytest.raises(SpoofbenchError, match=message):
        select(**settings)


@pytest.mark.parametrize(
    "settings",
    [
        held_out("A1", "A2", "A3"),
        held_out("A1", "lpc") | {"vocoders": "lpc"},
        task(folds=FOLDS) | {"limit": 50},
        task(column="codec", classes=["none", "opus"]),
    ],
)
def test_a_listed_value_may_be_absent_where_that_is_no_sign_of_a_typo(workdir, settings):
    assert set(select(**settings).attack) >= {"A1", "A2"}


def test_a_run_stops_on_a_speakers_folder_in_two_spellings(workdir):
    for number, folder in enumerate(("real/Anna", "fake/anna")):
        write_wav(f"clips/{folder}/{number}.wav", voice(number))
    corpus = {"kind": "folder", "path": "clips", "columns": ["label", "speaker"]}
    result = run_workflow(workdir, {"benchmarks": [{"name": "b", "corpus": corpus}]}, check=False)
    assert "'speaker' has both 'Anna' and 'anna'" in result.stdout and not result.jobs


def test_the_training_split_can_come_from_another_corpus(workdir):
    (workdir / "other.csv").write_text("path,label,split\nx.wav,real,train\ny.wav,real,dev\n")
    clips = select(train_corpus={"kind": "table", "path": "other.csv"})
    assert clips.split.value_counts().to_dict() == {"test": 1000, "train": 1}


def test_an_attack_without_a_class_is_named(workdir):
    with pytest.raises(SpoofbenchError, match="does not list the attack A2"):
        select(classes={"cloned": "A1"})
    swapped = TABLE.assign(label=["spoof"] * 100 + ["bonafide"] * 900)
    with pytest.raises(SpoofbenchError, match=r"does not list the attack -\. .* Check the labels"):
        select(swapped, classes={"cloned": ["A1", "A2"]})


def test_a_sample_per_class_is_balanced_spread_and_nested(workdir):
    small, large = (select(limit={"per_class": count}) for count in (10, 60))
    assert large.attack.value_counts().to_dict() == {"-": 60, "A2": 40, "A1": 20}
    assert small.groupby("label").speaker.nunique().tolist() == [10, 10]
    assert set(large.groupby(["attack", "speaker"]).size()) == {2, 4, 6}
    assert set(small.id) < set(large.id)
    assert list(select(TABLE[::-1], limit={"test": {"per_class": 10}}).id) == list(small.id)
    assert list(select(limit={"per_class": 10}, seed=2).id) != list(small.id)
    assert select(limit={"per_class": 200}).label.value_counts().tolist() == [200, 100]


@given(st.lists(st.tuples(st.sampled_from("ABCD"), st.sampled_from("stuv")), min_size=1))
def test_each_larger_sample_adds_one_clip_and_no_attack_waits(rows):
    clips = pd.DataFrame(rows[:12], columns=["attack", "speaker"])
    clips, before = clips.assign(id=clips.index.astype(str), label="spoof"), set()
    for count in range(1, len(clips) + 1):
        chosen = sample(clips, PerClass(per_class=count), 1)
        assert before < set(chosen.id) and len(chosen) == chosen.id.nunique() == count
        assert chosen.attack.nunique() == min(count, clips.attack.nunique())
        before = set(chosen.id)


@pytest.mark.parametrize(
    ("limit", "message"),
    [({"perclass": 5}, "Did you mean 'per_class'"), ({"per_class": 5, "test": 2}, "its own")],
)
def test_a_mistyped_limit_is_explained(workdir, limit, message):
    with pytest.raises(SpoofbenchError, match=message):
        select(limit=limit)


@pytest.mark.parametrize("word", ["", "none", "Real"])
def test_a_filter_on_spoofs_keeps_bona_fide_clips_whatever_their_cells_say(workdir, word):
    table = TABLE.assign(tool=TABLE.attack.replace("-", word))
    assert select(table, where={"tool": "A1"}).label.value_counts().tolist() == [300, 100]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [({"split": "eval"}, "split eval"), ({"label": "fake"}, "label fake"), ({"id": 1}, "numbers")],
)
def test_a_plugins_corpus_cannot_list_clips_that_no_figure_would_count(monkeypatch, wrong, message):
    (benchmark,) = parse_config({"benchmarks": [{"name": "b", "corpus": "synthetic"}]}).benchmarks
    clips = pd.DataFrame({"id": ["a", "b"], "split": "test", "label": "spoof"})
    monkeypatch.setitem(SPEECH.from_plugins, "synthetic", None)
    monkeypatch.setattr(type(benchmark.corpus), "list_clips", lambda *_: Listing(clips))
    assert len(select_clips(benchmark, benchmark.corpus, 1).clips) == 2
    clips = clips.assign(**wrong)
    with pytest.raises(SpoofbenchError, match=message):
        select_clips(benchmark, benchmark.corpus, 1)


def test_a_column_cannot_pass_for_a_record_of_prepare(workdir):
    clip = select(TABLE.assign(prepare_notes="private")).iloc[0]
    assert (clip["corpus_prepare_notes"], "prepare_notes" in clip) == ("private", False)


def test_a_reserved_column_does_not_take_the_name_of_another(workdir):
    clip = select(TABLE.assign(condition="clean", corpus_condition="studio")).iloc[0]
    assert (clip["corpus_condition"], clip["corpus_corpus_condition"]) == ("studio", "clean")


@given(st.lists(st.integers(1, 1000), min_size=1, max_size=8), st.integers(0, 30))
def test_shares_add_up_and_leave_no_part_empty_if_that_is_possible(weights, total):
    counts = apportion({str(at): weight for at, weight in enumerate(weights)}, total).values()
    assert sum(counts) == total and min(counts) >= (total >= len(weights))
