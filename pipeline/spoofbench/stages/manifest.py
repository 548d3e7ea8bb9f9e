"""Join the rendering records with the labels. No earlier stage sees both."""

from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spoofbench import __version__
from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.registry import VOCODERS
from spoofbench.base.schema import (
    BONAFIDE,
    CLIP_COLUMNS,
    HUMAN,
    MANIFEST_COLUMNS,
    SNR_CLASSES,
    SPEECH_CLASSES,
    SPOOF,
    UNKNOWN,
)
from spoofbench.clips import preparation, segments
from spoofbench.jobs import costs
from spoofbench.jobs.job import Job
from spoofbench.jobs.split import resolved
from spoofbench.jobs.stage import SPLITS_TARGETS, OfCondition
from spoofbench.jobs.study import Study
from spoofbench.store import layout, storage
from spoofbench.store.digests import digest_manifest, table_digest
from spoofbench.store.index import read_index
from spoofbench.store.lock_format import LOCK_VERSION
from spoofbench.store.pcm_store import STORE_COLUMNS

LIBRARIES = ("numpy", "scipy", "av", "soxr", "soundfile", "audiomentations")
EMPTY_RECORDS = pa.schema(
    [(name, pa.string()) for name in ("id", "pcm_sha256", "source_sha256")]
    + [(name, pa.int64()) for name in ("num_samples", "shard", "row", "source_samples")]
    + [("output_gain", pa.float64())]
).empty_table()
CHANNEL_COLUMNS = {
    "corpus": "source_channel",
    "noise": "noise_channel",
    "impulse_responses": "reverb_channel",
}
Columns = dict[str, Any]


class Manifest(OfCondition):
    version = 3
    targets = SPLITS_TARGETS

    shards: list[str]
    locked: dict[str, Any]
    """The settings as the lock's entry holds them."""
    sources: dict[str, str | None]
    libraries: dict[str, str]
    portable: bool
    keeps_timing: bool

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        for split in study.every_split:
            benchmark, steps = split.benchmark, split.benchmark.preparation
            vocoders = list(map(VOCODERS.load, benchmark.vocoders))
            makers: list[Any] = [*steps, *benchmark.generators]
            libraries = {name: at for maker in makers for name, at in maker.libraries().items()}
            # Reading one split of the index briefly holds the other splits' columns too.
            whole_index = costs.memory(study.splits[benchmark.name].values(), 0, table_copies=1)
            memory = costs.memory([split], 2500, table_copies=4, base_mb=whole_index["mem_mb"])
            for condition in split.conditions:
                corpora = [split.corpus, *split.banks_of(condition).values()]
                parts = (*corpora, *vocoders, *steps, *condition.chain)
                stage = cls(
                    benchmark=benchmark.name,
                    split=split.name,
                    condition=condition.name,
                    shards=split.scan.shards,
                    locked=split.locked_settings(condition),
                    sources={
                        name: sum_ for each in corpora for name, sum_ in each.checksums().items()
                    },
                    libraries=split.renderers[condition.name].libraries | libraries,
                    portable=not benchmark.generators and all(part.portable for part in parts),
                    keeps_timing=condition.keeps_timing
                    and (bool(benchmark.hybrids) or all(step.keeps_timing for step in steps)),
                    depends_on=[resolved(benchmark.classes), split.scan.table],
                )
                records = [layout.records(*stage.part, shard) for shard in split.scan.shards]
                spliced = split.stores if benchmark.hybrids else []
                # Training waits for some manifests, and must not wait for temporary test audio.
                is_kept = study.config.keep_audio or condition.is_always_kept
                yield stage.job(
                    stage.part,
                    [layout.manifest(*stage.part)],
                    [*records, *spliced, *split.unscanned_index],
                    split.listing,
                    memory,
                    together=f"manifest {benchmark.name} {'' if is_kept else split.name}",
                    seconds=split.scan.clips * costs.ROW_SECONDS,
                )

    def run(self, threads: int = 1) -> None:
        manifest, excluded = self.build()
        libraries = {"spoofbench": __version__, **{name: version(name) for name in LIBRARIES}}
        about = {
            "benchmark": self.benchmark,
            "split": self.split,
            "condition": self.condition,
            "shard_count": len(self.shards),
            "sources": self.sources,
            "libraries": libraries | self.libraries,
            "settings": self.locked,
            "lock_version": LOCK_VERSION,
            "portable": self.portable,
            **digest_manifest(manifest),
            "excluded": excluded,
        }
        # The content digest covers only the rows, so that a new library version retrains no model.
        storage.write_table(layout.manifest(*self.part), manifest, about, table_digest(manifest))

    def build(self) -> tuple[pa.Table, list[str]]:
        """The manifest, and the ids that are left out of it."""
        (benchmark, split, condition), shards, locked = self.part, self.shards, self.locked
        parts = [storage.read_table(layout.records(benchmark, split, condition, s)) for s in shards]
        records = _concatenate(parts, EMPTY_RECORDS).sort_by("id")
        exclusions = storage.read_json(layout.exclusions(benchmark))["excluded"]
        excluded = [clip["id"] for clip in exclusions if clip["split"] == split]
        index, spliced = read_index(benchmark, split), shards if locked.get("hybrids") else []
        clips = _read_clips(index, [layout.hybrids(benchmark, split, s) for s in spliced], excluded)
        if not clips["id"].equals(records["id"]):
            odd = sorted(set(clips["id"].to_pylist()) ^ set(records["id"].to_pylist()))
            raise SpoofbenchError(
                f"{benchmark}/{split}/{condition}: the corpus and the rendered audio disagree on "
                f"{examples(odd)}. If the corpus was edited in place, run with '--forcerun ingest'."
            )
        columns: Columns = {name: records[name] for name in records.column_names}
        for name in clips.column_names:
            if name not in ("id", "split") and not name.startswith("_"):
                columns[f"corpus_{name}" if name in columns else name] = clips[name]
        columns["condition"] = pa.repeat(condition, len(records))
        columns["sample_rate"] = pa.repeat(locked["sample_rate"], len(records))
        for block, column in CHANNEL_COLUMNS.items():
            if (channel := locked.get(block, {}).get("channel")) is not None:
                columns[column] = pa.repeat(channel, len(records))
        if "segments" in columns or "spans" in columns:
            if not self.keeps_timing:
                also = " or a step of 'prepare'" if "prepare" in locked else ""
                raise SpoofbenchError(
                    f"Condition '{condition}'{also} moves samples in time, so the segment labels "
                    f"of benchmark '{benchmark}' would be wrong. Remove it."
                )
            columns |= _follow_segments(columns, records, index, locked)
        columns |= _class_columns(columns, records)
        return pa.table({name: columns[name] for name in (*MANIFEST_COLUMNS, *columns)}), excluded


def _concatenate(parts: list[pa.Table], empty: pa.Table) -> pa.Table:
    return storage.concatenate(parts) if any(len(part) for part in parts) else empty


def _read_clips(clips: pa.Table, spliced: list[Path], excluded: list[str]) -> pa.Table:
    if not spliced:
        kept = pc.invert(pc.is_in(clips["id"], pa.array(excluded, pa.string())))
        return clips.filter(kept).sort_by("id")
    parts = list(map(storage.read_table, spliced))
    hybrids = _concatenate(parts, clips.select(CLIP_COLUMNS).slice(0, 0))
    return hybrids.select(
        [name for name in hybrids.column_names if name not in STORE_COLUMNS]
    ).sort_by("id")


def _follow_segments(
    columns: Columns, records: pa.Table, index: pa.Table, locked: dict[str, Any]
) -> Columns:
    """Recompute labels and classes from what is left in the clip: a crop may lose the fake part."""
    geometry = ("id", "num_samples", "crop_offset", "source_samples", "trim_start", "prepare_")
    rows = records.select([n for n in records.column_names if n.startswith(geometry)]).to_pylist()
    repeats = locked.get("clip", {}).get("pad") == "repeat"
    spliced = "segments" in columns
    given = columns.pop("segments" if spliced else "spans").to_pylist()
    labels = columns["label"].to_pylist()
    followed: list[list[segments.Segment] | None] = []
    for position, (record, whole) in enumerate(zip(rows, given, strict=True)):
        if whole is None:
            followed.append(None)
            continue
        if not spliced:
            cut = preparation.as_cut(record)
            length = cut["source_samples"]
            whole = segments.from_spans(whole, record["id"], length, locked["sample_rate"])
            whole = segments.follow(whole, cut, repeats=False)
        followed.append(segments.follow(whole, record, repeats))
        labels[position] = BONAFIDE if segments.class_of(followed[-1] or []) == HUMAN else SPOOF
    label = pa.array(labels, pa.string())
    changed = {
        "segments": pa.array(followed, segments.SEGMENTS_TYPE),
        "source_label": columns["label"],
        "label": label,
        "attack": pc.if_else(pc.equal(label, columns["label"]), columns["attack"], UNKNOWN),
    }
    if spliced:
        attacks = dict(zip(index["id"].to_pylist(), index["attack"].to_pylist(), strict=True))
        held = [segments.attack_of(s or [], attacks) for s in followed]
        changed["attack"] = pa.array(held, pa.string())
        changed["class_id"] = pa.array([segments.class_of(s or []) for s in followed], pa.int8())
        changed["joins"] = pa.array([max(len(s or []) - 1, 0) for s in followed], pa.int64())
    elif "class_id" in columns:
        human = pa.scalar(HUMAN, pa.int8())
        changed["class_id"] = pc.if_else(pc.equal(label, BONAFIDE), human, columns["class_id"])
    return changed


def _class_columns(columns: Columns, records: pa.Table) -> Columns:
    label = columns["label"]
    noisy = np.zeros(len(label), bool)
    for name in records.column_names:
        # A second noise step records `snr_db_2`.
        if name.startswith("snr_db"):
            noisy |= pc.is_valid(records[name]).to_numpy()
    is_spoof = pc.equal(label, SPOOF).cast(pa.int8())
    position = pc.add(pc.multiply(is_spoof, 2), pc.cast(noisy, pa.int8()))
    classes = {"snr_class": pc.take(pa.array(SNR_CLASSES), position)}
    if "class_id" in columns:
        classes["class_name"] = pc.take(pa.array(SPEECH_CLASSES), columns["class_id"])
    return classes
