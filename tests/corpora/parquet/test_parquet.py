"""Audio in Parquet files on disk."""

import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import soundfile
import yaml
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from spoofbench.audio.recording import UnreadableAudio
from spoofbench.base.errors import SpoofbenchError
from spoofbench.clips.ingestion import load_source
from spoofbench.config.corpora import parse_corpus
from spoofbench.corpora.parquet.reading import audio_of
from support.clips import manifest, stored_audio
from support.miniatures_packing import write_files
from support.parquet_sets import LABELS, audio, leaderboard_rows, leaderboard_set, parquet_of
from support.runs import run_in_process

pytestmark = pytest.mark.usefixtures("workdir")


def listed(folder, files, /, **settings):
    block = {"kind": "parquet", "path": write_files(folder / "set", files), **settings}
    return parse_corpus(block).list_clips([])


def card(*configs):
    return f"---\n{yaml.safe_dump({'configs': list(configs)})}---\nText".encode()


def clips(*names):
    return parquet_of([{"audio": audio(name), "label": "real"} for name in names])


def test_partition_folders_give_back_the_columns_that_pyarrow_took_out(workdir):
    rows = [
        {"id": "a", "label": "bonafide", "attack": None, "split": "test"},
        {"id": "b", "label": "spoof", "attack": "tts/v 2", "split": "test"},
        {"id": "c", "label": "spoof", "attack": "vc", "split": "train"},
    ]
    table = pa.Table.from_pylist([{**row, "audio": audio(row["id"])} for row in rows])
    pq.write_to_dataset(table, "set", partition_cols=["split", "label", "attack"])
    found = parse_corpus({"kind": "parquet", "path": "set"}).list_clips([]).clips
    rows[0]["attack"] = "-"
    assert found.sort_values("id")[list(rows[0])].to_dict("records") == rows


def test_a_space_after_the_cards_first_dashes_changes_nothing(workdir):
    spaced = card({"config_name": "default", "data_files": "a.parquet"}).replace(b"-\n", b"- \n", 1)
    files = {"README.md": spaced, "a.parquet": clips("a"), "b.parquet": clips("b")}
    assert listed(workdir, files).clips["id"].tolist() == ["a"]


def test_the_leaderboard_schema_takes_ids_and_columns_from_notes(workdir):
    listing = listed(workdir, leaderboard_set(), labels=LABELS)
    rows = listing.clips.set_index("id")[["split", "label", "speaker", "attack", "generator"]]
    assert sorted(rows.index) == sorted(f"U{n}" for n in range(12))
    assert list(rows.loc["U7"]) == ["test", "spoof", "1", "xTTS", "xTTS"]
    assert list(rows.loc["U8"]) == ["test", "bonafide", "2", "-", "real"]
    assert sum("a third party" in note for note in listing.notes) == 1
    assert not any("Warning" in note for note in listing.notes)


def test_numbers_as_labels_need_a_mapping_and_a_reversed_one_is_refused(workdir):
    with pytest.raises(SpoofbenchError, match=r"row 1: '1', '0' .*usually '\{0: bonafide, 1: sp"):
        listed(workdir, leaderboard_set())
    with pytest.raises(SpoofbenchError, match="wrong way round"):
        listed(workdir, leaderboard_set(), labels={1: "bonafide", 0: "spoof"})
    overruled = listed(
        workdir, leaderboard_set(), labels={"spoof": "bonafide", "bonafide": "spoof"}
    )
    assert overruled.clips.set_index("id").label["U7"] == "bonafide"


def test_class_names_of_datasets_are_used(workdir):
    rows = [{"audio": audio(f"a{n}"), "label": n, "speaker": 1 - n, "f0": [1.5]} for n in (0, 1)]
    names = {"label": ["fake", "real"], "speaker": ["Ann", "Bo"]}
    features = {column: {"_type": "ClassLabel", "names": each} for column, each in names.items()}
    files = {"all.parquet": parquet_of(rows, features)}
    with pytest.raises(SpoofbenchError, match=r"The file says '\{0: spoof, 1: bonafide\}'"):
        listed(workdir, files)
    for labels in ({0: "spoof", 1: "bonafide"}, {"Fake": "spoof", "real": "bonafide"}):
        listing = listed(workdir, files, labels=labels)
        assert listing.clips[["id", "label", "speaker"]].to_numpy().tolist() == [
            ["a0", "spoof", "Bo"],
            ["a1", "bonafide", "Ann"],
        ]
        assert listing.notes == ["Parquet: the nested or binary columns f0 are not carried."]


def test_any_columns_can_be_named(workdir):
    rows = [
        {"wav": b"a", "clean": b"b", "Is Fake": bool(n), "no": n, "split": ("val", "")[n]}
        for n in (0, 1)
    ]
    files = {"x.parquet": parquet_of(rows)}
    with pytest.raises(SpoofbenchError, match="each of wav, clean could be the audio"):
        listed(workdir, files)
    with pytest.raises(SpoofbenchError, match=r"no field 'is_fake'. Did you mean 'is fake'"):
        listed(workdir, files, columns={"audio": "wav", "label": "is_fake"})
    columns, labels = {"audio": "wav", "label": "Is Fake"}, {True: "spoof", False: "bonafide"}
    found = listed(workdir, files, columns=columns, labels=labels).clips
    assert found[["id", "label", "split"]].to_numpy().tolist() == [
        ["x_0", "bonafide", "dev"],
        ["x_1", "spoof", "test"],
    ]
    found = listed(
        workdir, files, columns={"audio": "wav", "id": "no"}, label="spoof", splits="dev"
    )
    assert found.clips[["id", "label"]].to_numpy().tolist() == [["0", "spoof"]]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, {"b": "train", "c": "dev", "d": "test"}),
        ({"splits": "dev"}, {"c": "dev"}),
        ({"subset": "de"}, {"a": "test"}),
        ({"files": "*/test*"}, {"a": "test", "d": "test"}),
        ({"files": {"test": "en/train-*"}}, {"b": "test"}),
    ],
)
def test_the_card_or_the_config_chooses_files_and_splits(settings, expected, workdir):
    names = {"de/test": "a", "en/train": "b", "en/validation": "c", "en/test": "d"}
    files = {f"{name}-00000.parquet": clips(clip) for name, clip in names.items()}
    english = [{"split": s, "path": f"en/{s}-*"} for s in ("train", "validation", "test")]
    files["README.md"] = card(
        {"config_name": "de", "data_dir": "de"},
        {"config_name": "en", "data_files": english, "default": True},
    )
    found = listed(workdir, files, **settings).clips
    assert dict(zip(found["id"], found["split"], strict=True)) == expected


TWO_SUBSETS = card({"config_name": "de"}, {"config_name": "en"})
ODD_SPLIT = card({"config_name": "x", "data_files": [{"split": "unseen", "path": "*"}]})


@pytest.mark.parametrize(
    ("files", "settings", "message"),
    [
        ({"a.wav": b""}, {}, "holds no Parquet file"),
        (
            {"a.parquet": b"version https://git-lfs"},
            {},
            "a.parquet is a Git LFS pointer.*git lfs pull",
        ),
        ({"a.parquet": parquet_of([{"path": "a.wav"}])}, {}, "use 'kind: table'"),
        ({"test.parquet": clips("a"), "more.parquet": clips("b")}, {}, "more.parquet gives no"),
        ({"train_dev.parquet": clips("a")}, {}, "names the splits train, dev"),
        ({"eval-0.parquet": clips("a"), "test/0.parquet": clips("b")}, {}, "has eval and test"),
        ({"train.parquet": clips("a")}, {"splits": "test"}, "no test split, only train"),
        ({"a.parquet": clips("a")}, {"files": "b*"}, "no Parquet file matches 'b"),
        ({"a.parquet": clips("a")}, {"files": {"dev": "*", "test": "*"}}, "in two splits"),
        ({"a.parquet": clips("a"), "README.md": TWO_SUBSETS}, {}, "de, en. Set 'subset'"),
        ({"a.parquet": clips("a"), "README.md": TWO_SUBSETS}, {"subset": "fr"}, "Known: de, en"),
        ({"a.parquet": clips("a"), "README.md": ODD_SPLIT}, {}, "has the splits unseen"),
        ({"a.parquet": clips("a"), "README.md": card(3)}, {}, "README.md cannot be read"),
        (
            {"a.parquet": parquet_of(leaderboard_rows([1, 2, 1]))},
            {"labels": LABELS},
            "'U1' is the id of both .*row 1 and .*row 3",
        ),
        (
            {"a.parquet": parquet_of([{"audio": b"", "notes": text} for text in ("{}", "{")])},
            {},
            "row 2: 'notes' is no JSON object",
        ),
    ],
)
def test_bad_input_is_explained(files, settings, message, workdir):
    with pytest.raises(SpoofbenchError, match=message):
        listed(workdir, files, **settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "either 'path', or 'repo'"),
        ({"repo": "a/b", "revision": "main"}, "a branch or a tag can move"),
        ({"repo": "SpeechAntiSpoofingBenchmarks/SONAR"}, "on record: eca7c72e"),
        ({"repo": "../b", "revision": "a" * 40}, "owner/name"),
        ({"path": "x", "revision": "a" * 40}, "only beside 'repo'"),
    ],
)
def test_wrong_settings_are_explained(settings, message):
    with pytest.raises(ValidationError, match=message):
        parse_corpus({"kind": "parquet", **settings})


@given(
    values=st.lists(st.none() | st.binary(max_size=5), min_size=1, max_size=40),
    group_rows=st.integers(1, 30),
    data=st.data(),
)
def test_any_rows_of_any_row_groups_are_found(values, group_rows, data, workdir):
    values = [*values, b"last"]
    rows = [{"audio": None if value is None else {"bytes": value}} for value in values]
    (workdir / "a.parquet").write_bytes(parquet_of(rows, row_group_size=group_rows))
    wanted = data.draw(st.sets(st.integers(0, len(values) - 1)))
    assert dict(audio_of(workdir / "a.parquet", None, wanted)) == {
        row: values[row] or b"" for row in wanted
    }


def test_ingest_reads_a_row_group_once_and_follows_a_rewritten_file(workdir, monkeypatch):
    groups, iter_batches = [], pq.ParquetFile.iter_batches

    def noting(file, *arguments, **options):
        groups.extend(arguments[1] if arguments[2:] == (["audio.bytes"],) else [])
        return iter_batches(file, *arguments, **options)

    monkeypatch.setattr(pq.ParquetFile, "iter_batches", noting)
    corpus = {"kind": "parquet", "path": "a.parquet", "labels": LABELS}
    for order in ([0, 3, 6, 1, 4, 7, 2, 5], [5, 2, 7, 4, 1, 6, 3, 0]):
        (workdir / "a.parquet").write_bytes(parquet_of(leaderboard_rows(order)))
        groups.clear()
        benchmark = {"name": "b", "corpus": corpus, "prepare": "none"}
        run_in_process({"benchmarks": [benchmark]}, ["splits"])
        assert groups == [0, 1, 2]
        stored = stored_audio("clean")
        for n in order:
            written = soundfile.read(io.BytesIO(audio(f"U{n}", n % 2)["bytes"]), dtype="int16")[0]
            assert stored[f"U{n}"].tolist() == written.tolist()


def test_a_row_without_audio_is_named(workdir):
    rows = [{"audio": audio("a")}, {"audio": {"bytes": None, "path": "b.wav"}}]
    (workdir / "a.parquet").write_bytes(parquet_of(rows))
    benchmark = {"name": "b", "corpus": {"kind": "parquet", "path": "a.parquet"}}
    with pytest.raises(SpoofbenchError, match=r"b \(./a.parquet\): its row holds no audio"):
        run_in_process({"benchmarks": [benchmark]}, ["splits"])
    run_in_process({"benchmarks": [benchmark | {"on_error": "skip"}]}, ["splits"])
    assert list(manifest("clean")["id"]) == ["a"]


def test_a_star_in_a_card_stays_within_one_folder(workdir):
    files = {
        "data/test-0.parquet": clips("a"),
        "data/noisy/test-0.parquet": clips("b"),
        "data/noisy/more/test-0.parquet": clips("c"),
    }
    for pattern, ids in {
        "data/*": "a",
        "*/*/*": "b",
        "data/**": "abc",
        "**/noisy/**/t*": "bc",
    }.items():
        files["README.md"] = card({"config_name": "x", "data_files": pattern})
        assert sorted(listed(workdir, files).clips["id"]) == list(ids)
    assert len(listed(workdir, files, files="data/*").clips) == 3


@pytest.mark.parametrize("write_statistics", [True, False])
def test_a_row_that_gives_only_a_path_is_that_file_and_is_watched(workdir, write_statistics):
    write_files(workdir, {f"audio/{name}.flac": audio(name)["bytes"] for name in "abc"})
    rows = [{"audio": {"bytes": None, "path": f"audio/{name}.flac"}} for name in "abc"]
    table = parquet_of([*rows, {"audio": audio("d")}], write_statistics=write_statistics)
    corpus = {"kind": "parquet", "path": write_files(workdir / "set", {"test.parquet": table})}
    config = {"benchmarks": [{"name": "b", "corpus": corpus | {"label": "bonafide"}}]}
    run_in_process(config, ["splits"])
    assert list(manifest("clean")["num_samples"]) == [8000] * 4
    write_files(workdir, {"audio/a.flac": audio("other")["bytes"]})
    with pytest.raises(SpoofbenchError, match="lock"):
        run_in_process(config, ["splits"])


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        ([0.5, -0.25, 0.125], [0.5, -0.25, 0.125]),
        ([16384, -8192, 4096], [0.5, -0.25, 0.125]),
        (np.array([0.5, -0.25, 0.125], np.float16), [0.5, -0.25, 0.125]),
        ([32768, -8192, 4096], [1, -0.25, 0.125]),
        ([[0.5, 0.25, 0.0], [0.5, 0.75, 0.5]], [0.5, 0.5, 0.25]),
        ([[0.5, 0.5], [0.25, 0.75], [0.0, 0.5]], [0.5, 0.5, 0.25]),
    ],
)
def test_samples_are_read_as_floats_integers_and_channels_in_either_order(workdir, array, expected):
    table = parquet_of([{"audio": {"array": array, "sampling_rate": 8000}}])
    (row,) = listed(workdir, {"a.parquet": table}).clips.to_dict("records")
    recording = parse_corpus({"kind": "parquet", "path": "set"}).load(row, 10)
    assert (recording.samples.tolist(), recording.sample_rate) == (expected, 8000)


def test_wider_integers_are_refused_and_not_scaled_to_their_peak(workdir):
    table = parquet_of([{"audio": {"array": [2**28, -(2**27), 5], "sampling_rate": 8000}}])
    (row,) = listed(workdir, {"a.parquet": table}).clips.to_dict("records")
    with pytest.raises(UnreadableAudio, match=r"reach 268,435,456.* as floats"):
        load_source(parse_corpus({"kind": "parquet", "path": "set"}), row, 8000, "soxr", 10)


@pytest.mark.parametrize(("columns", "heard"), [({"audio": "copy"}, "c1"), ({"id": "other"}, "a2")])
def test_another_audio_or_id_column_is_ingested_again(workdir, columns, heard):
    rows = [
        {"id": f"{n}", "other": f"{3 - n}", "audio": audio(f"a{n}"), "copy": audio(f"c{n}")}
        for n in (1, 2)
    ]
    (workdir / "a.parquet").write_bytes(parquet_of(rows))
    for chosen in ({}, columns):
        corpus = {"kind": "parquet", "path": "a.parquet", "columns": chosen}
        run_in_process({"benchmarks": [{"name": "b", "corpus": corpus}]}, ["splits"])
    written = soundfile.read(io.BytesIO(audio(heard)["bytes"]), dtype="int16")[0]
    assert stored_audio("clean")["1"].tolist() == written.tolist()


def test_a_copy_that_lacks_a_numbered_file_is_refused_unless_that_is_meant(workdir):
    names = ("test-00000-of-00001", "train-00000-of-00003-ab12", "train-00002-of-00003-34cd")
    files = {f"data/{name}.parquet": clips(name) for name in names}
    with pytest.raises(SpoofbenchError, match=r"set/data lacks train-00001-of-00003, and has 2"):
        listed(workdir, files)
    assert len(listed(workdir, files, splits="test").clips) == 1
    assert len(listed(workdir, files, files="data/*").clips) == 3
