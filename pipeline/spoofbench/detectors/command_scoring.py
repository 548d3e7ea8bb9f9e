"""Score a shard with a detector's `command`, once a model."""

from collections.abc import Mapping
from pathlib import Path

import pyarrow as pa

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.config.detectors import Detector, Model
from spoofbench.config.tasks import Task
from spoofbench.detectors import model_folder, score_shard
from spoofbench.scoring.read.score_files import read_detector_output, read_localisation
from spoofbench.shell import scratch
from spoofbench.shell.command import CommandRunner
from spoofbench.store import shards

OUTPUTS = ("scores", "frames")


def score_with_command(
    runner: CommandRunner[Detector],
    stored: Mapping[str, Path],
    ids: list[str],
    task: Task,
    models: list[Model],
    allow_missing: bool,
) -> list[pa.Table]:
    """One table a model. `stored` has the shard's `audio` and, if wanted, `features`."""
    detector = runner.caller
    values = {name: path.absolute() for name, path in stored.items()}
    if detector.uses("manifest"):
        values["manifest"] = runner.scratch / "manifest.csv"
        files = scratch.unpack(shards.iter_flac(stored["audio"]), runner.scratch / "clips")
        scratch.write_clip_list(values["manifest"], files)
    outputs = {name: runner.scratch / f"{name}.txt" for name in OUTPUTS if detector.uses(name)}
    tables: list[pa.Table] = []
    for model in models:
        if detector.train:
            model_folder.read_description(model, task)
            values["model"] = model_folder.folder_of(model).absolute() / model_folder.COMMAND_FILES
        # What one model wrote must not pass for the next one's.
        for path in outputs.values():
            path.unlink(missing_ok=True)
        runner.run(str(detector.command), {**values, **outputs})
        try:
            tables.append(_read_outputs(outputs, detector, task, ids, allow_missing))
        except SpoofbenchError as error:
            message = str(error)
            # Scratch is gone by the time that the message is read.
            for name, path in outputs.items():
                message = message.replace(str(path), f"{{{name}}}")
            raise runner.failure(message) from None
    if len(kinds := {" ".join(table.column_names) for table in tables if len(table)}) > 1:
        raise runner.failure(f"its models wrote different columns: {examples(sorted(kinds))}.")
    return tables


def _read_outputs(
    outputs: Mapping[str, Path], detector: Detector, task: Task, ids: list[str], allow_missing: bool
) -> pa.Table:
    for path in outputs.values():
        if not path.is_file():
            raise SpoofbenchError(f"it ended without writing {path}.")
    scores = read_detector_output(
        outputs["scores"], detector, task, ids, allow_missing=allow_missing, allow_extra=False
    )
    if "frames" in outputs and len(scores):
        located = read_localisation(outputs["frames"], detector, list(scores["id"]))
        scores = scores.merge(located, on="id")
    return score_shard.to_table(scores)
