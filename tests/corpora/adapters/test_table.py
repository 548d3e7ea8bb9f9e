import json

import numpy as np
import pandas as pd
import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.corpora.adapters.table import Table
from spoofbench.scoring.read.keys import read_key
from spoofbench.store import layout
from support.clips import make_corpus, manifest, small_config, stored_audio, voice, write_wav
from support.miniatures import asvspoof2021_la
from support.miniatures_packing import zip_of
from support.runs import run_in_process, run_workflow
from support.server import serving


def listed(folder, text, **settings):
    (folder / "t.csv").write_text(text)
    return Table(kind="table", path=str(folder / "t.csv"), **settings).list_clips([]).clips


def test_label_words(tmp_path):
    words = ["bona-fide", "Bonafide", "real", "genuine", "fake", "SPOOF"]
    clips = listed(tmp_path, "path,label\n" + "".join(f"{w}.wav,{w}\n" for w in words))
    assert list(clips.label) == ["bonafide"] * 4 + ["spoof"] * 2


def test_numbers_as_labels_need_a_mapping(tmp_path):
    text = "path,label\na.wav,1\nb.wav,0\n"
    with pytest.raises(SpoofbenchError, match=r"line 2: '1', '0' is not a known label"):
        listed(tmp_path, text)
    clips = listed(tmp_path, text, labels={1: "spoof", 0: "bonafide"})
    assert list(clips.label) == ["spoof", "bonafide"]


@pytest.mark.parametrize("real", ["-", "", "None", "bonafide"])
def test_the_attacks_show_that_numbers_are_mapped_the_wrong_way_round(tmp_path, real):
    text, labels = f"path,label,attack\na.wav,1,A01\nb.wav,0,{real}\n", {1: "bonafide", 0: "spoof"}
    with pytest.raises(SpoofbenchError, match=r"t\.csv: .* every bona fide clip has an attack"):
        listed(tmp_path, text, labels=labels)
    assert listed(tmp_path, text, labels=labels, columns={"attack": False}).label[0] == "bonafide"
    assert listed(tmp_path, text, labels={0: "bonafide", 1: "spoof"}).label[0] == "spoof"


@pytest.mark.parametrize(
    ("column", "yes", "no", "meant", "other"),
    [
        ("is_fake", 1, 0, "spoof", "bonafide"),
        ("Is Deepfake", "Yes", "No", "spoof", "bonafide"),
        ("isReal", True, False, "bonafide", "spoof"),
    ],
)
def test_a_flags_name_shows_a_swap(tmp_path, column, yes, no, meant, other):
    text, named = f"path,{column}\na.wav,{yes}\nb.wav,{no}\n", {"columns": {"label": column}}
    with pytest.raises(SpoofbenchError, match=f"1 or true means {meant}, and 'labels' says"):
        listed(tmp_path, text, labels={yes: other, no: meant}, **named)
    assert listed(tmp_path, text, labels={yes: meant, no: other}, **named).label[0] == meant


def test_merged_cells_do_not_move_training_clips_into_the_test_split(tmp_path):
    text = "path,label,split\na.wav,real,Train\nb.wav,fake,\n"
    assert list(listed(tmp_path, text).split) == ["train", "test"]
    with pytest.raises(SpoofbenchError, match="line 3: the split is empty"):
        listed(tmp_path, text + "c.wav,real,Eval\nd.wav,fake,\n")


@pytest.mark.parametrize("second", ["fake/Test/b.wav", "val\\fake\\b.wav"])
def test_paths_through_a_training_folder_need_a_split(tmp_path, second):
    text = f"path,label\ntrain/real/a.wav,real\n{second},fake\n"
    with pytest.raises(SpoofbenchError, match=r"t\.csv names no splits, .* folders .*train"):
        listed(tmp_path, text)
    for settings in ({"columns": {"split": False}}, {"infer_columns": False}):
        assert list(listed(tmp_path, text, **settings).split) == ["test", "test"]


def test_a_folder_that_all_paths_share_is_no_split(tmp_path):
    text = "path,label\n/train/test/a.wav,real\n/train/tts/dev.wav,fake\n"
    assert list(listed(tmp_path, text).split) == ["test", "test"]


def test_eval_is_not_pooled_with_test(tmp_path):
    text = "path,label,split\na.wav,real,train\nb.wav,fake,Evaluation\nc.wav,real,eval\n"
    assert list(listed(tmp_path, text).split) == ["train", "test", "test"]
    with pytest.raises(SpoofbenchError, match=r"line 3: the split is 'Evaluation', .* Rename it"):
        listed(tmp_path, text + "d.wav,real,Testing\n")


def test_a_repeated_id_names_both_rows(tmp_path):
    with pytest.raises(SpoofbenchError, match=r"line 2 \(x/a.wav\).*line 3 \(x/a.mp3\)"):
        listed(tmp_path, "path,label\nx/a.wav,real\nx/a.mp3,fake\n")


def test_odd_text_reaches_the_manifest_as_typed(workdir):
    make_corpus(workdir)
    write_wav('data/sub/é $HOME "q".WAV', voice(1), format="WAV")
    (workdir / "data/clips.csv").write_text(
        "id,path,label,speaker,snr_db,mood\n007,c00.wav,real,None,3,NA\n1e5,c01.wav,fake,,4,1.0\n"
        'NA,"sub\\é $HOME ""q"".WAV",fake,nan,5,=1\n'
    )
    run_in_process(small_config(), ["splits"])
    rows = manifest("snr_10db")
    assert list(rows.id) == ["007", "1e5", "NA"]
    assert list(rows.speaker) == ["None", "-", "nan"]
    assert list(rows.mood) == ["NA", "1.0", "=1"]
    assert (list(rows.corpus_snr_db), set(rows.snr_db)) == (["3", "4", "5"], {10})


def test_all_bad_clips_are_named_at_once_or_excluded_on_the_record(workdir):
    make_corpus(workdir)
    (workdir / "data/c01.wav").write_bytes(b"")
    (workdir / "data/c02.wav").write_text("words")
    (workdir / "data/c03.wav").unlink()
    write_wav("data/c04.wav", np.zeros(900))
    with pytest.raises(SpoofbenchError, match=r"(?s)4 clips.*c01.*c02.*c03.*c04.*on_error"):
        run_in_process(small_config(shards=3), ["splits"])
    run_in_process(small_config(shards=3, on_error="skip"), ["splits"])
    for condition, entry in json.loads(layout.lock("b").read_text())["splits"]["test"].items():
        assert entry["excluded"] == ["c01", "c02", "c03", "c04"]
        assert len(manifest(condition)) == entry["count"] == 8


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("file,speaker,label\n0.wav,A,bona-fide\n1.wav,B,spoof\n", ["0", "1"]),
        ("File Name;CM-Label\n/d/real/a.wav;real\n/d/fake/a.wav;fake\n", ["real/a", "fake/a"]),
        (",name,audio,key\n0,0,x/0.flac,real\n1,1,x/1.flac,fake\n", ["0", "1"]),
        ('path\tlabel\ttext\na.wav\treal\t"Open.\nb.wav\tfake\tNext.\n', ["a", "b"]),
        ('path,text,label\na.wav,"Two\n\nlines",real\n# c.wav,,real\nb.wav,,fake,,\n', ["a", "b"]),
        ("My file list\npath label\na.wav real\nb.wav fake\n", ["a", "b"]),
    ],
)
def test_a_table_is_read_alike_as_a_corpus_and_as_a_key(tmp_path, text, ids):
    expected = dict(zip(ids, ["bonafide", "spoof"], strict=True))
    for clips in (listed(tmp_path, text), read_key(tmp_path / "t.csv").clips):
        assert dict(zip(clips.id, clips.label, strict=True)) == expected


def test_parquet_and_a_table_with_no_header_are_corpora(tmp_path):
    rows = {"file": ["a.wav", "b.wav"], "label": [1, 0], "age": [None, 30.5], "tags": [[1], []]}
    pd.DataFrame(rows).to_parquet(tmp_path / "t.pq")
    corpus = Table(kind="table", path=str(tmp_path / "t.pq"), labels={1: "spoof", 0: "bonafide"})
    listing = corpus.list_clips([])
    assert listing.clips[["id", "label", "age"]].to_numpy().tolist() == [
        ["a", "spoof", ""],
        ["b", "bonafide", "30.5"],
    ]
    assert listing.notes == ["t.pq: the path is taken from column file."]
    assert list(listed(tmp_path, "spoof a.wav\nreal b.wav\n").label) == ["spoof", "bonafide"]


def test_a_first_row_that_lacks_a_cell_is_no_title(tmp_path):
    assert list(listed(tmp_path, "My clips,\na.wav,\nb.wav,Ann\n").id) == ["a", "b"]
    with pytest.raises(SpoofbenchError, match="line 1: 1 cells where 2"):
        listed(tmp_path, "a.wav\nb.wav real\nc.wav fake\n")


def test_typed_ids_leave_the_others_their_stems(tmp_path):
    assert list(listed(tmp_path, "id,path\nb,x/a.wav\n,y/a.wav\n").id) == ["b", "a"]


def test_columns_that_release_1_carried_along_still_decide_nothing(tmp_path):
    clips = listed(tmp_path, "utt_id,key,file,path,fake\nu1,k1,b.wav,a.wav,1\n")
    assert (clips.id[0], clips.key[0], clips.file[0], "label" in clips) == (
        "a",
        "k1",
        "b.wav",
        False,
    )


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("file,audio\na.wav,b.wav\n", {}, "'file', 'audio' could each be the path"),
        ("file,key,cm-label\na.wav,real,fake\n", {}, "could each be the label"),
        ("id,label\na,real\n", {}, "no column of audio files"),
        ("path\na.wav\n", {"root": "absent"}, "'root' absent is not a folder"),
        ("path,start,end\na.wav,0,1\n", {"cut": ["strat", "end"]}, "Did you mean 'start'"),
        ("path,a,b\na.wav,0,1\na.wav,2,0:03\n", {"cut": ["a", "b"]}, "line 3: a clip from '2'"),
    ],
)
def test_an_unclear_table_is_refused(tmp_path, text, settings, message):
    with pytest.raises(SpoofbenchError, match=message):
        listed(tmp_path, text, **settings)


def test_a_workbook_is_refused(tmp_path):
    (tmp_path / "t.xlsx").write_bytes(zip_of({"xl/workbook.xml": b"<workbook/>"}))
    with pytest.raises(SpoofbenchError, match="a workbook as 'CSV UTF-8'"):
        Table(kind="table", path=str(tmp_path / "t.xlsx")).list_clips([])


def test_root_is_suggested_and_stands_for_the_start_of_foreign_paths(workdir):
    write_wav("data/audio/real/a.wav", voice(1))
    (workdir / "data/clips.csv").write_text("path,label\nreal/a.wav,real\n")
    with pytest.raises(SpoofbenchError, match=r"(?s)no such file.*'root'"):
        run_in_process(small_config(noise=None, conditions=[]), ["splits"])
    for typed in ("real/a.wav", "/gone/real/a.wav", "C:\\gone\\audio\\real\\a.wav"):
        for root in ("audio", "data/audio", workdir / "data/audio"):
            (file,) = listed(workdir / "data", f"path\n{typed}\n", root=str(root))["_file"]
            assert (workdir / file).samefile("data/audio/real/a.wav")


@pytest.mark.parametrize(
    ("name", "bonafide", "spoof"),
    [
        ("dfadd", 755, 3000),
        ("fake_or_real", 2264, 2264),
        ("in_the_wild", 19_963, 11_816),
        ("sonar", 2274, 1674),
    ],
)
def test_the_arenas_protocols_are_keys_and_corpora(real_data, tmp_path, name, bonafide, spoof):
    path = real_data / "arena" / f"{name}.csv"
    corpus = Table(kind="table", path=str(path), root=str(tmp_path)).list_clips([]).clips
    key = read_key(path).clips
    assert key.label.value_counts().to_dict() == {"bonafide": bonafide, "spoof": spoof}
    assert dict(zip(corpus.id, corpus.label, strict=True)) == dict(
        zip(key.id, key.label, strict=True)
    )
    assert list(corpus["_file"]) == [f"{tmp_path}/{clip}.wav" for clip in corpus.id]


def test_a_change_of_cut_or_channel_decodes_again(workdir):
    left, right = voice(1, 2), voice(2, 2)
    write_wav("a.wav", np.c_[left, right])

    def built(rows, **settings):
        (workdir / "t.csv").write_text(f"path;from;to\n{rows}")
        corpus = {"kind": "table", "path": "t.csv", "cut": ["From", "To"], **settings}
        run_in_process({"benchmarks": [{"name": "b", "corpus": corpus}]}, ["splits"])
        layout.lock("b").unlink()
        return {name: samples.tolist() for name, samples in stored_audio("clean").items()}

    assert built("a.wav;0;0,5\n", channel=0) == {"a_0-0.5": left[:8000].tolist()}
    assert built("a.wav;0;0,5\n", channel=1) == {"a_0-0.5": right[:8000].tolist()}
    corpus = {"kind": "table", "path": "t.csv", "cut": ["from", "to"], "channel": 0}
    for end in (1, 2):
        (workdir / "t.csv").write_text(f"id,path,from,to\nx,a.wav,0,{end}\n")
        run_in_process({"benchmarks": [{"name": "b", "corpus": corpus}]}, ["splits"])
        layout.lock("b").unlink()
        assert np.array_equal(stored_audio("clean")["x"], left[: 16_000 * end])


def write_ring():
    room = np.zeros((2000, 3))
    room[[100, 104, 109], [0, 1, 2]] = 0.9
    write_wav("rooms/ring.wav", room)
    return {"kind": "folder", "path": "rooms"}


def test_doubtful_audio_is_kept_and_each_warning_names_its_remedy(workdir, capsys):
    write_wav("a.wav", voice(2) + 6000)
    (workdir / "t.csv").write_text("id,path\nx,a.wav\ny,a.wav\n")
    remedy = [{"highpass": {"cutoff_hz": 20}}, {"noise": {"source": "white", "snr_db": 0}}]
    config = small_config(
        corpus={"kind": "table", "path": "t.csv"},
        impulse_responses=write_ring(),
        for_mixer="impulse_responses",
        noise=None,
        clip=None,
        conditions=[{"name": "mended", "chain": remedy}],
    )
    run_in_process(config, ["splits"])
    assert np.array_equal(stored_audio("clean")["x"], voice(2) + 6000)
    warnings = [line for line in capsys.readouterr().err.splitlines() if line[:9] == "Warning: "]
    assert len(warnings) == 3
    for setting in ("'cut: [start, end]'", "'channel: 0'", "'highpass"):
        assert any(setting in line for line in warnings)
    speech, heard = (x[4000:12_000].astype(float) for x in (voice(2), stored_audio("mended")["x"]))
    assert abs(10 * np.log10(speech.var() / (heard - speech).var())) < 2.5


@pytest.mark.long
def test_stretches_channels_and_protocols_through_snakemake(workdir):
    speech = voice(1, 2)
    write_wav("audio/a.wav", np.c_[speech, -speech])
    (workdir / "t.csv").write_text("id,file,start,end\nx,a.wav,0,1\ny,a.wav,1,2\n")
    cut = {"kind": "table", "path": "t.csv", "root": "audio", "channel": 0}
    rooms = write_ring() | {"channel": 0}
    with serving() as server:
        published = asvspoof2021_la().served(server)
        benchmarks = [
            {"name": "b", "corpus": cut, "impulse_responses": rooms, "conditions": ["reverb"]},
            {"name": "p", "corpus": published},
        ]
        targets = [layout.manifest("b", "test", "reverb")]
        result = run_workflow(workdir, {"benchmarks": benchmarks}, "download", *targets)
    assert [name[:7] for name, _ in server.requests] == ["LA-keys", "ASVspoo"]
    assert any(job.startswith("protocols/") for job in result.jobs)
    assert "Warning" not in result.stdout
    # One microphone's response is a single impulse, which leaves speech as it is.
    heard = stored_audio("reverb")
    assert np.abs(np.r_[heard["x"], heard["y"]] - speech).max() <= 1
    assert not manifest("reverb")[["source_channel", "reverb_channel"]].any(axis=None)


def test_ids_do_not_take_in_the_folder_that_the_table_lies_in(tmp_path):
    rows = "path,label\nreal/one.wav,real\n{}.wav,fake\n"
    with pytest.raises(SpoofbenchError, match=r"t\.csv mixes absolute and relative paths"):
        listed(tmp_path, rows.format("/data/fake/one"))
    assert list(listed(tmp_path, rows.format("/data/fake/two")).id) == ["one", "two"]
    assert list(listed(tmp_path, rows.format(tmp_path / "fake/one")).id) == ["real/one", "fake/one"]
