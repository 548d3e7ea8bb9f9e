"""Audio shards: Parquet files of `id` and `audio`, which is 16-bit mono FLAC."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from spoofbench.audio import flac
from spoofbench.audio.pcm import Pcm
from spoofbench.base.errors import SpoofbenchError
from spoofbench.store import storage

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


def row_groups(rows: Iterable[tuple[str, Any]]) -> Iterator[list[tuple[str, Any]]]:
    """Group (id, bytes or array) pairs."""
    group: list[tuple[str, Any]] = []
    size = 0
    for row in rows:
        group.append(row)
        size += memoryview(row[1]).nbytes
        if len(group) == ROW_GROUP_CLIPS or size >= ROW_GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def write_audio(
    path: Path,
    clips: Iterable[tuple[str, Pcm]],
    sample_rate: int,
    about: Mapping[str, Any] | None = None,
) -> None:
    schema = audio_schema(sample_rate)
    encoded = ((clip_id, flac.encode(samples, sample_rate)) for clip_id, samples in clips)
    with storage.parquet_writer(
        path,
        schema,
        {"sample_rate": sample_rate, **(about or {})},
        compression="none",
        use_dictionary=False,
        write_statistics=["id"],
    ) as writer:
        for group in row_groups(encoded):
            audio = [{"bytes": data, "path": f"{clip_id}.flac"} for clip_id, data in group]
            writer.write_table(pa.table([[row[0] for row in group], audio], schema=schema))


def iter_flac(path: Path, check_pages: bool = True) -> Iterator[tuple[str, bytes]]:
    """Each clip's id and FLAC file, one row group in memory at a time."""
    with storage.open_parquet(path, check_pages) as file:
        for group in range(file.num_row_groups):
            table = file.read_row_group(group, ["id", "audio.bytes"], use_threads=False)
            data = table["audio"].combine_chunks().field("bytes")
            yield from zip(table["id"].to_pylist(), data.to_pylist(), strict=True)


def rough_sample_count(path: Path) -> int:
    """A sample takes about a byte."""
    return path.stat().st_size if path.is_file() else 0


def iter_audio(path: Path) -> Iterator[tuple[str, Pcm]]:
    for clip_id, data in iter_flac(path):
        try:
            yield clip_id, flac.decode(data)
        except ValueError as error:
            raise SpoofbenchError(
                f"{path} is damaged at '{clip_id}' ({error}). "
                "Run 'spoofbench verify --clear', then the workflow, to rebuild it."
            ) from None
