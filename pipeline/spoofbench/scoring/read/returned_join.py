"""Which clip of which condition each returned score belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.store import handed_out, layout, storage

Part = tuple[str, str, str]
"""A benchmark, a split and a condition."""
NO_SCORE = -1


@dataclass(frozen=True)
class Matches:
    """How one manifest's clips match the returned scores. Each array is in manifest order."""

    rows: NDArray[np.int64]
    """Each clip's position among the returned names, or NO_SCORE."""
    is_asked: NDArray[np.bool_]
    """Whether each clip needs a score. A blind export has each recording in only one condition."""
    is_own: NDArray[np.bool_]
    """Whether each clip's samples occur in no other condition of its benchmark."""

    @property
    def is_scored(self) -> NDArray[np.bool_]:
        return self.rows != NO_SCORE

    @property
    def is_absent(self) -> bool:
        """Whether the condition has no scores. A clip that shares its samples does not count."""
        telling = self.is_own if self.is_own.any() else slice(None)
        return bool(len(self.rows)) and not self.is_scored[telling].any()


def match(
    path: Path, names: pa.Array, parts: Sequence[Part], allow_extra: bool
) -> dict[Part, Matches]:
    """Match names to clips. `parts` is all that the config builds: other names are other audio."""
    blind = {benchmark: _blind_clips(benchmark, names) for benchmark in {p[0] for p in parts}}
    named = [_names_of(part, blind[part[0]]) for part in parts]
    every = pa.concat_arrays(named)
    rows = pc.index_in(every, names).fill_null(NO_SCORE).to_numpy().astype(np.int64)
    is_used = np.bincount(rows[rows != NO_SCORE], minlength=len(names)) > 0
    if not allow_extra and not is_used.all():
        raise _of_other_audio(path, names.filter(~is_used).to_pylist(), any(blind.values()))
    codes = pc.dictionary_encode(every, null_encoding="encode").indices.to_numpy()
    is_asked = every.is_valid().to_numpy(zero_copy_only=False)
    # Another benchmark may hold the same clips in the same conditions.
    benchmarks = np.unique([part[0] for part in parts], return_inverse=True)[1]
    codes = codes.astype(np.int64) * len(blind) + np.repeat(benchmarks, list(map(len, named)))
    is_own = is_asked & (np.bincount(codes)[codes] == 1)
    ends = np.cumsum(list(map(len, named)))[:-1]
    pieces = (np.split(values, ends) for values in (rows, is_asked, is_own))
    return {part: Matches(*each) for part, *each in zip(parts, *pieces, strict=True)}


def _blind_clips(benchmark: str, names: pa.Array) -> list[pa.Table]:
    """The records of the blind exports that have any of these names, the one with most first."""
    records = map(storage.read_table, handed_out.blind_records(benchmark))
    shared = [(pc.sum(pc.is_in(each["name"], names)).as_py() or 0, each) for each in records]
    return [record for count, record in sorted(shared, key=lambda fit: -fit[0]) if count]


def _names_of(part: Part, records: list[pa.Table]) -> pa.Array:
    clips = storage.read_table(layout.manifest(*part), ["id", "pcm_sha256"])
    if not records:
        return handed_out.scoring_names(clips)
    is_here = (pc.field("split") == part[1]) & (pc.field("condition") == part[2])
    held = [record.filter(is_here) for record in records]
    blind = next(filter(len, held), held[0])
    ours, theirs = (
        pc.binary_join_element_wise(*(each[n].cast(pa.string()) for n in clips.column_names), " ")
        for each in (clips, blind)
    )
    return blind["name"].take(pc.index_in(ours, theirs.combine_chunks())).combine_chunks()


def _of_other_audio(path: Path, unknown: list[str], is_recorded: bool) -> SpoofbenchError:
    listed = f"{len(unknown):,} names ({examples(unknown, 3)})"
    if unknown[0].startswith(handed_out.BLIND_PREFIX) and not is_recorded:
        return SpoofbenchError(
            f"{path} has {listed} of a blind export that is not on record in this folder. Run that "
            "export again here, with its key and a new --out: it gives the same names."
        )
    return SpoofbenchError(
        f"{path} scores other audio: no clip of this config has the samples of {listed}. Restore "
        "the seed and settings of the export, or export again and score the new audio. If you "
        "removed those clips or conditions on purpose, add 'allow_extra: true' to the detector."
    )
