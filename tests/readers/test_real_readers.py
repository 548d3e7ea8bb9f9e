"""Each export, opened by the library that it is for. Run by `make test-readers`."""

import io
import shutil
from importlib import import_module

import numpy as np
import pytest
import soundfile

from spoofbench import TrainingMixer, open_split
from spoofbench.cli import main
from spoofbench.store import shards
from spoofbench.store.export_names import export_id
from support.stored_splits import (
    AWKWARD_IDS,
    SEGMENTS,
    features_of,
    label_of,
    samples_of,
    store_features,
    store_split,
)

pytestmark = pytest.mark.torch
IDS = sorted(AWKWARD_IDS)
BY_NAME = {export_id(clip_id): clip_id for clip_id in IDS}


@pytest.fixture
def export(workdir):
    store_split(workdir, IDS, segments=SEGMENTS, snr_db=None)
    store_split(workdir, IDS, condition="snr_0db", segments=SEGMENTS, snr_db=0.0)
    # As from another corpus: other columns, and no labels.
    store_split(workdir, ["x"], split="train", label=None, source_codec="mp3")

    def run(line):
        out = workdir / "my exports"
        assert main(["export", *line.split(), "--out", str(out)]) == 0
        return out

    return run


def decode(data):
    return soundfile.read(io.BytesIO(data), dtype="int16")[0]


def load_with_datasets(folder, config, cache):
    datasets = import_module("datasets")
    loaded = datasets.load_dataset(str(folder), config, cache_dir=str(cache))
    audio = loaded["test"].features["audio"]
    assert (type(audio), audio.sampling_rate) == (datasets.Audio, 16_000)
    return loaded.cast_column("audio", datasets.Audio(decode=False))


@pytest.mark.parametrize(
    ("inner", "config", "condition"),
    [("", None, "clean"), ("", "snr_0db", "snr_0db"), ("test/snr_0db", None, "snr_0db")],
)
def test_datasets(export, workdir, inner, config, condition):
    folder = export("huggingface --split train test") / inner
    loaded = load_with_datasets(folder, config, workdir / "cache")
    for clip_id, row in zip(IDS, loaded["test"], strict=True):
        assert (row["id"], row["label"], row["segments"]) == (clip_id, label_of(clip_id), SEGMENTS)
        assert np.array_equal(decode(row["audio"]["bytes"]), samples_of(clip_id, condition))
    if condition == "clean":
        assert [(row["source_codec"], row["label"]) for row in loaded["train"]] == [("mp3", None)]


def test_datasets_does_not_serve_a_replaced_export_from_its_cache(export, workdir):
    load_with_datasets(export("huggingface"), "clean", workdir / "cache")
    store_split(workdir, IDS, segments=SEGMENTS, snr_db=None, length=900)
    row = load_with_datasets(export("huggingface"), "clean", workdir / "cache")["test"][0]
    assert np.array_equal(decode(row["audio"]["bytes"]), samples_of(row["id"], length=900))


def test_lhotse(export):
    lhotse = import_module("lhotse")
    folder = export("lhotse --condition clean")
    recordings, supervisions, cuts = (
        lhotse.load_manifest(folder / f"{name}.jsonl.gz")
        for name in ("recordings", "supervisions", "cuts")
    )
    lhotse.validate_recordings_and_supervisions(recordings, supervisions, read_data=True)
    lhotse.validate(cuts, read_data=True)
    for clip_id, cut in zip(IDS, cuts, strict=True):
        (supervision,) = cut.supervisions
        assert (supervision.clip_id, supervision.label) == (clip_id, label_of(clip_id))
        assert np.array_equal(cut.load_audio()[0] * 32768, samples_of(clip_id))
        items = supervision.alignment["segments"]
        segments = [(item.symbol, round(item.end * 16_000)) for item in items]
        assert segments == [("bonafide", 400), ("spoof", 799)]


@pytest.mark.parametrize("audio", ["wav", "flac"])
def test_kaldiio(export, audio):
    if audio == "flac" and not shutil.which("flac"):
        pytest.skip("the pipes in wav.scp need the flac program")
    folder = export(f"kaldi --condition clean --audio {audio}")
    read = dict(import_module("kaldiio").load_scp(str(folder / "wav.scp")))
    assert set(read) == set(BY_NAME)
    for name, (rate, samples) in read.items():
        assert rate == 16_000
        assert np.array_equal(samples, samples_of(BY_NAME[name]))


def test_kaldi_directory_through_lhotse(export):
    lhotse = import_module("lhotse")
    folder = export("kaldi --condition clean")
    recordings, _, _ = lhotse.load_kaldi_data_dir(folder, 16_000)
    labels = lhotse.kaldi.load_kaldi_text_mapping(folder / "utt2label")
    assert labels == {name: label_of(clip_id) for name, clip_id in BY_NAME.items()}
    for name, clip_id in BY_NAME.items():
        assert recordings[name].num_samples == len(samples_of(clip_id))
    fakes = lhotse.SupervisionSet.from_rttm(folder / "rttm").filter(lambda s: s.speaker == "spoof")
    assert {(fake.recording_id, fake.start) for fake in fakes} == {(n, 0.025) for n in BY_NAME}


def test_webdataset(export):
    archives = [str(path) for path in export("webdataset --condition snr_0db").glob("*.tar")]
    samples = import_module("webdataset").WebDataset(archives, shardshuffle=False).decode()
    for clip_id, sample in zip(IDS, samples, strict=True):
        row = sample["json"]
        assert BY_NAME[sample["__key__"]] == row["id"] == clip_id
        assert (row["label"], row["segments"]) == (label_of(clip_id), SEGMENTS)
        assert np.array_equal(decode(sample["flac"]), samples_of(clip_id, "snr_0db"))


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_split_is_a_pytorch_dataset(workdir, start):
    store_split(workdir, IDS, length=800)
    loader = import_module("torch.utils.data").DataLoader(
        open_split("b"), batch_size=5, shuffle=True, num_workers=2, multiprocessing_context=start
    )
    rows = [row for batch in loader for row in zip(batch["id"], batch["audio"], strict=True)]
    assert sorted(clip_id for clip_id, _ in rows) == IDS
    for clip_id, audio in rows:
        assert np.array_equal(audio.numpy() * 32768, samples_of(clip_id, length=800))


def test_pytorch_takes_our_order_and_padding(workdir):
    store_split(workdir, IDS)
    store_features(workdir)
    split = open_split("b", features="logmel")
    order = split.positions("shuffled", seed=3)
    loader = import_module("torch.utils.data").DataLoader(
        split, batch_size=len(IDS), sampler=order, collate_fn=split.collate, num_workers=2
    )
    (batch,) = loader
    assert batch["id"] == [IDS[position] for position in order]
    for clip_id, values, frames in zip(
        batch["id"], batch["features"], batch["num_frames"], strict=True
    ):
        assert np.array_equal(values[:frames], features_of(clip_id))


def test_the_mixer_gives_pytorch_the_same_batches_with_any_number_of_workers(workdir):
    store_split(workdir, IDS, "train", length=800)
    mixer = TrainingMixer("b", steps={"mixed": {"source": "pink", "share": 0.5}})
    epoch = mixer.epoch(open_split("b", "train"), 1)
    loader = import_module("torch.utils.data").DataLoader
    alone, shared = (list(loader(epoch, batch_size=4, num_workers=count)) for count in (0, 2))
    assert 0 < sum(batch["noisy"].sum() for batch in alone) < len(IDS)
    for first, second in zip(alone, shared, strict=True):
        assert all(first[name].equal(second[name]) for name in ("audio", "noisy", "target"))


def rows_by_duckdb(path, _cache):
    return import_module("duckdb").read_parquet(str(path)).fetchall()


def rows_by_polars(path, _cache):
    return import_module("polars").read_parquet(path).rows()


def rows_by_datasets(path, cache):
    loaded = import_module("datasets").Dataset.from_parquet(str(path), cache_dir=str(cache))
    return [row.values() for row in loaded]


@pytest.mark.parametrize("read", [rows_by_duckdb, rows_by_polars, rows_by_datasets])
@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("bins", [1, 128])
def test_other_readers_of_parquet_open_our_feature_shards(tmp_path, read, dtype, bins):
    if read is rows_by_duckdb and dtype == "float16":
        pytest.skip("DuckDB reads no float16 that is split by byte, whoever wrote it")
    rng, path = np.random.default_rng(0), tmp_path / "0-of-1.parquet"
    clips = {f"é{n}": rng.normal(size=(n % 9, bins)).astype(dtype) for n in range(300)}
    with shards.feature_writer(path, lambda frames: frames, dtype, bins, {}) as add:
        for name, frames in clips.items():
            add(name, frames, "")
    expected = [[name, len(frames), frames.tolist()] for name, frames in clips.items()]
    assert list(map(list, read(path, tmp_path / "cache"))) == expected
