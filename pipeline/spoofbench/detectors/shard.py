"""All that a detector is given of one shard in one condition. It holds no label."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from spoofbench.audio.pcm import Pcm
from spoofbench.store import shards, storage


@dataclass(frozen=True)
class Shard:
    ids: list[str]
    audio: Path
    features: Path | None = None

    @cached_property
    def sample_rate(self) -> int:
        return int(storage.read_about(self.audio)["sample_rate"])

    def samples(self) -> Iterator[tuple[str, Pcm]]:
        return shards.iter_audio(self.audio)

    def flac_files(self) -> Iterator[tuple[str, bytes]]:
        return shards.iter_flac(self.audio)
