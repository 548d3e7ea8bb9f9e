"""One split in one condition, in another tool's layout."""

from spoofbench.api.split import open_split
from spoofbench.config.exports import Export
from spoofbench.export.write import write_export
from spoofbench.store import layout


def run(benchmark: str, split: str, condition: str, export: Export) -> None:
    destination = layout.export(benchmark, export.folder_name, split, condition)
    clips = open_split(benchmark, split, condition)
    write_export(clips, export, destination, root=destination.parents[1])
