"""Lhotse's manifests of recordings, supervisions and cuts, over FLAC files."""

import gzip
import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from spoofbench.base.schema import UNKNOWN
from spoofbench.export.format import Clip, ExportJob, Format

MANIFESTS = ("recordings", "supervisions", "cuts")
OWN_FIELDS = ("speaker", "language")


def _recording(clip: Clip, path: Path) -> dict[str, Any]:
    return {
        "id": clip.name,
        "sources": [{"type": "file", "channels": [0], "source": str(path)}],
        "sampling_rate": clip.row["sample_rate"],
        "num_samples": len(clip.samples),
        "duration": clip.seconds,
        "channel_ids": [0],
    }


def _whole(clip: Clip) -> dict[str, Any]:
    return {"id": clip.name, "start": 0.0, "duration": clip.seconds, "channel": 0}


def _supervision(clip: Clip) -> dict[str, Any]:
    row = clip.json_row
    supervision = {**_whole(clip), "recording_id": clip.name}
    supervision |= {name: row[name] for name in OWN_FIELDS if row.get(name) not in (UNKNOWN, None)}
    supervision["custom"] = {"clip_id": row["id"]} | {
        name: value
        for name, value in row.items()
        if name not in ("id", "clip_id", "segments", *OWN_FIELDS) and value is not None
    }
    if clip.segments:
        # Alignments are timed from the start of the recording, so they hold in a truncated cut.
        supervision["alignment"] = {"segments": [[*segment, None] for segment in clip.segments]}
    return supervision


def write(job: ExportJob) -> None:
    with ExitStack() as stack:
        files = [
            # With mtime=0, the same export always gives the same bytes.
            stack.enter_context(gzip.GzipFile(job.folder / f"{name}.jsonl.gz", "wb", 6, mtime=0))
            for name in MANIFESTS
        ]
        for clip, path in job.clips_with_files():
            recording, supervision = _recording(clip, job.paths_start / path), _supervision(clip)
            parts = {"supervisions": [supervision], "recording": recording}
            cut = {**_whole(clip), **parts, "type": "MonoCut"}
            for file, entry in zip(files, (recording, supervision, cut), strict=True):
                file.write(f"{json.dumps(entry)}\n".encode())


FORMAT = Format(write)
