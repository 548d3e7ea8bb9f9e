"""Of the stages from a corpus's archives to decoded recordings."""

from pathlib import Path
from typing import Any

from pydantic import Field

from spoofbench.audio.resample import Resampler
from spoofbench.config.clips import Clip
from spoofbench.config.corpora import AnyBank, SpeechCorpus
from spoofbench.stages.settings.base import (
    OfBenchmark,
    OfShard,
    OfWholeBenchmark,
    StageSettings,
)


class DownloadSettings(StageSettings):
    stage = "download"
    incidental = frozenset({"corpus", "bank", "source"})

    resource: str
    corpus: dict[str, Any]
    bank: bool
    source: str

    @property
    def place(self) -> tuple[str, ...]:
        return (self.resource,)


class UnpackSettings(DownloadSettings):
    stage = "unpack"


class ProtocolsSettings(StageSettings):
    stage = "protocols"
    incidental = frozenset({"corpus"})

    resource: str
    """Named by a digest of the corpus's settings."""
    corpus: dict[str, Any]
    members: list[Path]

    @property
    def place(self) -> tuple[str, ...]:
        return (self.resource,)


class IndexSettings(OfWholeBenchmark):
    stage = "index"
    incidental = frozenset({"benchmark"})

    seed: int
    shard_counts: dict[str, int]
    fingerprints: dict[str, tuple[str, str]] = Field({})
    """Of the labels and the places of each split that is a user's own."""


class IngestSettings(OfShard):
    stage = "ingest"
    incidental = frozenset({"corpus", "seed"})

    corpus: SpeechCorpus
    sample_rate: int
    resampler: Resampler
    strict_clip: Clip | None
    seed: int
    fingerprint: str | None = None


class CheckSettings(OfBenchmark):
    stage = "check"

    sources: dict[str, list[Path]]
    skip: bool


class BankSettings(OfBenchmark):
    stage = "bank"
    incidental = frozenset({"corpus"})

    bank: str
    corpus: AnyBank
    sample_rate: int
    resampler: Resampler
    fingerprint: str | None = None
    undivided: bool = False
    """No recording is set aside for training, unless the corpus's own folders do so."""

    @property
    def place(self) -> tuple[str, ...]:
        return self.benchmark, self.bank
