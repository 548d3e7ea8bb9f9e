"""A user's own corpus, listed in a table."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

from pydantic import Field

from spoofbench.base.errors import SpoofbenchError, examples, suggest
from spoofbench.base.settings import PathText, path_of
from spoofbench.corpora.columns import NamedColumns
from spoofbench.corpora.corpus import About, Listing
from spoofbench.corpora.files import Times, default_ids
from spoofbench.corpora.locations import CUT, cut_text, whole_files
from spoofbench.corpora.role_hints import (
    MOST_WORDS,
    Words,
    label_columns,
    split_columns,
    stop_if_split_folders,
)
from spoofbench.corpora.table_paths import locate_all
from spoofbench.corpora.user_words import (
    LabelWords,
    check_not_swapped,
    check_unique_ids,
    label_reader,
    read_labels,
    read_splits,
)
from spoofbench.store.table_names import (
    AUDIO_SUFFIX,
    LABEL_NAMES,
    PATH_NAMES,
    ROLE_NAMES,
    column_name,
    is_in_seconds,
    likely_columns,
    named,
    time_columns,
)

if TYPE_CHECKING:
    from spoofbench.store.sheet import Sheet

WHOLE_FILES = "If each row is a whole file, set 'cut: false' on the corpus."


class Stretch(NamedTuple):
    """The columns that say which part of its file a row is."""

    start: str
    end: str
    end_is_duration: bool = False


class Table(NamedColumns):
    about: ClassVar[About] = About("Your own table of clips", "Not stated", "")
    locations = frozenset({"path", "root"})

    path: PathText = Field(description="A CSV or Parquet file with a column of audio paths.")
    root: PathText | None = Field(
        None,
        description="The folder that those paths start from. Default: the table's. It also "
        "replaces the start of absolute paths from another machine.",
    )
    cut: tuple[str, str] | Literal[False] | None = Field(
        None,
        description="The columns with each clip's start, and its end or `duration`, in seconds. "
        "`false`: each row is a whole file. Default: the columns with such names.",
    )
    labels: LabelWords = Field(
        {}, description="What other label words mean, such as `{1: bonafide, 0: spoof}`."
    )

    def inference_matters(self) -> bool:
        sheet, plain = self._sheet(), self.model_copy(update={"infer_columns": False})
        return self._reading(sheet) != plain._reading(sheet)

    def list_clips(self, members: Sequence[Path]) -> Listing:
        import pandas as pd

        source, sheet = path_of(self.path), self._sheet()
        roles, stretch = self._reading(sheet)
        columns = _renamed(sheet, roles)
        typed_paths = columns.pop("path")
        if "" in typed_paths:
            raise SpoofbenchError(
                f"{sheet.place(typed_paths.index(''))}: the path is empty. Fill it in or remove "
                "the row."
            )
        files = locate_all(typed_paths, source, self.root)
        notes = [
            f"{source.name}: the {role} is taken from column {name}."
            for role, name in roles.items()
            if name != role
        ]
        if sheet.comments:
            notes.append(
                f"{sheet.comments:,} lines of {source.name} start with '# ', and are no clips."
            )
        stretches = _stretches(sheet, stretch) if stretch else []
        if stretch:
            columns[CUT] = [cut_text(*times) for times in stretches]
            if not self.cut:
                notes.append(
                    f"{source.name}: each clip is cut from its file by the columns "
                    f"{stretch.start} and {stretch.end}. {WHOLE_FILES}"
                )
        elif self.cut is None and (repeats := len(files) - len(set(files))):
            notes.append(
                f"Warning: {repeats:,} rows of {source.name} repeat a file, and each gets all of "
                "it. If they are stretches of it, set 'cut: [start, end]' on the corpus."
            )
        empty = [""] * len(files)
        ids = _fill_ids(columns.get("id", empty), files, stretches, typed_paths, source)
        if "id" not in columns and (nested := next((name for name in ids if "/" in name), None)):
            notes.append(f"File names repeat in {source.name}, so ids include folders: {nested}.")
        cut = "" if stretch else " For stretches of one file, set 'cut: [start, end]'."
        check_unique_ids(
            ids,
            lambda row: f"{sheet.place(row)} ({typed_paths[row]})",
            f"Remove one, or give each row its own value in an 'id' column.{cut}",
        )
        if blank := columns.get("split", []).count(""):
            notes.append(f"{blank:,} rows of {source.name} name no split, and are test clips.")
        if "label" in columns:
            columns["label"] = read_labels(columns["label"], self.labels, sheet.place)
            attacks = columns.get("attack")
            check_not_swapped(roles["label"], columns["label"], attacks, self.labels, source)
        splits = read_splits(columns.get("split", empty), sheet.place, roles.get("split"))
        clips = pd.DataFrame({**columns, "id": ids, "split": splits, **whole_files(files)})
        return Listing(clips, notes)

    def _sheet(self) -> "Sheet":
        from spoofbench.store.tables import read_clip_table

        source = path_of(self.path)
        sheet = read_clip_table(source, label_reader(self.labels))
        if not len(sheet.numbers):
            raise SpoofbenchError(f"{source} has no rows. List the clips under a header.")
        return sheet

    def _reading(self, sheet: "Sheet") -> tuple[dict[str, str], Stretch | None]:
        """The column for each role that the table has, and the columns that give the stretch."""
        roles: dict[str, str] = {}
        for role in ("label", "audio", "id", "split", "speaker", "attack", "language"):
            likely = [name for name in self._likely(role, sheet) if name not in roles.values()]
            if name := self.column_of(role, sheet.cells, likely, sheet.path):
                roles["path" if role == "audio" else role] = name
        if "path" not in roles:
            raise SpoofbenchError(
                f"{sheet.path} has no column of audio files: no header row names 'path' or 'file', "
                f"and no column of {examples(sheet.cells, 10)} holds names such as a.wav. Add one. "
                "For an 'Audio' column that 'datasets' wrote, use 'kind: parquet'."
            )
        if self.infer_columns:
            roles |= self._roles_by_content(sheet, roles)
            if self.labels and "label" not in roles:
                raise SpoofbenchError(
                    f"'labels' is set, but {sheet.path} has no column of labels. Name it, as in "
                    "'columns: {label: target}', or remove 'labels'."
                )
            if "split" not in (*roles, *self.columns):
                remedy = "Add a column 'split'. To test on all clips, write test in every row."
                stop_if_split_folders(sheet.cells[roles["path"]].to_pylist(), sheet.path, remedy)
        return roles, self._stretch(sheet, roles)

    def _likely(self, role: str, sheet: "Sheet") -> list[str]:
        if role in self.columns:
            return []
        if role in ("audio", "label"):
            found = self._path_column(sheet) if role == "audio" else self._label_column(sheet)
            return [found] if found else []
        if role == "id" or not self.infer_columns:
            return [role] if role in sheet.cells else []
        return likely_columns(sheet.cells, role)

    def _roles_by_content(self, sheet: "Sheet", roles: dict[str, str]) -> dict[str, str]:
        found = {}
        for role in sorted({"label", "split"} - {*roles, *self.columns}):
            words = _few_words(sheet, roles)
            likely = (
                label_columns(words, self.labels, sheet.path)
                if role == "label"
                else split_columns(words, sheet.path)
            )
            if name := self.column_of(role, sheet.cells, likely, sheet.path):
                found[role] = name
        return found

    def _stretch(self, sheet: "Sheet", roles: dict[str, str]) -> Stretch | None:
        starts, ends, durations = time_columns(sheet.cells if self.infer_columns else [])
        if self.cut:
            start, end = map(column_name, self.cut)
            return Stretch(start, end, end in durations)
        if self.cut is False or not self.infer_columns:
            return None
        times = [*starts, *(ends or durations)]
        if len(starts) == 1 and len(times) == 2 and all(map(is_in_seconds, times)):
            return Stretch(times[0], times[1], not ends)
        # A duration alone describes the file.
        if doubtful := times if starts or ends else _unnamed_times(sheet, roles):
            raise SpoofbenchError(
                f"{sheet.path}: {examples(map(repr, doubtful))} may say which stretch of its file "
                "a row is. If so, name a start and an end in seconds, as in 'cut: [start, end]'. "
                f"{WHOLE_FILES}"
            )
        return None

    def _path_column(self, sheet: "Sheet") -> str | None:
        from spoofbench.store.grid import share_matching

        declared = named(sheet.cells, PATH_NAMES)
        audio = [
            n
            for n, cells in sheet.cells.items()
            if share_matching(cells, AUDIO_SUFFIX.pattern) > 0.5
        ]
        likely = [name for name in declared if name in (*audio, "path")] or audio or declared
        return sheet.one_of(likely, "path")

    def _label_column(self, sheet: "Sheet") -> str | None:
        from spoofbench.store.tables import columns_of_labels

        if "label" in sheet.cells:
            return "label"
        labelled = columns_of_labels(sheet, label_reader(self.labels))
        return sheet.one_of(named(labelled, LABEL_NAMES) if sheet.has_header else labelled, "label")


def _few_words(sheet: "Sheet", roles: dict[str, str]) -> Words:
    values = {n: cells.unique() for n, cells in sheet.cells.items() if n not in roles.values()}
    return {
        name: {word.lower() for word in words.to_pylist()}
        for name, words in values.items()
        if len(words) <= MOST_WORDS
    }


def _unnamed_times(sheet: "Sheet", roles: dict[str, str]) -> list[str]:
    """The numeric columns, if files repeat and there are several: they may be start and end."""
    from spoofbench.store.grid import looks_numeric

    others = [name for name in sheet.cells if name not in roles.values()]
    numeric = [name for name in others if looks_numeric(sheet.cells[name])]
    paths = sheet.cells[roles["path"]]
    return numeric if len(numeric) > 1 and len(paths.unique()) < len(paths) else []


def _renamed(sheet: "Sheet", roles: dict[str, str]) -> dict[str, list[str]]:
    """Every column, by its name in the listing. A `speaker_id` is also copied to `speaker`."""
    replaced = {name: role for role, name in roles.items() if role in ("path", "label")}
    ours = ("spans", "path", "id", *ROLE_NAMES)
    columns = {}
    for name, cells in sheet.cells.items():
        carried = name
        if name in sheet.unnamed:
            carried = f"column_{name}"
        elif name.startswith("_") or (name in ours and roles.get(name) != name):
            carried = f"corpus_{name}"
        columns[replaced.get(name, carried)] = cells.to_pylist()
    copied = {role: name for role, name in roles.items() if role not in columns}
    return columns | {role: sheet.cells[name].to_pylist() for role, name in copied.items()}


def _fill_ids(
    typed: list[str], files: list[str], stretches: list[Times], paths: list[str], source: Path
) -> list[str]:
    ids, rows = list(typed), [row for row, name in enumerate(typed) if not name]
    times = [stretches[row] if stretches else None for row in rows]
    names = default_ids([files[row] for row in rows], times, [paths[row] for row in rows], source)
    for row, name in zip(rows, names, strict=True):
        ids[row] = name
    return ids


def _stretches(sheet: "Sheet", stretch: Stretch) -> list[tuple[float, float]]:
    import numpy as np

    from spoofbench.store.grid import to_numbers

    if absent := [name for name in stretch[:2] if name not in sheet.cells]:
        raise SpoofbenchError(
            f"'cut': {sheet.path} has no column '{absent[0]}'. {suggest(absent[0], sheet.cells)}"
        )
    cells = sheet.cells[stretch.start], sheet.cells[stretch.end]
    starts, ends = map(to_numbers, cells)
    if not stretch.end_is_duration and time_columns([stretch.end])[2] and starts.any():
        raise SpoofbenchError(
            f"'cut': with 'infer_columns: false', the column '{stretch.end}' of {sheet.path} would "
            "be read as each clip's end. Remove 'infer_columns', or give a column of ends."
        )
    if stretch.end_is_duration:
        # Rounded, so that 0.1 + 0.2 s is the same stretch as in a NeMo manifest.
        ends = (starts + ends).round(9)
    if wrong := np.flatnonzero(~((starts >= 0) & (starts < ends) & np.isfinite(ends))).tolist():
        start, end = (column[wrong[0]].as_py() for column in cells)
        raise SpoofbenchError(
            f"{sheet.place(wrong[0])}: a clip from {start!r} with the {stretch.end} {end!r}. Give "
            f"its start, then a later end or a duration, in seconds such as 1.25. {WHOLE_FILES}"
        )
    return list(zip(starts.tolist(), ends.tolist(), strict=True))
