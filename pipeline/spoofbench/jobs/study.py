"""A config with the scans of the user's own files: everything that the stages plan from."""

from collections.abc import Iterator
from functools import cached_property
from graphlib import TopologicalSorter
from pathlib import Path
from pkgutil import iter_modules

from spoofbench.config.benchmark import Benchmark
from spoofbench.config.detectors import Detector
from spoofbench.config.root import Config
from spoofbench.corpora.corpus import Corpus
from spoofbench.jobs.job import Job, Plan
from spoofbench.jobs.scan import scan_benchmark, source_rates
from spoofbench.jobs.split import Split
from spoofbench.jobs.stage import Hashes, stage_named

STAGE_NAMES = [each.name for each in iter_modules([str(Path(__file__).parents[1] / "stages")])]


class Study:
    def __init__(self, config: Config) -> None:
        self.splits: dict[str, dict[str, Split]] = {}
        """The splits of each benchmark, in the order train, dev, test."""
        self.detector_files: dict[str, Hashes] = {each.name: {} for each in config.detectors}
        """By detector, the hashes of the user's files. Stages add them while they are planned."""
        self._jobs: dict[str, dict[str, Job]] = {}
        benchmarks = [self._scanned(each, config.seed) for each in config.benchmarks]
        self.config = config.model_copy(update={"benchmarks": benchmarks})
        """The config, with the defaults that depend on the user's files filled in."""

    def _scanned(self, benchmark: Benchmark, seed: int) -> Benchmark:
        corpora = {key: block.resolved() for key, block in benchmark if isinstance(block, Corpus)}
        benchmark = benchmark.model_copy(update=corpora)
        scans = scan_benchmark(benchmark, seed)
        if rates := source_rates(benchmark, scans.values()):
            benchmark = benchmark.model_copy(update={"prepare": rates.default_prepare()})
        self.splits[benchmark.name] = {
            name: Split(benchmark, name, scan, seed) for name, scan in scans.items()
        }
        return benchmark

    @property
    def every_split(self) -> list[Split]:
        return [split for splits in self.splits.values() for split in splits.values()]

    @property
    def split_names(self) -> dict[str, list[str]]:
        return {name: list(splits) for name, splits in self.splits.items()}

    def scored_by(self, detector: Detector) -> Iterator[Benchmark]:
        return (
            each for each in self.config.benchmarks if detector in self.config.detectors_of(each)
        )

    def jobs(self, stage: str, *place: str) -> list[Job]:
        """The stage's jobs whose place starts with `place`. A stage is planned on first use."""
        if stage not in self._jobs:
            planned: dict[str, Job] = {}
            for job in stage_named(stage).plan(self):
                planned.setdefault(job.name, job)
            self._jobs[stage] = planned
        prefix = "/".join([stage, *place, ""])
        return [job for name, job in self._jobs[stage].items() if f"{name}/".startswith(prefix)]

    def outputs(self, stages: str, *place: str) -> list[Path]:
        """The outputs of the jobs that `jobs` gives. `stages` has names separated by spaces."""
        jobs = (job for stage in stages.split() for job in self.jobs(stage, *place))
        return [Path(file) for job in jobs for file in job.outputs if file not in job.users_files]

    @cached_property
    def plan(self) -> Plan:
        jobs = {job.name: job for stage in STAGE_NAMES for job in self.jobs(stage)}
        producers = {file: name for name, job in jobs.items() for file in job.outputs}
        needs = {name: [producers[file] for file in job.reads] for name, job in jobs.items()}
        position = {name: at for at, name in enumerate(jobs)}
        order = TopologicalSorter(needs)
        ordered: dict[str, Job] = {}
        order.prepare()
        while ready := sorted(order.get_ready(), key=position.__getitem__):
            ordered |= {name: jobs[name] for name in ready}
            order.done(*ready)
        plugins = {each.name: self.config.plugins_of(each) for each in self.config.benchmarks}
        rows = sum(split.scan.clips * len(split.conditions) for split in self.every_split)
        rows *= len(self.config.detectors) or 1
        config = self.config.as_json()
        return Plan(config, self.split_names, plugins, self.detector_files, ordered, rows)
