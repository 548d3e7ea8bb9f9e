"""The clips that one model may learn from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd
import pyarrow as pa

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.clips import membership
from spoofbench.config.detectors import Detector
from spoofbench.config.tasks import SNR_TASK, HeldOut, Task
from spoofbench.shell.placeholders import DEV_DATA
from spoofbench.store import layout, shards, storage

Part = Literal["train", "dev"]


@dataclass(frozen=True)
class LabelledClips:
    benchmark: str
    split: str
    rows: pd.DataFrame
    """The manifests' scalar columns and `class`, sorted by id and condition."""

    def shards(self) -> Iterator[tuple[str, str, set[str]]]:
        """The condition and name of each shard that holds any of the clips, and their ids."""
        for condition, rows in self.rows.groupby("condition"):
            folder = layout.audio_folder(self.benchmark, self.split, str(condition))
            paths = layout.shards_in(folder)
            for shard, ids in rows.groupby("shard")["id"]:
                if shard >= len(paths):
                    raise SpoofbenchError(f"{folder} lacks shards. Run the workflow to build them.")
                yield str(condition), paths[shard].stem, set(ids)

    def flac_files(self) -> Iterator[tuple[str, str, bytes]]:
        """Each clip's condition, id and file, in the order of the shards."""
        for condition, shard, ids in self.shards():
            path = layout.audio(self.benchmark, self.split, condition, shard)
            for clip_id, data in shards.iter_flac(path):
                if clip_id in ids:
                    ids.remove(clip_id)
                    yield condition, clip_id, data
            if ids:
                raise SpoofbenchError(
                    f"{path} lacks {examples(sorted(ids))}, which its manifest lists. "
                    "Run 'spoofbench verify --clear', then the workflow, to rebuild it."
                )


def parts_of(detector: Detector) -> list[Part]:
    """The parts of the data that the detector learns from. `dev` is for tuning."""
    if detector.tunes_only:
        return ["dev"]
    return ["train", "dev"] if detector.trains_with(*DEV_DATA) else ["train"]


def select(
    benchmark: str,
    detector: Detector,
    task: Task,
    part: Part,
    fold: int | None,
    held_out: HeldOut | None,
    group: str | None,
    splits: Sequence[str],
) -> LabelledClips:
    where = f"Detector '{detector.name}' on benchmark '{benchmark}'"
    split = part if fold is None else "test"
    if split not in splits:
        remedy = "add 'train_corpus' or 'train_on'" if part == "train" else "drop {dev_...}"
        raise SpoofbenchError(
            f"{where} needs a {split} split, and there is none. Give clips that split (in the "
            f"corpus, or with 'split_by_speaker'), or {remedy}."
        )
    chosen = []
    for condition in dict.fromkeys(detector.train_conditions):
        rows = _read_manifest(benchmark, split, condition, where)
        keep = membership.in_task(rows, task)
        if fold is not None:
            keep &= membership.in_fold(rows, task, fold, part)
        if held_out and group is not None:
            keep &= membership.in_group(rows, held_out.column, held_out.groups[group])
        truth = membership.text_column(rows, task.column)
        chosen.append(rows.assign(**{"class": truth, "condition": condition})[keep])
    rows = pd.concat(chosen).sort_values(["id", "condition"], ignore_index=True)

    place = f"the {split} split" if fold is None else f"the {part} part of fold {fold}"
    place += f", group '{group}'" if group is not None else ""
    if part == "dev" and rows.empty:
        remedy = "Add some" if fold is None else "List the folds, each with 'dev'"
        raise SpoofbenchError(
            f"{where}: 'train' asks for development clips, and there are none in {place}. "
            f"{remedy}, or remove the {{dev_...}} placeholders."
        )
    present = set(rows["class"].unique())
    if task == SNR_TASK and detector.trains_with("benchmark"):
        # Such a command can make the noisy classes itself, with the training mixer.
        present |= {name.replace("_clean", "_noisy") for name in present}
    absent = [name for name in task.classes if name not in present]
    if part == "train" and absent:
        remedy = (
            "Give a noisy condition 'splits: [train, test]' and list it in 'train_conditions'."
            if task == SNR_TASK
            else "Add such clips, raise 'limit', or remove the class from the task."
        )
        raise SpoofbenchError(
            f"{where}: there is no training clip of class {examples(absent)} in {place} "
            f"(conditions: {examples(detector.train_conditions)}). {remedy}"
        )
    return LabelledClips(benchmark, split, rows)


def _read_manifest(benchmark: str, split: str, condition: str, where: str) -> pd.DataFrame:
    path = layout.manifest(benchmark, split, condition)
    if not path.is_file():
        raise SpoofbenchError(
            f"{where}: {path} does not exist. Add '{split}' to the 'splits' of condition "
            f"'{condition}', or remove the condition from 'train_conditions'."
        )
    with storage.open_parquet(path) as file:
        scalars = [field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)]
    # Nullable integers, so that an offset is not written as 12.0 where other rows have none.
    integers = {pa.int64(): pd.Int64Dtype()}
    return storage.read_table(path, scalars).to_pandas(types_mapper=integers.get)
