"""Segment labels, and how their positions change from the recording to the clip."""

import json
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from spoofbench.base.schema import HUMAN, HYBRID, UNKNOWN, UNKNOWN_FAKE
from spoofbench.degrade.step import samples_cut

Segment = dict[str, Any]
SEGMENTS_TYPE = pa.list_(
    pa.struct(
        [
            ("start", pa.int64()),
            ("end", pa.int64()),
            ("class_id", pa.int8()),
            ("source_id", pa.string()),
            ("source_offset", pa.int64()),
            ("gain", pa.float64()),
        ]
    )
)


def from_spans(spans: str, clip_id: str, length: int, sample_rate: int) -> list[Segment]:
    """Segments from a corpus's (start, end, is fake) triples, which are in seconds."""
    segments = []
    for start, end, fake in json.loads(spans):
        first, last = round(start * sample_rate), min(round(end * sample_rate), length)
        if first < last:
            origin = {"source_id": clip_id, "source_offset": first, "gain": 1.0}
            class_id = UNKNOWN_FAKE if fake else HUMAN
            segments.append({"start": first, "end": last, "class_id": class_id, **origin})
    # Labels are rounded to 10 ms, so extend the last segment over a gap of up to 20 ms.
    if segments and length - segments[-1]["end"] <= sample_rate // 50:
        segments[-1]["end"] = length
    return segments


def follow(segments: list[Segment], record: Mapping[str, Any], repeats: bool) -> list[Segment]:
    """The recording's segments as they lie in a clip that was cropped, padded and trimmed."""
    first = record["crop_offset"] + samples_cut(record)
    last = first + record["num_samples"]
    period = record["source_samples"]
    followed = []
    for shift in range(0, last, period) if repeats else [0]:
        for segment in segments:
            start, end = max(segment["start"] + shift, first), min(segment["end"] + shift, last)
            if start < end:
                source_offset = segment["source_offset"] + start - shift - segment["start"]
                moved = {"start": start - first, "end": end - first, "source_offset": source_offset}
                followed.append({**segment, **moved})
    return followed


def class_of(segments: list[Segment]) -> int:
    classes = {segment["class_id"] for segment in segments} or {HUMAN}
    return classes.pop() if len(classes) == 1 else HYBRID


def attack_of(segments: list[Segment], attacks: Mapping[str, str]) -> str:
    """The attacks of the fake segments. `attacks` has that of each source, by its id."""
    found = {attacks[each["source_id"]] for each in segments if each["class_id"] != HUMAN}
    return "+".join(sorted(found)) or UNKNOWN
