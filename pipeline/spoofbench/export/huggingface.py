"""A folder that Hugging Face `datasets` loads: Parquet files with the audio in them."""

import hashlib
import json
from typing import Any

import pyarrow as pa

from spoofbench.export import dataset_card
from spoofbench.export.format import ExportJob, Format
from spoofbench.export.pieces import pieces
from spoofbench.store import shards, storage

FILE_CLIPS = 100_000
FILE_BYTES = 500_000_000
ROW_GROUP_CLIPS = 100


def write(job: ExportJob) -> dict[str, Any]:
    audio_schema = shards.audio_schema(job.split.sample_rate)
    left_out = ["id", "audio"] if job.split.has_labels else ["id", "audio", "label"]
    columns = [column for column in job.schema if column.name not in left_out]
    schema = pa.schema([*audio_schema, *columns], audio_schema.metadata)
    for number, clips in enumerate(pieces(job.clips(), FILE_CLIPS, FILE_BYTES)):
        path = job.folder / "data" / f"{job.split.split}-{number:05d}.parquet"
        with storage.parquet_writer(
            path, schema, compression="none", use_dictionary=False, write_statistics=["id"]
        ) as writer:
            for group in pieces(clips, ROW_GROUP_CLIPS, shards.ROW_GROUP_BYTES):
                rows = [
                    {**clip.row, "audio": {"bytes": clip.flac, "path": f"{clip.name}.flac"}}
                    for clip in group
                ]
                writer.write_table(pa.Table.from_pylist(rows, schema))
    part = {
        "benchmark": job.split.benchmark,
        "split": job.split.split,
        "condition": job.split.condition,
        "count": len(job.split),
        "content_sha256": _content_sha256(job),
        "features": dataset_card.features(schema, job.split.sample_rate),
    }
    storage.write_text(job.folder / dataset_card.README, dataset_card.card({"": part}))
    return part


def _content_sha256(job: ExportJob) -> str:
    """A digest of all rows. It covers the audio too, since each row has its `pcm_sha256`."""
    content = hashlib.sha256()
    for batch in job.row_batches():
        content.update(json.dumps(batch.to_pylist()).encode())
    return content.hexdigest()


FORMAT = Format(write, dataset_card.check_root, dataset_card.index_root)
