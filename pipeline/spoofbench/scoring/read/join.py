"""The strict join of a detector's lines to the clips that it was asked about."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.store import grid
from spoofbench.store.export_names import export_id
from spoofbench.store.table_names import AUDIO_SUFFIX, ids_of_cells, unicode_forms

UNKNOWN_ID = -1
CHECK_THE_KEY = "Check that the key is the right one, or pass --allow-extra."
USE_MANIFEST_IDS = "Start each line with the clip's id as the manifest gives it."
# A path may hold spaces, but a fraction that stands before its first slash is a cell of its own.
_AFTER_FRACTION = re.compile(r"([^/\\]*\s)?[-+]?(\d*\.\d+|[\d.]+[eE][-+]\d+)\s")


def _spellings(cell: str) -> Iterator[str]:
    """The ids that a path may mean: with and without its suffix, with fewer and fewer folders."""
    for form in unicode_forms(cell):
        parts = form.replace("\\", "/").split("/")
        for start in range(len(parts)):
            yield (rest := "/".join(parts[start:]))
            yield AUDIO_SUFFIX.sub("", rest)


def _look_up(cells: pa.Array, known: dict[str, int]) -> NDArray[np.int64]:
    positions = (
        next((known[text] for text in _spellings(cell) if text in known), UNKNOWN_ID)
        for cell in cells.to_pylist()
    )
    return np.fromiter(positions, np.int64)


def disagree(first: NDArray[np.int64], second: NDArray[np.int64]) -> bool:
    """Whether two readings of the same lines differ on a line that both can match."""
    return bool(((first != second) & (first != UNKNOWN_ID) & (second != UNKNOWN_ID)).any())


class KnownIds:
    """Finds the clip that a cell names, by its id or exported name, or a path ending in one."""

    def __init__(self, ids: Sequence[str]) -> None:
        self.ids = grid.text_array(ids)

    @cached_property
    def _exported(self) -> dict[str, int]:
        """Positions by the name that an export gives a clip, where that is not its id."""
        renamed = grid.matches(self.ids, r"^[-+]|[^\w+-]|^.{200}")
        ids = self.ids.filter(renamed).to_pylist()
        return dict(zip(map(export_id, ids), np.flatnonzero(renamed).tolist(), strict=True))

    @cached_property
    def _named(self) -> dict[str, int]:
        """Positions by id and, where the ids are file names, by the name without its suffix."""
        ids = self.ids.to_pylist()
        stems = ids_of_cells(ids) if grid.matches(self.ids, AUDIO_SUFFIX.pattern).any() else []
        uses = Counter(stems)
        positions = {stem: at for at, stem in enumerate(stems) if uses[stem] == 1}
        positions.update((clip, at) for at, clip in enumerate(ids))
        return positions

    def __contains__(self, cell: str) -> bool:
        spellings = (cell, *_spellings(cell))
        return any(text in self._named or text in self._exported for text in spellings)

    def positions(self, cells: pa.Array) -> NDArray[np.int64]:
        """The position of each cell's clip, or UNKNOWN_ID."""
        found = grid.positions_in(cells, self.ids)
        if len(rest := np.flatnonzero(found == UNKNOWN_ID)):
            found[rest] = _look_up(cells.take(rest), self._named)
            if self._exported and UNKNOWN_ID in found:
                # The whole file is read one way: 'a%2Fb' may be an id, or the export of 'a/b'.
                as_exported = _look_up(cells, self._named | self._exported)
                if (as_exported == UNKNOWN_ID).sum() < (found == UNKNOWN_ID).sum():
                    return as_exported
        return found

    def split(self, lines: grid.Lines) -> tuple[str, grid.Rows]:
        """What separates the cells, and the rows. An id may hold spaces without quotes."""
        separator, sample = lines.separator(self.__contains__), lines.sample
        spaced = re.search(r"[/\\]", "".join(sample)) or grid.matches(self.ids, " ").any()
        cells = (cell for line in sample for cell in grid.split_line(line, separator))
        if not spaced or (separator != grid.SPACES and any(cell in self for cell in cells)):
            return separator, lines.rows(separator)
        rows = lines.rows(grid.SPACES)
        # The search for each line's id is slow. Rows of one width are split like the sample's.
        is_even = len(pc.list_value_length(rows.cells).unique()) == 1
        if not (is_even and all(self._split_after_id(line) == line.split() for line in sample)):
            rows = lines.split_each(self._split_after_id)
        return grid.SPACES, rows

    def _split_after_id(self, line: str) -> list[str]:
        line = line.strip()
        for gap in reversed(list(re.finditer(r"\s+", line[:1000]))):
            if self._names_clip(head := line[: gap.start()]):
                return [head, *line[gap.end() :].split()]
        return [line] if self._names_clip(line) else grid.split_line(line, grid.SPACES)

    def _names_clip(self, text: str) -> bool:
        return any(form in self._named for form in unicode_forms(text)) or (
            bool(AUDIO_SUFFIX.search(text)) and not _AFTER_FRACTION.match(text) and text in self
        )


class Join:
    """Which line belongs to which clip, and each kind of problem with examples."""

    def __init__(self, path: object, known: KnownIds, cells: pa.Array) -> None:
        self.path, self.ids, self.cells = path, known.ids, cells
        self.clip_of_line = known.positions(cells)
        self.is_known = self.clip_of_line != UNKNOWN_ID
        self.unknown = cells.filter(~self.is_known)
        self._uses = np.bincount(self.clip_of_line[self.is_known], minlength=len(self.ids))
        self._problems: list[str] = []
        self.restrict_to(np.ones(len(self.ids), dtype=bool))

    def restrict_to(self, wanted: NDArray[np.bool_]) -> None:
        """Sets `clips`, the wanted clips that have a line, and `lines`, the line of each.

        Lines for the other known clips, such as other subsets, are left aside.
        """
        line_of_clip = np.zeros(len(self.ids), dtype=np.int64)
        line_of_clip[self.clip_of_line[self.is_known]] = np.flatnonzero(self.is_known)
        self._wanted = wanted
        self.clips = np.flatnonzero(wanted & (self._uses > 0))
        self.lines = line_of_clip[self.clips]

    def add_problem(self, kind: str, cases: Sequence[object], remedy: str) -> None:
        if len(cases):
            self._problems.append(f"{kind}: {len(cases):,} ({examples(cases)}). {remedy}")

    def check_ids(self, missing: str | None, unknown: str | None, repeats: bool = False) -> None:
        """`missing` and `unknown` are the remedies for such ids. None allows them."""
        if missing:
            ids = self.ids.filter(self._wanted & (self._uses == 0))
            self.add_problem("missing ids", ids.to_pylist(), missing)
        if unknown:
            cells = self.unknown.to_pylist()
            shown = [cell if cell and cell.isprintable() else repr(cell) for cell in cells]
            self.add_problem("unknown ids", shown, unknown)
        if not repeats:
            ids = self.ids.filter(self._wanted & (self._uses > 1))
            self.add_problem("repeated ids", ids.to_pylist(), "Keep one line per clip.")

    def check_cells(self, kind: str, cells: pa.Array, bad: NDArray[np.bool_], remedy: str) -> None:
        """Record the `bad` cells as a problem. `bad` has one entry per item of `self.lines`."""
        lines = self.lines[bad]
        pairs = zip(self.cells.take(lines).to_pylist(), cells.take(lines).to_pylist(), strict=True)
        self.add_problem(kind, [f"{clip}: {cell[:30]!r}" for clip, cell in pairs], remedy)

    def numbers(self, cells: pa.Array) -> NDArray[np.float64]:
        """A column's values for `self.clips`."""
        values = grid.to_numbers(cells)[self.lines]
        self.check_cells(
            "scores that are NaN, infinite or no number",
            cells,
            ~np.isfinite(values),
            "Write finite numbers such as -1.25, with no mark between thousands, or remove the "
            "lines of clips that got no score.",
        )
        return values

    def raise_problems(self) -> None:
        if self._problems:
            raise SpoofbenchError("\n  ".join([f"{self.path} cannot be scored.", *self._problems]))
