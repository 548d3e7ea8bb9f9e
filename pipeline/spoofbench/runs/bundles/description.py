"""`bundle.json`, which describes the contents of a bundle or of a merged folder."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from spoofbench import __version__
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.settings import Settings, Split
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.detectors import Detector
from spoofbench.config.messages import explain
from spoofbench.config.root import Config
from spoofbench.jobs.stage import Hashes
from spoofbench.runs.bundles import public
from spoofbench.stages.metrics import Metrics
from spoofbench.store import layout, storage

DESCRIPTION = Path("bundle.json")
# A bundle has one file of scores per detector, split and condition, under one of these names.
SCORE_NAMES = (layout.shard_name(0, 1), layout.IMPORTED)
Part = tuple[str, str, str]
"""A benchmark, a split and a condition."""


class _Stored(Settings):
    format_version: int
    spoofbench: str
    config: dict[str, Any]
    splits: dict[str, list[Split]]
    detector_files: dict[str, Hashes]
    speaker_columns: dict[str, list[str]]
    files: Hashes


@dataclass(frozen=True)
class Description:
    config: Config
    splits: dict[str, list[str]]
    detector_files: dict[str, Hashes]
    speaker_columns: dict[str, list[str]] = field(default_factory=dict)
    """By benchmark, the manifest columns that may describe speakers."""
    files: Hashes = field(default_factory=dict)
    """The SHA-256 of every other file."""

    @classmethod
    def read(cls, root: Path) -> "Description":
        try:
            stored = _Stored.model_validate(storage.read_json(root / DESCRIPTION))
            config = public_config(stored.config)
        except ValidationError as error:
            raise SpoofbenchError(
                f"{DESCRIPTION} cannot be used: {'; '.join(explain(error))} If the bundle needs a "
                "later release of spoofbench or a plugin, install it."
            ) from None
        splits = {each.name: list(map(str, stored.splits[each.name])) for each in config.benchmarks}
        files = {each.name: stored.detector_files[each.name] for each in config.detectors}
        return cls(config, splits, files, stored.speaker_columns, stored.files)

    def write(self, root: Path) -> None:
        config = self.config.model_dump(mode="json", include={"seed", "scoring", "report"})
        config["benchmarks"] = [each.as_json() for each in self.config.benchmarks]
        config["detectors"] = list(map(public.public_detector, self.config.detectors))
        content = {"spoofbench": __version__, **vars(self), "config": config}
        storage.write_json(root / DESCRIPTION, content)

    def parts(self, benchmark: Benchmark) -> Iterator[Part]:
        for split in self.splits[benchmark.name]:
            yield from ((benchmark.name, split, c.name) for c in benchmark.conditions_of(split))

    def scored(self) -> Iterator[tuple[Detector, Part]]:
        for benchmark in self.config.benchmarks:
            for detector in self.config.detectors_of(benchmark):
                for part in self.parts(benchmark):
                    if part[1] in detector.splits and detector.takes(part[2]):
                        yield detector, part

    def metrics_stage(self, benchmark: Benchmark) -> Metrics:
        return Metrics(
            benchmark=benchmark,
            detectors=self.config.detectors_of(benchmark),
            splits=self.splits[benchmark.name],
            scoring=self.config.scoring,
            seed=self.config.seed,
        )

    def expected_files(self) -> Iterator[tuple[Path | None, ...]]:
        """A bundle holds one file from each tuple, and no others. None means it may be absent."""
        for benchmark in self.config.benchmarks:
            name = benchmark.name
            yield from ((path(name),) for path in (layout.lock, layout.lock_checked, layout.audit))
            if benchmark.asv_scores:
                yield public.asv_trials(name), None
            for part in self.parts(benchmark):
                yield (layout.manifest(*part),)
                yield layout.sample(*part, "quality"), None
        for detector, part in self.scored():
            yield score_files(detector.name, part)


def score_files(detector: str, part: Part) -> tuple[Path, ...]:
    return tuple(layout.scores(part[0], detector, *part[1:], name) for name in SCORE_NAMES)


def public_config(block: dict[str, Any]) -> Config:
    """Validate a config whose detectors come from `public_detector`. Its report has no audio."""
    return Config.model_validate(
        {
            "seed": block["seed"],
            "benchmarks": list(map(public.public_benchmark, block["benchmarks"])),
            "detectors": list(map(public.read_detector, block["detectors"])),
            "scoring": block["scoring"],
            "report": {**block["report"], "audio_examples": 0, "private_audio": []},
        }
    )


def is_merged(folder: Path) -> bool:
    """Whether `spoofbench merge` wrote it, and no workflow has run in it since."""
    return (folder / DESCRIPTION).is_file() and not (folder / layout.STATE / "stamps").exists()
