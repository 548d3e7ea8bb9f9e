"""Publishers' lists of clips. A parsed table has each row's line number as its index."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import BONAFIDE, UNKNOWN
from spoofbench.corpora.user_words import read_labels
from spoofbench.store.tables import parse_table

RESTORE = "Restore the publisher's file."


def parse_protocol(text: str, name: object, columns: Sequence[str]) -> pd.DataFrame:
    """Parse a protocol with spaces between the fields, as ASVspoof writes them.

    Field counts, ids and labels are checked. A column named `-` is dropped.
    """
    lines = pc.utf8_trim_whitespace(pa.array(text.splitlines(), pa.string()))
    filled = pc.not_equal(lines, "")
    numbers = np.flatnonzero(filled.to_numpy(zero_copy_only=False)) + 1
    fields = pc.utf8_split_whitespace(lines.filter(filled))
    counts = pc.list_value_length(fields).to_numpy()
    if len(wrong := np.flatnonzero(counts != len(columns))):
        row = wrong[0]
        raise SpoofbenchError(
            f"{name}, line {numbers[row]}: {counts[row]} fields, where {len(columns)} are due "
            f"({' '.join(columns)}). {RESTORE}"
        )
    kept = {column: position for position, column in enumerate(columns) if column != UNKNOWN}
    table = pa.table({column: pc.list_element(fields, at) for column, at in kept.items()})
    clips = checked(table.to_pandas().set_axis(numbers), name)
    if "attack" in clips:
        clips["attack"] = clips["attack"].mask(clips["label"] == BONAFIDE, UNKNOWN)
    return clips


def parse_csv(text: str, name: object, columns: Sequence[str]) -> pd.DataFrame:
    """These columns of a table with a header. An empty cell becomes `-`."""
    table = parse_table(text, name, columns)
    cells = {column: table.columns[column] for column in columns}
    return pd.DataFrame(cells, table.numbers, dtype="str").replace("", UNKNOWN)


def checked(clips: pd.DataFrame, name: object) -> pd.DataFrame:
    """The rows with standard labels. Raises if there are no rows, or if an id repeats."""
    if clips.empty:
        raise SpoofbenchError(f"{name} lists no clips. {RESTORE}")
    repeated = clips["id"][clips["id"].duplicated()]
    if len(repeated):
        lines = examples(clips.index[clips["id"] == repeated.iloc[0]])
        raise SpoofbenchError(f"{name}: {repeated.iloc[0]} is on lines {lines}. {RESTORE}")
    return clips.assign(label=standard_labels(clips["label"], name))


def standard_labels(words: pd.Series, name: object) -> pd.Series:
    codes, found = pd.factorize(words)
    labels = read_labels(
        list(found), {}, lambda at: f"{name}, line {words.index[codes == at][0]}", RESTORE
    )
    return pd.Series(pd.array(labels, "str").take(codes), words.index)
