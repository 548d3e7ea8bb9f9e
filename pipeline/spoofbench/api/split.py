"""One split in one or more conditions, as a sequence of clips."""

import operator
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from spoofbench.api import locate
from spoofbench.api.audio_reader import AudioReader
from spoofbench.api.feature_reader import FeatureReader
from spoofbench.audio.pcm import FULL_SCALE, Pcm
from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.settings import as_list, path_of
from spoofbench.store import layout, storage

if TYPE_CHECKING:
    import pandas as pd

# Plain dicts, since that is what PyTorch's default collation takes.
Clip = dict[str, Any]
Batch = dict[str, Any]
Key = SupportsIndex | str | tuple[str, str]
"""A position, an id, or a condition and an id."""
Order = Literal["id", "stored", "shuffled"]

# Features are read ahead for this many audio samples, so that each row group serves many clips.
READ_AHEAD_SAMPLES = 32_000_000
# Shuffling moves blocks of neighbouring rows, and mixes as many blocks as the feature cache holds.
SHUFFLE_RUN = 128
SHUFFLE_RUNS_MIXED = 8
AUDIO_REMEDY = (
    "With 'keep_audio: false', degraded audio is deleted once it is scored. "
    "Set 'keep_audio: true' if so, and run 'spoofbench run splits' to build it."
)


class SplitReader:
    """A sequence of clips, made by `open_split`. Positions and iteration follow `manifest`.

    The manifest has the conditions in the order given, and each one's clips sorted by id.
    """

    def __init__(
        self,
        benchmark: str,
        split: str,
        condition: str | Sequence[str],
        root: Path,
        features: str | None,
        audio: bool,
        columns: Sequence[str],
    ) -> None:
        self.conditions: list[str] = list(dict.fromkeys(map(str, as_list(condition) or [])))
        if not self.conditions:
            raise SpoofbenchError("Name at least one condition, such as 'clean'.")
        self.benchmark, self.split, self.root = benchmark, split, root
        self.condition = "+".join(self.conditions)
        self.feature_set, self.has_audio = features, audio
        self._manifests = [locate.find_manifest(root, benchmark, split, c) for c in self.conditions]
        self.manifest_path = self._manifests[0]
        if not isinstance(condition, str):
            columns = ["condition", *columns]
        needed = ["id", "label", "sample_rate", "num_samples", "pcm_sha256", "shard", "row"]
        # Arrow and numpy hold the rows: forked workers would each copy Python objects.
        tables = locate.read_columns(self._manifests, [*needed, *columns])
        self._rows = pa.concat_tables(tables, promote_options="permissive")
        # Each shard of each condition gets a number of its own.
        self._condition = np.repeat(np.arange(len(tables)), list(map(len, tables)))
        self._shard = np.asarray(self._rows["shard"], dtype=np.int64) * len(tables)
        self._shard += self._condition
        self._row = np.asarray(self._rows["row"], dtype=np.int64)
        self.has_labels: bool = self._rows["label"].null_count < len(self)
        if len(rates := self._rows["sample_rate"].unique().to_pylist()) > 1:
            raise SpoofbenchError(
                f"In {self.manifest_path.parent}, {self.condition} were built at several sample "
                "rates. Run 'spoofbench run splits', with each of these conditions in the config."
            )
        self.sample_rate: int = max(rates, default=0)
        self.total_samples = int(np.asarray(self._rows["num_samples"], dtype=np.int64).sum())
        self._columns = ["id", *(["label"] if self.has_labels else []), *columns]

        folders = [layout.audio_folder(benchmark, split, name) for name in self.conditions]
        self._audio_shards = self._find_shards(folders, AUDIO_REMEDY) if audio else {}
        self._audio_readers: dict[int, AudioReader] = {}
        self._features = self._open_features(features) if features else None

    def _find_shards(self, folders: list[Path], remedy: str) -> dict[int, Path]:
        """Map shard numbers to files. `folders` has one folder per condition."""
        found: dict[int, Path] = {}
        count = len(folders)
        for at, folder in enumerate(folders):
            needed = np.unique(self._shard[self._condition == at] // count).tolist()
            shards = locate.find_shards(self.root / folder, needed, remedy)
            found |= {number * count + at: path for number, path in shards.items()}
        return found

    def _open_features(self, name: str) -> FeatureReader:
        folders = [
            layout.features_folder(self.benchmark, name, self.split, condition)
            for condition in self.conditions
        ]
        remedy = (
            f"List '{name}' under the benchmark's 'features', set 'keep_audio: true' for a "
            "degraded condition, and run 'spoofbench run features'."
        )
        if built := [path.name for path in (self.root / folders[0].parents[2]).glob("[!.]*")]:
            locate.require(name, built, f"Benchmark '{self.benchmark}' has no built features")
        return FeatureReader(self._find_shards(folders, remedy))

    @cached_property
    def manifest(self) -> "pd.DataFrame":
        """Every column, one row per clip."""
        tables = [storage.read_table(path) for path in self._manifests]
        return pa.concat_tables(tables, promote_options="permissive").to_pandas()

    @cached_property
    def _positions(self) -> dict[str, dict[str, int]]:
        """Each clip's position, keyed by condition and then by id."""
        positions: dict[str, dict[str, int]] = {name: {} for name in self.conditions}
        for place, clip_id in enumerate(self._rows["id"].to_pylist()):
            positions[self.conditions[self._condition[place]]][clip_id] = place
        return positions

    def __getstate__(self) -> dict[str, Any]:
        rebuilt = ("manifest", "_positions")
        return {name: value for name, value in vars(self).items() if name not in rebuilt}

    def __repr__(self) -> str:
        return f"<SplitReader {self.benchmark}/{self.split}/{self.condition}: {len(self):,} clips>"

    def __len__(self) -> int:
        return self._rows.num_rows

    def __contains__(self, clip_id: object) -> bool:
        return any(clip_id in ids for ids in self._positions.values())

    def columns_of(self, key: Key) -> Clip:
        """A clip without its audio and features."""
        position = self._position(key)
        return {column: self._rows[column][position].as_py() for column in self._columns}

    def __getitem__(self, key: Key) -> Clip:
        position = self._position(key)
        clip = self.columns_of(position)
        if self.has_audio:
            clip["audio"] = self.stored_audio(position)[1].astype(np.float32) / FULL_SCALE
        if self._features:
            place = int(self._shard[position]), int(self._row[position])
            clip["features"] = self._features.read(*place, clip["id"], self._clips_in)
        return clip

    def _clips_in(self, shard: int) -> pa.Table:
        # Search only the shard's own condition, as a split may have hundreds.
        condition = shard % len(self.conditions)
        start, end = np.searchsorted(self._condition, [condition, condition + 1])
        return self._rows[start:end].filter(self._shard[start:end] == shard).sort_by("row")

    def __getitems__(self, keys: Iterable[Key]) -> list[Clip]:
        """Several clips, read in stored order. PyTorch's loader calls this for each batch."""
        positions = [self._position(key) for key in keys]
        stored_order = np.lexsort((self._row[positions], self._shard[positions]))
        clips = {place: self[positions[place]] for place in stored_order.tolist()}
        return [clips[place] for place in range(len(positions))]

    def __iter__(self) -> Iterator[Clip]:
        return self._read(self.positions())

    def stored_audio(self, key: Key) -> tuple[bytes, Pcm]:
        """A clip's FLAC file and its 16-bit samples, checked against the manifest."""
        position = self._position(key)
        shard = int(self._shard[position])
        if not self.has_audio:
            raise SpoofbenchError("The split was opened with audio=False. Open it with audio.")
        if shard not in self._audio_readers:
            self._audio_readers[shard] = AudioReader(self._audio_shards[shard])
        clip_id, sha256 = (self._rows[column][position].as_py() for column in ("id", "pcm_sha256"))
        return self._audio_readers[shard].read(int(self._row[position]), clip_id, sha256)

    def positions(self, order: Order = "id", seed: int = 0) -> list[int]:
        """All positions. `stored`, and `shuffled` with features, keep nearby rows together."""
        locate.require(order, ("id", "stored", "shuffled"), "There is no order")
        if order == "id":
            return list(range(len(self)))
        stored = np.lexsort((self._row, self._shard))
        if order == "stored":
            return stored.tolist()
        rng = seeds.generator(operator.index(seed), "shuffle")
        if not self._features:
            return rng.permutation(len(self)).tolist()
        starts = rng.permutation(np.arange(0, len(self), SHUFFLE_RUN))
        shuffled = []
        for first in range(0, len(starts), SHUFFLE_RUNS_MIXED):
            mixed = starts[first : first + SHUFFLE_RUNS_MIXED]
            runs = [stored[start : start + SHUFFLE_RUN] for start in mixed]
            shuffled += rng.permutation(np.concatenate(runs)).tolist()
        return shuffled

    def batches(self, size: int, order: Order = "id", seed: int = 0) -> Iterator[Batch]:
        """Clips joined by `collate`. The last batch may be smaller."""
        positions = self.positions(order, seed)
        clips = self._read(positions)
        return (self.collate([next(clips) for _ in each]) for each in in_batches(positions, size))

    @staticmethod
    def collate(clips: Sequence[Clip]) -> Batch:
        """Arrays are stacked, with zeros after the shorter ones; other values become lists."""
        batch: Batch = {name: [clip[name] for clip in clips] for name in clips[0]}
        for name, lengths in (("audio", "num_samples"), ("features", "num_frames")):
            if name in batch:
                batch[lengths] = np.array([len(values) for values in batch[name]])
                batch[name] = _stack_padded(batch[name])
        return batch

    def _read(self, positions: list[int]) -> Iterator[Clip]:
        if not self._features:
            yield from map(self.__getitem__, positions)
            return
        lengths = np.asarray(self._rows["num_samples"], dtype=np.int64)[positions]
        window_of = np.cumsum(lengths) // READ_AHEAD_SAMPLES
        for window in np.split(np.array(positions), np.flatnonzero(np.diff(window_of)) + 1):
            yield from self.__getitems__(window)

    def _position(self, key: Key) -> int:
        if isinstance(key, str):
            if len(self.conditions) > 1:
                raise KeyError(f"each condition has '{key}'. Write split[condition, id]")
            key = self.condition, key
        if isinstance(key, tuple):
            if key[1] not in self._positions.get(key[0], {}):
                raise KeyError(f"{self!r} has no clip '{key[1]}' in condition '{key[0]}'")
            return self._positions[key[0]][key[1]]
        position = operator.index(key)
        if not -len(self) <= position < len(self):
            raise IndexError(f"position {position} is outside a split of {len(self):,} clips")
        return position % len(self)


def in_batches(positions: list[int], size: int) -> Iterator[list[int]]:
    if size < 1:
        raise SpoofbenchError(f"A batch holds at least one clip, not {size}.")
    return (positions[start : start + size] for start in range(0, len(positions), size))


def _stack_padded(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    longest = max(arrays, key=len)
    stacked = np.zeros((len(arrays), *longest.shape), longest.dtype)
    for row, values in zip(stacked, arrays, strict=True):
        row[: len(values)] = values
    return stacked


def open_split(
    benchmark: str,
    split: str = "test",
    condition: str | Sequence[str] = "clean",
    root: str | os.PathLike[str] = ".",
    features: str | None = None,
    *,
    audio: bool = True,
    columns: Sequence[str] = (),
) -> SplitReader:
    """Open what the workflow built in the folder `root`.

    A clip is a dict of `id`, `label` (if the corpus has labels), `audio` (float32, in [-1, 1)),
    `features` ([frames, bins], if a feature set is named) and the manifest `columns` asked for.
    With a list of conditions it holds the clips of each in turn, and a clip has its `condition`.
    """
    folder = path_of(root).resolve()
    return SplitReader(benchmark, split, condition, folder, features, audio, as_list(columns))
