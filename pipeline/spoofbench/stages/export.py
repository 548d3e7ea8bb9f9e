"""One split in one condition, in another tool's layout."""

from collections.abc import Iterator
from itertools import product

from spoofbench.api.split import open_split
from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import CLEAN
from spoofbench.config.conditions import Condition
from spoofbench.config.exports import Export as ExportBlock
from spoofbench.export.licences import check_licences
from spoofbench.export.write import write_export
from spoofbench.jobs import costs
from spoofbench.jobs.job import Job
from spoofbench.jobs.split import Split, resolved
from spoofbench.jobs.stage import OfCondition
from spoofbench.jobs.study import Study
from spoofbench.store import layout


def _chosen(
    export: ExportBlock, name: str, splits: dict[str, Split]
) -> list[tuple[Split, Condition]]:
    chosen = [
        (splits[split], condition)
        for split in export.splits
        if split in splits
        for condition in splits[split].conditions
        if export.conditions is None or condition.name in export.conditions
    ]
    absent: list[str] = [split for split in export.splits if split not in splits]
    absent += sorted(set(export.conditions or []) - {condition.name for _, condition in chosen})
    if absent:
        raise SpoofbenchError(
            f"The '{export.format}' export names {examples(absent)}, which benchmark '{name}' does "
            "not build. Change the export's 'splits', 'conditions' or 'benchmarks'."
        )
    return chosen


class Export(OfCondition):
    version = 2
    incidental = frozenset({"export"})
    resources = {"runtime": 240}
    targets = ("export",)

    export: ExportBlock

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        for export, benchmark in product(study.config.exports, study.config.benchmarks):
            if export.benchmarks is not None and benchmark.name not in export.benchmarks:
                continue
            name = benchmark.name
            for split, condition in _chosen(export, name, study.splits[name]):
                check_licences(
                    export, resolved({"corpus": split.corpus, **split.banks_of(condition)})
                )
                place = name, export.folder_name, split.name, condition.name
                folder = layout.export(*place)
                stage = cls(
                    benchmark=name,
                    split=split.name,
                    condition=condition.name,
                    export=export,
                    # Absolute paths depend on the folder, so moving the run rebuilds the export.
                    depends_on=[
                        export.columns,
                        export.has_absolute_paths and str(folder.resolve()),
                        # The export copies these from the manifest, whose digest has only the rows.
                        split.locked_settings(condition),
                    ],
                )
                inputs = [layout.manifest(*stage.part), layout.manifest(*split.place, CLEAN)]
                inputs += (layout.audio(*stage.part, shard) for shard in split.scan.shards)
                memory = costs.memory([split], 1500, table_copies=3, base_mb=2000)
                yield stage.job(place, [folder], inputs, [layout.lock_checked(name)], memory)

    def run(self, threads: int = 1) -> None:
        export, (benchmark, split, condition) = self.export, self.part
        destination = layout.export(benchmark, export.folder_name, split, condition)
        root = destination.parents[1]
        write_export(open_split(*self.part), export, destination, root)
