"""Train a built-in baseline on a bounded, seeded sample of the training clips."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from spoofbench.audio import flac
from spoofbench.audio.pcm import Floats, to_float
from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.progress import with_progress
from spoofbench.base.registry import BUILTINS
from spoofbench.config.tasks import Task
from spoofbench.detectors import model_folder
from spoofbench.detectors.builtin import Builtin
from spoofbench.detectors.training_set import LabelledClips


def train(name: str, clips: LabelledClips, task: Task, seed: int, folder: Path) -> dict[str, Any]:
    """Write the model's arrays, and return the entries to add to its description."""
    builtin: Builtin = BUILTINS.load(name)
    sample_rate = int(clips.rows["sample_rate"].iloc[0])
    clips = replace(clips, rows=_sample(clips.rows, builtin.most_clips // len(task.classes), seed))
    rows_by_class = _describe(builtin, clips, task, sample_rate, seed)
    # Threads change the order of sums. The limit applies only to libraries already imported.
    import sklearn.linear_model  # noqa: F401

    with threadpool_limits(1):
        arrays = builtin.fit(rows_by_class, int(seeds.generator(seed, name).integers(2**32)))
    np.savez(folder / model_folder.ARRAYS, allow_pickle=False, **arrays)
    return {
        "builtin": name,
        "version": builtin.version,
        "sample_rate": sample_rate,
        "rows": dict(zip(task.classes, map(len, rows_by_class), strict=True)),
    }


def _sample(rows: pd.DataFrame, most_per_class: int, seed: int) -> pd.DataFrame:
    keys = zip(rows["id"], rows["condition"], strict=True)
    ranked = rows.iloc[np.argsort([seeds.digest(seed, "train", *key) for key in keys])]
    return ranked.groupby("class").head(most_per_class).sort_index()


def _describe(
    builtin: Builtin, clips: LabelledClips, task: Task, sample_rate: int, seed: int
) -> list[Floats]:
    """Each class's rows in the manifest's order, which the number of shards cannot change."""
    keys = list(zip(clips.rows["condition"], clips.rows["id"], strict=True))
    class_of = dict(zip(keys, clips.rows["class"], strict=True))
    rows_per_class = builtin.most_rows // len(task.classes)
    rows_per_clip = (rows_per_class // clips.rows["class"].value_counts()).clip(lower=1).to_dict()
    described = {}
    for condition, clip_id, data in with_progress(clips.flac_files(), len(keys), "Training clips"):
        try:
            rows = builtin.describe(to_float(flac.decode(data)), sample_rate)
        except ValueError as error:
            raise SpoofbenchError(
                f"The stored clip '{clip_id}' ({clips.split}, {condition}) is damaged ({error}). "
                "Run 'spoofbench verify --clear', then the workflow, to rebuild it."
            ) from None
        most = rows_per_clip[class_of[condition, clip_id]]
        if len(rows) > most:
            generator = seeds.generator(seed, "train_rows", clip_id, condition)
            rows = rows[np.sort(generator.choice(len(rows), most, replace=False))]
        described[condition, clip_id] = rows
    return [
        np.concatenate([described.pop(key) for key in keys if class_of[key] == name])
        for name in task.classes
    ]
