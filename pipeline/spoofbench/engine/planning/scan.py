"""Fingerprints of a user's own files, taken before each run, so that an edit rebuilds its part."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from spoofbench.base import seeds
from spoofbench.base.settings import SPLITS, Split
from spoofbench.config.benchmark import Benchmark
from spoofbench.corpora.corpus import Corpus
from spoofbench.corpora.files import walk
from spoofbench.store import layout

if TYPE_CHECKING:
    import pandas as pd

CLIPS_PER_SHARD = 5000
MOST_DEFAULT_SHARDS = 64


@dataclass
class SplitScan:
    clips: int
    """Exact for a user's own corpus, and expected for a published one."""
    shards: list[str]
    audio: dict[str, str] = field(default_factory=dict)
    """For each shard, a fingerprint of its ids and files. A published corpus has none."""
    table: str = ""
    """Of the labels and all other columns."""
    speakers: str = ""
    locations: str = ""
    sample_files: list[str] = field(default_factory=list)


def file_fingerprint(path: str) -> str:
    """Size and time, not content: reading 600,000 files before each run would take an hour."""
    try:
        status = os.stat(path)  # noqa: PTH116 - once a clip
    except (OSError, ValueError):
        return "missing"
    return f"{status.st_size} {status.st_mtime_ns}"


def tree_fingerprint(path: Path) -> str:
    names = sorted(walk(path)) if path.is_dir() else [""]
    files = [name for name in names if "__pycache__" not in name]
    return seeds.digest([(name, file_fingerprint(str(path / name))) for name in files])


def _shard_names(benchmark: Benchmark, clips: int) -> list[str]:
    """By default a power of two, so that a growing corpus seldom changes it."""
    needed = 1 << ((max(clips, 1) - 1) // CLIPS_PER_SHARD).bit_length()
    count = benchmark.shards or min(needed, MOST_DEFAULT_SHARDS)
    return [layout.shard_name(shard, count) for shard in range(count)]


def scan_benchmark(benchmark: Benchmark, seed: int) -> dict[str, SplitScan]:
    scans: dict[str, SplitScan] = {}
    for corpus in benchmark.corpora:
        scan = _scan_own_corpus if corpus.user_owned else _expect
        for split, scanned in scan(benchmark, corpus, seed).items():
            if benchmark.corpus_of(split) is corpus:
                scans[split] = scanned
    return {split: scans[split] for split in SPLITS if split in scans}


def _expect(benchmark: Benchmark, corpus: Corpus, seed: int) -> dict[Split, SplitScan]:
    expected = corpus.expected_clips()
    if (shares := benchmark.split_by_speaker) and corpus is benchmark.corpus:
        per_share = sum(expected.values()) / sum(shares.values())
        expected = {split: round(share * per_share) for split, share in shares.items()}
    scans = {}
    for split in (split for split in SPLITS if split in expected):
        clips = min(expected[split], benchmark.limit_of(split) or expected[split])
        clips *= 1 + len(benchmark.vocoders)
        scans[split] = SplitScan(clips, _shard_names(benchmark, clips))
    return scans


def _scan_own_corpus(benchmark: Benchmark, corpus: Corpus, seed: int) -> dict[Split, SplitScan]:
    from spoofbench.clips.selection import select_clips

    scans = {}
    for split, clips in select_clips(benchmark, corpus, seed).clips.groupby("split"):
        shards = _shard_names(benchmark, len(clips))
        hashes = [hashlib.sha256() for _ in shards]
        files = clips["_file"].tolist()
        for clip_id, file in zip(clips["id"].tolist(), files, strict=True):
            line = f"{clip_id}\0{file}\0{file_fingerprint(file)}\0"
            hashes[seeds.shard_of(clip_id, len(shards))].update(line.encode())
        audio = {name: total.hexdigest() for name, total in zip(shards, hashes, strict=True)}
        scans[split] = SplitScan(
            len(clips),
            shards,
            audio,
            table=_columns_fingerprint(clips, [c for c in clips.columns if not c.startswith("_")]),
            speakers=_columns_fingerprint(clips, ["id", "speaker"]),
            locations=_columns_fingerprint(clips, ["_file"]),
            sample_files=files[:: max(len(files) // 20, 1)],
        )
    return scans


def _columns_fingerprint(clips: "pd.DataFrame", columns: list[str]) -> str:
    total = hashlib.sha256()
    for column in sorted(columns):
        total.update("\0".join([column, *map(str, clips[column].tolist())]).encode())
    return total.hexdigest()


def scan_bank(corpus: Corpus) -> str:
    if not corpus.user_owned:
        return ""
    clips = corpus.list_clips([]).clips
    files = zip(clips["id"].tolist(), clips["_file"].tolist(), strict=True)
    return seeds.digest([(clip_id, file, file_fingerprint(file)) for clip_id, file in files])
