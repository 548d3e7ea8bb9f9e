"""Digests of parts of a list of clips. They locate a changed clip, though the lock lists no ids.

The ids are hashed into 64 parts in four independent ways. A changed or new clip lies in a changed
part in all four. After one change, an unchanged clip does so with a probability of 1 in 64 ** 4.
"""

import hashlib

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from spoofbench.store import storage

WAYS, PARTS = 4, 64
PART_DIGEST = np.dtype(">u2")


def _hashes(clips: pa.Table, columns: list[str]) -> NDArray[np.uint16]:
    """A hash of each row for each of the `WAYS`, with the shape (ways, rows)."""
    lines = ("\0".join(row.values()) for row in storage.iter_rows(clips.select(columns)))
    size = WAYS * PART_DIGEST.itemsize
    digests = b"".join(hashlib.sha256(line.encode()).digest()[:size] for line in lines)
    return np.frombuffer(digests, PART_DIGEST).reshape(-1, WAYS).T.astype(np.uint16)


def _parts(clips: pa.Table) -> NDArray[np.uint16]:
    return _hashes(clips, ["id"]) % PARTS


def part_digests(clips: pa.Table) -> list[str]:
    """One line per way. `clips` has `id` and further text columns, which are all covered."""
    sums = np.zeros((WAYS, PARTS), np.uint16)
    np.add.at(sums, (np.arange(WAYS)[:, None], _parts(clips)), _hashes(clips, clips.column_names))
    return [way.astype(PART_DIGEST).tobytes().hex() for way in sums]


def suspects(clips: pa.Table, locked: list[str]) -> list[str]:
    """The ids that may be new or changed since `locked` was taken."""
    then, now = (
        np.frombuffer(bytes.fromhex("".join(lines)), PART_DIGEST).reshape(WAYS, PARTS)
        for lines in (locked, part_digests(clips))
    )
    in_changed_parts = np.take_along_axis(then != now, _parts(clips), axis=1).all(axis=0)
    return sorted(clips["id"].filter(pa.array(in_changed_parts)).to_pylist())
