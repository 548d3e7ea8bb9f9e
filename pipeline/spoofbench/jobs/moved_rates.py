"""Stopping before any work if other sample rates, or vocoders, have changed the default `prepare`.

The lock would take that for a changed setting, though the user has not set `prepare`.
"""

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.prepare import SourceRates
from spoofbench.jobs.moved_defaults import changed_entries
from spoofbench.jobs.scan import source_rates
from spoofbench.jobs.study import Study
from spoofbench.store.planned import LATEST, read_planned


def stop_if_rates_moved(study: Study) -> None:
    for benchmark in study.config.benchmarks:
        name = benchmark.name
        now = source_rates(benchmark, (split.scan for split in study.splits[name].values()))
        changed = (key for each in changed_entries(study, name) for key in each.keys)
        if not (now and "prepare" in changed and (then := _rates_of_results(name))):
            continue
        kept = then.model_copy(update=now.model_dump(include={"target", "has_generators"}))
        if kept.default_prepare() != now.default_prepare():
            raise SpoofbenchError(
                f"The default 'prepare' of benchmark '{name}' was chosen for {then.described}. "
                f"For {now.described} it is another, so every clip would get other samples and be "
                f"scored again.\nTo keep the samples, add '{kept.as_written()}' to the benchmark. "
                f"To accept the change, add '{now.as_written()}'."
            )


def _rates_of_results(benchmark: str) -> SourceRates | None:
    """The rates that chose the `prepare` of the last results. None if the config had set it."""
    jobs = (read_planned(LATEST / benchmark) or {}).get("jobs", [])
    found = (job["settings"]["chosen_for"] for job in jobs if job["name"] == f"check/{benchmark}")
    return SourceRates(**rates) if (rates := next(found, None)) else None
