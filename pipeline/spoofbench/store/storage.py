"""Reading and writing files that are never half written, and that name their format version."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from spoofbench.base import lfs
from spoofbench.base.errors import SpoofbenchError, naming_file
from spoofbench.store.digests import table_digest

FORMAT_VERSION = 1
METADATA_KEY = b"spoofbench"
CONTENT_KEY = b"spoofbench.content"
ROW_BATCH = 4096


@contextmanager
def atomic(path: Path, suffix: str = "part", private: bool = False) -> Iterator[Path]:
    """Yield a hidden name to write to; it becomes `path` only if the block raises no error.

    By default the name is fixed, so that a rerun overwrites what a killed job left. Only its owner
    can read a `private` file, from the first byte.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{suffix}")
    try:
        with naming_file(path):
            if private:
                partial.unlink(missing_ok=True)
                partial.touch(0o600)
            yield partial
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str, private: bool = False) -> None:
    with atomic(path, private=private) as partial:
        partial.write_text(text, encoding="utf-8")


def write_state(path: Path, content: str | bytes) -> None:
    """Write the file atomically, even when two runs write it at once."""
    with atomic(path, suffix=str(os.getpid())) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    versioned = {"format_version": FORMAT_VERSION, **content}
    write_text(path, json.dumps(versioned, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path, newest: int = FORMAT_VERSION) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        lfs.stop_if_pointer(path)
        raise SpoofbenchError(
            f"{path} is not valid JSON ({error}). Restore it, or delete it and run again."
        ) from None
    return _check_version(path, content, newest)


def _check_version(path: Path, content: Any, newest: int = FORMAT_VERSION) -> dict[str, Any]:
    version = content.get("format_version") if isinstance(content, dict) else None
    if not isinstance(version, int):
        raise SpoofbenchError(f"{path} was not written by spoofbench: it names no format version.")
    if version > newest:
        raise SpoofbenchError(
            f"{path} has format version {version}, and this release reads up to "
            f"{newest}. Upgrade spoofbench."
        )
    return content


def described(schema: pa.Schema, about: Mapping[str, Any] | None) -> pa.Schema:
    """The schema with the format version and `about` as metadata, which `read_about` reads."""
    text = json.dumps({"format_version": FORMAT_VERSION, **(about or {})})
    return schema.with_metadata({**(schema.metadata or {}), METADATA_KEY: text})


@contextmanager
def parquet_writer(
    path: Path,
    schema: pa.Schema,
    about: Mapping[str, Any] | None = None,
    private: bool = False,
    **options: Any,
) -> Iterator[pq.ParquetWriter]:
    """Stream row groups to `path`."""
    schema = described(schema, about)
    options = {"compression": "zstd", "write_page_checksum": True, **options}
    with (
        atomic(path, private=private) as partial,
        pq.ParquetWriter(partial, schema, **options) as writer,
    ):
        yield writer


def write_table(
    path: Path,
    table: pa.Table,
    about: Mapping[str, Any] | None = None,
    content: str = "",
    private: bool = False,
) -> None:
    """`content` is the digest that stamps record. Default: that of the table and `about`."""
    table = table.replace_schema_metadata(None)
    with parquet_writer(path, table.schema, about, private) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({CONTENT_KEY: content or table_digest(table, about)})


class RowPacker:
    """A table with a column for every key of any row. Rows are packed early, to bound memory."""

    def __init__(self) -> None:
        self._parts: list[pa.Table] = []
        self._rows: list[Mapping[str, Any]] = []

    def add(self, row: Mapping[str, Any]) -> None:
        self._rows.append(row)
        if len(self._rows) == ROW_BATCH:
            self._pack()

    def _pack(self) -> None:
        rows, self._rows = self._rows, []
        names = dict.fromkeys(name for row in rows for name in row)
        self._parts.append(pa.table({name: [row.get(name) for row in rows] for name in names}))

    def table(self) -> pa.Table:
        self._pack()
        return concatenate(self._parts)


def table_from_rows(rows: Iterable[Mapping[str, Any]]) -> pa.Table:
    packer = RowPacker()
    for row in rows:
        packer.add(row)
    return packer.table()


def concatenate(parts: Iterable[pa.Table]) -> pa.Table:
    """Join the tables. With no rows, the result still has an `id` column."""
    filled = [part for part in parts if len(part)] or [pa.table({"id": pa.array([], pa.string())})]
    # Permissive, because a column that is null throughout one part has no type there.
    return pa.concat_tables(filled, promote_options="permissive")


def iter_rows(table: pa.Table) -> Iterator[dict[str, Any]]:
    for batch in table.to_batches(ROW_BATCH):
        yield from batch.to_pylist()


@contextmanager
def open_parquet(path: Path, check_pages: bool = True) -> Iterator[pq.ParquetFile]:
    """Open one of our files. Damage that is met while reading is reported with the file's name."""
    if not path.is_file():
        raise SpoofbenchError(f"{path} does not exist. Run the workflow to build it.")
    try:
        with pq.ParquetFile(path, page_checksum_verification=check_pages, pre_buffer=False) as file:
            about_in(path, file)
            yield file
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        # A footer has no checksum, so damage there can rename a column or change its length.
        if getattr(error, "errno", None):
            raise
        raise damaged(path, f"({str(error).strip()})") from None


def damaged(path: Path, detail: str) -> SpoofbenchError:
    lfs.stop_if_pointer(path)
    return SpoofbenchError(
        f"{path} is damaged {detail}. "
        "Run 'spoofbench verify --clear', then the workflow, to rebuild it."
    )


def check_whole(path: Path) -> None:
    """Raise if a page fails its checksum. Call it before another program reads the file."""
    with open_parquet(path) as file:
        groups = range(file.num_row_groups)
        rows = sum(len(file.read_row_group(group, use_threads=False)) for group in groups)
        if rows != file.metadata.num_rows:
            raise ValueError(f"{rows:,} of its {file.metadata.num_rows:,} rows can be read")


def about_in(path: Path, file: pq.ParquetFile) -> dict[str, Any]:
    try:
        return _check_version(path, json.loads((file.metadata.metadata or {})[METADATA_KEY]))
    except (KeyError, ValueError):
        return _check_version(path, None)


def read_about(path: Path) -> dict[str, Any]:
    with open_parquet(path) as file:
        return about_in(path, file)


def content_of(path: Path) -> str:
    """The content digest in the file's footer. Release 1 wrote none, so there it is computed."""
    with open_parquet(path) as file:
        if digest := file.metadata.metadata.get(CONTENT_KEY):
            return digest.decode()
        about = {
            key: value for key, value in about_in(path, file).items() if key != "format_version"
        }
        return table_digest(file.read(use_threads=False), about)


def column_names(path: Path) -> list[str]:
    with open_parquet(path) as file:
        return file.schema_arrow.names


def read_table(path: Path, columns: list[str] | None = None) -> pa.Table:
    with open_parquet(path) as file:
        table = file.read(columns, use_threads=False)
        return table.select(columns) if columns else table


def remove_other_shardings(shard: Path) -> None:
    """Delete what an earlier shard count left beside `shard`: readers take the whole folder."""
    sharding = shard.stem.split("-")[-1]
    for sibling in shard.parent.glob("[!.]*"):
        if sibling.stem.split("-")[-1] != sharding:
            sibling.unlink(missing_ok=True)
