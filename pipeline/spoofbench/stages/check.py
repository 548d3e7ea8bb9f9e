"""Stop on the clips that could not be ingested, all named at once, or record their exclusion."""

from spoofbench.base.errors import SpoofbenchError, notify
from spoofbench.clips.ingestion import list_failures
from spoofbench.stages.settings.sources import CheckSettings
from spoofbench.store import layout, storage


def run(settings: CheckSettings) -> None:
    benchmark = settings.benchmark
    failures = [
        {**failure, "split": split}
        for split, tables in settings.sources.items()
        for table in tables
        for failure in storage.read_about(table)["failures"]
    ]
    failures.sort(key=lambda failure: (failure["split"], failure["id"]))
    if failures and not settings.skip:
        raise SpoofbenchError(
            f"Benchmark '{benchmark}' cannot use {len(failures):,} clips:{list_failures(failures)}"
            "\nRepair or remove them, or set 'on_error: skip' to leave them out on the record."
        )
    if failures:
        notify(f"{benchmark}: leaving out {len(failures):,} clips:{list_failures(failures)}")
    excluded = [{key: failure[key] for key in ("id", "split", "reason")} for failure in failures]
    notes = storage.read_about(layout.index(benchmark))["notes"]
    storage.write_json(layout.exclusions(benchmark), {"excluded": excluded, "notes": notes})
