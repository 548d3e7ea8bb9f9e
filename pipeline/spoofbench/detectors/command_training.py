"""Train through a detector's `train` command, on copies that hold only the permitted clips."""

from collections.abc import Mapping
from itertools import groupby
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from spoofbench.config.detectors import Detector
from spoofbench.detectors import model_folder
from spoofbench.detectors.scorer import TrainingJob
from spoofbench.detectors.training_set import LabelledClips
from spoofbench.shell import scratch
from spoofbench.shell.command import CommandRunner, log_path
from spoofbench.shell.watched import stop_if_files_change
from spoofbench.store import layout, storage

LEADING_COLUMNS = ["id", "path", "label", "class"]
# These are left out, because a model must not depend on the number of shards.
PLACEMENT_COLUMNS = ["shard", "row"]


def train_with_command(detector: Detector, job: TrainingJob, folder: Path) -> None:
    files = (folder / model_folder.COMMAND_FILES).absolute()
    files.mkdir()
    target, benchmark = model_folder.folder_of(job.model), job.benchmark
    values = {"model": files, "seed": job.seed, "benchmark": benchmark}
    with scratch.scratch_folder() as temporary:
        for part, clips in job.clips.items():
            prefix = "dev_" if part == "dev" else ""
            values |= _lay_out(clips, detector, prefix, job.feature, temporary)
        log = log_path(benchmark, detector.name, "models", target.name)
        runner = CommandRunner(detector, f"training {target}", temporary, log, job.threads)
        with stop_if_files_change(detector, detector.train, job.files):
            runner.run(str(detector.train), values)
    if not any(files.rglob("*")):
        raise runner.failure("'train' wrote nothing into the folder {model}.")


def _lay_out(
    clips: LabelledClips, detector: Detector, prefix: str, feature: str | None, folder: Path
) -> Mapping[str, Path]:
    """Write each of `{<prefix>manifest}`, `audio` and `features` that the command uses."""
    paths = {}
    for kind, suffix in (("manifest", ".csv"), ("audio", ""), ("features", "")):
        name = f"{prefix}{kind}"
        if detector.trains_with(name):
            paths[name] = folder / f"{name}{suffix}"
            if kind == "manifest":
                _write_manifest(clips, paths[name], folder / f"{prefix}clips")
            else:
                _copy_shards(clips, feature if kind == "features" else None, paths[name])
    return paths


def _write_manifest(clips: LabelledClips, path: Path, clip_folder: Path) -> None:
    files = {
        condition: scratch.unpack((clip[1:] for clip in group), clip_folder / condition)
        for condition, group in groupby(clips.flac_files(), key=lambda clip: clip[0])
    }
    keys = zip(clips.rows["condition"], clips.rows["id"], strict=True)
    rows = clips.rows.assign(path=[str(files[condition][clip_id]) for condition, clip_id in keys])
    others = [name for name in rows if name not in LEADING_COLUMNS + PLACEMENT_COLUMNS]
    rows[LEADING_COLUMNS + others].to_csv(path, index=False, lineterminator="\n")


def _copy_shards(clips: LabelledClips, feature: str | None, folder: Path) -> None:
    """Copy the permitted rows. A link would not do: with folds, a shard also holds test clips."""
    for condition, shard, ids in clips.shards():
        source = (
            layout.features(clips.benchmark, feature, clips.split, condition, shard)
            if feature
            else layout.audio(clips.benchmark, clips.split, condition, shard)
        )
        about, wanted = storage.read_about(source), pa.array(sorted(ids))
        with storage.open_parquet(source) as file:
            schema = file.schema_arrow.append(pa.field("condition", pa.string()))
            target = folder / f"{condition}-{shard}.parquet"
            with storage.parquet_writer(target, schema, about, compression="none") as writer:
                for group in range(file.num_row_groups):
                    table = file.read_row_group(group, use_threads=False)
                    table = table.filter(pc.is_in(table["id"], wanted))
                    writer.write_table(
                        table.append_column("condition", pa.repeat(condition, len(table)))
                    )
