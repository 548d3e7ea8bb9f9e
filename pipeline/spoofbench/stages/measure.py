"""Measure the cues that the audit checks, on one shard of clean audio."""

from array import array

import pyarrow as pa

from spoofbench.audio import kernels
from spoofbench.audit.cues import CUES, measure
from spoofbench.base.schema import CLEAN
from spoofbench.stages.settings.results import MeasureSettings
from spoofbench.store import layout, shards, storage


def run(settings: MeasureSettings) -> None:
    benchmark, split, shard = settings.benchmark, settings.split, settings.shard
    audio = layout.audio(benchmark, split, CLEAN, shard)
    sample_rate = storage.read_about(audio)["sample_rate"]
    ids = []
    columns = {cue: array("d") for cue in CUES}
    with kernels.for_job(shards.rough_sample_count(audio)):
        for clip_id, samples in shards.iter_audio(audio):
            ids.append(clip_id)
            for column, value in zip(columns.values(), measure(samples, sample_rate), strict=True):
                column.append(value)
    measured = {cue: pa.array(column, pa.float64()) for cue, column in columns.items()}
    output = layout.measurements(benchmark, split, shard)
    storage.write_table(output, pa.table({"id": pa.array(ids, pa.string()), **measured}))
    storage.remove_other_shardings(output)
