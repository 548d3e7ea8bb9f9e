"""Which of a folder's splits and conditions `spoofbench export` writes."""

from pathlib import Path

from spoofbench.api import locate
from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.config.exports import Export
from spoofbench.export.licences import check_licences
from spoofbench.runs.last_run import LastRun
from spoofbench.scoring.read.returned_join import Part
from spoofbench.store import layout, storage


def choose_parts(export: Export, directory: Path) -> list[Part]:
    """The (benchmark, split, condition) to write. A name that selects nothing is an error."""
    benchmarks = locate.benchmarks_in(directory)
    planned = {name: LastRun.of(name, directory) for name in export.benchmarks or benchmarks}
    built = [
        (benchmark, split, condition)
        for benchmark, plan in planned.items()
        for split, condition in locate.built_parts(directory, benchmark)
        if plan.has(layout.manifest(benchmark, split, condition))
    ]
    for split in export.splits:
        locate.require(split, (part[1] for part in built), "There is no built split")
    in_splits = [part for part in built if part[1] in export.splits]
    for condition in export.conditions or []:
        lack = f"In {examples(export.splits)} there is no built condition"
        locate.require(condition, (part[2] for part in in_splits), lack)
    chosen = [part for part in in_splits if not export.conditions or part[2] in export.conditions]
    for part in chosen:
        manifest = layout.manifest(*part)
        if reason := planned[part[0]].why_outdated(manifest):
            raise SpoofbenchError(reason)
        check_licences(export, storage.read_about(directory / manifest).get("settings", {}))
    return chosen
