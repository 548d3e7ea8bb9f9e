"""Jobs from a corpus's archives to decoded recordings."""

from pathlib import Path
from typing import Any

from spoofbench.base.registry import VOCODERS
from spoofbench.base.settings import SPLITS
from spoofbench.config.benchmark import Benchmark
from spoofbench.corpora.corpus import BankCorpus, Corpus
from spoofbench.corpora.sources import Archive
from spoofbench.engine.planning.builder import Builder
from spoofbench.engine.planning.scan import SplitScan, scan_bank
from spoofbench.store import layout

CLIPS_A_PROCESS, MOST_PROCESSES = 1000, 16
# A vocoded copy takes about as long as decoding this many clips.
VOCODER_COST = 20


def corpus_settings(corpus: Corpus) -> dict[str, Any]:
    checksums = corpus.checksums()
    return {**corpus.identity(), **({"checksums": checksums} if checksums else {})}


def source_settings(benchmark: Benchmark, split: str) -> dict[str, Any]:
    """What decides a split's recordings, wherever they are kept. Unused options are left out."""
    corpus = benchmark.corpus_of(split)
    vocoders = {name: VOCODERS.load(name).version for name in benchmark.vocoders}
    settings = {
        "corpus": corpus_settings(corpus),
        "sample_rate": benchmark.sample_rate,
        "resampler": benchmark.resampler,
        "split_by_speaker": benchmark.split_by_speaker if corpus is benchmark.corpus else None,
        "limit": next(benchmark.limit_of(known) for known in SPLITS if known == split),
        "vocoders": vocoders,
    }
    return {key: value for key, value in settings.items() if value}


def plan_downloads(builder: Builder, corpus: Corpus) -> list[Path]:
    """Returns the member tables."""
    resources = {source.name: corpus.resource(source) for source in corpus.sources()}
    receipts = [layout.receipt(resource) for resource in resources.values()]
    settings = {"corpus": corpus, "bank": isinstance(corpus, BankCorpus)}
    in_parts = any(
        isinstance(source, Archive) and source.earlier_parts for source in corpus.sources()
    )
    for name, resource in resources.items():
        of_source = {**settings, "source": name}
        key, receipt = {"resource": resource}, layout.receipt(resource)
        builder.add("download", key, of_source, [receipt], depends_on=resource)
    for name, resource in resources.items():
        builder.add(
            "unpack",
            {"resource": resource},
            {**settings, "source": name},
            [layout.members(resource)],
            inputs=[layout.receipt(resource)],
            # The parts of a split zip are read together.
            after=receipts if in_parts else [],
            depends_on=resource,
        )
    builder.want("download", *receipts)
    return [layout.members(resource) for resource in resources.values()]


def _ingest_threads(benchmark: Benchmark, scan: SplitScan) -> int:
    """Everything waits for ingest, so a split with few shards decodes each in several processes."""
    work = scan.clips * (VOCODER_COST if benchmark.vocoders else 1)
    return max(1, min(work // CLIPS_A_PROCESS, MOST_PROCESSES) // len(scan.shards))


def plan_sources(
    builder: Builder, benchmark: Benchmark, scans: dict[str, SplitScan], seed: int
) -> None:
    name = benchmark.name
    members = [path for corpus in benchmark.corpora for path in plan_downloads(builder, corpus)]
    selection = {split: source_settings(benchmark, split) for split in scans}
    shard_counts = {split: len(scan.shards) for split, scan in scans.items()}
    fingerprints = [(scan.table, scan.locations) for scan in scans.values()]
    builder.add(
        "index",
        {"benchmark": name},
        {"benchmark": benchmark, "seed": seed, "shard_counts": shard_counts},
        [layout.index(name)],
        inputs=members,
        depends_on=[selection, benchmark.classes, seed, shard_counts, fingerprints],
    )
    strict_clip = benchmark.clip if benchmark.clip and benchmark.clip.crop != "speech" else None
    for split, scan in scans.items():
        # Which of a user's own files a shard holds is in its fingerprint, whatever chose them.
        scanned = ("corpus", "split_by_speaker", "limit") if scan.audio else ()
        decoded = {key: value for key, value in selection[split].items() if key not in scanned}
        seeded = {"split_by_speaker", "limit", "vocoders"} & set(decoded)
        for shard in scan.shards:
            key = {"benchmark": name, "split": split, "shard": shard}
            table = layout.sources(name, split, shard)
            builder.add(
                "ingest",
                key,
                {
                    **key,
                    "corpus": benchmark.corpus_of(split),
                    "sample_rate": benchmark.sample_rate,
                    "resampler": benchmark.resampler,
                    "strict_clip": strict_clip,
                    "seed": seed,
                },
                layout.with_samples(table),
                after=[layout.index(name), *members],
                depends_on=[
                    decoded,
                    strict_clip,
                    seed if seeded else None,
                    shard,
                    scan.audio.get(shard),
                ],
                resources={"threads": _ingest_threads(benchmark, scan)},
            )
    tables = {
        split: [layout.sources(name, split, shard) for shard in scan.shards]
        for split, scan in scans.items()
    }
    builder.add(
        "check",
        {"benchmark": name},
        {"benchmark": name, "sources": tables, "skip": benchmark.on_error == "skip"},
        [layout.exclusions(name)],
        inputs=[layout.index(name), *(table for split in tables.values() for table in split)],
    )


def plan_banks(builder: Builder, benchmark: Benchmark) -> None:
    for bank, corpus in benchmark.banks.items():
        key = {"benchmark": benchmark.name, "bank": bank}
        decoding = {"sample_rate": benchmark.sample_rate, "resampler": benchmark.resampler}
        table = layout.bank(benchmark.name, bank)
        builder.add(
            "bank",
            key,
            {**key, **decoding, "corpus": corpus},
            layout.with_samples(table),
            after=plan_downloads(builder, corpus),
            depends_on=[decoding, corpus_settings(corpus), scan_bank(corpus)],
        )
        builder.want("splits", table)
