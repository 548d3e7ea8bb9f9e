import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow.parquet as pq
import pytest

from spoofbench import SpoofbenchError, open_split
from spoofbench.api import feature_reader
from spoofbench.api import split as split_module
from spoofbench.audio.pcm import pcm_sha256
from spoofbench.store import layout, shards
from support.stored_splits import (
    AWKWARD_IDS,
    BINS,
    features_of,
    label_of,
    samples_of,
    store_features,
    store_split,
)

IDS = sorted([*AWKWARD_IDS, *(f"clip{number}" for number in range(30))])
AUDIO = layout.audio_folder("b", "test", "clean")


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "ROW_GROUP_CLIPS", 5)
    store_split(tmp_path, IDS)
    store_features(tmp_path)
    return tmp_path


@pytest.fixture
def group_reads(monkeypatch):
    reads = []
    read = pq.ParquetFile.read_row_group

    def counted(file, group, *arguments, **options):
        reads.append(group)
        return read(file, group, *arguments, **options)

    monkeypatch.setattr(pq.ParquetFile, "read_row_group", counted)
    return reads


def assert_right(clip):
    assert clip["label"] == label_of(clip["id"])
    assert clip["audio"].dtype == np.float32
    assert np.array_equal(clip["audio"] * 32768, samples_of(clip["id"]))
    assert np.array_equal(clip["features"], features_of(clip["id"]))


def test_positions_ids_iteration_and_manifest_agree(root, monkeypatch):
    monkeypatch.setattr(split_module, "READ_AHEAD_SAMPLES", 10_000)
    split = open_split("b", "test", "clean", root, "logmel")
    assert (len(split), split.sample_rate) == (len(IDS), 16_000)
    assert list(split.manifest["id"]) == IDS == [clip["id"] for clip in split]
    for position, clip in enumerate(split):
        for same in (
            clip,
            split[np.int64(position)],
            split[position - len(IDS)],
            split[clip["id"]],
        ):
            assert same["id"] == IDS[position]
            assert_right(same)
    assert "007" in split
    assert "7" not in split
    with pytest.raises(KeyError, match="no clip '7'"):
        split["7"]
    with pytest.raises(IndexError):
        split[len(IDS)]


def test_audio_is_read_without_its_row_group(tmp_path, group_reads):
    ids = [f"{number:03d}" for number in range(300)]
    store_split(tmp_path, ids, shard_count=1, length=6000)
    split = open_split("b", root=tmp_path)
    for clip_id in ids:
        assert np.array_equal(split.stored_audio(clip_id)[1], samples_of(clip_id, length=6000))
    assert not group_reads


@pytest.mark.parametrize(
    "options", [{"compression": "zstd"}, {"use_dictionary": True}, {"write_batch_size": 2}]
)
def test_shards_with_other_pages_give_the_same_audio(root, options):
    plain = {"compression": "none", "use_dictionary": False, "data_page_size": 100}
    for shard in layout.shards_in(root / AUDIO):
        pq.write_table(pq.read_table(shard), shard, **plain | options)
    for clip in open_split("b", root=root, features="logmel"):
        assert_right(clip)


@pytest.mark.parametrize("order", ["id", "stored", "shuffled"])
def test_batches_hold_every_clip_once_with_its_length(root, order):
    batches = list(open_split("b", root=root, features="logmel").batches(10, order))
    assert [len(batch["id"]) for batch in batches] == [10, 10, 10, 10, 6]
    assert sorted(clip_id for batch in batches for clip_id in batch["id"]) == IDS
    for batch in batches:
        for row, clip_id in enumerate(batch["id"]):
            audio, padding = np.split(batch["audio"][row], [batch["num_samples"][row]])
            features = batch["features"][row, : batch["num_frames"][row]]
            label = batch["label"][row]
            assert_right({"id": clip_id, "label": label, "audio": audio, "features": features})
            assert not padding.any()


@pytest.mark.parametrize("features", [None, "logmel"])
def test_a_shuffle_follows_its_seed(root, features):
    split = open_split("b", root=root, features=features)
    assert split.positions("shuffled", 1) == split.positions("shuffled", np.int64(1))
    assert split.positions("shuffled", 1) != split.positions("shuffled", 2)


def test_iteration_reads_each_group_of_features_once_with_a_tiny_cache(
    root, group_reads, monkeypatch
):
    monkeypatch.setattr(feature_reader, "CACHE_BYTES", 1)
    split = open_split("b", root=root, features="logmel", audio=False)
    group_reads.clear()
    assert [set(clip) for clip in split] == [{"id", "label", "features"}] * len(IDS)
    files = layout.shards_in(root / layout.features_folder("b", "logmel", "test", "clean"))
    assert len(group_reads) == sum(pq.ParquetFile(path).num_row_groups for path in files)
    assert len(split._features._cache) == 1


def test_float16_features_keep_their_type_and_are_the_callers_own(root):
    store_features(root, "float16")
    split = open_split("b", root=root, features="logmel")
    split["007"]["features"][:] = 0
    assert split["007"]["features"].dtype == np.float16
    assert np.array_equal(split["007"]["features"], features_of("007", "float16"))


def test_unlabelled_clips_empty_shards_and_further_columns(tmp_path):
    store_split(tmp_path, ["x", "y"], shard_count=8, label=None, digit="07")
    split = open_split("b", root=tmp_path, columns=["digit"])
    assert not split.has_labels
    assert [(set(clip), clip["digit"]) for clip in split] == [({"id", "digit", "audio"}, "07")] * 2


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_workers_read_the_same_clips_from_another_folder(root, start, monkeypatch):
    monkeypatch.chdir(root)
    split = open_split("b", features="logmel")
    assert_right(split[0])
    monkeypatch.chdir(root.parent)
    with multiprocessing.get_context(start).Pool(2) as pool:
        clips = pool.map(split.__getitem__, range(len(split)))
    assert [clip["id"] for clip in clips] == IDS
    for clip in clips:
        assert_right(clip)


def test_threads_share_a_split_and_its_cache(root, monkeypatch):
    monkeypatch.setattr(feature_reader, "CACHE_BYTES", 3000)
    split = open_split("b", root=root, features="logmel")
    with ThreadPoolExecutor(8) as pool:
        for clip in pool.map(split.__getitem__, split.positions("shuffled") * 3):
            assert_right(clip)


def test_a_pickle_holds_no_cached_features_or_frame(root):
    split = open_split("b", root=root, features="logmel", audio=False)
    fresh = len(pickle.dumps(split))
    assert len(list(split)) == len(split.manifest)
    assert len(pickle.dumps(split)) < fresh + 100


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"benchmark": "bb"}, "no benchmark 'bb'. Did you mean 'b'"),
        ({"split": "eval"}, "no built split 'eval'. Known: test"),
        ({"condition": "Clean"}, "Did you mean 'clean'"),
        ({"features": "logmels"}, "Did you mean 'logmel'"),
        ({"columns": ["speakers"]}, "Did you mean 'speaker'"),
        ({"root": "nowhere"}, "holds no manifests"),
    ],
)
def test_a_wrong_name_gets_the_nearest(root, arguments, message):
    with pytest.raises(SpoofbenchError, match=message):
        open_split(**{"benchmark": "b", "root": root, **arguments})


def test_a_deleted_shard_is_named_and_features_still_open(root):
    layout.shards_in(root / AUDIO)[0].unlink()
    with pytest.raises(SpoofbenchError, match=r"lacks shard 0.*keep_audio"):
        open_split("b", root=root)
    assert len(list(open_split("b", root=root, features="logmel", audio=False))) == len(IDS)
    layout.shards_in(root / layout.features_folder("b", "logmel", "test", "clean"))[0].unlink()
    with pytest.raises(SpoofbenchError, match=r"lacks shard 0.*keep_audio"):
        open_split("b", root=root, features="logmel", audio=False)


def test_a_flipped_byte_is_reported(root):
    shard = layout.shards_in(root / AUDIO)[0]
    data = bytearray(shard.read_bytes())
    data[data.index(b"fLaC") + 500] ^= 1
    shard.write_bytes(data)
    with pytest.raises(SpoofbenchError, match=f"{shard.name} is damaged"):
        list(open_split("b", root=root))


def test_shards_that_the_manifest_does_not_describe_are_refused(root):
    manifest = root / layout.manifest("b", "test", "clean")
    stale = manifest.read_bytes()
    store_split(root, IDS[5:])
    store_features(root)
    manifest.write_bytes(stale)
    for options in ({}, {"features": "logmel", "audio": False}):
        with pytest.raises(SpoofbenchError, match="as the manifest describes it"):
            list(open_split("b", root=root, **options))


def compute_features(root, which=slice(None), top_hz=4000.0):
    for audio in layout.shards_in(root / AUDIO)[which]:
        path = root / layout.features("b", "logmel", "test", "clean", audio.stem)
        about = {"preset": "logmel", "range_hz": (20.0, top_hz)}
        with shards.feature_writer(path, lambda _: features_of("x"), "float32", BINS, about) as add:
            for clip_id, samples in shards.iter_audio(audio):
                add(clip_id, samples, pcm_sha256(samples))


def test_features_of_earlier_samples_are_refused(root):
    compute_features(root)
    assert len(list(open_split("b", root=root, features="logmel"))) == len(IDS)
    store_split(root, IDS, length=900)
    with pytest.raises(SpoofbenchError, match="as the manifest describes it"):
        open_split("b", root=root, features="logmel")[0]


def test_features_of_two_settings_are_not_mixed(root):
    compute_features(root)
    compute_features(root, slice(1), top_hz=8000.0)
    with pytest.raises(SpoofbenchError, match="other feature settings than"):
        list(open_split("b", root=root, features="logmel"))


def test_features_that_a_run_replaced_after_the_opening_are_refused(root, monkeypatch):
    monkeypatch.setattr(feature_reader, "CACHE_BYTES", 1)
    compute_features(root)
    split = open_split("b", root=root, features="logmel", audio=False)
    list(split)
    store_split(root, IDS, length=900)
    compute_features(root)
    with pytest.raises(SpoofbenchError, match="as the manifest describes it"):
        list(split)


def test_conditions_at_two_rates_are_not_one_split(root):
    store_split(root, IDS[:4], condition="dropped", sample_rate=8000)
    with pytest.raises(SpoofbenchError, match="built at several sample rates"):
        open_split("b", "test", ["clean", "dropped"], root)


def test_importing_the_package_loads_no_library():
    code = "import sys, spoofbench; print({'numpy', 'pyarrow', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
