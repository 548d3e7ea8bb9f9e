"""Reads the features of single clips. Row groups are compressed whole, so they are cached."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from spoofbench.api.locate import out_of_step
from spoofbench.api.row_groups import RowGroups
from spoofbench.base.errors import SpoofbenchError
from spoofbench.store import storage
from spoofbench.store.digests import SamplesDigest

CACHE_BYTES = 256_000_000


class FeatureReader:
    def __init__(self, shards: Mapping[int, Path]) -> None:
        self._shards = shards
        self._groups: dict[int, RowGroups] = {}
        self._cache: dict[tuple[int, int], pa.Table] = {}
        self._digests: dict[int, bytes] = {}
        self._first: tuple[Path, dict[str, Any]] | None = None
        """The first shard that was read, and its feature settings."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._shards,)

    def read(
        self, shard: int, row: int, clip_id: str, clips_in: Callable[[int], pa.Table]
    ) -> NDArray[np.floating]:
        """The clip's features, of shape [frames, bins] and in the stored type.

        `clips_in` gives the manifest's rows of a shard, in stored order.
        """
        if shard not in self._groups:
            groups = RowGroups.of(self._shards[shard])
            self._check_settings(self._shards[shard], groups.about)
            self._digests[shard] = _digest_of(groups.about, clips_in(shard))
            self._groups[shard] = groups
        if found := self._groups[shard].find(row):
            group, place = found
            table = self._row_group(shard, group, clip_id)
            if table["id"][place].as_py() == clip_id:
                frames = table["features"][place].values
                # A copy, so that a clip does not keep its whole group in memory.
                values = frames.flatten().to_numpy(zero_copy_only=False, writable=True)
                return values.reshape(len(frames), frames.type.list_size)
        raise out_of_step(self._shards[shard], clip_id)

    def _check_settings(self, shard: Path, about: dict[str, Any]) -> None:
        # Release 1 did not record the type.
        settings = about | {"dtype": None}
        self._first = self._first or (shard, settings)
        if settings != self._first[1]:
            raise SpoofbenchError(
                f"{shard} has other feature settings than {self._first[0]}. Run 'spoofbench run "
                "features', with each of the split's conditions in the config."
            )

    def _row_group(self, shard: int, group: int, clip_id: str) -> pa.Table:
        key = (shard, group)
        # Threads share the cache. It has no lock, since a fork could copy one that is held.
        if (table := self._cache.pop(key, None)) is None:
            with storage.open_parquet(self._shards[shard]) as file:
                # Check at every read, as a run may replace the file. Release 1 wrote no digest.
                digest = file.metadata.metadata.get(storage.CONTENT_KEY)
                if digest not in (None, self._digests[shard]):
                    raise out_of_step(self._shards[shard], clip_id)
                table = file.read_row_group(group, ["id", "features"], use_threads=False)
            held = table.nbytes
            for older, cached in reversed(self._cache.copy().items()):
                if (held := held + cached.nbytes) > CACHE_BYTES:
                    self._cache.pop(older, None)
        self._cache[key] = table
        return table


def _digest_of(about: dict[str, Any], clips: pa.Table) -> bytes:
    """The digest that a shard has if its features are of these samples."""
    digest = SamplesDigest({key: about[key] for key in about if key != "format_version"})
    for clip in zip(clips["id"].to_pylist(), clips["pcm_sha256"].to_pylist(), strict=True):
        digest.add(*clip)
    return str(digest).encode()
