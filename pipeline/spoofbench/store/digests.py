"""Digests of tables: the ones in a lock, and the ones that record what a job read."""

import hashlib
from collections.abc import Iterator, Mapping
from json.encoder import encode_basestring
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spoofbench.base import seeds
from spoofbench.store.contents import DIGITS


def _lines_digest(*columns: list[str]) -> str:
    text = "".join(" ".join(fields) + "\n" for fields in zip(*columns, strict=True))
    return hashlib.sha256(text.encode()).hexdigest()


def digest_manifest(manifest: pa.Table) -> dict[str, Any]:
    """`digest` is the SHA-256 of one line per clip, in id order: `"id" label pcm_sha256`.

    The id is a JSON string and a missing label is `-`. The other two digests cover only the ids,
    and the ids with the labels, to show where a mismatch lies.
    """
    ids = [encode_basestring(clip_id) for clip_id in manifest["id"].to_pylist()]
    labels = [label or "-" for label in manifest["label"].to_pylist()]
    hashes = manifest["pcm_sha256"].to_pylist()

    return {
        "count": len(ids),
        "digest": _lines_digest(ids, labels, hashes),
        "ids_digest": _lines_digest(ids)[:16],
        "labels_digest": _lines_digest(ids, labels)[:16],
    }


def recordings_digest(table: pa.Table, *columns: str) -> str:
    """A digest of the ids and these text columns, in id order."""
    ordered = table.sort_by("id")
    return _lines_digest(*(ordered[name].to_pylist() for name in ("id", *columns)))[:16]


def table_digest(table: pa.Table, about: Mapping[str, Any] | None = None) -> str:
    """A digest of the values. Chunking, encoding and the version of pyarrow do not change it."""
    total = hashlib.sha256(seeds.canonical([about or {}, table.column_names]).encode())
    for column in table.columns:
        for part in _as_bytes(column.combine_chunks()):
            total.update(part)
    return total.hexdigest()[:DIGITS]


def _as_bytes(values: pa.Array) -> Iterator[Any]:
    yield np.packbits(values.is_valid().to_numpy(zero_copy_only=False))
    values, kind = values.drop_null(), values.type
    if not len(values):
        return
    if pa.types.is_struct(kind):
        yield from (part for field in values.flatten() for part in _as_bytes(field))
    elif pa.types.is_nested(kind):
        yield from _as_bytes(pc.list_value_length(values))
        yield from _as_bytes(values.flatten())
    elif pa.types.is_primitive(kind):
        yield values.to_numpy(zero_copy_only=False).tobytes()
    else:
        texts = values.cast(pa.large_binary())
        whole = pa.LargeListArray.from_arrays([0, len(texts)], texts)
        yield pc.binary_join(whole, pa.scalar(b"\0", texts.type))[0].as_buffer()


class SamplesDigest:
    """A running digest of a shard's description and of each clip's id and samples."""

    def __init__(self, about: Mapping[str, Any]) -> None:
        self._total = hashlib.sha256(seeds.canonical(about).encode())

    def add(self, clip_id: str, pcm_sha256: str) -> None:
        self._total.update(f"{clip_id}\0{pcm_sha256}".encode())

    def __str__(self) -> str:
        return self._total.hexdigest()[:DIGITS]
