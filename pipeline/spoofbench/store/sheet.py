"""A user's table as named columns of text, and Parquet files as such tables."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from spoofbench.base import lfs
from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.store import grid, storage
from spoofbench.store.table_names import column_name


@dataclass(frozen=True)
class Sheet:
    path: object
    cells: dict[str, pa.Array]
    """The cells by lower-case column name. An unnamed column has its position, counted from 1."""
    unnamed: frozenset[str]
    numbers: NDArray[np.int64]
    """Where in the file each row starts, for messages."""
    unit: str = "line"
    comments: int = 0
    """How many lines below the header were skipped as comments."""
    nested: tuple[str, ...] = ()
    """The columns of lists or records, which were not read."""

    @property
    def has_header(self) -> bool:
        return len(self.unnamed) < len(self.cells)

    @cached_property
    def columns(self) -> dict[str, list[str]]:
        return {
            f"column_{name}" if name in self.unnamed else name: cells.to_pylist()
            for name, cells in self.cells.items()
        }

    def place(self, row: int) -> str:
        return f"{self.path}, {self.unit} {self.numbers[row]}"

    def one_of(self, columns: Sequence[str], name: str) -> str | None:
        """The column called `name`, or else the first of `columns`. Stops if those differ."""
        if name in columns or not columns:
            return name if columns else None
        if not all(self.cells[other].equals(self.cells[columns[0]]) for other in columns[1:]):
            raise SpoofbenchError(
                f"{self.path}: the columns {examples(map(repr, columns))} could each be the "
                f"{name}, and they differ. Name the right one '{name}' in a header."
            )
        return columns[0]


def make_sheet(
    path: object,
    header: Sequence[str],
    cells: Sequence[pa.Array],
    numbers: NDArray[np.int64],
    unit: str = "line",
) -> Sheet:
    """Columns with neither a name nor content are left out."""
    given = list(header) or [""] * len(cells)
    kept = [at for at, name in enumerate(given) if name or pc.max(cells[at]).as_py()]
    names = [given[at] or str(at + 1) for at in kept]
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise SpoofbenchError(f"{path}: two columns are named {examples(repeated)}. Rename one.")
    columns = {name: cells[at] for name, at in zip(names, kept, strict=True)}
    return Sheet(path, columns, frozenset(names) - set(given), numbers, unit)


def is_parquet(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(5) == b"PAR1\x15" or path.suffix.lower() == ".parquet"


def is_our_parquet(path: Path) -> bool:
    """Whether spoofbench wrote this file, such as a manifest or a shard with its metadata."""
    if not is_parquet(path):
        return False
    with open_parquet(path) as file:
        return storage.METADATA_KEY in (file.metadata.metadata or {})


@contextmanager
def open_parquet(path: Path) -> Iterator[pq.ParquetFile]:
    """Memory follows the size of a page, not of a row group, which may be the whole file."""
    options = {"buffer_size": 1 << 20, "pre_buffer": False, "page_checksum_verification": True}
    try:
        with pq.ParquetFile(path, **options) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        # An error with an errno comes from the operating system, not from the content.
        if getattr(error, "errno", None):
            raise
        lfs.stop_if_pointer(path)
        raise SpoofbenchError(
            f"{path} is damaged, cut off or no Parquet file ({str(error).strip()}). Fetch or write "
            "it again."
        ) from None


def read_parquet(path: Path) -> Sheet:
    """The file's plain columns, as text. Lists, records and bytes are not read."""
    with open_parquet(path) as file:
        plain = [field.name for field in file.schema_arrow if _is_plain(field.type)]
        nested = tuple(field.name for field in file.schema_arrow if pa.types.is_nested(field.type))
        return replace(sheet_of(file.read(plain, use_threads=False), path), nested=nested)


def sheet_of(table: pa.Table, path: Path) -> Sheet:
    """A table that has only plain columns, as text."""
    # pandas stores an index that has no name under one of its own.
    header = ["" if n.startswith("__index_level_") else column_name(n) for n in table.column_names]
    cells = [_as_text(column.combine_chunks()) for column in table.columns]
    return make_sheet(path, header, cells, np.arange(1, len(table) + 1), "row")


def _is_plain(kind: pa.DataType) -> bool:
    binary = pa.types.is_binary, pa.types.is_large_binary, pa.types.is_fixed_size_binary
    return not any(test(kind) for test in (pa.types.is_nested, *binary))


def _as_text(values: pa.Array) -> pa.Array:
    values = values.cast(pa.float64()) if pa.types.is_floating(values.type) else values
    return grid.trimmed(values.cast(pa.large_string()))
