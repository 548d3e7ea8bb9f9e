"""Noise recordings or impulse responses, as one split may draw from them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spoofbench.audio.pcm import Pcm
from spoofbench.base.errors import examples, suggest
from spoofbench.store import storage
from spoofbench.store.pcm_store import RUNNING_CRCS, read_part, read_samples, running_crcs

TRAIN_POOL = "train"
TEST_POOL = "test"
SHARED_POOL = "shared"


class Bank:
    """Rows have `id`, `category`, `pool` and `num_samples`, and are sorted by id.

    The test split draws from the test pool, and the others from the training pool.
    """

    def __init__(self, table: Path, split: str) -> None:
        self.table = table
        self.rows: list[dict[str, Any]] = storage.read_table(table).to_pylist()
        self.pool = TEST_POOL if split == "test" else TRAIN_POOL
        self._selections: dict[tuple[str, ...], list[dict[str, Any]]] = {}

    def read(self, row: dict[str, Any], offset: int = 0, count: int | None = None) -> Pcm:
        """The recording, or `count` of its samples from `offset`. Both are checked by CRC."""
        if count is None:
            return read_samples(self.table, row)
        if RUNNING_CRCS not in row:
            # The banks of releases 1 and 2 have only a CRC of each whole recording.
            row[RUNNING_CRCS] = running_crcs(read_samples(self.table, row))
        return read_part(self.table, row, offset, count)

    def recordings(self, categories: Sequence[str] = ()) -> list[dict[str, Any]]:
        key = tuple(categories)
        if key not in self._selections:
            self._selections[key] = self._select({category.lower() for category in categories})
        return self._selections[key]

    def _select(self, categories: set[str]) -> list[dict[str, Any]]:
        known = {row["category"].lower() for row in self.rows}
        if lacking := min(categories - known, default=None):
            raise ValueError(f"the bank has no category '{lacking}'. {suggest(lacking, known)}")
        chosen = [
            row
            for row in self.rows
            if row["pool"] in (self.pool, SHARED_POOL)
            and (not categories or row["category"].lower() in categories)
        ]
        absent = categories - {row["category"].lower() for row in chosen}
        if absent or not chosen:
            raise ValueError(
                f"the {self.pool} pool has no recording of {examples(sorted(absent or known))}. "
                "Add some, choose other categories, or set 'divide: hash' on the bank."
            )
        return chosen
