"""Keys: the true label of each clip, from a manifest, an official protocol or a table."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spoofbench.base.errors import SpoofbenchError, examples, suggest
from spoofbench.base.schema import BONAFIDE, SPOOF
from spoofbench.corpora.user_words import (
    SPLIT_OF_WORD,
    SPLIT_WORDS,
    check_not_swapped,
    check_one_spelling,
    label_reader,
    mixes_splits,
    read_labels,
)
from spoofbench.scoring.read.key_layouts import is_had, name_by_content, official_names, subset_name
from spoofbench.store import grid, storage
from spoofbench.store.sheet import Sheet, is_our_parquet
from spoofbench.store.table_names import (
    CLIP_NAMES,
    LABEL_NAMES,
    PATH_NAMES,
    PREDICTED,
    SPLIT_NAMES,
    column_name,
    ids_of_cells,
    likely_columns,
    named,
)
from spoofbench.store.tables import columns_of_labels, read_clip_table

ALL_SUBSETS = "all"


@dataclass(frozen=True)
class Key:
    path: object
    clips: pd.DataFrame
    """`id`, `label` and the further columns, sorted by id."""
    official: bool = False
    id_column: str = "id"
    label_column: str = "label"
    """The columns' names in the file; with no header, their positions, counted from 1."""
    split_names: tuple[str, ...] = ("subset", *SPLIT_NAMES)

    def subset(self, name: str | None, option: str) -> tuple[str | None, NDArray[np.bool_]]:
        """The subset's name and its rows. An official key's default is `eval`, as in papers."""
        everything = np.ones(len(self.clips), dtype=bool)
        names = {
            column: {value: subset_name(value) for value in self.clips[column].dropna().unique()}
            for column in dict.fromkeys(named(self.clips.columns, self.split_names))
        }
        if not names:
            if name not in (None, ALL_SUBSETS):
                raise SpoofbenchError(f"{self.path} names no subsets. Leave out {option}.")
            return None, everything
        known = {subset for subsets in names.values() for subset in subsets.values()}
        if name is None:
            name = "eval" if self.official and "eval" in known else ALL_SUBSETS
            mixed = [column for column in names if _needs_choice({*names[column].values()})]
            if mixed and name == ALL_SUBSETS:
                raise SpoofbenchError(
                    f"{self.path}: '{mixed[0]}' has {examples(sorted(names[mixed[0]]))}. "
                    f"Say which to score with {option}, or pool them with '{option} all'."
                )
        if (name := subset_name(name)) == ALL_SUBSETS:
            return name, everything
        choices = {
            column: self.clips[column].isin(values).to_numpy()
            for column, subsets in names.items()
            if (values := [value for value in subsets if subsets[value] == name])
        }
        if not choices:
            hint = suggest(name, {*known, ALL_SUBSETS})
            raise SpoofbenchError(f"{self.path} has no subset '{name}'. {hint}")
        first, *others = choices
        differs = any((choices[other] != choices[first]).any() for other in others)
        if differs and first not in ("subset", "split"):
            raise SpoofbenchError(
                f"{self.path}: the columns {examples(choices)} each have '{name}', in different "
                "rows. Name the right one 'subset' in the header."
            )
        # A spreadsheet saves a merged cell in its first row only.
        if name in SPLIT_OF_WORD and len(empty := self.clips["id"][self.clips[first] == ""]):
            raise SpoofbenchError(
                f"{self.path}: '{first}' is empty for {len(empty):,} clips, which {option} would "
                f"leave out: {examples(empty)}. Write each clip's split."
            )
        return name, choices[first]


def _needs_choice(subsets: set[str]) -> bool:
    """Whether pooling these subsets could test on clips that a model was trained or tuned on."""
    not_tested = subsets & {*SPLIT_WORDS["train"], *SPLIT_WORDS["dev"], "progress"}
    return mixes_splits(subsets) or bool(not_tested and subsets - not_tested)


def read_key(path: Path) -> Key:
    """Takes the likeliest column as the ids. A caller with scores can choose from `read_keys`."""
    return read_keys(path, {})[0]


def read_keys(path: Path, words: Mapping[str, str], id_column: str | None = None) -> list[Key]:
    """One reading for each column that could hold the ids, the likeliest first.

    `words` gives the meaning of labels such as 0 and 1.
    """
    if is_our_parquet(path):
        return [_read_manifest(path)]
    return keys_of(read_key_sheet(path, words), words, id_column)


def read_key_sheet(path: Path, words: Mapping[str, str]) -> Sheet:
    sheet = read_clip_table(path, label_reader(words))
    if not len(sheet.numbers):
        raise SpoofbenchError(f"{path} lists no clips. Give a key with one line per clip.")
    return sheet


def keys_of(sheet: Sheet, words: Mapping[str, str], id_column: str | None) -> list[Key]:
    labelled = named(sheet.cells, LABEL_NAMES)
    if "label" not in labelled:
        by_content = columns_of_labels(sheet, label_reader(words))
        by_content = [name for name in by_content if not PREDICTED.search(name)]
        labelled = [name for name in labelled if name in by_content] or by_content or labelled
    official = {} if sheet.has_header else official_names(sheet, labelled)
    if official and is_had(sheet):
        words = {"1": BONAFIDE, "0": SPOOF, **words}
    label = sheet.one_of(
        [name for name in official if official[name] == "label"] or labelled, "label"
    )
    if label is None or len(sheet.cells) < 2:
        raise SpoofbenchError(
            f"{sheet.place(0)}: {[cells[0].as_py()[:50] for cells in sheet.cells.values()]} is not "
            "a row of a known key, which has an id and a label such as bonafide or spoof. Give one "
            "(for ASVspoof 2021, trial_metadata.txt), or say what its labels mean, as in "
            "'--labels 1=bonafide,0=spoof'. A column that is named like a prediction is not used."
        )
    labels = _labels(sheet, label, words)
    keys: list[Key] = []
    seen: list[pa.Array] = []
    for name in _id_columns(sheet, label, official, id_column):
        if (ids := _ids(sheet, name)) in seen:
            continue
        seen.append(ids)
        columns = _further_columns(sheet, official if official.get(name) == "id" else {}, label)
        check_not_swapped(label, labels, columns.get("attack"), words, sheet.path)
        try:
            clips = _by_id(sheet, {**columns, "id": ids, "label": labels})
            keys.append(
                Key(sheet.path, clips, not sheet.has_header and "subset" in clips, name, label)
            )
        except SpoofbenchError:
            # If the likeliest id column is faulty, report it. Do not fall back on another column.
            if not keys:
                raise
    return keys


def _read_manifest(path: Path) -> Key:
    table = storage.read_table(path)
    if "label" not in table.column_names or table["label"].null_count:
        raise SpoofbenchError(f"{path} has no labels. Give a manifest of a labelled corpus.")
    flat = [field.name for field in table.schema if not pa.types.is_nested(field.type)]
    # In a manifest only `subset` and `split` name splits, whatever other columns it has.
    return Key(path, table.select(flat).sort_by("id").to_pandas(), split_names=("subset", "split"))


def _id_columns(
    sheet: Sheet, label: str, official: Mapping[str, str], given: str | None
) -> list[str]:
    names = [name for name in sheet.cells if name != label]
    if given is not None:
        if column_name(given) not in names:
            raise SpoofbenchError(f"{sheet.path} has no column '{given}'. {suggest(given, names)}")
        return [column_name(given)]
    names = named(names, CLIP_NAMES) or sorted(names, key=lambda name: official.get(name) != "id")
    # A column of scores also has a different value per clip, but it holds no ids.
    names = [
        n for n in names if grid.share_matching(sheet.cells[n], r"^[-+]?\d*[.,]\d+(e.*)?$") < 0.9
    ] or names
    # Keep a column with a few repeats, so that they are reported and no other column is used.
    shares = {
        name: len((cells := grid.spread(sheet.cells[name])).unique()) / len(cells) for name in names
    }
    names = [name for name in names if shares[name] >= 0.8 * max(shares.values())]
    # A row counter looks like numeric ids. If a column has names, keep a counter only if named id.
    if named(names, CLIP_NAMES) or all(grid.looks_numeric(sheet.cells[name]) for name in names):
        return names
    return [name for name in names if not grid.is_consecutive(sheet.cells[name])]


def _ids(sheet: Sheet, name: str) -> pa.Array:
    cells = sheet.cells[name]
    if not named([name], PATH_NAMES):
        return cells
    ids = grid.text_array(ids_of_cells(cells.to_pylist()))
    # Files that differ only in their suffix keep it.
    return ids if pc.count_distinct(ids) == pc.count_distinct(cells) else cells


def _further_columns(sheet: Sheet, official: Mapping[str, str], label: str) -> dict[str, pa.Array]:
    columns: dict[str, pa.Array] = {}
    for name, cells in sheet.cells.items():
        if name != label:
            meaning = None if sheet.has_header else name_by_content(cells) or official.get(name)
            columns[meaning if meaning and meaning not in columns else name] = cells
            if sheet.has_header and not named(sheet.cells, SPLIT_NAMES) and name_by_content(cells):
                columns.setdefault("split", cells)
    if speaker := sheet.one_of(likely_columns(sheet.cells, "speaker"), "speaker"):
        columns["speaker"] = sheet.cells[speaker]
        check_one_spelling(columns["speaker"].unique().to_pylist(), speaker, sheet.path)
    # Only --by reads these roles. It can name any column, so several candidates are no error.
    for role in ("attack", "language"):
        if len(likely := likely_columns(sheet.cells, role)) == 1:
            columns[role] = sheet.cells[likely[0]]
    return columns


def _by_id(sheet: Sheet, columns: dict[str, pa.Array]) -> pd.DataFrame:
    order = pc.sort_indices(columns["id"]).to_numpy()
    table = pa.table(columns).take(order)
    ids, numbers = table["id"].combine_chunks(), sheet.numbers[order]
    if not ids[0].as_py():
        raise SpoofbenchError(f"{sheet.place(order[0])}: the id is empty. Fill it in.")
    if len(repeats := np.flatnonzero(pc.equal(ids[1:], ids[:-1]))):
        first = repeats[0]
        raise SpoofbenchError(
            f"{sheet.path}, {sheet.unit}s {numbers[first]} and {numbers[first + 1]}: both have the "
            f"id '{ids[first]}' ({len(repeats):,} repeats in all). Keep one line per clip."
        )
    return table.to_pandas()


def _labels(sheet: Sheet, column: str, words: Mapping[str, str]) -> pa.Array:
    cells = sheet.cells[column]
    encoded = cells.dictionary_encode()
    found = encoded.dictionary.to_pylist()
    remedy = "Write bonafide or spoof, or say what it means, as in '--labels 1=bonafide,0=spoof'."
    if not sheet.has_header:
        remedy += " If that line is a header, name the column 'label'."
    labels = read_labels(
        found, words, lambda at: sheet.place(cells.index(found[at]).as_py()), remedy
    )
    return pa.array(labels).take(encoded.indices)
