"""Manifests and audio shards written directly, for tests of the detector stages."""

import numpy as np
import pandas as pd
import pyarrow as pa

from spoofbench.audio import pcm
from spoofbench.base import seeds
from spoofbench.config.detectors import Detector, Model
from spoofbench.config.tasks import SPOOF_TASK
from spoofbench.stages import detect, train
from spoofbench.store import layout, shards, storage


def hum(clip_id, hertz, sample_rate=16_000, seconds=0.3):
    generator = seeds.generator(clip_id)
    time = np.arange(round(seconds * sample_rate)) / sample_rate
    tone = np.sin(2 * np.pi * hertz * generator.uniform(0.95, 1.05) * time)
    return pcm.quantise(0.1 * tone + 0.01 * generator.standard_normal(len(time)))[0]


def labelled(prefix, count=12, **columns):
    """Bona fide clips hum at 500 Hz and spoofs at 2 kHz."""
    return [
        {
            "id": f"{prefix}{number:03d}",
            "label": ("bonafide", "spoof")[number % 2],
            "attack": ("-", "A", "-", "B")[number % 4],
            "speaker": f"s{number // 4}",
            "hertz": (500, 2000)[number % 2],
            **columns,
        }
        for number in range(count)
    ]


def store_split(
    split, rows, condition="clean", shard_count=1, sample_rate=16_000, benchmark="b", excluded=()
):
    manifest = []
    for shard in range(shard_count):
        members = [row for row in rows if seeds.shard_of(row["id"], shard_count) == shard]
        path = layout.audio(benchmark, split, condition, layout.shard_name(shard, shard_count))
        clips = [(row["id"], hum(row["id"], row.get("hertz", 500), sample_rate)) for row in members]
        shards.write_audio(path, clips, sample_rate)
        storage.remove_other_shardings(path)
        common = {"condition": condition, "sample_rate": sample_rate, "shard": shard}
        manifest += [{**row, **common, "row": at} for at, row in enumerate(members)]
    table = pa.Table.from_pylist(sorted(manifest, key=lambda row: row["id"]))
    about = {"excluded": list(excluded)}
    storage.write_table(layout.manifest(benchmark, split, condition), table, about)


def train_model(detector, task=SPOOF_TASK, name="all", fold=None, **options):
    folder = layout.model("b", detector.name, name)
    model = Model(trained_on="b", fold="" if fold is None else str(fold), folder=str(folder))
    defaults = {"held_out": None, "group": None, "splits": ["train", "test"], "feature": None}
    train.run("b", detector, task, model, fold, **{**defaults, "seed": 1, **options})
    return model


def score_split(detector, models=None, task=SPOOF_TASK, benchmark="b", **options):
    options = {"feature": None, "allow_missing": False, **options}
    for path in layout.shards_in(layout.audio_folder(benchmark, "test", "clean")):
        place = (benchmark, "test", "clean", path.stem)
        detect.run(*place, detector, task, models or [Model()], **options)
    return read_scores(detector, benchmark)


def read_scores(detector, benchmark="b"):
    scores = pd.read_parquet(layout.scores_folder(benchmark, detector.name, "test", "clean"))
    return scores.sort_values(["fold", "id"], ignore_index=True)


def command_detector(command, **settings):
    return Detector(**{"name": "d", "command": command, "higher_is": "bonafide", **settings})
