"""A key and a score file, each read by the column that names the same clips as the other's."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from spoofbench.base.errors import SpoofbenchError
from spoofbench.scoring.read.join import UNKNOWN_ID, KnownIds, count_named
from spoofbench.scoring.read.keys import Key
from spoofbench.scoring.read.score_shards import check_samples, is_shards, read_shards
from spoofbench.scoring.read.score_table import ScoreTable, read_score_table, table_of_shards


@dataclass(frozen=True)
class Pair:
    key: Key
    known: KnownIds
    scores: ScoreTable


@dataclass(frozen=True)
class ScoreFile:
    path: Path
    id_column: str | None = None
    score_column: str | None = None
    model: str | None = None

    def read_for(self, key: Key) -> Pair:
        known = KnownIds(key.clips["id"])
        if not is_shards(self.path):
            return Pair(
                key, known, read_score_table(self.path, known, self.id_column, self.score_column)
            )
        shards = read_shards(self.path)
        clips = pa.Table.from_pandas(key.clips.filter(["id", "pcm_sha256"]))
        check_samples(shards, clips, self.path, "Give the manifest of the same run and condition.")
        return Pair(key, known, table_of_shards(self.path, shards, self.model))


def pair_up(keys: Sequence[Key], file: ScoreFile) -> Pair:
    """`keys` are the readings of one key. Those that fit the scores must give the same labels."""
    if len(keys) == 1:
        return file.read_for(keys[0])
    pairs, problems = [], []
    for key in keys:
        # Known ids help to find a file's cells, so a column that holds none may fail to split it.
        try:
            pairs.append(file.read_for(key))
        except SpoofbenchError as problem:
            problems.append(problem)
    positions = [pair.known.positions(pair.scores.ids) for pair in pairs]
    counts = list(map(count_named, positions))
    if problems and not any(counts):
        raise problems[0]
    best = int(np.argmax(counts))
    labels = [
        pair.key.clips["label"].to_numpy()[at] for pair, at in zip(pairs, positions, strict=True)
    ]
    for other in (at for at, count in enumerate(counts) if 2 * count > counts[best]):
        if len(labels[other]) != len(labels[best]):
            continue
        in_both = (positions[other] != UNKNOWN_ID) & (positions[best] != UNKNOWN_ID)
        if (labels[other] != labels[best])[in_both].any():
            raise SpoofbenchError(
                f"{keys[0].path}: the columns {pairs[best].key.id_column} and "
                f"{pairs[other].key.id_column} both hold the ids of {file.path}, and give them "
                "different labels. Say which is meant with --key-id-column."
            )
    return pairs[best]
