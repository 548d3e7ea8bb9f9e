"""Kaldi, Lhotse and NeMo corpora, and reading back what we export."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spoofbench.audio.recording import UnreadableAudio
from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.corpora import parse_corpus
from spoofbench.corpora.manifests.kaldi import read_table
from support.clips import RATE, make_corpus, manifest, small_config, voice, write_wav
from support.miniatures_packing import tar_of
from support.parquet_sets import parquet_of
from support.runs import run_in_process

LEFT, RIGHT = voice(1, 2), voice(2, 2)
STEREO = {
    "id": "talk",
    "sources": [{"type": "file", "channels": [3, 4], "source": "wav/stereo.wav"}],
    "duration": 2.0,
}
MONO = {
    "id": "mono",
    "sources": [{"type": "command", "channels": [0], "source": "sph2pipe -f wav 'wav/a b.wav'"}],
    "duration": 2.0,
}


@pytest.fixture(autouse=True)
def recordings(workdir):
    write_wav("recipe/wav/a b.wav", LEFT)
    write_wav("recipe/wav/stereo.wav", np.stack([LEFT, RIGHT], axis=1))


def write(files):
    for name, content in files.items():
        text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
        path = Path("recipe/data", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())


def read(kind, files, name="", **settings):
    """The rows by id, each with its `samples`."""
    write(files)
    corpus = parse_corpus({"kind": kind, "path": f"recipe/data/{name}", **settings})
    rows = corpus.list_clips([]).clips.to_dict("records")
    return {
        row["id"]: {**row, "samples": (corpus.load(row, 10).samples * 32768).tolist()}
        for row in rows
    }


def test_swapped_labels_are_found_before_real_clips_lose_their_attack():
    rows = [
        {"id": f"u{n}", "audio_filepath": "wav/a b.wav", "label": n, "attack": attack}
        for n, attack in enumerate(["-", "A01"])
    ]
    with pytest.raises(SpoofbenchError, match="every bona fide clip has an attack"):
        read("nemo", {"m.json": rows}, "m.json", labels={0: "spoof", 1: "bonafide"})


def test_kaldi_segments_tables_and_a_decoding_pipe():
    files = {
        "wav.scp": "\ufeffr1 /usr/bin/flac -c -d -s 'wav/a b.wav' |\r\nr2\twav/a b.wav\r\n\r\n",
        "segments": "u1 r1 0.25 1\nu2 r2 1.5 -1\n",
        "utt2spk": "u1 ann\nu2 bo\n",
        "spk2gender": "ann f\nbo m\n",
        "utt2label": "u2 fake\nu1 Genuine\n",
        "text": "u1 two  words\n",
    }
    rows = read("kaldi", files)
    assert rows["u1"]["samples"] == LEFT[RATE // 4 : RATE].tolist()
    assert rows["u2"]["samples"] == LEFT[RATE * 3 // 2 :].tolist()
    columns = ("label", "speaker", "gender", "text", "split")
    assert [rows["u1"][name] for name in columns] == ["bonafide", "ann", "f", "two  words", "test"]
    assert [rows["u2"][name] for name in columns] == ["spoof", "bo", "m", "-", "test"]


@pytest.mark.parametrize(
    "command",
    [
        "ffmpeg -threads 1 -i wav/stereo.wav -ar 16000 -map_channel 0.0.1  -f wav pipe:1",
        "sox wav/stereo.wav -t wav -r 16k -b 16 - remix 2",
        "sph2pipe -f wav -p -c 2 wav/stereo.wav",
        "ffmpeg -y -i wav/stereo.wav -af 'pan=mono|c0=c1' -f wav -ab 16 -ac 1 - 2>/dev/null",
        "cat wav/stereo.wav | sox -R -twav - -b16 -t wav - remix 2 rate -v 22.05k",
    ],
)
def test_a_pipe_may_choose_a_channel(command):
    assert read("kaldi", {"wav.scp": f"u {command} |"})["u"]["samples"] == RIGHT.tolist()


def test_kaldi_takes_a_channel_and_cuts_a_segment_that_overruns_by_up_to_half_a_second():
    files = {
        "wav.scp": "r wav/stereo.wav\nright sox wav/stereo.wav -t wav - remix 2 |",
        "segments": "a r 0 1 0\nb r 1 2.49 1\nc right 1 -1.00 0",
    }
    rows = read("kaldi", files)
    assert rows["a"]["samples"] == LEFT[:RATE].tolist()
    assert rows["b"]["samples"] == rows["c"]["samples"] == RIGHT[RATE:].tolist()
    for times in ("1 2.51", "2.1 2.2", "2.1 -1"):
        with pytest.raises(UnreadableAudio, match="its file lasts 2 s"):
            read("kaldi", {"segments": f"a r {times} 0"})


@pytest.mark.parametrize(
    ("times", "first", "last"),
    [
        ({"duration": 1}, 0, RATE),
        ({"duration": 1.96}, 0, 2 * RATE),
        ({"duration": 60}, 0, 2 * RATE),
        ({"duration": None}, 0, 2 * RATE),
        ({"offset": 0.5, "duration": None}, RATE // 2, 2 * RATE),
        ({"offset": 0.5, "duration": 0}, RATE // 2, 2 * RATE),
        ({"offset": 0.5}, RATE // 2, 2 * RATE),
    ],
)
def test_nemo_reads_its_duration_unless_that_is_the_rounded_length(times, first, last):
    (row,) = read(
        "nemo", {"m.json": [{"audio_filepath": "wav/a b.wav", **times}]}, "m.json"
    ).values()
    assert row["samples"] == LEFT[first:last].tolist()


def test_kaldi_clips_that_are_their_own_speakers_have_none():
    assert "speaker" not in read("kaldi", {"wav.scp": "u wav/a b.wav", "utt2spk": "u u"})["u"]


@given(st.dictionaries(st.text("aZ0-é/", min_size=1), st.text("a |\t'").map(str.strip)))
def test_a_kaldi_table_keeps_the_rest_of_each_line(table):
    write({"table": "".join(f"{key} {value}\n" for key, value in table.items())})
    assert {key: each[0] for key, each in read_table(Path("recipe/data/table")).items()} == table


def test_nemo_takes_a_manifest_per_split():
    line = {"audio_filepath": "wav/a b.wav", "duration": 0.2, "label": 1, "speaker": 7, "x": None}
    files = {"train.json": [line], "eval.json": [line | {"offset": 0.1, "label": 0}]}
    paths = {"train": "recipe/data/train.json", "test": "recipe/data/eval.json"}
    rows = read("nemo", files, path=paths, labels={1: "spoof", 0: "bonafide"})
    assert rows["a b"]["samples"] == LEFT[:3200].tolist()
    assert rows["a b_0.1-0.3"]["samples"] == LEFT[1600:4800].tolist()
    assert [(row["split"], row["label"], row["speaker"]) for row in rows.values()] == [
        ("train", "spoof", "7"),
        ("test", "bonafide", "7"),
    ]


def test_paths_through_a_training_folder_need_a_split():
    lines = [{"audio_filepath": f"/{name}/{name}.wav"} for name in ("train", "test")]
    write({"all.json": lines, "named.json": [line | {"split": "dev"} for line in lines]})

    def splits(path, **settings):
        corpus = parse_corpus({"kind": "nemo", "path": path, **settings}).resolved()
        return set(corpus.list_clips([]).clips["split"])

    with pytest.raises(SpoofbenchError, match=r"all\.json names no splits, .* folders test, train"):
        splits("recipe/data/all.json")
    assert splits({"test": "recipe/data/all.json"}) == {"test"}
    assert splits("recipe/data/all.json", columns={"split": False}) == {"test"}
    assert splits("recipe/data/named.json") == {"dev"}


def supervision(name, recording, start, duration, channel, label):
    times = {"start": start, "duration": duration, "channel": channel}
    return {"id": name, "recording_id": recording, **times, "custom": {"label": label}}


def cut(*supervisions, **changes):
    whole = {"id": "c", "start": 0, "duration": 2.0, "channel": 0, "type": "MonoCut"}
    return {**whole, "recording": MONO, "supervisions": list(supervisions), **changes}


def test_lhotse_supervisions_take_their_own_channel():
    files = {
        "x_recordings_dev.jsonl.gz": [STEREO, MONO],
        "x_supervisions_dev.jsonl.gz": [
            supervision("a", "talk", 0.5, 1, 3, "real") | {"speaker": "ann"},
            supervision("b", "talk", 0, 2, 4, "fake"),
            supervision("c", "mono", 0, 2, 0, "fake"),
        ],
    }
    rows = read("lhotse", files)
    assert rows["a"]["samples"] == LEFT[RATE // 2 : RATE * 3 // 2].tolist()
    assert rows["b"]["samples"] == RIGHT.tolist()
    assert rows["c"]["samples"] == LEFT.tolist()
    assert (rows["a"]["label"], rows["a"]["speaker"]) == ("bonafide", "ann")
    assert set(read("lhotse", {}, "x_recordings_dev.jsonl.gz", label="spoof")) == {"talk", "mono"}


REAL, FAKE = (supervision(label, "mono", 0, 1, 0, label) for label in ("real", "fake"))
SHAR = {"sources": [{"type": "shar", "channels": [0], "source": ""}]}
NEMO = {"audio_filepath": "wav/a b.wav"}


@pytest.mark.parametrize(
    ("kind", "files", "message"),
    [
        ("kaldi", {}, "wav.scp cannot be read"),
        ("kaldi", {"wav.scp": "u touch ran |"}, "line 1: the command 'touch ran' .*never run"),
        ("kaldi", {"wav.scp": "u sox a.wav -t wav - speed 0.9 |"}, "may do more than decode"),
        ("kaldi", {"wav.scp": "u sox a.wav -r 8000 -t wav - |"}, "may do more than decode"),
        ("kaldi", {"wav.scp": "u sox -r 16000 a.wav -t wav - |"}, "may do more than decode"),
        ("kaldi", {"wav.scp": "u sox -t raw a.pcm -t wav - |"}, "may do more than decode"),
        ("kaldi", {"wav.scp": "u cat a.wav | sox - -t wav - vol 2 |"}, "may do more than decode"),
        ("kaldi", {"wav.scp": "u ffmpeg -ss 3 -i a.wav -f wav - |"}, "may do more than decode"),
        ("kaldi", {"wav.scp": "r a.wav", "segments": "u r 0 1 A"}, "'A', is the channel"),
        ("kaldi", {"wav.scp": "r sox a.wav -c 1 - |", "segments": "u r 0 1 1"}, "gives only 0"),
        ("lhotse", {"cuts.000000.jsonl": [cut(recording=MONO | SHAR)]}, "Shar.*recording.000000"),
        ("kaldi", {"wav.scp": "u raw.1.ark:12"}, "inside an .ark"),
        ("kaldi", {"wav.scp": "u a.wav\nu b.wav"}, "line 2: u is on .*line 1 too"),
        ("kaldi", {"wav.scp": "u a.wav", "utt2label": "v real"}, "utt2label lists v"),
        ("kaldi", {"wav.scp": "u a.wav\nv b.wav", "utt2label": "u real"}, "line 2: '' is not a"),
        ("kaldi", {"wav.scp": "r a.wav", "segments": "u x 0 1"}, "a recording of wav.scp"),
        ("kaldi", {"wav.scp": "r a.wav", "segments": "u r 2 1"}, "from '2' to '1'"),
        ("lhotse", {"cuts.jsonl": [cut(REAL, FAKE)]}, "'real fake' is not a known label"),
        ("lhotse", {"cuts.jsonl": [cut(type="MixedCut")]}, "is mixed.*save_audios"),
        ("lhotse", {"cuts.jsonl": [cut(recording=MONO | {"transforms": [1]})]}, "would transform"),
        ("lhotse", {"cuts.jsonl": [cut(channel=1)]}, "not one channel, or all, of one file"),
        ("lhotse", {"cuts.jsonl": [cut(start="x")]}, "line 1 is no cut"),
        ("lhotse", {"cuts_a.jsonl": [], "cuts_b.jsonl": []}, "Name one as 'path'"),
        ("lhotse", {"supervisions.jsonl": [REAL]}, "Put their recordings beside it"),
        ("nemo", {"m.json": ""}, "lists no clips"),
        ("nemo", {"m.json": json.dumps([NEMO], indent=1)}, "line 1 is no JSON object"),
        ("nemo", {"m.json": [{"audio": "a.wav"}]}, "has no 'audio_filepath'"),
        ("nemo", {"m.json": [NEMO | {"offset": 1, "duration": "x"}]}, "line 1: a clip from 1"),
        ("nemo", {"m.json": [NEMO, NEMO]}, "'a b' is the id of both"),
        ("nemo", {"m.json": [NEMO | {"label": 1}]}, "Say what each means in the corpus's 'labels'"),
    ],
)
def test_bad_input_is_explained(kind, files, message):
    with pytest.raises(SpoofbenchError, match=message):
        read(kind, files, "m.json" * (kind == "nemo"))


def test_a_shar_folder_with_a_field_of_its_own_goes_through_the_workflow():
    for shard, (name, samples, label) in enumerate([("a.1", LEFT, "real"), ("b", RIGHT, "fake")]):
        write({f"cuts.00000{shard}.jsonl.gz": [cut(id=name, recording=MONO | SHAR)]})
        write({f"label.00000{shard}.jsonl.gz": [{"cut_id": name, "label": label}]})
        write_wav("clip.wav", samples)
        members = {f"{name}.wav": Path("clip.wav").read_bytes(), f"{name}.json": b"{}"}
        Path(f"recipe/data/recording.00000{shard}.tar").write_bytes(tar_of(members, "w"))
    rows = read("lhotse", {})
    assert [row["samples"] for row in rows.values()] == [LEFT.tolist(), RIGHT.tolist()]
    corpus = {"kind": "lhotse", "path": "recipe/data"}
    run_in_process({"benchmarks": [{"name": "b", "corpus": corpus}]}, ["splits"])
    assert manifest("clean")[["id", "label"]].to_numpy().tolist() == [
        ["a.1", "bonafide"],
        ["b", "spoof"],
    ]


@pytest.mark.parametrize("kind", ["nemo", "kaldi", "parquet"])
def test_labels_and_splits_under_other_names_are_found_or_asked_about(kind):
    def listed(**fields):
        rows = [{"id": str(n)} | {name: fields[name][n] for name in fields} for n in range(2)]
        write({"m.json": [NEMO | row for row in rows], "wav.scp": "0 a.wav\n1 b.wav"})
        write({f"utt2{name}": "0 {}\n1 {}".format(*fields[name]) for name in fields})
        Path("recipe/data/a.parquet").write_bytes(parquet_of([r | {"audio": b"x"} for r in rows]))
        corpus = parse_corpus({"kind": kind, "path": "recipe/data/" + "m.json" * (kind == "nemo")})
        return corpus.resolved().list_clips([]).clips[["label", "split"]].to_numpy().tolist()

    found = listed(origin=["Real", "Fake"], finetuning=["Train", "Test"])
    assert found == [["bonafide", "train"], ["spoof", "test"]]
    with pytest.raises(SpoofbenchError, match="'origin' holds real, tts, and may be the label"):
        listed(origin=["real", "tts"])


def test_paths_that_fit_two_folders_need_a_root():
    write_wav("wav/a b.wav", RIGHT)
    with pytest.raises(SpoofbenchError, match="Name the right folder as the corpus's 'root'"):
        read("nemo", {"m.json": [NEMO]}, "m.json")
    assert read("nemo", {}, "m.json", root="recipe")["a b"]["samples"] == LEFT.tolist()


def test_our_exports_read_back_as_the_same_clips(workdir):
    table = make_corpus(workdir, 6)
    table.assign(split=["train", *["test"] * 5]).to_csv("data/clips.csv", index=False)
    formats = [{"format": "huggingface", "splits": ["train", "test"]}, "kaldi", "lhotse"]
    run_in_process(small_config() | {"exports": formats}, ["export"])
    (top,) = {path.parent for path in Path("results/b").rglob("huggingface")}
    corpora = {
        "parquet": {"path": f"{top}/huggingface", "subset": "snr_10db"},
        "kaldi": {"path": f"{top}/kaldi_wav/test/snr_10db"},
        "lhotse": {"path": f"{top}/lhotse/test/snr_10db"},
    }
    benchmarks = [{"name": kind, "corpus": {"kind": kind, **corpora[kind]}} for kind in corpora]
    run_in_process({"benchmarks": benchmarks}, ["splits"])
    same = ["id", "label", "speaker", "attack", "pcm_sha256"]
    for kind in corpora:
        assert manifest("clean", name=kind)[same].equals(manifest("snr_10db")[same])
    clean = parse_corpus({"kind": "parquet", "path": f"{top}/huggingface"}).list_clips([]).clips
    assert clean.value_counts(["split", "corpus_condition"]).to_dict() == {
        ("test", "clean"): 5,
        ("train", "clean"): 1,
    }


def test_half_of_a_character_in_a_field_stays_as_it_was_typed():
    files = {"m.json": [{"audio_filepath": "wav/a b.wav", "text": "cut \ud83d"}]}
    assert read("nemo", files, "m.json")["a b"]["text"] == r"cut \ud83d"
