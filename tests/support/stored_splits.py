"""Manifests and shards written directly, for tests of what reads them."""

import numpy as np
import pyarrow as pa

from spoofbench.audio.pcm import pcm_sha256
from spoofbench.base import seeds
from spoofbench.store import layout, shards, storage
from support.clips import write_shard

RATE = 16_000
BINS = 5
AWKWARD_IDS = [
    "../../escaped",
    "/rooted",
    "..",
    "a.b.c",
    "a/b",
    "a%2Fb",
    "two words",
    "line\nbreak",
    'it\'s "$HOME"; `x` |',
    "=1+1",
    "-rf",
    "007",
    "NA",
    "José/声",
    "long" * 90 + "1",
    "long" * 90 + "2",
]
SEGMENTS = [
    {"start": 0, "end": 400, "class_id": 0, "source_id": "a", "source_offset": 7, "gain": 0.5},
    {"start": 400, "end": 799, "class_id": 2, "source_id": "b", "source_offset": 0, "gain": 1.0},
]


def samples_of(clip_id, condition="clean", length=None):
    rng = seeds.generator(clip_id, condition)
    return rng.integers(-6000, 6000, length or rng.integers(800, 1600), dtype=np.int16)


def features_of(clip_id, dtype="float32"):
    rng = seeds.generator(clip_id, "features")
    return rng.normal(size=(rng.integers(1, 9), BINS)).astype(dtype)


def label_of(clip_id):
    return "spoof" if seeds.shard_of(f"label {clip_id}", 2) else "bonafide"


def store_split(
    root, ids, split="test", condition="clean", *, benchmark="b", shard_count=3, length=None, **more
):
    """`more` are manifest columns: a value, or a function of the id. Returns the rows."""
    rows = []
    for shard in range(shard_count):
        # Not in the order of the ids, which readers must not count on.
        own = sorted((i for i in ids if seeds.shard_of(i, shard_count) == shard), key=seeds.digest)
        clips = [(clip_id, samples_of(clip_id, condition, length)) for clip_id in own]
        name = layout.shard_name(shard, shard_count)
        write_shard(root / layout.audio(benchmark, split, condition, name), clips, RATE)
        for row, (clip_id, samples) in enumerate(clips):
            rows.append(
                {
                    "id": clip_id,
                    "label": label_of(clip_id),
                    "speaker": f"speaker {seeds.shard_of(clip_id, 4)}",
                    "attack": "A07" if label_of(clip_id) == "spoof" else "-",
                    "language": "-",
                    "condition": condition,
                    "sample_rate": RATE,
                    "num_samples": len(samples),
                    "pcm_sha256": pcm_sha256(samples),
                    "shard": shard,
                    "row": row,
                    "output_gain": 1.0,
                    **{key: got(clip_id) if callable(got) else got for key, got in more.items()},
                }
            )
    rows.sort(key=lambda row: row["id"])
    storage.write_table(
        root / layout.manifest(benchmark, split, condition), storage.table_from_rows(rows)
    )
    return rows


def store_features(root, dtype="float32", group_clips=4):
    """`logmel` for the clean test split of benchmark `b`."""
    frame = pa.list_(pa.type_for_alias(dtype), BINS)
    schema = pa.schema({"id": pa.string(), "num_frames": pa.int32(), "features": pa.list_(frame)})
    for shard in layout.shards_in(root / layout.audio_folder("b", "test", "clean")):
        ids = [clip_id for clip_id, _ in shards.iter_flac(shard)]
        values = [features_of(clip_id, dtype) for clip_id in ids]
        columns = [ids, list(map(len, values)), list(map(list, values))]
        path = root / layout.features("b", "logmel", "test", "clean", shard.stem)
        with storage.parquet_writer(path, schema) as writer:
            if ids:
                writer.write_table(pa.table(columns, schema=schema), group_clips)
