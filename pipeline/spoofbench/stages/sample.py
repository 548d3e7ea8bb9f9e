"""Render a sample of one condition once, for its quality measures, the audit and the report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa

from spoofbench.audio.pcm import Pcm
from spoofbench.audit.cues import CUES
from spoofbench.audit.measuring import measure
from spoofbench.base import seeds
from spoofbench.base.registry import MEASURES, STEPS
from spoofbench.base.schema import LABELS
from spoofbench.clips.rendering import Renderer
from spoofbench.degrade.chain import sweep_of
from spoofbench.jobs import costs
from spoofbench.jobs.job import Job
from spoofbench.jobs.stage import Stage
from spoofbench.jobs.study import Study
from spoofbench.quality.excerpts import SOUNDS, excerpts, listed_clips, sound, sources_of
from spoofbench.store import layout, storage

AUDITED_CLIPS_PER_CLASS = 200
# The last bits of a matrix product vary between CPUs.
DECIMALS = 6
# In ms per second of audio. Above this, as with a codec, reading a clip is faster than rendering.
SLOW_CHAIN_MS = 5


@dataclass
class _Found:
    """The rows of one condition's three files."""

    quality: list[dict[str, Any]] = field(default_factory=list)
    cues: list[dict[str, Any]] = field(default_factory=list)
    sounds: dict[int, dict[str, Any]] = field(default_factory=dict)


class Sample(Stage):
    version = 5
    incidental = frozenset({"reads_shard"})

    renderer: Renderer
    shards: list[str]
    quality_clips: int
    audited_per_class: int
    examples: int
    reads_shard: bool
    """Whether to read the stored audio. Only with one shard, as a larger split is mostly unused."""

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        config = study.config
        measures = {name: MEASURES.load(name).version for name in MEASURES}
        for split in study.every_split:
            name = split.benchmark.name
            plays = config.report.plays(split.benchmark) and split.name == [*study.splits[name]][-1]
            for condition in split.conditions:
                is_measured = len(split.conditions) > 1 and condition.keeps_timing
                chain_ms, place = costs.chain_ms(condition.chain), (*split.place, condition.name)
                shards, sweep = split.scan.shards, sweep_of(condition.chain)
                stage = cls(
                    renderer=split.renderers[condition.name],
                    shards=shards,
                    quality_clips=config.scoring.quality_clips if is_measured else 0,
                    # The stage `measure` takes the cues of every clean clip.
                    audited_per_class=AUDITED_CLIPS_PER_CLASS if condition.is_audited else 0,
                    examples=config.report.audio_examples if plays else 0,
                    reads_shard=config.keep_audio and len(shards) == 1 and chain_ms > SLOW_CHAIN_MS,
                    depends_on=[measures, STEPS.providers(step.key for step in condition.chain)],
                )
                # A lock that fails stops the run before this work.
                after = [*split.listing, layout.lock_checked(name)]
                if stage.reads_shard:
                    after += [layout.manifest(*place), layout.audio(*place, shards[0])]
                    chain_ms = costs.RENDER_MS
                ms = split.audio_seconds(stage.quality_clips) * (chain_ms + costs.QUALITY_MS)
                ms += split.audio_seconds(2 * stage.audited_per_class) * (
                    chain_ms + costs.FEATURE_MS
                )
                yield stage.job(
                    place,
                    [layout.sample(*place, use) for use in ("quality", "cues", "examples")],
                    split.files_for_excerpts(condition),
                    after,
                    costs.memory([split], 600, base_mb=split.memory["mem_mb"]),
                    together=f"sample {split.place}",
                    sweep=sweep and seeds.digest("sample", split.place, sweep)[:16],
                    seconds=ms / 1000,
                )

    @classmethod
    def run_together(cls, jobs: Sequence["Sample"], threads: int) -> Iterator[None]:
        """Sample the conditions of one sweep, which all use the same clips."""
        jobs[0]._sample(jobs)
        return (None for _ in jobs)

    def _sample(self, jobs: Sequence["Sample"]) -> None:
        renderer, clips = self.renderer, listed_clips(self.renderer)
        rate, examples = renderer.sample_rate, self._examples(clips)
        measured = set(self._shuffled(clips, "quality")[: self.quality_clips])
        audited = self._audited(clips)
        positions = sorted({*measured, *audited, *examples})
        rows = clips.take(np.array(positions, int)).to_pylist()
        sources, found = sources_of(renderer, self.shards, rows), [_Found() for _ in jobs]
        rendered = excerpts([job.renderer for job in jobs], sources, self.reads_shard)
        for position, row, source, versions in zip(positions, rows, sources, rendered, strict=True):
            clean = renderer.cropped(source)[0] if position in measured else None
            for job, into, (samples, _) in zip(jobs, found, versions, strict=True):
                if clean is not None and len(clean) == len(samples):
                    into.quality.append({**row, **_measured(clean, samples, rate)})
                elif clean is not None:
                    # The rest of a cut clip is intact, so its quality would look misleadingly good.
                    into.quality, measured = [], set()
                if position in audited:
                    into.cues.append({**row, **measure(samples, rate)})
                if position in examples:
                    into.sounds[position] = sound(job.renderer, row, samples)
        for job, into in zip(jobs, found, strict=True):
            job._write("quality", into.quality, _schema(["id", "speaker"], list(MEASURES)))
            job._write("cues", into.cues, _schema(["id"], list(CUES)))
            job._write("examples", [into.sounds[position] for position in examples], SOUNDS)

    def _write(self, use: str, rows: list[dict[str, Any]], schema: pa.Schema) -> None:
        place = self.renderer.benchmark, self.renderer.split, self.renderer.condition.name
        storage.write_table(layout.sample(*place, use), pa.Table.from_pylist(rows, schema))

    def _shuffled(self, clips: pa.Table, use: str) -> np.ndarray:
        return seeds.generator(self.renderer.seed, use).permutation(len(clips))

    def _audited(self, clips: pa.Table) -> set[int]:
        order = self._shuffled(clips, "audit")
        labels = clips["label"].to_numpy()[order]
        sides = [order[labels == label][: self.audited_per_class] for label in LABELS]
        return set(np.concatenate(sides)) if all(map(len, sides)) else set()

    def _examples(self, clips: pa.Table) -> list[int]:
        """The positions of the example clips. Labels alternate, so two examples are one of each."""
        if not self.examples:
            return []
        ranks = [seeds.digest("example", clip_id) for clip_id in clips["id"].to_pylist()]
        labels, by_label = clips["label"].to_pylist(), dict[str, list[int]]()
        for position in sorted(range(len(clips)), key=ranks.__getitem__):
            by_label.setdefault(labels[position] or "", []).append(position)
        turns = zip_longest(*(by_label[label][: self.examples] for label in sorted(by_label)))
        return [each for turn in turns for each in turn if each is not None][: self.examples]


def _measured(clean: Pcm, degraded: Pcm, rate: int) -> dict[str, float]:
    values = {name: MEASURES.load(name).compute(clean, degraded, rate) for name in MEASURES}
    return {name: round(value, DECIMALS) for name, value in values.items()}


def _schema(texts: list[str], numbers: list[str]) -> pa.Schema:
    return pa.schema([(n, pa.string()) for n in texts] + [(n, pa.float64()) for n in numbers])
