"""Locked runs, which build what the lock describes or stop. They never write it."""

from pathlib import Path

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.lock_mode import LOCKED_VARIABLE, is_locked_on_request
from spoofbench.jobs.moved_defaults import changed_entries, how_to_keep
from spoofbench.jobs.study import Study
from spoofbench.store import layout
from spoofbench.store.lock import read_lock
from spoofbench.store.lock_sources import EntrySettings


def runs_locked(benchmark: str) -> bool:
    """True on request, or if the lock exists and no run in this folder has matched it yet."""
    is_unmatched = layout.lock(benchmark).exists() and not layout.lock_checked(benchmark).exists()
    return is_locked_on_request() or is_unmatched


def planned_entries(study: Study, benchmark: str) -> EntrySettings:
    return {
        f"{split.name}/{condition.name}": split.locked_settings(condition)
        for split in study.splits[benchmark].values()
        for condition in split.conditions
    }


def lock_before_models(study: Study, benchmark: str) -> list[Path]:
    """The files that training and scoring wait for, so that they never use rejected samples.

    With temporary audio they cannot wait: it must be scored before the last manifest is made.
    """
    can_wait = study.config.keep_audio and layout.lock(benchmark).exists()
    return [layout.lock_checked(benchmark)] if can_wait else []


def stop_unless_as_locked(study: Study) -> None:
    names = [each.name for each in study.config.benchmarks if runs_locked(each.name)]
    if not (lines := [line for name in names for line in _differences(study, name)]):
        return
    why, remedy = "This run is locked", f"run without --locked and {LOCKED_VARIABLE}"
    if not is_locked_on_request():
        why = "A benchmark with a lock and no results runs locked"
        remedy = "run 'spoofbench lock --update' first"
    raise SpoofbenchError(
        "\n  ".join([f"{why}, and the config asks for something else:", *lines])
        + f"\nRestore the config. To change the lock on purpose, {remedy}."
    )


def _differences(study: Study, benchmark: str) -> list[str]:
    path, locked = layout.lock(benchmark), read_lock(benchmark)["splits"]
    if not path.exists():
        return [f"{path} does not exist."]
    known = {f"{split}/{condition}" for split in locked for condition in locked[split]}
    found = {"no entry": [name for name in planned_entries(study, benchmark) if name not in known]}
    changed = list(changed_entries(study, benchmark))
    for split, condition, _, keys in changed:
        what = f"other settings ({examples(keys, 10)})"
        found.setdefault(what, []).append(f"{split.name}/{condition}")
    lines = [f"{path} has {what} for {examples(names)}." for what, names in found.items() if names]
    # The config may be the author's own, if a default has moved since.
    return [*lines, *filter(None, [how_to_keep(benchmark, changed)])]
