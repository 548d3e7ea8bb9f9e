"""Write the report of all benchmarks, its tables and figures, and the short summary."""

from collections.abc import Iterator
from pathlib import Path

from spoofbench.config.root import Config
from spoofbench.detectors.cost import COST, write_cost
from spoofbench.jobs.job import Job
from spoofbench.jobs.stage import FIGURES_VERSION, Hashes, Stage
from spoofbench.jobs.study import STAGE_NAMES, Study
from spoofbench.store import layout


class Report(Stage):
    version = FIGURES_VERSION
    resources = {"mem_mb": 4000, "runtime": 30}
    targets = ("report",)

    config: Config
    splits: dict[str, list[str]]
    detector_files: dict[str, Hashes]

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        others = (job for stage in STAGE_NAMES if stage != "report" for job in study.jobs(stage))
        inputs = [Path(file) for job in others if "report" in job.targets for file in job.outputs]
        inputs += study.outputs("lock manifest detect import_scores")
        inputs += (file for file in study.outputs("sample") if file.stem == "examples")
        config = study.config
        stage = cls(
            config=config,
            splits=study.split_names,
            detector_files=study.detector_files,
            depends_on=list(map(config.plugins_of, config.benchmarks)),
        )
        yield stage.job([], [layout.REPORT, layout.SUMMARY, COST], inputs)

    def run(self, threads: int = 1) -> None:
        from spoofbench.report.compose import write_report

        write_cost(self.config, self.splits)
        write_report(self.config, self.splits, self.detector_files)
