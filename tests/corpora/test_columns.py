"""Every reader takes the split, the speaker and a stretch by the same names, or stops and asks."""

import json
from pathlib import Path

import pandas as pd
import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.corpora import parse_corpus
from support.clips import RATE, manifest, small_config, stored_audio, voice, write_wav
from support.parquet_sets import audio, parquet_of
from support.runs import run_in_process

pytestmark = pytest.mark.usefixtures("workdir")
KINDS = ["table", "parquet", "nemo", "lhotse", "kaldi"]
IDS = ["a", "b"]


def corpus_of(kind, fields, name="all", **settings):
    """Two clips with these further fields, in the files of one kind of corpus."""
    frame = pd.DataFrame({"label": ["real", "fake"], **fields}, IDS)
    rows, path = frame.to_dict("index"), Path(f"{name}.{kind}")
    if kind == "table":
        frame.assign(path=["a.wav", "b.wav"]).to_csv(path, index=False)
    elif kind == "parquet":
        path.write_bytes(parquet_of([{"audio": audio(n), **rows[n]} for n in IDS]))
    elif kind == "kaldi":
        path.mkdir(exist_ok=True)
        (path / "wav.scp").write_text("a a.wav\nb b.wav\n")
        for column in frame:
            frame[column].to_csv(path / f"utt2{column}", sep=" ", header=False)
    else:
        line = nemo_line if kind == "nemo" else lhotse_line
        path.write_text("\n".join(json.dumps(line(n, rows[n])) for n in IDS))
    return parse_corpus({"kind": kind, "path": str(path), **settings})


def nemo_line(name, row):
    return {"audio_filepath": f"{name}.wav", "duration": 1, **row}


def lhotse_line(name, row):
    sources = [{"type": "file", "channels": [0], "source": f"{name}.wav"}]
    recording = {"sources": sources, "duration": 1}
    return {"id": name, "start": 0, "duration": 1, "recording": recording, "custom": row}


def clips_of(corpus):
    """Resolving a corpus never changes what it lists."""
    clips = corpus.list_clips([]).clips
    pd.testing.assert_frame_equal(corpus.resolved().list_clips([]).clips, clips)
    return clips


def stops(corpus, message):
    for each in (corpus, corpus.resolved()):
        with pytest.raises(SpoofbenchError, match=message):
            each.list_clips([])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("role", "column", "values", "otherwise"),
    [
        ("split", "Partition", ["train", "test"], ["test", "test"]),
        ("split", "set", ["dev", "test"], ["test", "test"]),
        ("speaker", "spk_id", ["s1", "s2"], []),
        ("attack", "attack-type", ["-", "A07"], []),
    ],
)
def test_other_names_are_read_unless_the_config_says_no(kind, role, column, values, otherwise):
    corpus = corpus_of(kind, {column: values})
    assert list(clips_of(corpus)[role]) == values
    assert corpus.resolved().identity()["infer_columns"] is True
    for settings in ({"infer_columns": False}, {"columns": {role: False}}):
        clips = clips_of(corpus_of(kind, {column: values}, **settings))
        assert list(clips.get(role, [])) == otherwise
        assert list(clips[column.lower()]) == values


@pytest.mark.parametrize("kind", KINDS)
def test_the_lock_holds_false_where_inference_changes_nothing(kind):
    fields = {"split": ["train", "test"], "subset": ["x", "y"], "duration": [1, 1]}
    if kind != "table":
        fields |= {"speaker_id": ["1", "2"], "speaker_name": ["Ann", "Bo"]}
    corpus = corpus_of(kind, fields)
    assert corpus.resolved() == corpus_of(kind, fields, infer_columns=False)
    assert list(clips_of(corpus).split) == ["train", "test"]


@pytest.mark.parametrize("kind", KINDS)
def test_two_readings_stop_and_name_the_setting(kind):
    fields = {"speaker_id": ["1", "1"], "talker": ["Ann", "Bo"]}
    stops(corpus_of(kind, fields), "'columns: {speaker: speaker_id}'")
    chosen = corpus_of(kind, fields, columns={"speaker": "Talker"})
    assert list(clips_of(chosen).speaker) == ["Ann", "Bo"]
    stops(corpus_of(kind, {"subset": ["clean", "other"]}, "more"), "'columns: {split: false}'")


@pytest.mark.parametrize("kind", KINDS[1:])
def test_the_files_of_one_split_may_not_hold_rows_of_two(kind):
    def corpus(**settings):
        where = {} if kind == "parquet" else {"path": {"test": f"test.{kind}"}}
        return corpus_of(kind, {"split": ["train", "test"]}, "test", **where, **settings)

    stops(corpus(), "'columns: {split: split}'")
    assert list(clips_of(corpus(columns={"split": "split"})).split) == ["train", "test"]
    assert list(clips_of(corpus(columns={"split": False})).split) == ["test", "test"]
    assert not corpus(where={"corpus_split": "test"}).resolved().infer_columns


@pytest.mark.parametrize("kind", ["parquet", "nemo"])
def test_records_with_times_ask_whether_they_are_cut_already(kind):
    fields = {"begin_time": [3, 5], "end_time": [4, 6]}
    stops(corpus_of(kind, fields), "'infer_columns: false'")
    assert list(clips_of(corpus_of(kind, fields, infer_columns=False)).id) == IDS


def table_of(text, **settings):
    Path("t.csv").write_text(text)
    return parse_corpus({"kind": "table", "path": "t.csv", **settings})


@pytest.mark.parametrize(
    ("header", "times", "settings"),
    [
        ("Start Time,End Time", "1,1.5", {}),
        ("offset,duration", "1,0.5", {}),
        ("onset,offset", "1,1.5", {}),
        ("duration,start,end", "9,1,1.5", {}),
        ("at,duration", "1,0.5", {"cut": ["at", "duration"]}),
    ],
)
def test_a_row_is_the_stretch_that_it_gives(header, times, settings):
    write_wav("a.wav", voice(1, 2))
    corpus = table_of(f"path,{header}\na.wav,{times}\n", **settings)
    (row,) = clips_of(corpus).to_dict("records")
    samples = corpus.load(row, 10).samples * 32768
    assert (row["id"], list(samples)) == ("a_1-1.5", list(voice(1, 2)[RATE : RATE * 3 // 2]))


@pytest.mark.parametrize("header", ["start,x", "start_ms,end_ms", "start,begin", "t0,t1"])
def test_unclear_times_stop_and_ask(header):
    text = f"id,path,{header}\nx,a.wav,0,1\ny,a.wav,1,2\n"
    stops(table_of(text), "'cut: false'")
    for settings in ({"cut": False}, {"infer_columns": False}):
        assert "_cut" not in clips_of(table_of(text, **settings))


def test_a_duration_is_never_taken_for_an_end():
    settings = {"cut": ["start", "duration"], "infer_columns": False}
    stops(table_of("path,start,duration\na.wav,0.1,0.5\n", **settings), "as each clip's end")
    assert len(clips_of(table_of("path,start,duration\na.wav,0,0.5\n", **settings))) == 1


@pytest.mark.parametrize("header", ["path,label,usage\n", ""])
def test_a_tables_split_is_also_found_by_its_words(header):
    clips = clips_of(table_of(f"{header}a.wav,real,train\nb.wav,fake,eval\n"))
    assert list(clips.split) == ["train", "test"]


def test_a_column_of_paths_that_is_named_id_gives_no_ids():
    assert list(clips_of(table_of("id,label\nx/a.wav,real\n")).id) == ["a"]


def test_a_known_set_on_the_hub_stays_as_published():
    def infers(repo):
        corpus = parse_corpus({"kind": "parquet", "repo": repo, "revision": "a" * 40})
        return corpus.resolved().infer_columns

    assert (infers("SpeechAntiSpoofingBenchmarks/SONAR"), infers("some/one")) == (False, True)


def test_a_run_tests_on_the_stretches_of_the_test_rows_only():
    write_wav("a.wav", voice(1, 2))
    Path("t.csv").write_text(
        "id,path,label,start,end,partition,speaker_id\n"
        "x,a.wav,real,0,1,train,s1\ny,a.wav,fake,1,2,test,s2\n"
    )
    corpus = {"kind": "table", "path": "t.csv"}
    run_in_process(small_config(corpus=corpus, clip=None, noise=None, conditions=[]), ["splits"])
    assert manifest("clean")[["id", "speaker"]].to_numpy().tolist() == [["y", "s2"]]
    assert list(stored_audio("clean")["y"]) == list(voice(1, 2)[RATE:])


@pytest.mark.parametrize("kind", KINDS)
def test_true_and_false_need_no_quotes_in_labels(kind):
    corpus = corpus_of(kind, {"label": [False, True]}, labels={True: "spoof", False: "bonafide"})
    assert list(clips_of(corpus).label) == ["bonafide", "spoof"]
