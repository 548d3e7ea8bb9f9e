"""One Parquet or Arrow file: its fields without its audio, and its audio a few rows at a time."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from spoofbench.base.errors import SpoofbenchError, examples, suggest
from spoofbench.corpora.parquet.arrow_files import is_arrow, open_arrow
from spoofbench.corpora.parquet.cells import file_in, holds_bytes, holds_samples
from spoofbench.corpora.records import Columns, Survey, fields_of, survey_json
from spoofbench.corpora.role_hints import MOST_WORDS
from spoofbench.store.sheet import open_parquet, sheet_of

# Batches are small, since each row holds a whole audio file.
BATCH_ROWS = 8
# A row group with fewer bytes per row than this may have rows without audio.
LEAST_FILE_BYTES = 200


@dataclass
class Described:
    fields: Columns
    audio_names: list[str]
    """The file name that each row's audio had, or ''. There is one for each row."""
    outside: list[int]
    """The rows that hold no audio, but the path of a file."""
    class_names: dict[str, list[str]]
    """What `datasets` says that the numbers in a column stand for."""
    has_leaderboard_schema: bool


def _holds_audio(kind: pa.DataType) -> bool:
    return holds_bytes(kind) or holds_samples(kind)


def _schema_of(path: Path) -> pa.Schema:
    if is_arrow(path):
        with open_arrow(path) as table:
            return table.schema
    with open_parquet(path) as file:
        return file.schema_arrow


def _read(path: Path, columns: list[str]) -> pa.Table:
    """Read these columns. A field of a struct is named with a dot, as in `audio.path`."""
    if is_arrow(path):
        with open_arrow(path) as table:
            return table.flatten().select(columns)
    with open_parquet(path) as file:
        table = file.read(columns, use_threads=False)
    # A table with no columns would lose its number of rows.
    return table.flatten() if columns else table


def _is_plain(kind: pa.DataType) -> bool:
    return not (pa.types.is_nested(kind) or holds_bytes(kind))


def _rows_without_bytes(path: Path, column: str) -> list[int]:
    """Uses Parquet's statistics to skip the row groups in which every row has audio."""
    leaf = f"{column}.bytes"
    if is_arrow(path):
        return np.flatnonzero(_read(path, [leaf])[leaf].is_null()).tolist()
    lacking, start = list[int](), 0
    with open_parquet(path) as file:
        at = [each.path for each in file.schema].index(leaf)
        for group in range(file.num_row_groups):
            chunk, row = file.metadata.row_group(group).column(at), start
            start += chunk.num_values
            if chunk.is_stats_set and chunk.statistics.has_null_count:
                may_lack = chunk.statistics.null_count > 0
            else:
                may_lack = chunk.total_uncompressed_size < LEAST_FILE_BYTES * chunk.num_values
            if may_lack:
                for batch in file.iter_batches(BATCH_ROWS, [group], [leaf], use_threads=False):
                    lacking += (
                        row + np.flatnonzero(pa.table(batch).flatten()[leaf].is_null())
                    ).tolist()
                    row += len(batch)
    return lacking


def _audio_column(schema: pa.Schema, given: str | None, source: object) -> pa.Field:
    found = [field.name for field in schema if _holds_audio(field.type)]
    if not found:
        raise SpoofbenchError(
            f"{source} holds no audio files: none of {examples(schema.names, 10)} is a column of "
            "bytes, or of records with 'bytes' or with 'array' and 'sampling_rate'. If it lists "
            "files on disk, use 'kind: table'; otherwise leave it out with 'files'."
        )
    if given and given not in found:
        raise SpoofbenchError(f"{source} has no audio column '{given}'. {suggest(given, found)}")
    if not given and len(found) > 1 and "audio" not in found:
        raise SpoofbenchError(
            f"{source}: each of {examples(found)} could be the audio. Name one, as in "
            f"'columns: {{audio: {found[0]}}}'."
        )
    return schema.field(given or ("audio" if "audio" in found else found[0]))


def describe(path: Path, audio: str | None, source: object, notes: list[str]) -> Described:
    """No audio is read. `source` names the file in messages."""
    schema = _schema_of(path)
    column = _audio_column(schema, audio, source)
    others = [field.name for field in schema if not _is_plain(field.type)]
    table = _read(path, [name for name in schema.names if name not in others])
    names, outside = [""] * len(table), []
    if pa.types.is_struct(column.type) and "path" in column.type.names:
        names = [name or "" for name in _read(path, [f"{column.name}.path"]).column(0).to_pylist()]
        if not holds_samples(column.type):
            outside = [row for row in _rows_without_bytes(path, column.name) if names[row]]
    fields = {name: cells.to_pylist() for name, cells in sheet_of(table, path).cells.items()}
    if left_out := [name for name in others if name != column.name]:
        notes.append(f"Parquet: the nested or binary columns {examples(left_out)} are not carried.")
    noted = _notes(fields.get("notes", []), source, notes)
    if noted:
        del fields["notes"]
        fields |= {f"notes_{name}" if name in fields else name: noted[name] for name in noted}
    return Described(fields, names, outside, _class_names(schema), "utterance_id" in noted)


def survey(path: Path) -> Survey:
    """No audio is read."""
    schema = _schema_of(path)
    plain = [field.name for field in schema if _is_plain(field.type)]
    found: Survey = {}
    for name, cells in sheet_of(_read(path, plain), path).cells.items():
        words = _class_names(schema).get(name) or cells.unique()[: MOST_WORDS + 1].to_pylist()
        found[name] = set(words)
        if name == "notes":
            found = survey_json("\n".join(cells.to_pylist())) | found
    return found


def _notes(cells: list[str], source: object, notes: list[str]) -> Columns:
    """The fields of a column of JSON objects. A column of other text has none."""
    if not any(cell.startswith("{") for cell in cells[:1]):
        return {}
    records: list[Any] = []
    for cell in cells:
        try:
            records.append(dict(json.loads(cell or "{}")))
        except (ValueError, TypeError, RecursionError):
            raise SpoofbenchError(
                f"{source}, row {len(records) + 1}: 'notes' is no JSON object, as it is in the "
                "first row. Correct it."
            ) from None
    return fields_of(records, "Parquet 'notes'", notes)


def _class_names(schema: pa.Schema) -> dict[str, list[str]]:
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        return {
            column.strip().lower(): list(map(str, feature["names"]))
            for column, feature in features.items()
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
        }
    return {}


def audio_of(path: Path, audio: str | None, rows: Collection[int]) -> Iterator[tuple[int, bytes]]:
    """These rows' audio files in the file's order, reading only the row groups that hold any.

    A row with no audio has no bytes.
    """
    if is_arrow(path):
        with open_arrow(path) as table:
            cells = table[_audio_column(table.schema, audio, path).name]
            yield from ((row, file_in(cells[row])) for row in sorted(rows))
        return
    pending = sorted(rows, reverse=True)
    with open_parquet(path) as file:
        column = _audio_column(file.schema_arrow, audio, path)
        is_file = pa.types.is_struct(column.type) and not holds_samples(column.type)
        leaf, end = f"{column.name}.bytes" if is_file else column.name, 0
        for group in range(file.num_row_groups):
            at, end = end, end + file.metadata.row_group(group).num_rows
            batches = file.iter_batches(BATCH_ROWS, [group], [leaf], use_threads=False)
            while pending and pending[-1] < end:
                values = next(batches).column(0)
                while pending and pending[-1] < at + len(values):
                    row = pending.pop()
                    yield row, file_in(values[row - at])
                at += len(values)
