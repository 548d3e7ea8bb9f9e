"""The whole config."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from spoofbench.base.errors import examples, suggest
from spoofbench.base.registry import BANKS, FEATURES, PLUGIN_METRICS, SPEECH, STEPS, VOCODERS
from spoofbench.base.settings import Settings
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.clips import Clip, Limit
from spoofbench.config.conditions import Condition, check_distinct, expand_conditions
from spoofbench.config.detectors import Detector
from spoofbench.config.exports import Export
from spoofbench.config.report import Report
from spoofbench.config.scoring import Scoring

# A key with all its entries commented out reads as null.
_Optional = BeforeValidator(lambda entries: [] if entries is None else entries)
_Defaults = BeforeValidator(lambda block: {} if block is None else block)
SHARED_KEYS = ("conditions", "clip", "limit")


class Config(Settings):
    seed: int = Field(2025, description="Decides every draw.")
    # These three come before `benchmarks`, whose validator reads them.
    conditions: Annotated[list[Condition], BeforeValidator(expand_conditions)] | None = Field(
        None, description="For each benchmark that has no `conditions` of its own."
    )
    clip: Clip | None = Field(None, description="For each benchmark that has no `clip`.")
    limit: Limit | None = Field(None, description="For each benchmark that has no `limit`.")
    benchmarks: list[Benchmark] = Field(min_length=1, description="The test sets to build.")
    detectors: Annotated[list[Detector], _Optional] = Field([], description="The models to score.")
    exports: Annotated[list[Export], _Optional] = Field([], description="Copies in other layouts.")
    scoring: Annotated[Scoring, _Defaults] = Field(
        default_factory=Scoring, description="How scores become figures."
    )
    report: Annotated[Report, _Defaults] = Field(
        default_factory=Report, description="What the report shows."
    )
    keep_audio: bool = Field(
        True, description="`false` deletes each degraded shard once it is scored."
    )
    pathvars: dict[str, str] = Field({}, description="Snakemake's own key. Not used.")

    @field_validator("benchmarks", mode="before")
    @classmethod
    def _share(cls, benchmarks: Any, info: ValidationInfo) -> Any:
        """Give each benchmark the shared blocks. An invalid one is skipped, to report it once."""
        shared = {key: info.data[key] for key in SHARED_KEYS if info.data.get(key)}
        if "conditions" in shared:
            shared["conditions"] = [condition.as_json() for condition in shared["conditions"]]
        if not isinstance(benchmarks, list):
            return benchmarks
        return [shared | each if isinstance(each, dict) else each for each in benchmarks]

    @model_validator(mode="after")
    def _check(self) -> Self:
        names = [benchmark.name for benchmark in self.benchmarks]
        check_distinct(names, "benchmarks")
        check_distinct([detector.name for detector in self.detectors], "detectors")
        named = [export.benchmarks for export in self.exports]
        named += [part for each in self.detectors for part in (each.benchmarks, each.train_on)]
        if unknown := [name for part in named for name in part or [] if name not in names]:
            raise ValueError(f"no benchmark is named '{unknown[0]}'. {suggest(unknown[0], names)}")
        lists = {
            "scoring.leaderboard": self.scoring.leaderboard or [],
            "report.private_audio": self.report.private_audio,
        }
        for key, listed in lists.items():
            if unknown := [name for name in listed if name not in names]:
                hint = suggest(unknown[0], names)
                raise ValueError(f"'{key}' names '{unknown[0]}', which is no benchmark. {hint}")
        conditions = {each.name for benchmark in self.benchmarks for each in benchmark.conditions}
        for detector in self.detectors:
            if unknown := [name for name in detector.conditions or [] if name not in conditions]:
                raise ValueError(
                    f"detector '{detector.name}': no condition is named '{unknown[0]}'. "
                    f"{suggest(unknown[0], sorted(conditions))}"
                )
        for benchmark in self.benchmarks:
            for detector in self.detectors_of(benchmark):
                _check_detector_fits(detector, benchmark)
                if detector.uses("features"):
                    _check_features(detector, benchmark)
                if detector.trains_with("features", "dev_features"):
                    for name in detector.train_on or [benchmark.name]:
                        _check_features(detector, self.benchmark(name))
        return self

    def benchmark(self, name: str) -> Benchmark:
        return next(benchmark for benchmark in self.benchmarks if benchmark.name == name)

    def plugins_of(self, benchmark: Benchmark) -> dict[str, str]:
        """The version of each plugin package that the benchmark or its scoring uses."""
        used = (
            (STEPS, [step.key for each in benchmark.conditions for step in each.chain]),
            (STEPS, [step.key for step in benchmark.preparation]),
            (SPEECH, [corpus.kind for corpus in benchmark.corpora]),
            (BANKS, [bank.kind for bank in benchmark.banks.values()]),
            (VOCODERS, benchmark.vocoders),
            (FEATURES, [feature.preset for feature in benchmark.features]),
            (PLUGIN_METRICS, self.scoring.metrics),
        )
        versions: dict[str, str] = {}
        for registry, names in used:
            versions |= registry.providers(names)
        return versions

    def scores_whole_shards(self, benchmark: Benchmark) -> bool:
        """Whether some job reads all conditions of a shard at once."""
        return any(each.loads_once for each in self.detectors_of(benchmark))

    def detectors_of(self, benchmark: Benchmark) -> list[Detector]:
        return [
            detector
            for detector in self.detectors
            if detector.benchmarks is None or benchmark.name in detector.benchmarks
        ]


def _check_detector_fits(detector: Detector, benchmark: Benchmark) -> None:
    where = f"detector '{detector.name}' on benchmark '{benchmark.name}'"
    tasks = benchmark.all_tasks
    if detector.task not in tasks:
        raise ValueError(
            f"{where}: there is no task '{detector.task}'. {suggest(detector.task, tasks)} "
            "The 'hsad' task needs 'classes'; a detector's 'benchmarks' limits where it runs."
        )
    classes = tasks[detector.task].classes
    if detector.classes and sorted(detector.classes) != sorted(classes):
        raise ValueError(f"{where}: 'classes' must list {examples(classes, 30)}, in any order.")
    conditions = [each.name for each in benchmark.conditions if {*each.splits} & {*detector.splits}]
    if not (taken := list(filter(detector.takes, conditions))) and detector.conditions:
        raise ValueError(
            f"{where}: the benchmark has none of its 'conditions'. Add one of "
            f"{examples(conditions)}, or leave the benchmark out of the detector's 'benchmarks'."
        )
    detector.check_conditions(taken, where)


def _check_features(detector: Detector, benchmark: Benchmark) -> None:
    names = [feature.name for feature in benchmark.features]
    if (name := detector.features or next(iter(names), "logmel")) not in names:
        raise ValueError(
            f"detector '{detector.name}' reads the features '{name}', which benchmark "
            f"'{benchmark.name}' lacks. Add them to its 'features', or correct the detector's."
        )
