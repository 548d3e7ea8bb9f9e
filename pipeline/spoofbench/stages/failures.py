"""List each detector's worst clips and score shifts, and store the top clips' audio."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from spoofbench.base.schema import CLEAN
from spoofbench.clips.rendering import Renderer
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.detectors import Detector
from spoofbench.config.scoring import Scoring
from spoofbench.jobs import costs
from spoofbench.jobs.job import Job
from spoofbench.jobs.stage import FIGURES_VERSION, Stage
from spoofbench.jobs.study import Study
from spoofbench.quality.excerpts import SOUNDS, excerpts, listed_clips, sound, sources_of
from spoofbench.scoring.evaluate.failures import FLIPS, explain
from spoofbench.scoring.evaluate.split_scorer import scorers_by_split
from spoofbench.scoring.evaluate.tuning import tuned
from spoofbench.scoring.read.figure_tables import FAILURES, SHIFTS, Row, write_rows
from spoofbench.scoring.read.quality import mean_stoi
from spoofbench.store import layout, storage


class Failures(Stage):
    version = FIGURES_VERSION
    resources = {"runtime": 60}
    targets = ("report",)

    benchmark: Benchmark
    detectors: list[Detector]
    split: str
    has_dev: bool
    scoring: Scoring
    seed: int
    clips: int
    renderers: list[Renderer]
    """Empty if the report may hold no audio."""
    shards: list[str]

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        """One job per benchmark, on the last split that a detector scores."""
        config = study.config
        for benchmark in filter(config.detectors_of, config.benchmarks):
            name, detectors = benchmark.name, config.detectors_of(benchmark)
            inputs = study.outputs("metrics quality manifest detect import_scores", name)
            scored = [s for s in study.splits[name] if any(s in each.splits for each in detectors)]
            split = study.splits[name][scored[-1]]
            played = split.conditions if config.report.plays(benchmark) else []
            inputs += (path for condition in played for path in split.files_for_excerpts(condition))
            stage = cls(
                benchmark=benchmark,
                detectors=detectors,
                split=split.name,
                has_dev="dev" in scored,
                scoring=config.scoring,
                seed=config.seed,
                clips=config.report.failures,
                renderers=[split.renderers[condition.name] for condition in played],
                shards=split.scan.shards,
                depends_on=config.plugins_of(benchmark),
            )
            outputs = [layout.failures(name), layout.score_shifts(name), layout.failure_audio(name)]
            memory = costs.scores_memory(study, study.splits[name].values())
            yield stage.job([name], outputs, inputs, resources=memory, together="failures")

    def run(self, threads: int = 1) -> None:
        name, split = self.benchmark.name, self.split
        splits = [split, "dev"] if self.has_dev else [split]
        scorers = scorers_by_split(self.benchmark, self.detectors, splits, self.scoring, self.seed)
        stoi = mean_stoi(name).get(split, {})
        clips, shifts = explain(tuned(scorers)[split], stoi, self.clips)
        write_rows(layout.failures(name), clips, FAILURES)
        write_rows(layout.score_shifts(name), shifts, SHIFTS)
        sounds = list(self._sounds(clips)) if self.renderers else []
        storage.write_table(layout.failure_audio(name), pa.Table.from_pylist(sounds, SOUNDS))

    def _sounds(self, clips: list[Row]) -> Iterator[dict[str, Any]]:
        """Audio of each class's worst clean clip, and of its top flipped clip before and after."""
        first = [
            c for c in clips if c["rank"] == 1 and (c["kind"] == FLIPS or c["condition"] == CLEAN)
        ]
        wanted = {(condition, c["id"]) for c in first for condition in (CLEAN, c["condition"])}
        table = listed_clips(self.renderers[0])
        ids = pa.array([clip["id"] for clip in first], table["id"].type)
        listed = table.filter(pc.is_in(table["id"], ids)).to_pylist()
        for renderer in self.renderers:
            if rows := [row for row in listed if (renderer.condition.name, row["id"]) in wanted]:
                rendered = excerpts([renderer], sources_of(renderer, self.shards, rows))
                for row, [(samples, _)] in zip(rows, rendered, strict=True):
                    yield sound(renderer, row, samples)
