"""Score one shard with each model of a detector. No manifest is read, so no label can leak."""

from spoofbench.detectors import score_shard
from spoofbench.shell.watched import holding
from spoofbench.stages.settings.detectors import DetectSettings
from spoofbench.store import layout, storage


def run(settings: DetectSettings, threads: int = 1) -> None:
    detector, task, models = settings.detector, settings.task, settings.models
    (benchmark, split, condition), shard = settings.part, settings.shard
    stored = {"audio": layout.audio(*settings.part, shard)}
    if settings.feature:
        stored["features"] = layout.features(benchmark, settings.feature, split, condition, shard)
    clips = storage.read_table(layout.records(*settings.part, shard))
    ids = clips["id"].to_pylist()
    # Each kind imports only its own needs: there is a job for every shard and condition.
    if not ids:
        models, tables = [], []
    elif detector.builtin:
        from spoofbench.detectors.builtin_scoring import score_with_builtin

        tables = score_with_builtin(detector.builtin, stored["audio"], task, models)
    else:
        from spoofbench.detectors.command_scoring import score_with_command
        from spoofbench.shell.command import CommandRunner, log_path
        from spoofbench.shell.scratch import scratch_folder

        log = log_path(*settings.place)
        with scratch_folder() as scratch, holding(detector, detector.command, settings.files):
            runner = CommandRunner(detector, str(stored["audio"]), scratch, log, threads)
            tables = score_with_command(runner, stored, ids, task, models, settings.allow_missing)
    named = [
        score_shard.of_model(table, model) for model, table in zip(models, tables, strict=True)
    ]
    score_shard.write(layout.scores(*settings.place), detector, task, named, clips)
