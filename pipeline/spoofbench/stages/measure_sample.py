"""Measure the audit's cues in one degraded condition, on a sample of each class."""

import numpy as np
import pyarrow as pa

from spoofbench.audit.cues import CUES, measure
from spoofbench.base import seeds
from spoofbench.base.schema import CLEAN, LABELS
from spoofbench.stages.excerpts import excerpts, sources_of
from spoofbench.stages.settings.audit import SampleSettings
from spoofbench.store import layout, storage


def run(settings: SampleSettings) -> None:
    renderer = settings.renderer
    manifest = layout.manifest(renderer.benchmark, renderer.split, CLEAN)
    clips = storage.read_table(manifest, ["id", "label", "shard", "row"])
    # A manifest is sorted by id, so every condition and shard count gets the same clips.
    order = seeds.generator(renderer.seed, "audit").permutation(len(clips))
    labels = clips["label"].to_numpy()[order]
    sides = [order[labels == label][: settings.per_class] for label in LABELS]
    sample = clips.take(np.sort(np.concatenate(sides)) if all(map(len, sides)) else order[:0])
    sources = sources_of(renderer, settings.shards, sample.to_pylist())
    values = [measure(samples, renderer.sample_rate) for samples, _ in excerpts(renderer, sources)]
    columns = dict(zip(CUES, np.reshape(values, (-1, len(CUES))).T, strict=True))
    table = pa.table({"id": sample["id"], **columns})
    storage.write_table(layout.sample_measurements(*settings.place), table)
