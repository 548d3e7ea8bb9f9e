"""Score shards with a detector's `command`, once per model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import SECONDS
from spoofbench.config.detectors import Model
from spoofbench.detectors import model_folder, score_shard
from spoofbench.detectors.kinds.command import Command
from spoofbench.detectors.once import saving
from spoofbench.detectors.scorer import ScoringJob
from spoofbench.detectors.shard import Shard
from spoofbench.scoring.read.frame_files import read_localisation
from spoofbench.scoring.read.score_files import read_detector_output, read_seconds
from spoofbench.shell import scratch
from spoofbench.shell.command import CommandRunner, log_path
from spoofbench.shell.watched import check_files, stop_if_files_change
from spoofbench.store import shards, storage

OUTPUTS = ("scores", "frames", "times")
HandedIds = Mapping[str, str]
"""Maps each clip's own id to the id that the command gets."""
Handed = Sequence[tuple[Shard, HandedIds]]


def score_with_command(
    detector: Command, every: Sequence[Shard], job: ScoringJob
) -> list[list[pa.Table]]:
    """Only a detector that loads once gets several shards."""
    handed = [(shard, _handed_ids(detector, shard, number)) for number, shard in enumerate(every)]
    what = str(every[0].audio)
    log = log_path(job.benchmark, detector.name, job.split, job.condition, job.shard)
    if detector.loads_once:
        what = f"{job.benchmark}, shard {job.shard} in all conditions"
        log = log_path(job.benchmark, detector.name, job.split, job.shard)
    with (
        scratch.scratch_folder() as folder,
        stop_if_files_change(detector, detector.command, job.files),
    ):
        runner = CommandRunner(detector, what, folder, log, job.threads)
        try:
            tables = _run(detector, runner, handed, job)
        except SpoofbenchError as error:
            raise SpoofbenchError(_with_own_ids(str(error), every)) from None
    return [[score_shard.by_clip(table, "id", names) for table in tables] for _, names in handed]


def _handed_ids(detector: Command, shard: Shard, number: int) -> HandedIds:
    if not detector.corpus_ids:
        return shard.opaque_ids
    # A clip has the same id in every condition, so the ids of each shard get a prefix.
    prefix = f"c{number}_" if detector.loads_once else ""
    return {name: prefix + name for name in shard.ids}


def _with_own_ids(message: str, every: Sequence[Shard]) -> str:
    own_ids = {
        opaque: f"{name} in {shard.audio.parent.name}" if len(every) > 1 else name
        for shard in every
        for name, opaque in shard.opaque_ids.items()
    }
    named = scratch.HANDED_ID.sub(lambda found: own_ids.get(found[0], found[0]), message)
    if named == message:
        return message
    return (
        f"{named}\nThe command was handed opaque ids, which are shown here as the clips' own. "
        "If it needs the corpus's ids, set 'corpus_ids: true'."
    )


def _lay_out(detector: Command, every: Handed, folder: Path) -> dict[str, Path]:
    values = {}
    if detector.uses("manifest"):
        values["manifest"] = folder / "manifest.csv"
        clips: Iterator[tuple[str, bytes]] = (
            (names[clip_id], data) for shard, names in every for clip_id, data in shard.flac_files()
        )
        if not detector.corpus_ids:
            # Write in opaque id order: a folder's listing and file times reveal the writing order.
            clips = scratch.sorted_on_disk(clips)
        files = scratch.unpack(clips, folder / "clips")
        scratch.write_clip_list(values["manifest"], {name: {"path": files[name]} for name in files})
    for name in filter(detector.uses, ("audio", "features")):
        stored = {getattr(shard, name): names for shard, names in every}
        if detector.corpus_ids and not detector.loads_once and every[0][0].is_whole:
            values[name] = next(iter(stored)).absolute()
            storage.check_whole(values[name])
        else:
            values[name] = folder / f"{name}.parquet"
            _join_shards(stored, values[name], opaque=not detector.corpus_ids)
    return values


def _join_shards(stored: Mapping[Path, HandedIds], target: Path, opaque: bool) -> None:
    first = next(iter(stored))
    with storage.open_parquet(first) as file:
        schema, about = file.schema_arrow, storage.read_about(first)
    groups = _renamed_groups(stored)
    with storage.parquet_writer(target, schema, about, compression="none") as writer:
        for table in _hide_origin(groups, schema) if opaque else groups:
            writer.write_table(table)


def _renamed_groups(stored: Mapping[Path, HandedIds]) -> Iterator[pa.Table]:
    for path, names in stored.items():
        with storage.open_parquet(path) as file:
            for group in range(file.num_row_groups):
                table = file.read_row_group(group, use_threads=False)
                handed = pa.array(map(names.get, table["id"].to_pylist()), pa.string())
                table = table.set_column(0, "id", handed)
                if handed.null_count:
                    table = table.filter(handed.is_valid())
                if len(table):
                    yield table


def _hide_origin(groups: Iterator[pa.Table], schema: pa.Schema) -> Iterator[pa.Table]:
    """Row groups in the order of the opaque ids, which also name the audio files."""
    rows = (
        (row["id"][0].as_py(), row.serialize())
        for table in groups
        for row in _with_file_names(table).to_batches(max_chunksize=1)
    )
    group, size = [], 0
    for _, data in scratch.sorted_on_disk(rows):
        group.append(pa.ipc.read_record_batch(data, schema))
        size += len(data)
        if len(group) == shards.ROW_GROUP_CLIPS or size >= shards.ROW_GROUP_BYTES:
            yield pa.Table.from_batches(group)
            group, size = [], 0
    if group:
        yield pa.Table.from_batches(group)


def _with_file_names(table: pa.Table) -> pa.Table:
    if "audio" not in table.column_names:
        return table
    files = table["audio"].combine_chunks().field("bytes")
    names = [f"{name}.flac" for name in table["id"].to_pylist()]
    audio = pa.StructArray.from_arrays([files, names], fields=list(shards.AUDIO_TYPE))
    return table.set_column(1, "audio", audio)


def _run(
    detector: Command, runner: CommandRunner, handed: Handed, job: ScoringJob
) -> list[pa.Table]:
    values = _lay_out(detector, handed, runner.scratch)
    # Conditions that leave a clip the same share its opaque id, and it is scored once.
    ids = list(dict.fromkeys(name for _, names in handed for name in names.values()))
    outputs = {name: runner.scratch / f"{name}.txt" for name in OUTPUTS if detector.uses(name)}

    def keep(model: Model, scores: pa.Table) -> None:
        check_files(job.files)
        for shard, names in handed:
            job.keep(model, shard, score_shard.by_clip(scores, "id", names))

    def save(model: Model) -> None:
        # A clip has any number of intervals, so a partial file does not show that it has them all.
        if "frames" in outputs and not detector.frame_ms:
            return
        # A command may write its times last, and scores are worth keeping without them.
        so_far = {name: path for name, path in outputs.items() if name != "times" or path.exists()}
        lines = {name: _whole_lines(path) for name, path in so_far.items()}
        scores = _read_outputs(lines, detector, ids, replace(job, allow_missing=True))
        # One clip stays unscored, so that no later run passes without the command having succeeded.
        keep(model, scores[: len(ids) - 1])

    tables: list[pa.Table] = []
    for model in job.models:
        if detector.train:
            model_folder.read_description(model, job.task)
            values["model"] = model_folder.folder_of(model).absolute() / model_folder.COMMAND_FILES
        # Delete the previous model's output, so that it cannot be read as this model's.
        for path in outputs.values():
            path.unlink(missing_ok=True)
        with saving(partial(save, model)):
            runner.run(detector.command, {**values, **outputs})
            try:
                tables.append(_read_outputs(outputs, detector, ids, job))
            except SpoofbenchError as error:
                message = str(error)
                # Scratch is gone by the time that the message is read.
                for name, path in outputs.items():
                    message = message.replace(str(path), f"{{{name}}}")
                raise runner.failure(message) from None
        if model != job.models[-1]:
            keep(model, tables[-1])
    if len(kinds := {" ".join(table.column_names) for table in tables if len(table)}) > 1:
        raise runner.failure(f"its models wrote different columns: {examples(sorted(kinds))}.")
    return tables


def _whole_lines(path: Path) -> Path:
    """A copy without its last line, if that was cut short: '0.12' of '0.12e-5' is a wrong score."""
    written, copy = path.read_bytes(), path.with_suffix(".so_far")
    copy.write_bytes(written[: written.rfind(b"\n") + 1])
    return copy


def _read_outputs(
    outputs: Mapping[str, Path], detector: Command, ids: list[str], job: ScoringJob
) -> pa.Table:
    for path in outputs.values():
        if not path.is_file():
            raise SpoofbenchError(f"it ended without writing {path}.")
    scores = read_detector_output(
        outputs["scores"],
        detector,
        job.task,
        ids,
        allow_missing=job.allow_missing,
        allow_extra=False,
    )
    if "frames" in outputs and len(scores):
        located = read_localisation(outputs["frames"], detector, list(scores["id"]))
        scores = scores.merge(located, on="id")
    if "times" in outputs:
        seconds = read_seconds(outputs["times"], list(scores["id"]), job.allow_missing)
        scores = scores.assign(**{SECONDS: seconds})
    return score_shard.to_table(scores)
