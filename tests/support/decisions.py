"""Made-up dev and test clips, and the figures at the operating point that a run gives them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from spoofbench.config.benchmark import Benchmark
from spoofbench.config.detectors import Detector
from spoofbench.config.scoring import Scoring
from spoofbench.scoring.read.stored import read_metrics
from spoofbench.stages.metrics import Metrics
from spoofbench.store import layout, storage

NUMBER = np.arange(160)
REAL, IS_TEST = NUMBER % 2 == 0, NUMBER < 120
CLIPS = pd.DataFrame(
    {
        "id": [f"c{number:03d}" for number in NUMBER],
        "label": np.where(REAL, "bonafide", "spoof"),
        "speaker": [f"s{number // 2}" for number in NUMBER],
        "attack": np.where(REAL, "-", np.where(NUMBER % 4 == 1, "a", "b")),
        "accent": np.select([NUMBER < 56, NUMBER < 112], ["north", "south"], "rare"),
        "split": np.where(IS_TEST, "test", "dev"),
    }
)
MILD, HARSH, SHORT = "white_snr_40db", "white_snr_0db", "first_0p25s"
CLEAN_SCORES = np.random.default_rng(0).normal(3 * REAL)
GIVEN = {"scores": "{split}-{condition}.txt", "higher_is": "bonafide"}


class Results:
    def __init__(self, folder=Path()):
        self.folder, self.table = folder, read_metrics(folder / layout.metrics("b"))
        self.notes = storage.read_json(folder / layout.metric_notes("b"))

    def row(self, metric, detector="tuned", condition="clean", slice="all", value="all"):
        wanted = {"metric": metric, "detector": detector, "condition": condition, "slice": slice}
        wanted = pd.Series(wanted | {"slice_value": value, "split": "test", "versus": ""})
        found = self.table[(self.table[wanted.index] == wanted).all(axis=1)]
        return found.iloc[0] if len(found) else None

    def warned(self, topic, detector="tuned"):
        notes = (each for each in self.notes["notes"] if each["kind"] == "warning")
        return " ".join(
            n["text"] for n in notes if (n["topic"], n["detector"]) == (topic, detector)
        )


def from_shards(clips, scores, detectors, scoring, **settings):
    """`scores` has the columns of each detector's shard, by detector, split and condition."""
    for (name, split, condition), columns in scores.items():
        part = clips[clips["split"] == split]
        storage.write_table(layout.manifest("b", split, condition), pa.Table.from_pandas(part))
        shard = clips[["id"]].assign(trained_on="", fold="", **columns).loc[part.index]
        path = layout.scores("b", name, split, condition, layout.shard_name(0, 1))
        storage.write_table(path, pa.Table.from_pandas(shard, preserve_index=False))
    benchmark = Benchmark(name="b", corpus={"kind": "table", "path": "t.csv"}, **settings)
    splits = sorted({split for _, split, _ in scores})
    detectors = [Detector(**GIVEN, **each) for each in detectors]
    Metrics(
        benchmark=benchmark, detectors=detectors, splits=splits, scoring=Scoring(**scoring), seed=1
    ).run()
    return Results()
