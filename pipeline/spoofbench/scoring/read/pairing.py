"""Choose the id columns of a key and a score file, so that both name the same clips."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import BONAFIDE
from spoofbench.scoring.read.join import UNKNOWN_ID, disagree
from spoofbench.scoring.read.keys import Key
from spoofbench.scoring.read.score_shards import check_samples, is_shards, read_shards
from spoofbench.scoring.read.score_table import ScoreTable, read_score_table, table_of_shards


@dataclass(frozen=True)
class ScoreFile:
    path: Path
    id_column: str | None = None
    score_column: str | None = None
    model: str | None = None

    def read_for(self, key: Key) -> ScoreTable:
        if not is_shards(self.path):
            return read_score_table(self.path, key.clips["id"], self.id_column, self.score_column)
        shards = read_shards(self.path)
        clips = pa.Table.from_pandas(key.clips.filter(["id", "pcm_sha256"]))
        check_samples(shards, clips, self.path, "Give the manifest of the same run and condition.")
        return table_of_shards(self.path, shards, key.clips["id"], self.model)


def pair_up(keys: Sequence[Key], file: ScoreFile) -> tuple[Key, ScoreTable]:
    """The reading in `keys` that matches most scores. Raises if a close rival has other labels."""
    if len(keys) == 1:
        return keys[0], file.read_for(keys[0])
    pairs, problems = [], []
    for key in keys:
        # The key's ids are used to split the file's lines, so a wrong id column may raise.
        try:
            pairs.append((key, file.read_for(key)))
        except SpoofbenchError as problem:
            problems.append(problem)
    counts = [len(table.join.clips) for _, table in pairs]
    if problems and not any(counts):
        raise problems[0]
    best = pairs[np.argmax(counts)]
    labels = _labels_by_line(*best)
    for (key, table), count in zip(pairs, counts, strict=True):
        is_rival = 2 * count > max(counts) and len(table.join.cells) == len(labels)
        if is_rival and disagree(_labels_by_line(key, table), labels):
            raise SpoofbenchError(
                f"{key.path}: the columns {best[0].id_column} and {key.id_column} both hold the "
                f"ids of {file.path}, and give them different labels. Say which is meant with "
                "--key-id-column."
            )
    return best


def _labels_by_line(key: Key, table: ScoreTable) -> NDArray[np.int64]:
    is_bonafide = (key.clips["label"] == BONAFIDE).to_numpy(np.int64)
    return np.where(table.join.is_known, is_bonafide[table.join.clip_of_line], UNKNOWN_ID)
