"""Score a shard with the trained models of a built-in baseline."""

import math
import time
import zipfile
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from spoofbench.audio.pcm import Floats, to_float
from spoofbench.audio.resample import resample
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.registry import BUILTINS
from spoofbench.base.schema import BONAFIDE, SECONDS, SPOOF
from spoofbench.config.detectors import Model
from spoofbench.config.tasks import SPOOF_TASK, Task
from spoofbench.detectors import model_folder
from spoofbench.detectors.builtin import FRAME_MS, Arrays, Builtin
from spoofbench.detectors.scorer import Scores, Shards
from spoofbench.detectors.shard import Shard


@dataclass(frozen=True)
class _Trained:
    arrays: Arrays
    classes: list[str]
    sample_rate: int


def score_with_builtin(
    name: str, shards: Shards, task: Task, models: list[Model], with_frames: bool = False
) -> Scores:
    builtin: Builtin = BUILTINS.load(name)
    trained = [_load(name, builtin, model, task) for model in models]
    return (_score(builtin, trained, shard, task, with_frames) for shard in shards)


def _score(
    builtin: Builtin, trained: list[_Trained], shard: Shard, task: Task, with_frames: bool
) -> list[pa.Table]:
    """One table per model. A clip's samples and features are computed once for all models."""
    scored: list[dict[str, Any]] = [{} for _ in trained]
    for clip_id, samples in shard.shuffled_samples():
        started = time.perf_counter()
        # A model from another benchmark gets the clip at the sample rate that it was trained on.
        described = {
            rate: builtin.describe(resample(to_float(samples), shard.sample_rate, rate), rate)
            for rate in {model.sample_rate for model in trained}
        }
        describing = time.perf_counter() - started
        for model, rows in zip(trained, scored, strict=True):
            started, features = time.perf_counter(), described[model.sample_rate]
            by_class = dict(zip(model.classes, builtin.score(model.arrays, features), strict=True))
            seconds = describing + time.perf_counter() - started
            if task.name == SPOOF_TASK.name:
                row = {"score": by_class[BONAFIDE] - by_class[SPOOF]}
            else:
                row = {f"score_{name}": by_class[name] for name in task.classes}
            if with_frames:
                count = math.ceil(len(samples) * 1000 / shard.sample_rate / FRAME_MS)
                row["frame_scores"] = _frame_scores(builtin, model, features, count)
            rows[clip_id] = row | {SECONDS: seconds}
    return list(map(shard.score_table, scored))


def _frame_scores(builtin: Builtin, model: _Trained, rows: Floats, count: int) -> Floats:
    """The rows end one window before the clip, so they are stretched over its `count` frames."""
    assert builtin.score_frames
    by_class = dict(zip(model.classes, builtin.score_frames(model.arrays, rows), strict=True))
    return (by_class[BONAFIDE] - by_class[SPOOF])[np.arange(count) * len(rows) // count]


def _load(name: str, builtin: Builtin, model: Model, task: Task) -> _Trained:
    description = model_folder.read_description(model, task)
    path = model_folder.folder_of(model) / model_folder.ARRAYS
    remedy = f"Delete {path.parent} and run the workflow to train it again."
    if (description.get("builtin"), description.get("version")) != (name, builtin.version):
        raise SpoofbenchError(f"{path} is no model of {name}, version {builtin.version}. {remedy}")
    try:
        with np.load(path, allow_pickle=False) as stored:
            return _Trained(dict(stored), description["classes"], description["sample_rate"])
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise SpoofbenchError(f"{path} is damaged ({error}). {remedy}") from None
