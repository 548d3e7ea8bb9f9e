"""Speakers, recordings and noise that two splits have in common."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import combinations
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from spoofbench.audit.contents import MOST_EXAMPLES
from spoofbench.audit.recordings import same_recordings, speech_recordings
from spoofbench.config.benchmark import Benchmark
from spoofbench.store import storage
from spoofbench.store.bank import SHARED_POOL, TEST_POOL, TRAIN_POOL

# Display names of speakers or of a bank's recordings, indexed by the key that they are compared on.
Identities: TypeAlias = pd.Series


def shared_between(kind: str, by_split: Mapping[str, Identities]) -> Iterator[dict[str, Any]]:
    """An entry for each pair of splits that both have something of this kind."""
    for first, second in combinations([split for split in by_split if len(by_split[split])], 2):
        shared = by_split[second].loc[by_split[second].index.intersection(by_split[first].index)]
        yield _entry(kind, [first, second], shared.tolist(), len(by_split[second]))


def shared_recordings(benchmark: Benchmark, splits: Sequence[str]) -> Iterator[dict[str, Any]]:
    """Speech is compared as it is before training: whole, and not as cropped or spliced clips."""
    recordings_of = cache(partial(speech_recordings, benchmark, hash_files=False))
    for pair in combinations(splits, 2):
        first, second = map(recordings_of, pair)
        yield _entry("recordings", [*pair], [*same_recordings(second, first).index], len(second))


def _entry(kind: str, splits: list[str], shared: list[str], of: int) -> dict[str, Any]:
    some = sorted(shared)[:MOST_EXAMPLES]
    return {"kind": kind, "splits": splits, "count": len(shared), "of": of, "examples": some}


def read_bank(path: Path) -> pd.DataFrame:
    return storage.read_table(path, ["id", "category", "pool", "pcm_sha256"]).to_pandas()


def describe_bank(bank: pd.DataFrame) -> dict[str, Any]:
    pools = {pool: bank[bank["pool"] == pool] for pool in (TRAIN_POOL, TEST_POOL, SHARED_POOL)}
    test = pools[TEST_POOL]
    return {
        "pools": {pool: len(rows) for pool, rows in pools.items()},
        "categories": sorted(bank["category"].unique()),
        "in_both_pools": test["id"][
            test["pcm_sha256"].isin(pools[TRAIN_POOL]["pcm_sha256"])
        ].tolist(),
    }
