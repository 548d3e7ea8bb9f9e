"""Each detector's worst clips and score shifts, and the first of those clips for the report."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from spoofbench.audio import flac
from spoofbench.base.schema import CLEAN
from spoofbench.scoring.evaluate.condition import dev_thresholds
from spoofbench.scoring.evaluate.failures import FLIPS, explain
from spoofbench.scoring.evaluate.split_scorer import SplitScorer
from spoofbench.scoring.read.figure_tables import FAILURES, SHIFTS, Row, write_rows
from spoofbench.scoring.read.quality import read_stoi
from spoofbench.stages.examples import MAX_SECONDS, SCHEMA
from spoofbench.stages.excerpts import excerpts, sources_of
from spoofbench.stages.settings.results import FailuresSettings
from spoofbench.store import layout, storage


def run(settings: FailuresSettings) -> None:
    name, split = settings.benchmark.name, settings.split
    dev = _scorer(settings, "dev") if settings.has_dev else None
    thresholds = dev_thresholds(dev) if dev else {}
    stoi = {at: figure.value for at, figure in read_stoi(layout.quality(name))[split].items()}
    found = explain(_scorer(settings, split), thresholds, stoi, settings.clips)
    write_rows(layout.failures(name), found.clips, FAILURES)
    write_rows(layout.score_shifts(name), found.shifts, SHIFTS)
    sounds = list(_sounds(settings, found.clips)) if settings.renderers else []
    storage.write_table(layout.failure_audio(name), pa.Table.from_pylist(sounds, SCHEMA))


def _scorer(settings: FailuresSettings, split: str) -> SplitScorer:
    detectors = [detector for detector in settings.detectors if split in detector.splits]
    benchmark = settings.benchmark.model_copy(update={"asv_scores": None})
    return SplitScorer.of(benchmark, split, detectors, settings.scoring, settings.seed)


def _sounds(settings: FailuresSettings, clips: list[Row]) -> Iterator[dict[str, Any]]:
    """Each class's most wrong clean clip, and its first to flip, clean and flipped."""
    first = [c for c in clips if c["rank"] == 1 and (c["kind"] == FLIPS or c["condition"] == CLEAN)]
    wanted = {(condition, c["id"]) for c in first for condition in (CLEAN, c["condition"])}
    clean = settings.renderers[0]
    manifest = layout.manifest(clean.benchmark, clean.split, CLEAN)
    table = storage.read_table(manifest, ["id", "label", "shard", "row"])
    ids = pa.array([clip["id"] for clip in first], table["id"].type)
    listed = table.filter(pc.is_in(table["id"], ids)).to_pylist()
    sources = sources_of(clean, settings.shards, listed)
    for renderer in settings.renderers:
        place = {"split": clean.split, "condition": renderer.condition.name}
        chosen = [at for at, row in enumerate(listed) if (place["condition"], row["id"]) in wanted]
        rendered = excerpts(renderer, [sources[at] for at in chosen]) if chosen else iter(())
        for at, (samples, _) in zip(chosen, rendered, strict=True):
            rate = renderer.sample_rate
            audio = flac.encode(samples[: MAX_SECONDS * rate], rate)
            yield {**listed[at], **place, "sample_rate": rate, "flac": audio}
