"""All that a detector is given of one shard in one condition. It holds no label."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Shard:
    ids: list[str]
    audio: Path
    features: Path | None = None
