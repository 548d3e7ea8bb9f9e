"""Which column of a score file names the clips."""

import pyarrow as pa
import pyarrow.compute as pc

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import label_of
from spoofbench.scoring.read.join import Join, KnownIds, disagree
from spoofbench.store import grid
from spoofbench.store.sheet import Sheet
from spoofbench.store.table_names import AUDIO_SUFFIX, CLIP_NAMES, ID_NAMES, named

# A fraction that is no part of a word, as in `tensor(0.25)`, `[0.25]` or `p=0.25`; or `25 %`.
_HOLDS_FRACTION = r"(^|[^\w.])\d*\.\d|^[\d,]+\pZ?%$"
_PATH_OR_TIME = rf"{AUDIO_SUFFIX.pattern}|/|\d:\d\d"
# What pandas calls its row numbers, once they have been saved and read again.
INDEX_NAMES = ("index", "unnamed:_0", "level_0")


def is_index(sheet: Sheet, name: str) -> bool:
    """Whether the column holds the row numbers that pandas writes, perhaps shuffled by a sort."""
    by_name = sheet.has_header and (name in sheet.unnamed or bool(named([name], INDEX_NAMES)))
    return by_name and bool(pc.all(pc.utf8_is_digit(sheet.cells[name])).as_py())


def find_id_column(sheet: Sheet, known: KnownIds, score_column: str) -> str:
    names = [name for name in sheet.cells if name != score_column] or [*sheet.cells]
    declared = named(names, CLIP_NAMES)
    others = [name for name in names if not is_index(sheet, name)]
    # Row numbers look like numeric ids, so they are used only if no other column could hold ids.
    if declared or any(
        is_varied(sheet.cells[n]) and not grid.looks_numeric(sheet.cells[n]) for n in others
    ):
        names = others
    naming = [name for name in names if any(cell in known for cell in _some(sheet.cells[name]))]
    _stop_if_counter(sheet, naming, [name for name in names if name not in naming])
    naming = named(naming, CLIP_NAMES) or naming
    # Two columns with no header are `id score`, even if integer scores match ids too.
    if len(naming) < 2 or (len(sheet.cells) == 2 and not sheet.has_header):
        return (naming or declared or names)[0]
    joins = {name: Join(sheet.path, known, sheet.cells[name]) for name in naming}
    counts = {name: len(join.clips) for name, join in joins.items()}
    rivals = [name for name in naming if 2 * counts[name] > max(counts.values())]
    if rivals[0] == "id" and not grid.is_consecutive(sheet.cells["id"]):
        return "id"
    best = max(rivals, key=counts.__getitem__)
    if others := [n for n in rivals if disagree(joins[n].clip_of_line, joins[best].clip_of_line)]:
        raise SpoofbenchError(
            f"{sheet.path}: the columns {best} and {others[0]} both name clips, and not the same "
            "ones. Keep only the ids' column ('spoofbench score' also takes --id-column)."
        )
    return best


def _stop_if_counter(sheet: Sheet, naming: list[str], others: list[str]) -> None:
    """Stops if only a counter matches the clips, while one of the `others` holds names."""
    if not naming or not all(grid.is_consecutive(sheet.cells[name]) for name in naming):
        return
    for name in others:
        cells = sheet.cells[name]
        are_files = named([name], CLIP_NAMES) or grid.share_matching(cells, AUDIO_SUFFIX.pattern)
        # Beside a column that is called an id, other text may be a transcript.
        if are_files or (not named(naming, ID_NAMES) and _holds_names(cells)):
            raise SpoofbenchError(
                f"{sheet.path}: column {name} holds names of no known clip, such as "
                f"{cells[0].as_py()[:80]!r}, and column {naming[0]} may only count the rows. Give "
                "the clips the names that the key has. If those numbers are the ids, remove column "
                f"{name} ('spoofbench score' also takes '--id-column {naming[0]}')."
            )


def _holds_names(cells: pa.Array) -> bool:
    is_value = grid.looks_numeric(cells) or holds_fractions(cells) or label_of(cells[0].as_py())
    return is_varied(cells) and not is_value


def _some(cells: pa.Array) -> set[str]:
    return {*cells[: grid.SAMPLE_LINES].to_pylist(), *grid.spread(cells).to_pylist()}


def holds_fractions(cells: pa.Array) -> bool:
    is_path_or_time = grid.share_matching(cells, _PATH_OR_TIME)
    return grid.share_matching(cells, _HOLDS_FRACTION) > 0.5 and not is_path_or_time


def is_varied(cells: pa.Array) -> bool:
    sample = grid.spread(cells)
    return 2 * len(sample.unique()) > len(sample)
