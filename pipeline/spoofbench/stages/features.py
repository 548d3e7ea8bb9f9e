"""Compute one feature set for one shard, from the stored samples."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any

from spoofbench.audio import kernels
from spoofbench.audio.pcm import pcm_sha256
from spoofbench.base.progress import with_progress
from spoofbench.base.registry import FEATURES
from spoofbench.config.features import FeatureSet
from spoofbench.jobs import costs
from spoofbench.jobs.job import Job
from spoofbench.jobs.stage import OfCondition
from spoofbench.jobs.study import Study
from spoofbench.store import layout, shards, storage


class Features(OfCondition):
    resources = {"runtime": 30}
    targets = ("features",)

    shard: str
    feature_set: FeatureSet
    sample_rate: int

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        """One job for each shard that is rendered, and for each feature set."""
        for render in (*study.jobs("render"), *study.jobs("render_command")):
            _, name, split_name, condition, shard = render.name.split("/")
            split = study.splits[name][split_name]
            for feature_set in split.benchmark.features:
                preset = feature_set.preset
                stage = cls(
                    benchmark=name,
                    split=split_name,
                    condition=condition,
                    shard=shard,
                    feature_set=feature_set,
                    sample_rate=split.benchmark.sample_rate,
                    depends_on=[FEATURES.load(preset).version, FEATURES.providers([preset])],
                )
                output = layout.features(*stage.place)
                yield stage.job(
                    stage.place,
                    [output],
                    [Path(render.outputs[0])],
                    resources=split.memory,
                    together=render.together,
                    one_call=render.one_call,
                    seconds=split.shard_seconds * costs.FEATURE_MS / 1000,
                    temporary=[str(output)] if render.temporary else [],
                )

    @property
    def place(self) -> tuple[str, str, str, str, str]:
        return self.benchmark, self.feature_set.name, self.split, self.condition, self.shard

    @property
    def audio(self) -> Path:
        return layout.audio(*self.part, self.shard)

    def run(self, threads: int = 1) -> None:
        """Read stored audio. For new audio, `render` computes the features itself."""
        audio = self.audio
        with storage.open_parquet(audio) as file:
            count = file.metadata.num_rows
        with kernels.for_job(shards.rough_sample_count(audio)), self.writer() as add:
            for clip_id, samples in with_progress(shards.iter_audio(audio), count, audio):
                add(clip_id, samples, pcm_sha256(samples))

    def describe(self) -> dict[str, Any]:
        feature_set = self.feature_set
        return {
            "preset": feature_set.preset,
            "version": feature_set.feature(self.sample_rate).version,
            "dtype": feature_set.dtype,
            **feature_set.parameters,
            **FEATURES.providers([feature_set.preset]),
        }

    def writer(self) -> AbstractContextManager[shards.AddClip]:
        feature, dtype = self.feature_set.feature(self.sample_rate), self.feature_set.dtype
        output, compute = layout.features(*self.place), partial(feature.frames, dtype=dtype)
        return shards.feature_writer(output, compute, dtype, feature.bins, self.describe())
