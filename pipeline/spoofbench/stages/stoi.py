"""Measure one condition's intelligibility against clean speech, on a sample of the split."""

import numpy as np
import pyarrow as pa

from spoofbench.audio.intelligibility import stoi
from spoofbench.base import seeds
from spoofbench.base.schema import CLEAN
from spoofbench.stages.excerpts import excerpts, sources_of
from spoofbench.stages.settings.results import StoiSettings
from spoofbench.store import layout, storage

# The last bits of a matrix product vary between CPUs.
DECIMALS = 6


def run(settings: StoiSettings) -> None:
    renderer = settings.renderer
    manifest = layout.manifest(renderer.benchmark, renderer.split, CLEAN)
    clips = storage.read_table(manifest, ["id", "speaker", "shard", "row"])
    # A manifest is sorted by id, so every condition and shard count gets the same clips.
    order = seeds.generator(renderer.seed, "quality").permutation(len(clips))
    sample = clips.take(np.sort(order[: settings.clips]))
    sources = sources_of(renderer, settings.shards, sample.to_pylist())
    values = []
    for source, (degraded, record) in zip(sources, excerpts(renderer, sources), strict=True):
        cut = sum(int(record[name] or 0) for name in record if name.startswith("trim_start"))
        clean = renderer.cropped(source)[0][cut:]
        values.append(round(stoi(clean, degraded, renderer.sample_rate), DECIMALS))
    measured = pa.array(values, pa.float64(), from_pandas=True)
    table = sample.select(["id", "speaker"]).append_column("stoi", measured)
    storage.write_table(layout.stoi(*settings.place), table)
