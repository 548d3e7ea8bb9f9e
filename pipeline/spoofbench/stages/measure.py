"""Measure the cues that the audit checks, on one shard of clean audio."""

from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from spoofbench.audio.pcm import Pcm
from spoofbench.audit.cues import CUES
from spoofbench.audit.measuring import measure
from spoofbench.base.schema import CLEAN
from spoofbench.jobs import costs
from spoofbench.jobs.job import Job
from spoofbench.jobs.stage import OfShard
from spoofbench.jobs.study import Study
from spoofbench.store import layout, shards, storage


class Measure(OfShard):
    version = 6
    # The audio that it reads already depends on the rate.
    incidental = frozenset({"sample_rate"})

    sample_rate: int

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        for split in study.every_split:
            name, rate = split.benchmark.name, split.benchmark.sample_rate
            renders = study.jobs("render", *split.place, CLEAN)
            for shard, render in zip(split.scan.shards, renders, strict=True):
                stage = cls(benchmark=name, split=split.name, shard=shard, sample_rate=rate)
                yield stage.job(
                    stage.place,
                    [layout.measurements(*stage.place)],
                    [Path(render.outputs[0])],
                    together=render.together,
                    one_call=render.one_call,
                    seconds=split.shard_seconds * costs.FEATURE_MS / 1000,
                )

    @property
    def audio(self) -> Path:
        return layout.audio(self.benchmark, self.split, CLEAN, self.shard)

    def run(self, threads: int = 1) -> None:
        """Read stored audio. For new audio, `render` takes the measurements itself."""
        with self.writer() as add:
            for clip_id, samples in shards.iter_audio(self.audio):
                add(clip_id, samples, "")

    @contextmanager
    def writer(self) -> Iterator[shards.AddClip]:
        ids, columns = [], {cue: array("d") for cue in CUES}

        def add(clip_id: str, samples: Pcm, _sha256: str) -> None:
            ids.append(clip_id)
            for cue, value in measure(samples, self.sample_rate).items():
                columns[cue].append(value)

        yield add
        measured = {cue: pa.array(column, pa.float64()) for cue, column in columns.items()}
        output = layout.measurements(*self.place)
        storage.write_table(output, pa.table({"id": pa.array(ids, pa.string()), **measured}))
        storage.remove_other_shardings(output)
