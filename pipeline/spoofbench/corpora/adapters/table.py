"""A user's own corpus, listed in a table."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal

from pydantic import Field

from spoofbench.base.errors import SpoofbenchError, examples, suggest
from spoofbench.base.schema import label_of
from spoofbench.base.settings import PathText
from spoofbench.corpora.corpus import About, Listing, OwnFiles
from spoofbench.corpora.files import without_suffix
from spoofbench.corpora.locations import CUT, cut_text, whole_files
from spoofbench.corpora.table_paths import locate_all
from spoofbench.corpora.user_words import check_unique_ids, read_labels, read_splits
from spoofbench.store.table_names import (
    AUDIO_SUFFIX,
    LABEL_NAMES,
    PATH_NAMES,
    column_name,
    ids_of_paths,
    named,
)

if TYPE_CHECKING:
    from spoofbench.store.sheet import Sheet

START_NAMES = ("start", "start_time", "start_s", "start_sec", "begin", "onset")
END_NAMES = ("end", "end_time", "end_s", "end_sec", "stop")


class Table(OwnFiles):
    about: ClassVar[About] = About("Your own table of clips", "Not stated", "")
    locations = frozenset({"path", "root"})

    path: PathText = Field(description="A CSV or Parquet file with a column of audio paths.")
    root: PathText | None = Field(
        None,
        description="The folder that those paths start from. Default: the table's. It also "
        "replaces the start of absolute paths from another machine.",
    )
    cut: tuple[str, str] | None = Field(
        None, description="The columns with each clip's start and end in its file, in seconds."
    )
    labels: dict[str, Literal["bonafide", "spoof"]] = Field(
        {}, description="What other label words mean, such as `{1: bonafide, 0: spoof}`."
    )

    def list_clips(self, members: Sequence[Path]) -> Listing:
        import pandas as pd

        from spoofbench.store.tables import read_clip_table

        source = Path(self.path).expanduser()
        sheet = read_clip_table(source, self._is_label)
        if not len(sheet.numbers):
            raise SpoofbenchError(f"{source} has no rows. List the clips under a header.")
        path_column, label_column = self._path_column(sheet), self._label_column(sheet)
        roles = {label_column: "label", path_column: "path"}
        columns = {
            roles.get(name) or _carried(name, sheet): cells.to_pylist()
            for name, cells in sheet.cells.items()
        }
        typed_paths = columns.pop("path")
        if "" in typed_paths:
            raise SpoofbenchError(
                f"{sheet.place(typed_paths.index(''))}: the path is empty. Fill it in or remove "
                "the row."
            )
        files = locate_all(typed_paths, source, self.root)
        notes = [
            f"{source.name}: the {role} is taken from column {name}."
            for name, role in roles.items()
            if name not in (role, None)
        ]
        if sheet.comments:
            notes.append(
                f"{sheet.comments:,} lines of {source.name} start with '# ', and are no clips."
            )
        stretches = _stretches(sheet, self.cut) if self.cut else []
        if stretches:
            columns[CUT] = [cut_text(*stretch) for stretch in stretches]
        else:
            notes += _uncut_warnings(sheet, files)
        empty = [""] * len(files)
        ids = _fill_ids(columns.get("id", empty), files, stretches)
        if "id" not in columns and (nested := next((name for name in ids if "/" in name), None)):
            notes.append(f"File names repeat in {source.name}, so ids include folders: {nested}.")
        cut = "" if self.cut else " For stretches of one file, set 'cut: [start, end]'."
        check_unique_ids(
            ids,
            lambda row: f"{sheet.place(row)} ({typed_paths[row]})",
            f"Remove one, or give each row its own value in an 'id' column.{cut}",
        )
        if blank := columns.get("split", []).count(""):
            notes.append(f"{blank:,} rows of {source.name} name no split, and are test clips.")
        if "label" in columns:
            columns["label"] = read_labels(columns["label"], self.labels, sheet.place)
        splits = read_splits(columns.get("split", empty), sheet.place)
        clips = pd.DataFrame({**columns, "id": ids, "split": splits, **whole_files(files)})
        return Listing(clips, notes)

    def _is_label(self, cell: str) -> bool:
        return label_of(cell) is not None or cell.lower() in map(str.lower, self.labels)

    def _path_column(self, sheet: "Sheet") -> str:
        from spoofbench.store.grid import share_matching

        declared = named(sheet.cells, PATH_NAMES)
        audio = [
            n
            for n, cells in sheet.cells.items()
            if share_matching(cells, AUDIO_SUFFIX.pattern) > 0.5
        ]
        likely = [name for name in declared if name in (*audio, "path")] or audio or declared
        if column := sheet.one_of(likely, "path"):
            return column
        raise SpoofbenchError(
            f"{sheet.path} has no column of audio files: no header row names 'path' or 'file', and "
            f"no column of {examples(sheet.cells, 10)} holds names such as a.wav. Add one."
        )

    def _label_column(self, sheet: "Sheet") -> str | None:
        """A corpus may have none, so under a header a column's content alone does not decide."""
        from spoofbench.store.tables import columns_of_labels

        if "label" in sheet.cells:
            return "label"
        labelled = columns_of_labels(sheet, self._is_label)
        return sheet.one_of(named(labelled, LABEL_NAMES) if sheet.has_header else labelled, "label")


def _carried(name: str, sheet: "Sheet") -> str:
    if name in sheet.unnamed:
        return f"column_{name}"
    return f"corpus_{name}" if name.startswith("_") or name in ("spans", "path") else name


def _fill_ids(
    typed: list[str], files: list[str], stretches: list[tuple[float, float]]
) -> list[str]:
    ids, rows = list(typed), [row for row, name in enumerate(typed) if not name]
    names = ids_of_paths([without_suffix(files[row]) for row in rows])
    for row, name in zip(rows, names, strict=True):
        ids[row] = "{}_{:.10g}-{:.10g}".format(name, *stretches[row]) if stretches else name
    return ids


def _stretches(sheet: "Sheet", names: tuple[str, str]) -> list[tuple[float, float]]:
    import numpy as np

    from spoofbench.store.grid import to_numbers

    for name in (name for name in names if column_name(name) not in sheet.cells):
        raise SpoofbenchError(
            f"'cut': {sheet.path} has no column '{name}'. {suggest(name, sheet.cells)}"
        )
    cells = [sheet.cells[column_name(name)] for name in names]
    starts, ends = map(to_numbers, cells)
    for row in np.flatnonzero(~((starts >= 0) & (starts < ends) & np.isfinite(ends))).tolist():
        raise SpoofbenchError(
            f"{sheet.place(row)}: a clip from {cells[0][row].as_py()!r} to "
            f"{cells[1][row].as_py()!r}. Give its start, then a later end, in seconds such as 1.25."
        )
    return list(zip(starts.tolist(), ends.tolist(), strict=True))


def _uncut_warnings(sheet: "Sheet", files: list[str]) -> list[str]:
    starts, ends = named(sheet.cells, START_NAMES), named(sheet.cells, END_NAMES)
    if starts and ends:
        cause, cut = f"has the columns {starts[0]} and {ends[0]}", f"{starts[0]}, {ends[0]}"
    elif len(set(files)) < len(files):
        cause, cut = "names some files in several rows", "start, end"
    else:
        return []
    return [
        f"Warning: {Path(str(sheet.path)).name} {cause}, and each row gets its whole file. "
        f"If the rows are stretches of it, set 'cut: [{cut}]' on the corpus."
    ]
