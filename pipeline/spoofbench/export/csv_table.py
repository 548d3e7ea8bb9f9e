"""Audio files and a CSV of them, which is also a `table` corpus."""

import csv
import json
from typing import Any

from spoofbench.export.format import Clip, ExportJob, Format
from spoofbench.store.spreadsheet import protect


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(value)
    return protect(value) if isinstance(value, str) else value


def _id_cell(clip: Clip) -> str:
    # Spreadsheet escaping would break joins on the id, so such an id is replaced by its export id.
    return clip.row["id"] if protect(clip.row["id"]) == clip.row["id"] else clip.name


def write(job: ExportJob) -> None:
    # A corpus's own `path` or `split` column stays in the export's manifest.
    leading = ["id", "path", "split"]
    left_out = leading if job.split.has_labels else [*leading, "label"]
    columns = [name for name in job.schema.names if name not in left_out]
    with job.text_file("clips.csv") as file:
        # With the default line end, CRLF, the writer quotes any cell that contains CR or LF.
        writer = csv.writer(file)
        writer.writerow([*leading, *map(_cell, columns)])
        for clip, path in job.clips_with_files():
            cells = [_cell(clip.row[name]) for name in columns]
            writer.writerow([_id_cell(clip), path, job.split.split, *cells])


FORMAT = Format(write)
