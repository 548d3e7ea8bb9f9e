"""How long a detector took for each clip, and on what hardware.

Times differ in every run. They are stored with the kept scores, but removed before a score shard
is written, so that no digest depends on them.
"""

import platform
import time
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from spoofbench.base.schema import SECONDS
from spoofbench.detectors.shard import Shard
from spoofbench.store import layout, storage

HARDWARE = "hardware"
# True where only a whole call could be timed, so `seconds` is that call's mean, with its start-up.
IS_CALL_MEAN = "is_call_mean"
AUDIO_SECONDS = "audio_seconds"
TIMES = pa.schema({SECONDS: pa.float64(), HARDWARE: pa.string(), IS_CALL_MEAN: pa.bool_()})


@cache
def processor() -> str:
    described = Path("/proc/cpuinfo")
    lines = described.read_text().splitlines() if described.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, f"{platform.machine()} CPU")


def on_hardware(scores: pa.Table, hardware: str) -> pa.Table:
    return scores.append_column(HARDWARE, pa.repeat(hardware, len(scores)))


def timed(scored: Iterator[list[pa.Table]]) -> Iterator[list[pa.Table]]:
    """Where a kind does not time each clip itself, the clips share the time of the whole call."""
    started = time.perf_counter()
    for tables in scored:
        if all(SECONDS in table.column_names for table in tables):
            yield tables
            continue
        shards = [tables, *scored]
        rows = sum(len(table) for each in shards for table in each)
        mean = (time.perf_counter() - started) / max(rows, 1)
        for each in shards:
            yield [
                table.append_column(SECONDS, pa.repeat(mean, len(table))).append_column(
                    IS_CALL_MEAN, pa.repeat(True, len(table))
                )
                for table in each
            ]


def without_times(scores: pa.Table) -> pa.Table:
    return scores.select([name for name in scores.column_names if name not in TIMES.names])


def folder_of(benchmark: str, detector: str, split: str, condition: str) -> Path:
    return layout.work(benchmark) / "times" / detector / split / condition


def write_times(path: Path, tables: Sequence[pa.Table], clips: pa.Table, shard: Shard) -> None:
    """One row for each clip and model. Scores that were kept without a time have none here."""
    empty = TIMES.append(pa.field("id", pa.string())).empty_table()
    rows = pa.concat_tables([empty, *filter(len, tables)], promote_options="permissive")
    rows = rows.select(empty.column_names).filter(rows[SECONDS].is_valid())
    if not len(rows):
        path.unlink(missing_ok=True)
    else:
        rows = rows.set_column(2, IS_CALL_MEAN, rows[IS_CALL_MEAN].fill_null(False))
        lengths = clips["num_samples"].take(pc.index_in(rows["id"], clips["id"].combine_chunks()))
        seconds = pc.divide(lengths, float(shard.sample_rate))
        storage.write_table(path, rows.append_column(AUDIO_SECONDS, seconds))
    storage.remove_other_shardings(path)
