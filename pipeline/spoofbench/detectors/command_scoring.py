"""Score shards with a detector's `command`, once a model."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.config.detectors import Detector, Model
from spoofbench.config.tasks import Task
from spoofbench.detectors import model_folder, score_shard
from spoofbench.detectors.shard import Shard
from spoofbench.scoring.read.score_files import read_detector_output, read_localisation
from spoofbench.shell import scratch
from spoofbench.shell.command import CommandRunner
from spoofbench.store import storage

OUTPUTS = ("scores", "frames")


def score_with_command(
    runner: CommandRunner[Detector],
    every: Sequence[Shard],
    task: Task,
    models: list[Model],
    allow_missing: bool,
) -> list[list[pa.Table]]:
    """For each shard, one table a model. Only a detector that loads once gets several shards."""
    # A clip has one id in every condition, so each shard's get a prefix.
    prefixes = [f"c{n}_" if runner.caller.loads_once else "" for n in range(len(every))]
    shards_by_prefix = dict(zip(prefixes, every, strict=True))
    assert len(shards_by_prefix) == len(every)
    ids = [prefix + name for prefix, shard in shards_by_prefix.items() for name in shard.ids]
    tables = _run(runner, _lay_out(runner, shards_by_prefix), ids, task, models, allow_missing)
    return [[_part(table, prefix) for table in tables] for prefix in prefixes]


def _lay_out(runner: CommandRunner[Detector], every: Mapping[str, Shard]) -> dict[str, Path]:
    detector, values = runner.caller, {}
    if detector.uses("manifest"):
        values["manifest"] = runner.scratch / "manifest.csv"
        clips = (
            (prefix + clip_id, data)
            for prefix, shard in every.items()
            for clip_id, data in shard.flac_files()
        )
        scratch.write_clip_list(values["manifest"], scratch.unpack(clips, runner.scratch / "clips"))
    for name in filter(detector.uses, ("audio", "features")):
        stored = {prefix: getattr(shard, name) for prefix, shard in every.items()}
        if detector.loads_once:
            values[name] = runner.scratch / f"{name}.parquet"
            _join_shards(stored, values[name])
        else:
            values[name] = stored[""].absolute()
    return values


def _join_shards(stored: Mapping[str, Path], target: Path) -> None:
    first = next(iter(stored.values()))
    with storage.open_parquet(first) as file:
        schema, about = file.schema_arrow, storage.read_about(first)
    with storage.parquet_writer(target, schema, about, compression="none") as writer:
        for prefix, path in stored.items():
            with storage.open_parquet(path) as file:
                for group in range(file.num_row_groups):
                    table = file.read_row_group(group, use_threads=False)
                    ids = pc.binary_join_element_wise(prefix, table["id"], "")
                    writer.write_table(table.set_column(0, "id", ids))


def _part(scores: pa.Table, prefix: str) -> pa.Table:
    part = scores.filter(pc.starts_with(scores["id"], prefix))
    return part.set_column(0, "id", pc.utf8_slice_codeunits(part["id"], len(prefix)))


def _run(
    runner: CommandRunner[Detector],
    values: dict[str, Path],
    ids: list[str],
    task: Task,
    models: list[Model],
    allow_missing: bool,
) -> list[pa.Table]:
    detector = runner.caller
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
