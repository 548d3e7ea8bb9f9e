"""Shards: Parquet files with one row per clip, of 16-bit mono FLAC or of its features."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from spoofbench.audio import flac
from spoofbench.audio.pcm import Pcm
from spoofbench.store import storage
from spoofbench.store.digests import SamplesDigest
from spoofbench.store.feature_file import FeatureFile, Frames, feature_schema

AUDIO_TYPE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])
# A row group ends at either bound, so that memory does not grow with the shard or its clips.
ROW_GROUP_CLIPS = 256
ROW_GROUP_BYTES = 16_000_000


def audio_schema(sample_rate: int) -> pa.Schema:
    # With this, Hugging Face `datasets` reads the column as audio.
    features = {"audio": {"_type": "Audio", "sampling_rate": sample_rate}}
    return pa.schema(
        [("id", pa.string()), ("audio", AUDIO_TYPE)],
        metadata={"huggingface": json.dumps({"info": {"features": features}})},
    )


AddClip = Callable[[str, Pcm, str], None]
"""Takes a clip's id, its samples and their SHA-256."""


@contextmanager
def _in_row_groups(
    convert: Callable[[Pcm], Any],
    write_group: Callable[[list[str], list[Any]], None],
    digest: SamplesDigest,
) -> Iterator[AddClip]:
    """`convert` gives a clip's bytes or array."""
    ids: list[str] = []
    values: list[Any] = []
    size = 0

    def add(clip_id: str, samples: Pcm, sha256: str) -> None:
        nonlocal ids, values, size
        digest.add(clip_id, sha256)
        ids.append(clip_id)
        values.append(convert(samples))
        size += memoryview(values[-1]).nbytes
        if len(ids) == ROW_GROUP_CLIPS or size >= ROW_GROUP_BYTES:
            write_group(ids, values)
            ids, values, size = [], [], 0

    yield add
    if ids:
        write_group(ids, values)


def audio_about(sample_rate: int) -> dict[str, Any]:
    return {"sample_rate": sample_rate}


@contextmanager
def audio_writer(path: Path, sample_rate: int) -> Iterator[AddClip]:
    schema, about = audio_schema(sample_rate), audio_about(sample_rate)
    encode, digest = partial(flac.encode, sample_rate=sample_rate), SamplesDigest(about)

    def write_group(ids: list[str], files: list[bytes]) -> None:
        names = [f"{clip_id}.flac" for clip_id in ids]
        audio = pa.StructArray.from_arrays([files, names], fields=list(AUDIO_TYPE))
        writer.write_table(pa.table([ids, audio], schema=schema))

    with storage.parquet_writer(
        path, schema, about, compression="none", use_dictionary=False, write_statistics=["id"]
    ) as writer:
        with _in_row_groups(encode, write_group, digest) as add:
            yield add
        writer.add_key_value_metadata({storage.CONTENT_KEY: str(digest)})
    storage.remove_other_shardings(path)


@contextmanager
def feature_writer(
    path: Path, compute: Callable[[Pcm], Frames], dtype: str, bins: int, about: Mapping[str, Any]
) -> Iterator[AddClip]:
    """`compute` gives an array of `dtype`, and of the shape (frames, `bins`)."""
    schema, digest = storage.described(feature_schema(dtype, bins), about), SamplesDigest(about)
    with storage.atomic(path) as unfinished, unfinished.open("wb") as file:
        writer = FeatureFile(file, dtype)
        with _in_row_groups(compute, writer.write_group, digest) as add:
            yield add
        writer.write_footer(schema, {storage.CONTENT_KEY: str(digest)})
    storage.remove_other_shardings(path)


def iter_flac(path: Path, check_pages: bool = True) -> Iterator[tuple[str, bytes]]:
    """Each clip's id and FLAC file, one row group in memory at a time."""
    with storage.open_parquet(path, check_pages) as file:
        for group in range(file.num_row_groups):
            table = file.read_row_group(group, ["id", "audio.bytes"], use_threads=False)
            data = table["audio"].combine_chunks().field("bytes")
            yield from zip(table["id"].to_pylist(), data.to_pylist(), strict=True)


def rough_sample_count(path: Path) -> int:
    """An estimate: FLAC takes about one byte per sample."""
    return path.stat().st_size if path.is_file() else 0


def iter_audio(path: Path) -> Iterator[tuple[str, Pcm]]:
    for clip_id, data in iter_flac(path):
        try:
            yield clip_id, flac.decode(data)
        except ValueError as error:
            raise storage.damaged(path, f"at '{clip_id}' ({error})") from None
