"""Speakers, recordings and noise that two splits have in common."""

from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from spoofbench.audit.contents import MOST_EXAMPLES
from spoofbench.store import storage
from spoofbench.store.bank import SHARED_POOL, TEST_POOL, TRAIN_POOL

# Display names of speakers or recordings, indexed by the key that they are compared on.
Identities: TypeAlias = pd.Series


def identified_by(digest: str, recordings: pd.DataFrame) -> Identities:
    """Ids indexed by `digest`, the column with a hash of the samples. The first copy wins."""
    return recordings.dropna(subset=digest).drop_duplicates(digest).set_index(digest)["id"]


def shared_between(kind: str, by_split: Mapping[str, Identities]) -> list[dict[str, Any]]:
    """An entry for each pair of splits that both have something of this kind."""
    entries = []
    for first, second in combinations([split for split in by_split if len(by_split[split])], 2):
        shared = by_split[second].loc[by_split[second].index.intersection(by_split[first].index)]
        entries.append(
            {
                "kind": kind,
                "splits": [first, second],
                "count": len(shared),
                "of": len(by_split[second]),
                "examples": shared.sort_values().head(MOST_EXAMPLES).tolist(),
            }
        )
    return entries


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
