"""From the score shards of every benchmark to `leaderboard.csv`."""

from spoofbench.scoring.evaluate.condition import dev_thresholds
from spoofbench.scoring.evaluate.leaderboard import rank_detectors
from spoofbench.scoring.evaluate.split_scorer import SplitScorer
from spoofbench.scoring.read import figure_tables
from spoofbench.scoring.read.figure_tables import write_rows
from spoofbench.stages.settings.results import LeaderboardSettings
from spoofbench.store import layout, storage


def run(settings: LeaderboardSettings) -> None:
    config, chosen = settings.config, settings.config.scoring.leaderboard
    tests = [
        scorer
        for scorer in _scorers(settings, "test")
        if chosen is None or scorer.benchmark.name in chosen
    ]
    thresholds = {dev.benchmark.name: dev_thresholds(dev) for dev in _scorers(settings, "dev")}
    board = rank_detectors(tests, thresholds, config.benchmarks, config.seed)
    write_rows(layout.LEADERBOARD, board.totals, figure_tables.LEADERBOARD)
    write_rows(layout.LEADERBOARD_PAIRS, board.pairs, figure_tables.PAIRS)
    write_rows(layout.LEADERBOARD_BENCHMARKS, board.by_benchmark, figure_tables.BY_BENCHMARK)
    storage.write_json(layout.LEADERBOARD_NOTES, {"notes": board.notes})


def _scorers(settings: LeaderboardSettings, split: str) -> list[SplitScorer]:
    config = settings.config
    return [
        SplitScorer.of(
            benchmark.model_copy(update={"asv_scores": None}),
            split,
            detectors,
            config.scoring,
            config.seed,
        )
        for benchmark in config.benchmarks
        if split in settings.splits[benchmark.name]
        and (detectors := [each for each in config.detectors_of(benchmark) if split in each.splits])
    ]
