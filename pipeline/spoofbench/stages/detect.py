"""Score one shard with each model of a detector. No manifest is read, so no label can leak."""

from spoofbench.config.detectors import Detector, Model
from spoofbench.config.tasks import Task
from spoofbench.detectors import score_shard
from spoofbench.store import layout, storage


def run(
    benchmark: str,
    split: str,
    condition: str,
    shard: str,
    detector: Detector,
    task: Task,
    models: list[Model],
    feature: str | None,
    allow_missing: bool,
    threads: int = 1,
) -> None:
    target = layout.scores(benchmark, detector.name, split, condition, shard)
    stored = {"audio": layout.audio(benchmark, split, condition, shard)}
    if feature:
        stored["features"] = layout.features(benchmark, feature, split, condition, shard)
    ids = storage.read_table(stored["audio"], ["id"])["id"].to_pylist()
    if not ids:
        score_shard.write(target, detector, task, [])
        return
    # Each kind imports only its own needs: there is a job for every shard and condition.
    if detector.builtin:
        from spoofbench.detectors.builtin_scoring import score_with_builtin

        tables = score_with_builtin(detector.builtin, stored["audio"], task, models)
    else:
        from spoofbench.detectors.command import CommandRunner, log_path
        from spoofbench.detectors.command_scoring import score_with_command
        from spoofbench.detectors.scratch import scratch_folder

        log = log_path(benchmark, detector.name, split, condition, shard)
        with scratch_folder() as scratch:
            runner = CommandRunner(detector, str(stored["audio"]), scratch, log, threads)
            tables = score_with_command(runner, stored, ids, task, models, allow_missing)
    score_shard.write(target, detector, task, list(zip(models, tables, strict=True)))
