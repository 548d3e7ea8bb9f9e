"""Fingerprints of a user's own files, taken before each run, so that an edit rebuilds its part."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from spoofbench.base import seeds
from spoofbench.base.schema import BONAFIDE, UNKNOWN
from spoofbench.base.settings import SPLITS, Split
from spoofbench.clips.fingerprints import (
    Place,
    audio_fingerprint,
    columns_fingerprint,
    files_of,
    generator_fingerprint,
    labels_fingerprint,
    places_fingerprint,
)
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.prepare import SourceRates
from spoofbench.corpora.corpus import Corpus
from spoofbench.corpora.locations import CUT, LOCATION_COLUMNS
from spoofbench.store import layout

if TYPE_CHECKING:
    import pandas as pd

CLIPS_PER_SHARD = 5000
MOST_DEFAULT_SHARDS = 64
# A published corpus is not listed at planning time, so this is an estimate, with a transcript.
PUBLISHED_ROW_BYTES = 500


@dataclass
class SplitScan:
    clips: int
    """The number of clips: exact for a user's own corpus, and expected for a published one."""
    shards: list[str]
    audio: dict[str, str] = field(default_factory=dict)
    """For each shard, a fingerprint of its ids and files. A published corpus has none."""
    table: str = ""
    """A fingerprint of the labels and all other columns."""
    speakers: str = ""
    places: str = ""
    sample_locations: list[dict[str, Any]] = field(default_factory=list)
    bonafide: int | None = None
    """How many of `clips` are bona fide, if that is known."""
    speaker_count: int = 0
    """0 if the speakers are not known."""
    generated: dict[tuple[str, str], str] = field(default_factory=dict)
    """For each generator and shard, a fingerprint of the generator's input."""
    rates: set[int] | None = None
    """The sample rates in a sample of the files. None if the config sets `prepare`."""
    row_bytes: float = PUBLISHED_ROW_BYTES
    """The mean size of a row of its table in memory."""
    slice_values: dict[str, int] = field(default_factory=dict)
    """How many values each column of `slices` has, where that is known."""
    notes: list[str] = field(default_factory=list)
    """The notes of the corpus's listing, such as on files that it ignores."""


def _shard_names(benchmark: Benchmark, clips: int) -> list[str]:
    """The default count is a power of two, so that a growing corpus seldom changes it."""
    needed = 1 << ((max(clips, 1) - 1) // CLIPS_PER_SHARD).bit_length()
    return layout.shard_names(benchmark.shards or min(needed, MOST_DEFAULT_SHARDS))


def scan_benchmark(benchmark: Benchmark, seed: int) -> dict[str, SplitScan]:
    scans: dict[str, SplitScan] = {}
    for corpus in benchmark.corpora:
        scan = _scan_own_corpus if corpus.user_owned else _expect
        for split, scanned in scan(benchmark, corpus, seed).items():
            if benchmark.corpus_of(split) is corpus:
                scans[split] = scanned
    return {split: scans[split] for split in SPLITS if split in scans}


def _expect(benchmark: Benchmark, corpus: Corpus, seed: int) -> dict[Split, SplitScan]:
    expected, real = corpus.expected_clips(), corpus.expected_bonafide()
    real_shares = {split: real[split] / n for split, n in expected.items() if n and split in real}
    if (shares := benchmark.split_shares) and corpus is benchmark.corpus:
        # One split's class shares may not fit the whole corpus: HAD's test split has only spoofs.
        known = real_shares.values() if set(real_shares) == set(expected) else ()
        per_share = sum(expected.values()) / sum(shares.values())
        expected = {split: round(share * per_share) for split, share in shares.items()}
        real_shares = {split: share for split in shares for share in known}
    scans = {}
    for split in (split for split in SPLITS if split in expected):
        clips = min(expected[split], benchmark.limit_of(split) or expected[split])
        bonafide = round(clips * real_shares[split]) if split in real_shares else None
        if (most := benchmark.per_class_of(split)) and split in real_shares:
            all_real = round(expected[split] * real_shares[split])
            bonafide = min(most, all_real)
            clips = bonafide + min(most, expected[split] - all_real)
        clips += (clips if bonafide is None else bonafide) * len(benchmark.copies)
        scans[split] = SplitScan(clips, _shard_names(benchmark, clips), bonafide=bonafide)
        if benchmark.generators and not benchmark.prepare:
            scans[split].rates = set()
    return scans


def _scan_own_corpus(benchmark: Benchmark, corpus: Corpus, seed: int) -> dict[Split, SplitScan]:
    from spoofbench.clips.selection import select_clips
    from spoofbench.clips.source_rates import probe_rates
    from spoofbench.scoring.evaluate.slices import count_values

    scans, listing = {}, select_clips(benchmark, corpus, seed)
    for split, clips in listing.clips.groupby("split"):
        shards = _shard_names(benchmark, len(clips))
        by_shard: list[list[Place]] = [[] for _ in shards]
        for clip in files_of(clips):
            by_shard[seeds.shard_of(clip[0], len(shards))].append(clip)
        audio = dict(zip(shards, map(audio_fingerprint, by_shard), strict=True))
        sample = clips.iloc[:: max(len(clips) // 20, 1)].filter([*LOCATION_COLUMNS, CUT])
        scans[split] = SplitScan(
            len(clips),
            shards,
            audio,
            table=labels_fingerprint(clips),
            speakers=columns_fingerprint(clips, ["id", "speaker"]),
            places=places_fingerprint(clips),
            sample_locations=sample.fillna({CUT: ""}).to_dict("records"),
            bonafide=int((clips["label"] == BONAFIDE).sum()) if clips["label"].count() else None,
            speaker_count=len(set(clips["speaker"].unique()) - {UNKNOWN}),
            generated=_generator_fingerprints(benchmark, clips, shards),
            rates=None if benchmark.prepare else probe_rates(corpus, clips),
            row_bytes=float(clips.memory_usage(deep=True).sum()) / len(clips),
            slice_values=count_values(clips, benchmark.slices),
            notes=listing.notes,
        )
    return scans


def _generator_fingerprints(
    benchmark: Benchmark, clips: "pd.DataFrame", shards: list[str]
) -> dict[tuple[str, str], str]:
    if not benchmark.generators:
        return {}
    read = ["id", "speaker", "text", "_file", "_row", CUT, "_generator", "_reference"]
    rows = {row["id"]: row for row in clips.filter(read).fillna("").to_dict("records")}
    spoofs: dict[tuple[str, str], list[dict[str, str]]] = {
        (generator.name, shard): [] for generator in benchmark.generators for shard in shards
    }
    for row in (row for row in rows.values() if row["_generator"]):
        spoofs[row["_generator"], shards[seeds.shard_of(row["id"], len(shards))]].append(row)
    return {place: generator_fingerprint(each, rows) for place, each in spoofs.items()}


def source_rates(benchmark: Benchmark, scans: Iterable[SplitScan]) -> SourceRates | None:
    """The sample rates found. None if the config sets `prepare`, or the corpus is as published."""
    if not (probed := [scan.rates for scan in scans if scan.rates is not None]):
        return None
    return SourceRates(
        found=sorted(set().union(*probed)),
        target=benchmark.sample_rate,
        has_generators=bool(benchmark.generators),
        has_vocoders=bool(benchmark.vocoders),
    )


def scan_bank(corpus: Corpus) -> str | None:
    return audio_fingerprint(files_of(corpus.list_clips([]).clips)) if corpus.user_owned else None
