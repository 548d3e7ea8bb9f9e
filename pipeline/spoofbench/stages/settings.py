"""What each stage is told. The planner builds these, and a job validates them again.

They are apart from the stages, so that planning imports none of the stages' libraries.
"""

from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import Field

from spoofbench import __version__
from spoofbench.audio.resample import Resampler
from spoofbench.base.settings import Settings
from spoofbench.clips.rendering import Renderer
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.clips import Clip, Hybrids
from spoofbench.config.corpora import AnyBank, SpeechCorpus
from spoofbench.config.detectors import Detector, Model
from spoofbench.config.exports import Export
from spoofbench.config.features import FeatureSet
from spoofbench.config.placeholders import SCORE_PATH, fill_path
from spoofbench.config.root import Config
from spoofbench.config.scoring import Scoring
from spoofbench.config.tasks import HeldOut, Task

Hashes = dict[str, str]
"""The SHA-256 of each of a user's files, by the path that the config gives."""


class StageSettings(Settings):
    stage: ClassVar[str]
    version: ClassVar[int] = 1
    """Raise it when the stage's outputs change, so that existing folders are rebuilt."""
    repeatable: ClassVar[bool] = True
    """Whether the same recipe and inputs give the same outputs."""
    incidental: ClassVar[frozenset[str]] = frozenset()
    """Settings that stay out of the recipe."""

    depends_on: Any = None
    """What else decides the outputs, such as a plugin's version. The stage does not read it."""

    @property
    def place(self) -> tuple[str, ...]:
        """Names the job among those of its stage."""
        return ()

    def recipe(self) -> dict[str, Any]:
        """Without defaults, so that a key which is added later rebuilds nothing."""
        return self.model_dump(mode="json", exclude=set(self.incidental), exclude_defaults=True)


class OfBenchmark(StageSettings):
    benchmark: str

    @property
    def place(self) -> tuple[str, ...]:
        return (self.benchmark,)


class OfShard(StageSettings):
    benchmark: str
    split: str
    shard: str

    @property
    def place(self) -> tuple[str, ...]:
        return self.benchmark, self.split, self.shard


class OfCondition(StageSettings):
    benchmark: str
    split: str
    condition: str

    @property
    def part(self) -> tuple[str, str, str]:
        return self.benchmark, self.split, self.condition


class OfWholeBenchmark(StageSettings):
    benchmark: Benchmark

    @property
    def place(self) -> tuple[str, ...]:
        return (self.benchmark.name,)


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

    @property
    def place(self) -> tuple[str, ...]:
        return self.benchmark, self.bank


class DonorsSettings(OfBenchmark):
    stage = "donors"

    split: str
    use: Literal["splice", "babble"]
    stores: list[Path]

    @property
    def place(self) -> tuple[str, ...]:
        return self.benchmark, self.split, self.use


class SpliceSettings(OfShard):
    stage = "splice"

    hybrids: Hybrids
    sample_rate: int
    seed: int


class RenderSettings(StageSettings):
    stage = "render"

    renderer: Renderer
    shard: str

    @property
    def place(self) -> tuple[str, str, str, str]:
        renderer = self.renderer
        return renderer.benchmark, renderer.split, renderer.condition.name, self.shard


class FeaturesSettings(OfCondition):
    stage = "features"

    shard: str
    feature_set: FeatureSet
    sample_rate: int

    @property
    def place(self) -> tuple[str, str, str, str, str]:
        return self.benchmark, self.feature_set.name, self.split, self.condition, self.shard


class ManifestSettings(OfCondition):
    stage = "manifest"
    incidental = frozenset({"locked"})

    shards: list[str]
    locked: dict[str, Any]
    """The settings as the lock's entry holds them."""
    sources: dict[str, str | None]
    portable: bool
    keeps_timing: bool

    @property
    def place(self) -> tuple[str, ...]:
        return self.part


class LockSettings(OfBenchmark):
    stage = "lock"

    manifests: list[Path]
    plugins: dict[str, str]


class TrainSettings(OfBenchmark):
    stage = "train"
    repeatable = False
    incidental = frozenset({"detector", "splits"})

    detector: Detector
    task: Task
    model: Model
    fold: int | None = None
    held_out: HeldOut | None = None
    group: str | None = None
    splits: list[str]
    feature: str | None = None
    seed: int
    files: Hashes = Field({})

    @property
    def place(self) -> tuple[str, ...]:
        return self.benchmark, self.detector.name, Path(str(self.model.folder)).name

    def recipe(self) -> dict[str, Any]:
        keys = {"builtin", "train", "train_conditions", "classes", "conda", "container"}
        return {**super().recipe(), "detector": self.detector.model_dump(include=keys)}


class _Scoring(OfCondition):
    repeatable = False
    incidental = frozenset({"detector"})

    detector: Detector
    task: Task
    allow_missing: bool = False
    files: Hashes = Field({})

    def recipe(self) -> dict[str, Any]:
        return {**super().recipe(), "detector": self.detector.scoring_recipe()}


class DetectSettings(_Scoring):
    stage = "detect"

    shard: str
    models: list[Model]
    feature: str | None = None

    @property
    def place(self) -> tuple[str, str, str, str, str]:
        return self.benchmark, self.detector.name, self.split, self.condition, self.shard


class ImportSettings(_Scoring):
    stage = "import_scores"

    @property
    def place(self) -> tuple[str, str, str, str]:
        return self.benchmark, self.detector.name, self.split, self.condition

    def path(self, pattern: str) -> str:
        """The detector's `scores` or `frames` for this split and condition."""
        return fill_path(pattern, self.model_dump(include=set(SCORE_PATH)))


class _Cheap(StageSettings):
    """Rebuilt by every release, so that a corrected figure arrives whatever `version` is."""

    def recipe(self) -> dict[str, Any]:
        return {**super().recipe(), "release": __version__}


class MetricsSettings(OfWholeBenchmark, _Cheap):
    stage = "metrics"

    detectors: list[Detector]
    splits: list[str]
    scoring: Scoring
    seed: int
    files: Hashes = Field({})


class MeasureSettings(OfShard):
    stage = "measure"


class AuditSettings(OfWholeBenchmark, _Cheap):
    stage = "audit"

    splits: list[str]


class ExamplesSettings(OfBenchmark):
    stage = "examples"

    renderers: list[Renderer]
    shards: list[str]
    count: int


class ReportSettings(_Cheap):
    stage = "report"

    config: Config
    splits: dict[str, list[str]]
    detector_files: dict[str, Hashes]


class ExportSettings(OfCondition):
    stage = "export"
    incidental = frozenset({"export"})

    export: Export

    @property
    def place(self) -> tuple[str, ...]:
        return self.benchmark, self.export.folder_name, self.split, self.condition
