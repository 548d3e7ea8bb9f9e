"""Where every file lives, relative to the working directory.

Whatever is under a `work` folder is internal and can be rebuilt.
"""

from functools import cache
from pathlib import Path

RESOURCES = Path("resources")
RESULTS = Path("results")
MANIFESTS = Path("manifests")
REPORT = RESULTS / "report.html"
SUMMARY = RESULTS / "summary.txt"
LEADERBOARD = RESULTS / "leaderboard.csv"
LEADERBOARD_PAIRS = RESULTS / "leaderboard_pairs.csv"
LEADERBOARD_BENCHMARKS = RESULTS / "leaderboard_benchmarks.csv"
LEADERBOARD_NOTES = RESULTS / "leaderboard_notes.json"
STATE = RESULTS / ".state"
# Lists the tables and figures that the last report wrote. No others are sealed or deleted.
REPORT_FILES = STATE / "report_files.json"
# Digests of the user's large files. A dry run may add to them, so they are not among the results.
REMEMBERED_DIGESTS = Path(".snakemake", "spoofbench_digests")
MODEL_DESCRIPTION = "model.json"
EXPORT_DESCRIPTION = ".spoofbench-export.json"
# Used in place of a shard's name, for scores that were made elsewhere.
IMPORTED = "imported"


def shard_name(shard: int, count: int) -> str:
    return f"{shard:05d}-of-{count:05d}"


def shard_names(count: int) -> list[str]:
    return [shard_name(shard, count) for shard in range(count)]


def shard_count(name: str) -> int:
    return int(name.split("-")[-1])


def shard_number(name: str) -> int:
    return int(name.split("-")[0])


def shards_in(folder: Path) -> list[Path]:
    """The Parquet shards of one split and condition; a manifest's `shard` indexes this list."""
    return sorted(folder.glob("*.parquet"))


def manifest(benchmark: str, split: str, condition: str) -> Path:
    return MANIFESTS / benchmark / split / f"{condition}.parquet"


def lock(benchmark: str) -> Path:
    return MANIFESTS / f"{benchmark}.lock.json"


def audio_folder(benchmark: str, split: str, condition: str) -> Path:
    return RESULTS / benchmark / "audio" / split / condition


def audio(benchmark: str, split: str, condition: str, shard: str) -> Path:
    return audio_folder(benchmark, split, condition) / f"{shard}.parquet"


def features_folder(benchmark: str, feature: str, split: str, condition: str) -> Path:
    return RESULTS / benchmark / "features" / feature / split / condition


def features(benchmark: str, feature: str, split: str, condition: str, shard: str) -> Path:
    return features_folder(benchmark, feature, split, condition) / f"{shard}.parquet"


def scores_folder(benchmark: str, detector: str, split: str, condition: str) -> Path:
    return RESULTS / benchmark / "scores" / detector / split / condition


def scores(benchmark: str, detector: str, split: str, condition: str, shard: str) -> Path:
    return scores_folder(benchmark, detector, split, condition) / f"{shard}.parquet"


def model(benchmark: str, detector: str, model_name: str) -> Path:
    """The folder of one model that `detector` trained on `benchmark`."""
    return RESULTS / benchmark / "models" / detector / model_name


def separation(benchmark: str, detector: str, trained_on: str) -> Path:
    """The record of the check that this benchmark's test data is not in the training data."""
    return work(benchmark) / "separation" / detector / f"{trained_on}.json"


def metrics(benchmark: str) -> Path:
    return RESULTS / benchmark / "metrics.csv"


def quality(benchmark: str) -> Path:
    return RESULTS / benchmark / "quality.csv"


def failures(benchmark: str) -> Path:
    return RESULTS / benchmark / "failures.csv"


def score_shifts(benchmark: str) -> Path:
    return RESULTS / benchmark / "score_shifts.csv"


def failure_audio(benchmark: str) -> Path:
    return work(benchmark) / "failure_audio.parquet"


def audit(benchmark: str) -> Path:
    return RESULTS / benchmark / "audit.json"


def export(benchmark: str, export_format: str, split: str, condition: str) -> Path:
    return RESULTS / benchmark / "exports" / export_format / split / condition


def work(benchmark: str) -> Path:
    return RESULTS / benchmark / "work"


def index(benchmark: str) -> Path:
    """Every clip of the corpus with its labels, split, shard and place in the archives."""
    return work(benchmark) / "index.parquet"


def sources_folder(benchmark: str, split: str) -> Path:
    return work(benchmark) / "sources" / split


def sources(benchmark: str, split: str, shard: str) -> Path:
    """The table of a PCM store of decoded, uncropped clips."""
    return sources_folder(benchmark, split) / f"{shard}.parquet"


def generated(benchmark: str, generator: str, split: str, shard: str) -> Path:
    """The table of a PCM store of one generator's spoofs, as it made them."""
    return work(benchmark) / "generated" / generator / split / f"{shard}.parquet"


@cache
def samples_file(table: Path) -> Path:
    """The samples of the PCM store that has this table."""
    return table.with_suffix(".pcm")


def with_samples(*tables: Path) -> list[Path]:
    """Both files of each PCM store."""
    return [path for table in tables for path in (table, samples_file(table))]


def hybrids(benchmark: str, split: str, shard: str) -> Path:
    return work(benchmark) / "hybrids" / split / f"{shard}.parquet"


def donors(benchmark: str, split: str, use: str) -> Path:
    """A digest of all of a split's stores: the one input of jobs that draw from any of them."""
    return work(benchmark) / "donors" / split / f"{use}.json"


def imports(benchmark: str, split: str, condition: str) -> Path:
    """The samples that each imported score file was first seen with."""
    return work(benchmark) / "imports" / split / condition


def exclusions(benchmark: str) -> Path:
    return work(benchmark) / "exclusions.json"


def bank(benchmark: str, bank_name: str) -> Path:
    """The table of a PCM store of noise or impulse responses."""
    return work(benchmark) / "banks" / f"{bank_name}.parquet"


def records(benchmark: str, split: str, condition: str, shard: str) -> Path:
    """What the steps drew and measured for one shard: the label-free half of a manifest."""
    return work(benchmark) / "records" / split / condition / f"{shard}.parquet"


def measurements(benchmark: str, split: str, shard: str) -> Path:
    return work(benchmark) / "measurements" / split / f"{shard}.parquet"


def sample(benchmark: str, split: str, condition: str, use: str) -> Path:
    """The `quality` or the `cues` of a sample of one condition, or its `examples` to play."""
    return work(benchmark) / "samples" / split / condition / f"{use}.parquet"


def metric_notes(benchmark: str) -> Path:
    return work(benchmark) / "metric_notes.json"


def lock_checked(benchmark: str) -> Path:
    return work(benchmark) / "lock_checked.json"


def receipt(resource: str) -> Path:
    """The record of where a verified source is. Snakemake could delete the source as an output."""
    return RESOURCES / f"{resource}.verified.json"


def members(resource: str) -> Path:
    """Where each member of a verified source can be read."""
    return RESOURCES / f"{resource}.members.parquet"


def log(job: str) -> Path:
    return Path("logs") / f"{job}.log"
