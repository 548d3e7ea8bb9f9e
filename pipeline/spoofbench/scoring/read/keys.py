"""Keys: the true label of each clip, from a manifest, an official protocol or a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spoofbench.base.errors import SpoofbenchError, examples, suggest
from spoofbench.base.schema import BONAFIDE, SPOOF, label_of
from spoofbench.scoring.read import grid
from spoofbench.scoring.read.join import AUDIO_SUFFIX, ID_NAMES
from spoofbench.store import storage, tables

LA_2021 = ("speaker", "id", "codec", "transmission", "attack", "label", "trim", "subset")
DF_STAGE_1 = ("speaker", "id", "codec", "source", "attack", "label", "trim", "subset")
HAD = ("id", "segments", "label")
# Keys with no header, by their number of columns.
LAYOUTS = {
    2: ("id", "label"),
    3: HAD,
    4: ("id", "attack", "label", "score"),
    5: ("speaker", "id", "environment", "attack", "label"),
    8: LA_2021,
    10: (
        *("speaker", "id", "gender", "codec", "codec_quality", "original"),
        *("attack_tag", "attack", "label", "unused"),
    ),
    13: (*DF_STAGE_1, "vocoder", "task", "team", "gender_pair", "language"),
}
LABEL_NAMES = ("label", "cm-label", "cm_label", "key")
ALL_SUBSETS = "all"


def subset_name(name: str) -> str:
    return name.lower().removesuffix("_track")


@dataclass(frozen=True)
class Key:
    path: Path
    clips: pd.DataFrame
    """`id`, `label` and the further columns, sorted by id."""
    official: bool = False

    def subset(self, name: str | None) -> tuple[str | None, NDArray[np.bool_]]:
        """The subset's name and its rows. An official key's default is `eval`, as in papers."""
        column = next((column for column in ("subset", "split") if column in self.clips), None)
        everything = np.ones(len(self.clips), dtype=bool)
        if column is None:
            if name not in (None, ALL_SUBSETS):
                raise SpoofbenchError(f"{self.path} names no subsets. Leave out --subset.")
            return None, everything
        names = {value: subset_name(value) for value in self.clips[column].dropna().unique()}
        if name is None:
            name = "eval" if self.official and "eval" in names.values() else ALL_SUBSETS
        if (name := subset_name(name)) == ALL_SUBSETS:
            return name, everything
        if name not in names.values():
            known = {*names.values(), ALL_SUBSETS}
            raise SpoofbenchError(f"{self.path} has no subset '{name}'. {suggest(name, known)}")
        chosen = [value for value in names if names[value] == name]
        return name, self.clips[column].isin(chosen).to_numpy()


def read_key(path: Path, label_words: Mapping[str, str] | None = None) -> Key:
    """`label_words` gives the meaning of labels such as 0 and 1."""
    if path.suffix.lower() == ".parquet":
        table = storage.read_table(path)
        if "label" not in table.column_names or table["label"].null_count:
            raise SpoofbenchError(f"{path} has no labels. Give a manifest of a labelled corpus.")
        flat = [field.name for field in table.schema if not pa.types.is_nested(field.type)]
        return Key(path, table.select(flat).sort_by("id").to_pandas())
    words = {word.lower(): label for word, label in (label_words or {}).items()}
    lines, columns, official = _read_columns(path, words)
    if tuple(columns) == HAD and official:
        words = {"1": BONAFIDE, "0": SPOOF, **words}
    columns["label"] = _labels(lines, columns["label"], words)
    table, order = pa.table(columns), pc.sort_indices(columns["id"]).to_numpy()
    if np.any(order[1:] < order[:-1]):
        table = table.take(order)
    ids, numbers = table["id"].combine_chunks(), lines.numbers[order]
    if not ids[0].as_py():
        raise SpoofbenchError(f"{path}, line {numbers[0]}: the id is empty. Fill it in.")
    if len(repeats := np.flatnonzero(grid.to_numpy(pc.equal(ids[1:], ids[:-1])))):
        first = repeats[0]
        raise SpoofbenchError(
            f"{path}, lines {numbers[first]} and {numbers[first + 1]}: both have the id "
            f"'{ids[first]}' ({len(repeats):,} repeats in all). Keep one line a clip."
        )
    return Key(path, table.to_pandas(), official)


def _read_columns(
    path: Path, words: Mapping[str, str]
) -> tuple[grid.Lines, dict[str, pa.Array], bool]:
    def is_label(cell: str) -> bool:
        return cell.lower() in words or label_of(cell) is not None

    lines = grid.read_lines(path)
    separator = grid.choose_separator(lines, is_label)
    position, header = grid.find_header(lines, separator, LABEL_NAMES)
    if not header:
        head = lines.text[: tables.HEADER_SEARCH_LINES].to_pylist()
        top = [[cell for cell in grid.split_line(line, separator) if cell] for line in head]
        # A title is narrower or wider than the rows, and holds no label.
        starts = (
            at for at, row in enumerate(top) if len(row) == len(top[-1]) or any(map(is_label, row))
        )
        position = next(starts, 0) - 1
    lines = lines.after(position + 1)
    comment = pc.match_substring_regex(lines.text, r"^#( |$)")
    lines = lines.where(~grid.to_numpy(comment))
    if not len(lines.text):
        raise SpoofbenchError(f"{path} lists no clips. Give a key with one line a clip.")
    cells = grid.to_columns(lines, grid.split_lines(lines, separator), len(header) or None)
    if header:
        return lines, _by_header(path, header, cells), False
    cells = [column for column in cells if not grid.is_empty(column)]
    return lines, dict(zip(_layout(lines, cells), cells, strict=True)), True


def _layout(lines: grid.Lines, cells: Sequence[pa.Array]) -> Sequence[str]:
    layout: Sequence[str] | None = LAYOUTS.get(len(cells))
    if layout == LA_2021 and cells[1][0].as_py().startswith("DF_"):
        return DF_STAGE_1
    if layout is None or (layout == HAD and not cells[1][0].as_py().endswith(("-T", "-F"))):
        raise SpoofbenchError(
            f"{lines.path}, line {lines.numbers[0]}: {lines.text[0].as_py()[:100]!r} is not a row "
            "of a known key. Give a manifest, an ASVspoof key with labels (for 2021, "
            "trial_metadata.txt), or a table with the header 'id,label'."
        )
    return layout


def _by_header(path: Path, header: list[str], cells: list[pa.Array]) -> dict[str, pa.Array]:
    if repeated := sorted({name for name in header if name and header.count(name) > 1}):
        raise SpoofbenchError(f"{path}: two columns are named {examples(repeated)}. Rename one.")
    columns = {name: column for name, column in zip(header, cells, strict=True) if name}
    columns["label"] = columns.pop(next(name for name in LABEL_NAMES if name in columns))
    id_name = next((name for name in ID_NAMES if name in columns), None)
    if id_name is None:
        raise SpoofbenchError(f"{path} has no 'id' or 'path' column in its header. Name one.")
    if id_name != "id":
        slashed = pc.replace_substring(columns[id_name], "\\", "/")
        paths = pc.replace_substring_regex(slashed, f"(?i){AUDIO_SUFFIX.pattern}", "")
        stems = pc.replace_substring_regex(paths, "^.*/", "")
        columns["id"] = stems if len(stems.unique()) == len(stems) else paths
    return columns


def _labels(lines: grid.Lines, cells: pa.Array, words: Mapping[str, str]) -> pa.Array:
    encoded = cells.dictionary_encode()
    found = encoded.dictionary.to_pylist()
    labels = [words.get(word.lower()) or label_of(word) for word in found]
    if unknown := [word for word, label in zip(found, labels, strict=True) if label is None]:
        raise SpoofbenchError(
            f"{lines.path}, line {lines.numbers[cells.index(unknown[0]).as_py()]}: unknown labels "
            f"{examples(map(repr, unknown))}. Write bonafide or spoof, or say what they mean, "
            "as in '--labels 1=bonafide,0=spoof'."
        )
    return pa.array(labels).take(encoded.indices)
