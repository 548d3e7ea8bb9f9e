"""Every score that a model has given in this folder, by the clip's key: a SHA-256 in hex.

A model's folder has one file for each shard that brought new clips. No file changes once its job
has ended, so many jobs can add to the folder at once.
"""

import fcntl
import secrets
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spoofbench.base.errors import SpoofbenchError, notify
from spoofbench.store import layout, storage

FOLDER = layout.RESULTS / "kept_scores"
KEY, SHORT_KEY = "key", "short_key"


def _shortened(keys: Iterable[str]) -> NDArray[np.int64]:
    """The keys as integers. A search reads these from every file, and the rest only on a match."""
    return np.array([int(key[:15], 16) for key in keys], np.int64)


class KeptScores:
    def __init__(self, detector: str, identity: str) -> None:
        self._root = FOLDER / detector / identity
        self._round = self._root / "round"

    @property
    def round(self) -> str:
        return self._round.read_text() if self._round.exists() else "first"

    @property
    def _folder(self) -> Path:
        return self._root / self.round

    def start_round(self, name: str) -> None:
        """From now on, earlier scores are not used. They stay on disk, as they may be costly."""
        storage.write_state(self._round, name)

    def add(self, name: str, keys: list[str], scores: pa.Table) -> None:
        """A later call with the same name replaces what the earlier one added."""
        if keys:
            table = scores.append_column(KEY, [keys]).append_column(SHORT_KEY, [_shortened(keys)])
            storage.write_table(self._folder / f"{name}.parquet", table)

    def find(self, keys: Collection[str]) -> pa.Table:
        """The score columns and `key`, for those of the keys that have a score."""
        wanted, found = pa.array(_shortened(keys)), []
        for path in sorted(self._folder.glob("[!.]*.parquet")) if keys else []:
            try:
                is_wanted = pc.is_in(storage.read_table(path, [SHORT_KEY])[0], wanted)
                if pc.any(is_wanted).as_py():
                    found.append(storage.read_table(path).filter(is_wanted))
            except SpoofbenchError:
                notify(f"{path} cannot be read, so its clips are scored again. Delete it.")
        if not found:
            return pa.table({KEY: pa.array([], pa.string())})
        table = storage.concatenate(found).drop_columns(SHORT_KEY).replace_schema_metadata(None)
        return table.filter(pc.is_in(table[KEY], pa.array(list(keys), pa.string())))


def _lock(file: IO[bytes], kind: int) -> bool:
    """Lock the file; False if another job holds it. Without file locks, jobs may overlap."""
    with suppress(OSError):
        try:
            fcntl.flock(file, kind)
        except BlockingIOError:
            return False
    return True


@contextmanager
def claim(detector: str, keys: list[str]) -> Iterator[set[str]]:
    """Claim and yield the keys that no other running job is scoring with this detector.

    Leaving the block waits for the jobs that have the other keys.
    """
    folder = layout.STATE / "claims" / detector
    folder.mkdir(parents=True, exist_ok=True)
    short, own = _shortened(keys), folder / f"{secrets.token_hex(8)}.claim"
    is_free, awaited = np.ones(len(keys), bool), []
    with ExitStack() as opened:
        with (folder / "turn").open("ab") as turn:
            _lock(turn, fcntl.LOCK_EX)
            for path in folder.glob("*.claim"):
                with suppress(FileNotFoundError):
                    other = opened.enter_context(path.open("rb"))
                    if _lock(other, fcntl.LOCK_SH | fcntl.LOCK_NB):
                        path.unlink()
                    elif (is_theirs := np.isin(short, np.fromfile(other, np.int64))).any():
                        is_free &= ~is_theirs
                        awaited.append(other)
            own.write_bytes(short[is_free].tobytes())
            _lock(held := opened.enter_context(own.open("r+b")), fcntl.LOCK_EX)
        yield {key for key, free in zip(keys, is_free, strict=True) if free}
        held.close()
        own.unlink(missing_ok=True)
        for other in awaited:
            _lock(other, fcntl.LOCK_SH)
