"""What a config will cost, before anything is downloaded."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from spoofbench.audio.recording import UnreadableAudio
from spoofbench.base.limits import MAX_NOISE_SECONDS
from spoofbench.clips.selection import list_corpus
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.root import Config
from spoofbench.corpora.corpus import BankCorpus, Corpus, Source
from spoofbench.corpora.download.local_copy import has_copy
from spoofbench.corpora.sources import Archive
from spoofbench.detectors.callables.hub_download import HubRepository
from spoofbench.detectors.kinds.hub_model import HubModel
from spoofbench.jobs import costs
from spoofbench.jobs.split import Split
from spoofbench.jobs.stage import settings_of
from spoofbench.jobs.study import Study
from spoofbench.store import layout

FLAC_BYTES_PER_SAMPLE = 1.35
BYTES_PER_VALUE = {"float32": 4.02, "float16": 1.45}
BANK_FILES_DECODED = 10


@dataclass
class Estimate:
    clips: int = 0
    rendered: int = 0
    cpu_seconds: float = 0.0
    disk: Counter[str] = field(default_factory=Counter)


def hub_checkpoints(config: Config) -> list[HubRepository]:
    found = (each.repository for each in config.detectors if isinstance(each, HubModel))
    return list(dict.fromkeys(filter(None, found)))


def download_bytes(benchmarks: list[Benchmark]) -> tuple[int, int, list[str]]:
    """Bytes to fetch, bytes of the copies kept for random access, and sources of unknown size."""
    corpora = [corpus for each in benchmarks for corpus in (*each.corpora, *each.banks.values())]
    sources = {
        corpus.resource(source): (source, _is_local(corpus, source))
        for corpus in corpora
        for source in corpus.sources()
    }.values()
    fetched = [source for source, is_local in sources if not is_local]
    generators = (generator for each in benchmarks for generator in each.generators)
    fetched += dict.fromkeys(source for each in generators for source in each.downloads)
    packed = [source for source, _ in sources if _is_packed(source)]
    return (
        sum(source.size_bytes for source in fetched),
        sum(getattr(source, "unpacked_bytes", 0) or source.size_bytes for source in packed),
        [source.name for source in fetched if not source.size_bytes],
    )


def _is_local(corpus: Corpus, source: Source) -> bool:
    """Whether no download is needed. With `download_missing`, unpacked audio is not enough."""
    settings = corpus.as_json()
    if settings.get("path") and settings.get("download_missing") and isinstance(source, Archive):
        return has_copy(settings["path"], source)
    return bool(settings.get("path"))


def _is_packed(source: Source) -> bool:
    in_parts = isinstance(source, Archive) and bool(
        source.nested or source.earlier_parts or source.is_earlier_part
    )
    return in_parts or source.name.endswith(".gz")


def waiting_bytes(study: Study, benchmark: Benchmark, cores: int) -> int:
    """The peak of temporary audio and features: one shard per core, in one or all conditions.

    A condition that is used for training, or exported, is on disk with all its shards.
    """
    read_whole = {
        f for stage in ("train", "export") for job in study.jobs(stage) for f in job.reads
    }
    whole, of_whole_shards, of_conditions = 0.0, 0.0, []
    for split in study.splits[benchmark.name].values():
        shards = split.scan.shards
        seconds = split.stored_clips * split.clip_seconds / len(shards)
        temporary = [each.name for each in split.conditions if not each.is_always_kept]
        count = sum(
            str(layout.audio(*split.place, c, shards[0])) not in read_whole for c in temporary
        )
        whole += seconds * len(shards) * (len(temporary) - count)
        of_whole_shards += seconds * count * min(cores, len(shards))
        of_conditions += [seconds] * (len(shards) * count)
    by_shard = study.config.scores_whole_shards(benchmark)
    peak = whole + (of_whole_shards if by_shard else sum(sorted(of_conditions)[-cores:]))
    return round(peak * sum(_bytes_per_second(benchmark).values()))


def export_bytes(study: Study, benchmark: Benchmark) -> int:
    total = 0.0
    for stage in map(settings_of, study.jobs("export", benchmark.name)):
        split = study.splits[benchmark.name][stage.split]
        per_sample = 2 if stage.export.audio_type == "wav" else FLAC_BYTES_PER_SAMPLE
        total += split.stored_clips * split.clip_seconds * benchmark.sample_rate * per_sample
    return round(total)


def _bytes_per_second(benchmark: Benchmark) -> dict[str, float]:
    rate = benchmark.sample_rate
    sizes = {"audio": rate * FLAC_BYTES_PER_SAMPLE}
    for feature_set in benchmark.features:
        feature = feature_set.feature(rate)
        size = feature.frames_per_second * feature.bins * BYTES_PER_VALUE[feature_set.dtype]
        sizes["features"] = sizes.get("features", 0) + size
    return sizes


def _bank_seconds(bank: BankCorpus) -> float:
    """A user's folder is measured by its bytes, and the seconds per byte of a few files."""
    if not bank.user_owned:
        # A published bank counts as all of its download, taken as 16-bit samples at 16 kHz.
        archived = sum(source.size_bytes for source in bank.sources()) / 32_000
        return archived or sum(bank.expected_clips().values()) * bank.typical_seconds
    rows = list_corpus(bank).clips.to_dict("records")
    rows = [row for row in rows if bank.keeps(row["category"])]
    sizes = [Path(row["_file"]).stat().st_size for row in rows]
    seconds, read = 0.0, 0
    for at in range(0, len(rows), len(rows) // BANK_FILES_DECODED + 1):
        with suppress(UnreadableAudio):
            recording = bank.load(rows[at], MAX_NOISE_SECONDS)
            seconds += len(recording.samples) / recording.sample_rate
            read += sizes[at]
    return sum(sizes) * seconds / max(read, 1)


def estimate(benchmark: Benchmark, splits: Iterable[Split], keep_audio: bool) -> Estimate:
    total = Estimate()
    rate = benchmark.sample_rate
    for split in splits:
        clips, seconds = split.scan.clips, split.recording_seconds
        vocoded = len(benchmark.vocoders) * costs.VOCODER_MS
        generated = len(benchmark.generators) * costs.GENERATOR_MS
        originals = clips * seconds / (1 + len(benchmark.copies))
        milliseconds = clips * seconds * costs.INGEST_MS + originals * (vocoded + generated)
        seconds = split.excerpt_seconds or seconds
        milliseconds += clips * seconds * costs.OTHER_STEP_MS * len(benchmark.preparation)
        stored_seconds = clips * seconds + originals * len(benchmark.generators)
        total.disk["decoded sources"] += round(stored_seconds * rate * 2)
        if hybrids := benchmark.hybrids:
            clips, seconds = split.stored_clips, sum(hybrids.seconds) / 2
            milliseconds += clips * seconds * costs.OTHER_STEP_MS
            total.disk["decoded sources"] += round(clips * seconds * rate * 2)
        audio_seconds = clips * split.clip_seconds
        total.clips += clips
        for condition in split.conditions:
            total.rendered += clips
            milliseconds += audio_seconds * costs.chain_ms(condition.chain)
            if not (keep_audio or condition.is_always_kept):
                continue
            for name, size in _bytes_per_second(benchmark).items():
                total.disk[name] += round(audio_seconds * size)
            milliseconds += audio_seconds * costs.FEATURE_MS * len(benchmark.features)
        total.cpu_seconds += milliseconds / 1000 * rate / 16_000
    for name, bank in benchmark.banks.items():
        total.disk[name.replace("_", " ")] = round(_bank_seconds(bank) * rate * 2)
    return total
