"""Choosing other clips of a split, for babble and hybrids."""

import hashlib
from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spoofbench.audio.pcm import Pcm
from spoofbench.store import storage
from spoofbench.store.pcm_store import read_samples


@dataclass(frozen=True, slots=True)
class Donor:
    id: str
    num_samples: int
    table: Path
    start: int
    crc32: int

    def read(self) -> Pcm:
        place = {"start": self.start, "num_samples": self.num_samples, "crc32": self.crc32}
        return read_samples(self.table, {"id": self.id, **place})


def read_donors(tables: Iterable[Path]) -> dict[str, Donor]:
    return {
        row["id"]: Donor(row["id"], row["num_samples"], path, row["start"], row["crc32"])
        for path in tables
        for row in storage.iter_rows(storage.read_table(path))
    }


def _position(clip_id: str) -> int:
    return int.from_bytes(hashlib.sha256(f"donor {clip_id}".encode()).digest()[:8], "big") >> 1


class Ring:
    """Clips placed on a circle by a hash of their id.

    A draw takes the next clip after a random point, so adding or removing a clip changes only the
    draws that land on it. An index into a list would change them all.
    """

    def __init__(self, donors: Iterable[Donor]) -> None:
        self.donors = sorted(donors, key=lambda donor: _position(donor.id))
        self.positions = [_position(donor.id) for donor in self.donors]

    def walk(self, point: int) -> Iterator[Donor]:
        first = bisect(self.positions, point)
        for step in range(len(self.donors)):
            yield self.donors[(first + step) % len(self.donors)]


def draw_point(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))
