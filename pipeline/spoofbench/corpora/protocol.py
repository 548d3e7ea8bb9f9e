"""Protocol files with one clip per line and spaces between the fields, as ASVspoof writes them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import BONAFIDE, UNKNOWN
from spoofbench.corpora.user_words import read_labels

RESTORE = "Restore the publisher's file."


def parse_protocol(text: str, name: object, columns: Sequence[str]) -> pd.DataFrame:
    """Parse a protocol. Field counts, ids and labels are checked; other columns take any value.

    A column named `-` is dropped.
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
    clips = checked(table.to_pandas(), numbers.tolist(), name)
    if "attack" in clips:
        clips["attack"] = clips["attack"].mask(clips["label"] == BONAFIDE, UNKNOWN)
    return clips


def checked(clips: pd.DataFrame, lines: Sequence[int], name: object) -> pd.DataFrame:
    """The rows with standard labels. Raises if there are no rows, or if an id repeats."""
    if clips.empty:
        raise SpoofbenchError(f"{name} lists no clips. {RESTORE}")
    repeated = clips["id"][clips["id"].duplicated()]
    if len(repeated):
        rows = np.flatnonzero(clips["id"] == repeated.iloc[0]).tolist()
        raise SpoofbenchError(
            f"{name}: {repeated.iloc[0]} is on lines {examples(lines[row] for row in rows)}. "
            f"{RESTORE}"
        )
    return clips.assign(label=standard_labels(clips["label"], lines, name))


def standard_labels(words: pd.Series, lines: Sequence[int], name: object) -> pd.Series:
    codes, found = pd.factorize(words)
    labels = read_labels(
        list(found), {}, lambda at: f"{name}, line {lines[int(np.argmax(codes == at))]}", RESTORE
    )
    return pd.Series(pd.array(labels, "str").take(codes), words.index)
