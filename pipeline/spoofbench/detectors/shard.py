"""All that a detector is given of one shard in one condition. It holds no label."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from spoofbench.audio.pcm import Pcm
from spoofbench.base.schema import SECONDS
from spoofbench.detectors.score_shard import schema_of
from spoofbench.shell.scratch import handed_id, sorted_on_disk
from spoofbench.store import shards, storage


@dataclass(frozen=True)
class Shard:
    digests: Mapping[str, str]
    """The SHA-256 of each clip's samples, by its id, in the stored order.

    These are the clips to score. The files may hold others too.
    """
    audio: Path
    features: Path | None = None

    @cached_property
    def ids(self) -> list[str]:
        return list(self.digests)

    @cached_property
    def opaque_ids(self) -> dict[str, str]:
        """These ids change with the samples, so a script's cache cannot mix up conditions."""
        return {name: handed_id(f"{digest} {name}") for name, digest in self.digests.items()}

    @cached_property
    def sample_rate(self) -> int:
        return int(storage.read_about(self.audio)["sample_rate"])

    @property
    def is_whole(self) -> bool:
        with storage.open_parquet(self.audio) as file:
            return file.metadata.num_rows == len(self.digests)

    def samples(self) -> Iterator[tuple[str, Pcm]]:
        return (clip for clip in shards.iter_audio(self.audio) if clip[0] in self.digests)

    def shuffled_samples(self) -> Iterator[tuple[str, Pcm]]:
        """The clips in opaque id order, because the stored order often reveals the class."""
        own_ids = {opaque: name for name, opaque in self.opaque_ids.items()}
        clips = ((self.opaque_ids[name], samples.tobytes()) for name, samples in self.samples())
        for opaque, data in sorted_on_disk(clips):
            yield own_ids[opaque], np.frombuffer(data, np.int16).copy()

    def flac_files(self) -> Iterator[tuple[str, bytes]]:
        return (clip for clip in shards.iter_flac(self.audio) if clip[0] in self.digests)

    def score_table(self, scored: Mapping[str, Mapping[str, Any]]) -> pa.Table:
        """`scored` holds a clip's columns by its id. The table is in the stored order."""
        rows = [{"id": name, **scored[name]} for name in self.ids if name in scored]
        return pa.Table.from_pylist(rows, schema_of(rows[0] if rows else ["id", SECONDS]))
