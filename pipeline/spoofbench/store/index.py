"""Reading a benchmark's index."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from spoofbench.store import layout, storage


def read_index(
    benchmark: str, split: str, shard: int | None = None, columns: list[str] | None = None
) -> pa.Table:
    """The rows of one split or one of its shards, sorted by id."""
    with storage.open_parquet(layout.index(benchmark)) as file:
        schema = file.schema_arrow
        chosen = []
        for batch in file.iter_batches(
            columns=columns and [*columns, "split", "_shard"], use_threads=False
        ):
            schema = batch.schema
            keep = pc.equal(batch["split"], split)
            if shard is not None:
                keep = pc.and_(keep, pc.equal(batch["_shard"], shard))
            chosen.append(batch.filter(keep))
    return pa.Table.from_batches(chosen, schema)


def read_generated(
    benchmark: str, generator: str, split: str, shard: str
) -> tuple[list[dict[str, Any]], dict[str, dict[str, Any]]]:
    """The rows of a generator's spoofs in a shard, and the rows of their voice references by id."""
    index = read_index(benchmark, split)
    is_ours = pc.field("_generator") == generator
    spoofs = index.filter(is_ours & (pc.field("_shard") == layout.shard_number(shard)))
    referred = index.filter(pc.is_in(index["id"], spoofs["_reference"].combine_chunks()))
    return spoofs.to_pylist(), {row["id"]: row for row in referred.to_pylist()}
