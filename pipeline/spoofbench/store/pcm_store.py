"""Decoded recordings in one flat file of samples, with a table that says where each one lies.

Any stretch of any recording can be read without decoding or holding the rest, so memory does not
grow with a shard or a noise bank.
"""

import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from spoofbench.audio.pcm import Pcm, pcm_sha256
from spoofbench.base.errors import SpoofbenchError
from spoofbench.store import storage
from spoofbench.store.layout import samples_file

BYTES_PER_SAMPLE = 2
STORE_COLUMNS = ("start", "num_samples", "crc32", "pcm_sha256", "gain")


def write_store(
    table: Path,
    recordings: Iterable[tuple[Mapping[str, Any], Pcm]],
    about: Mapping[str, Any] | None = None,
) -> None:
    """Store (row, samples) pairs; each row has an `id`. `about` is read after the last pair."""
    storage.write_table(table, storage.table_from_rows(write_samples(table, recordings)), about)


def write_samples(
    table: Path, recordings: Iterable[tuple[Mapping[str, Any], Pcm]]
) -> Iterator[dict[str, Any]]:
    """Write the samples of a store, yielding the rows that its table must hold."""
    start = 0
    with storage.atomic(samples_file(table)) as partial, partial.open("wb") as file:
        for row, samples in recordings:
            data = samples.astype("<i2", copy=False).tobytes()
            file.write(data)
            place = {"start": start, "num_samples": len(samples), "crc32": zlib.crc32(data)}
            yield {**row, **place, "pcm_sha256": pcm_sha256(samples)}
            start += len(samples)


def read_samples(
    table: Path, row: Mapping[str, Any], offset: int = 0, count: int | None = None
) -> Pcm:
    """A recording, which is checked against its CRC, or `count` samples from `offset`."""
    size = (row["num_samples"] if count is None else count) * BYTES_PER_SAMPLE
    descriptor = os.open(samples_file(table), os.O_RDONLY)
    try:
        data = os.pread(descriptor, size, (row["start"] + offset) * BYTES_PER_SAMPLE)
    finally:
        os.close(descriptor)
    if len(data) != size or (count is None and zlib.crc32(data) != row["crc32"]):
        raise SpoofbenchError(
            f"{samples_file(table)} is damaged at '{row['id']}'. "
            "Run 'spoofbench verify --clear', then the workflow, to rebuild it."
        )
    return np.frombuffer(data, dtype="<i2")
