"""The label files of HAD and ADD 2023 track 2: `id start-end-T/start-end-F/... 0|1`."""

import json
import re

import pandas as pd

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import BONAFIDE, SPOOF
from spoofbench.corpora.protocol import RESTORE, checked

SEGMENT = re.compile(r"([0-9]{1,6}(?:\.[0-9]+)?)-([0-9]{1,6}(?:\.[0-9]+)?)-([TF])", re.IGNORECASE)
# Here 1 is bona fide, where most corpora use 1 for fake.
LABEL_OF_FLAG = {"1": BONAFIDE, "0": SPOOF}
Span = tuple[float, float, bool]


def parse_segment_labels(text: str, name: object) -> pd.DataFrame:
    """Columns `id`, `label`, `segment_pattern` (such as TFT) and `spans`, as a `Listing` has it."""
    rows = {}
    for number, line in enumerate(text.splitlines(), start=1):
        if fields := line.split():
            try:
                rows[number] = _parse_row(fields)
            except ValueError as cause:
                raise SpoofbenchError(f"{name}, line {number}: {cause}. {RESTORE}") from None
    columns = ["id", "label", "segment_pattern", "spans"]
    return checked(pd.DataFrame(list(rows.values()), list(rows), columns, dtype="str"), name)


def _parse_row(fields: list[str]) -> tuple[str, str, str, str]:
    if len(fields) != 3:
        raise ValueError(
            f"{len(fields)} fields, where 3 are due, as in 'ID 0.00-1.26-T/1.26-2.12-F 0'"
        )
    clip_id, segments, flag = fields
    spans = _parse_segments(segments)
    if flag not in LABEL_OF_FLAG:
        raise ValueError(f"the last field is '{flag}', not 1 (genuine) or 0 (fake in part)")
    pattern = "".join("F" if fake else "T" for _, _, fake in spans)
    if ("F" in pattern) != (LABEL_OF_FLAG[flag] == SPOOF):
        raise ValueError(f"the segments are {pattern} and the last field {flag}; 1 means genuine")
    return clip_id.removesuffix(".wav"), LABEL_OF_FLAG[flag], pattern, json.dumps(spans)


def _parse_segments(segments: str) -> list[Span]:
    spans, reached = [], 0.0
    for segment in segments.split("/"):
        if not (found := SEGMENT.fullmatch(segment)):
            raise ValueError(f"'{segment}' is no segment like 1.26-2.12-F")
        start, end = float(found[1]), float(found[2])
        if not reached <= start <= end:
            raise ValueError(f"the segment {start:g}-{end:g} runs backwards or overlaps another")
        spans.append((start, end, found[3].upper() == "F"))
        reached = end
    return spans
