"""Reading a benchmark's index."""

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
