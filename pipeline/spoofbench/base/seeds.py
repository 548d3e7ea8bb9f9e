"""Seeds and shard numbers. Each comes from a hash of only the values that it may depend on."""

import hashlib
import json

import numpy as np

canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False).encode


def digest(*parts: object) -> str:
    """SHA-256, in hex, of JSON values. Note that 10 and 10.0 hash differently."""
    return hashlib.sha256(canonical(parts).encode()).hexdigest()


def generator(*parts: object) -> np.random.Generator:
    return np.random.Generator(np.random.PCG64(int(digest(*parts)[:32], 16)))


def shard_of(clip_id: str, shard_count: int) -> int:
    return int.from_bytes(hashlib.sha256(clip_id.encode()).digest()[:8], "big") % shard_count
