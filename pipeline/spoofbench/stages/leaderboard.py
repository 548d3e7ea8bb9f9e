"""From the score shards of every benchmark to `leaderboard.csv`."""

from collections.abc import Iterator

from spoofbench.config.report import Report
from spoofbench.config.root import Config
from spoofbench.jobs import costs
from spoofbench.jobs.job import Job
from spoofbench.jobs.stage import FIGURES_VERSION, Stage
from spoofbench.jobs.study import Study
from spoofbench.scoring.evaluate.leaderboard import Standings
from spoofbench.scoring.evaluate.split_scorer import scorers_by_split
from spoofbench.scoring.evaluate.tuning import tuned
from spoofbench.scoring.read import figure_tables
from spoofbench.scoring.read.figure_tables import write_rows
from spoofbench.store import layout, storage


class Leaderboard(Stage):
    version = FIGURES_VERSION
    resources = {"runtime": 120}
    targets = ("report",)

    config: Config
    splits: dict[str, list[str]]

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        unused = {"exports": [], "report": Report(), "keep_audio": True}
        stage = cls(config=study.config.model_copy(update=unused), splits=study.split_names)
        files = [layout.LEADERBOARD, layout.LEADERBOARD_PAIRS, layout.LEADERBOARD_BENCHMARKS]
        # It waits for the metrics jobs, which check the locks and report faulty scores.
        inputs = study.outputs("metrics manifest detect import_scores")
        memory = costs.scores_memory(study, study.every_split)
        yield stage.job([], [*files, layout.LEADERBOARD_NOTES], inputs, resources=memory)

    def run(self, threads: int = 1) -> None:
        config, scoring = self.config, self.config.scoring
        tests, thresholds = {}, {}
        for benchmark in config.benchmarks:
            name, detectors = benchmark.name, config.detectors_of(benchmark)
            is_ranked = scoring.leaderboard is None or name in scoring.leaderboard
            splits = [s for s in self.splits[name] if s == "dev" or (s == "test" and is_ranked)]
            scorers = scorers_by_split(benchmark, detectors, splits, scoring, config.seed)
            if "dev" in scorers:
                thresholds[name] = tuned({"dev": scorers["dev"]})["dev"].tunings
            if "test" in scorers:
                tests[name] = scorers["test"]
        benchmarks = {each.name: each for each in config.benchmarks}
        board = Standings(tests, thresholds, benchmarks, scoring.eer_variants)
        board.rank(scoring.bootstrap, config.seed)
        write_rows(layout.LEADERBOARD, board.totals, figure_tables.LEADERBOARD)
        write_rows(layout.LEADERBOARD_PAIRS, board.pairs, figure_tables.PAIRS)
        write_rows(layout.LEADERBOARD_BENCHMARKS, board.by_benchmark, figure_tables.BY_BENCHMARK)
        storage.write_json(layout.LEADERBOARD_NOTES, {"notes": board.notes})
