"""Writing one split in one condition, for the workflow and for the command."""

from pathlib import Path

import pyarrow as pa

from spoofbench.api.split import SplitReader
from spoofbench.base.errors import examples, notify
from spoofbench.base.registry import FORMATS
from spoofbench.config.exports import Export
from spoofbench.export import folder
from spoofbench.export.columns import withheld_columns
from spoofbench.export.format import ExportJob, Format
from spoofbench.store import layout, storage
from spoofbench.store.export_names import export_id
from spoofbench.store.lock import described_by

MANIFEST = "manifest.parquet"


def check_export(export: Export, destination: Path, root: Path | None) -> None:
    """Refuse now whatever `write_export` would refuse to replace."""
    export_format: Format = FORMATS.load(export.format)
    folder.check_replaceable(destination.resolve())
    if root and export_format.check_root:
        export_format.check_root(root)


def write_export(split: SplitReader, export: Export, destination: Path, root: Path | None) -> None:
    """Write one export. `root` is set if `destination` is `<root>/<split>/<condition>`."""
    check_export(export, destination, root)
    export_format: Format = FORMATS.load(export.format)
    destination = destination.resolve()
    about = {
        "format": export.format,
        "benchmark": split.benchmark,
        "split": split.split,
        "condition": split.condition,
        "count": len(split),
        "digest": storage.read_about(split.manifest_path).get("digest"),
    }
    if withheld := withheld_columns(split.manifest_path, export):
        notify(
            f"{split.benchmark}/{split.split}/{split.condition}: the export leaves out the columns "
            f"{examples(withheld, 20)}. To include one, name it in --columns or 'columns'."
        )
    with folder.replacing(destination, about) as partial:
        job = ExportJob(split, export.audio_type, partial, destination, destination, withheld)
        about.update(export_format.write(job) or {})
        _write_manifest(job)
        # `verify` checks an export that lies where the workflow puts its own, whoever wrote it.
        place = split.benchmark, export.folder_name, split.split, split.condition
        if destination == (split.root / layout.export(*place)).resolve():
            about["sha256"] = folder.digests_of(partial)
    if root and export_format.index_root:
        export_format.index_root(root)


def _write_manifest(job: ExportJob) -> None:
    """Write all exported columns, even those that the format lacks, and each `export_id`."""
    columns = [column for column in job.schema if column.name != "export_id"]
    schema = pa.schema([*columns, ("export_id", pa.string())])
    about = described_by(job.split.manifest_path)
    with storage.parquet_writer(job.folder / MANIFEST, schema, about) as writer:
        for batch in job.row_batches():
            names = [export_id(clip_id) for clip_id in batch["id"].to_pylist()]
            values = [batch[column.name] for column in columns]
            writer.write_table(pa.table([*values, names], schema=schema))
