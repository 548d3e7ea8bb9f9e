"""Render one shard in one condition, and compute features and cues while each clip is in memory."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any

from spoofbench.audio import kernels
from spoofbench.base import seeds
from spoofbench.base.progress import with_progress
from spoofbench.base.registry import STEPS
from spoofbench.clips.crop import clip_length
from spoofbench.clips.rendering import Renderer
from spoofbench.config.conditions import Condition
from spoofbench.degrade.chain import sweep_of
from spoofbench.jobs.costs import chain_ms
from spoofbench.jobs.job import Job
from spoofbench.jobs.split import Split
from spoofbench.jobs.stage import SPLITS_TARGETS, Stage
from spoofbench.jobs.study import Study
from spoofbench.store import layout, shards, storage
from spoofbench.store.pcm_store import BYTES_PER_SAMPLE


class Render(Stage):
    resources = {"runtime": 60}
    targets = SPLITS_TARGETS

    renderer: Renderer
    shard: str

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        for split in study.every_split:
            for condition in split.conditions:
                if not condition.commands:
                    yield from cls.jobs_of(study, split, condition, split.memory)

    @classmethod
    def jobs_of(
        cls, study: Study, split: Split, condition: Condition, resources: dict[str, Any]
    ) -> Iterator[Job]:
        plugins = STEPS.providers(step.key for step in condition.chain)
        is_temporary = not (study.config.keep_audio or condition.is_always_kept)
        # Temporary audio is made one condition at a time, so that little of it is on disk at once.
        is_apart = is_temporary and not study.config.scores_whole_shards(split.benchmark)
        drawn_from, sweep = split.drawn_from(condition), sweep_of(condition.chain)
        for shard, store in zip(split.scan.shards, split.stores, strict=True):
            stage = cls(renderer=split.renderers[condition.name], shard=shard, depends_on=plugins)
            audio = stage.audio
            together = f"render {store} {condition.name if is_apart else is_temporary}"
            yield stage.job(
                stage.place,
                [audio, layout.records(*stage.place)],
                [*layout.with_samples(store), *drawn_from],
                split.listing,
                resources,
                together="" if condition.commands else together,
                one_call=str(audio),
                sweep=sweep and seeds.digest(together, sweep)[:16],
                seconds=split.shard_seconds * chain_ms(condition.chain) / 1000,
                temporary=[str(audio)] if is_temporary else [],
            )

    @property
    def place(self) -> tuple[str, str, str, str]:
        renderer = self.renderer
        return renderer.benchmark, renderer.split, renderer.condition.name, self.shard

    @property
    def audio(self) -> Path:
        return layout.audio(*self.place)

    def writers(self, readers: Sequence[Any]) -> Iterator[AbstractContextManager[shards.AddClip]]:
        yield shards.audio_writer(self.audio, self.renderer.sample_rate)
        yield from (job.writer() for job in readers if job.audio == self.audio)

    @classmethod
    def run_together(cls, jobs: Sequence[Any], threads: int) -> Iterator[None]:
        """Render conditions of one sweep, and run the `Features` and `Measure` of their audio."""
        renders = [job for job in jobs if isinstance(job, Render)]
        readers = [job for job in jobs if not isinstance(job, Render)]
        _write(renders, readers)
        for job in jobs:
            if all(job.audio != render.audio for render in renders):
                job.run(threads)
            yield


def _write(renders: Sequence[Render], readers: Sequence[Any]) -> None:
    renderer, shard = renders[0].renderer, renders[0].shard
    store, number = renderer.store(shard), layout.shard_number(shard)
    table = storage.read_table(store)
    sources = ((store, row) for row in storage.iter_rows(table))
    clips = renderer.render([each.renderer.condition for each in renders], sources, shard)
    packed = [storage.RowPacker() for _ in renders]
    with kernels.for_job(_samples_in(renderer, store, len(table))), ExitStack() as stack:
        writers = [list(map(stack.enter_context, each.writers(readers))) for each in renders]
        for row, versions in enumerate(with_progress(clips, len(table), renders[0].audio)):
            for (samples, record), adders, rows in zip(versions, writers, packed, strict=True):
                for add in adders:
                    add(str(record["id"]), samples, str(record["pcm_sha256"]))
                rows.add({**record, "shard": number, "row": row})
    for render, rows in zip(renders, packed, strict=True):
        storage.write_table(records := layout.records(*render.place), rows.table())
        storage.remove_other_shardings(records)


def _samples_in(renderer: Renderer, store: Path, clips: int) -> int:
    if renderer.clip:
        return clips * clip_length(renderer.clip, renderer.sample_rate)
    return layout.samples_file(store).stat().st_size // BYTES_PER_SAMPLE
