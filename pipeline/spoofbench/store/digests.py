"""The digests that a lock holds for one split and condition."""

import hashlib
from json.encoder import encode_basestring
from typing import Any

import pyarrow as pa


def digest_manifest(manifest: pa.Table) -> dict[str, Any]:
    """`digest` is the SHA-256 of one line a clip, in id order: `"id" label pcm_sha256`.

    The id is a JSON string and a missing label is `-`. The other two digests cover the first one
    and two fields, so that a mismatch can be told apart.
    """
    ids = [encode_basestring(clip_id) for clip_id in manifest["id"].to_pylist()]
    labels = [label or "-" for label in manifest["label"].to_pylist()]
    hashes = manifest["pcm_sha256"].to_pylist()

    def digest(*columns: list[str]) -> str:
        text = "".join(" ".join(fields) + "\n" for fields in zip(*columns, strict=True))
        return hashlib.sha256(text.encode()).hexdigest()

    return {
        "count": len(ids),
        "digest": digest(ids, labels, hashes),
        "ids_digest": digest(ids)[:16],
        "labels_digest": digest(ids, labels)[:16],
    }
