"""The size of a Parquet file once it is decoded. A few kilobytes can expand to terabytes."""

from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.limits import MAX_BUNDLE_TABLE_BYTES
from spoofbench.store import storage

BYTES_PER_VALUE = 8


def check_table_sizes(root: Path, names: Iterable[str]) -> None:
    for path in (root / name for name in names if name.endswith(".parquet")):
        if any(total > MAX_BUNDLE_TABLE_BYTES for total in accumulate(_sizes(path))):
            raise SpoofbenchError(
                f"{path} decodes to more than the limit of {MAX_BUNDLE_TABLE_BYTES:,} bytes. "
                "Divide the benchmark, or give it a 'limit'."
            )


def _sizes(path: Path) -> Iterator[int]:
    """Sizes in bytes. The footer's come first, so texts are read only if those are in bounds."""
    with storage.open_parquet(path) as file:
        footer, columns = file.metadata, list(file.schema)
    for group in map(footer.row_group, range(footer.num_row_groups)):
        for at, column in enumerate(columns):
            chunk = group.column(at)
            values = max(chunk.num_values, group.num_rows) * max(BYTES_PER_VALUE, column.length)
            yield max(values, chunk.total_uncompressed_size)
    texts = [column.path for column in columns if column.physical_type == "BYTE_ARRAY"]
    # As a dictionary, a text that many rows share is decoded once.
    with pq.ParquetFile(path, read_dictionary=texts) as file:
        for name in texts:
            for column in file.read([name], use_threads=False).columns:
                yield sum(map(_text_bytes, column.chunks))


def _text_bytes(values: pa.Array) -> int:
    if pa.types.is_dictionary(values.type):
        return pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0
    if pa.types.is_struct(values.type):
        return sum(map(_text_bytes, values.flatten()))
    return _text_bytes(values.flatten()) if pa.types.is_nested(values.type) else values.nbytes
