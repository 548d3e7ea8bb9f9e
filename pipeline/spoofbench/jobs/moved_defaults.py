"""Stopping before any work if a new release's defaults give other settings than the lock has.

A changed setting replaces a lock's entry. But if another release last built that entry, the change
may come from a changed default, and only the user can know.
"""

from collections.abc import Iterator
from importlib.metadata import distributions
from typing import Any, NamedTuple

import yaml

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.registry import STEPS
from spoofbench.config.benchmark import Benchmark
from spoofbench.jobs.split import Split
from spoofbench.jobs.study import Study
from spoofbench.store import layout
from spoofbench.store.lock import Entry, changed_settings, read_lock, releases, write_lock
from spoofbench.store.lock_format import CHECKED_BY

# The keys of an entry's settings that a benchmark's block takes in the same form.
BLOCKS = ("corpus", "noise", "impulse_responses", "clip", "classes", "hybrids")
VALUES = ("sample_rate", "resampler", "split_by_speaker", "split_by", "limit", "prepare")


def stop_if_defaults_moved(study: Study) -> None:
    messages = list(filter(None, (_describe(study, each) for each in study.config.benchmarks)))
    if messages:
        raise SpoofbenchError(
            "\n".join(messages) + "\nTo accept the new samples, run 'spoofbench lock --update'. "
            "CHANGELOG.md lists the defaults that have moved, and why."
        )


class Changed(NamedTuple):
    """A lock's entry whose settings are not the config's."""

    split: Split
    condition: str
    entry: Entry
    keys: list[str]


def changed_entries(study: Study, benchmark: str) -> Iterator[Changed]:
    locked = read_lock(benchmark)["splits"]
    for split in study.splits[benchmark].values():
        for condition in split.conditions:
            entry = locked.get(split.name, {}).get(condition.name)
            keys = entry and changed_settings(entry["settings"], split.locked_settings(condition))
            if keys:
                yield Changed(split, condition.name, entry, keys)


def how_to_keep(benchmark: str, entries: list[Changed]) -> str:
    """The lines of a config that give the locked settings. Empty if there are none."""
    lines = sorted({line for each in entries for line in _keeping_lines(*each)})
    advice = f"To keep the locked samples, add these keys to benchmark '{benchmark}':"
    return "\n    ".join([advice, *lines]) if lines else ""


def _describe(study: Study, benchmark: Benchmark) -> str | None:
    name, now = benchmark.name, releases(study.config.plugins_of(benchmark))

    def makers(each: Changed) -> set[str]:
        versions = each.entry[CHECKED_BY].items()
        return {f"{n} {then}" for n, then in versions if now.get(n, then) != then}

    if not (moved := list(filter(makers, changed_entries(study, name)))):
        return None
    maker = examples(sorted(set().union(*map(makers, moved))))
    keys = examples(sorted({key for each in moved for key in each.keys}), 10)
    otherwise = f"To keep the locked samples, restore what you have changed, or use {maker}."
    return (
        f"{layout.lock(name)} was made by {maker}, with other settings than the config now gives "
        f"({keys}).\n{how_to_keep(name, moved) or otherwise}"
    )


def _keeping_lines(split: Split, condition: str, entry: Entry, changed: list[str]) -> Iterator[str]:
    locked = entry["settings"]
    for key in {name.split(".")[0] for name in changed}:
        value = locked.get(key)
        if key in BLOCKS and value:
            inner = [name.split(".")[1] for name in changed if name.startswith(f"{key}.")]
            value = {name: value.get(name) for name in inner or value if name != "checksums"}
            if key == "corpus" and split.corpus is not split.benchmark.corpus:
                key = "train_corpus"
            # If the folder has train/ and test/, no setting gives what 'divide: auto' once did.
            if value and value.get("divide") != "auto":
                yield _line(key, value)
        elif key == "prepare":
            yield _line(key, list(map(_without_defaults, value)) if value else "none")
        elif key in (*BLOCKS, *VALUES):
            yield _line(key, value)
        elif key == "chain" and not any("command" in step for step in value):
            yield _line("conditions", [{"name": condition, "chain": value}])
        elif key == "chain" and any(step.get("command", {}).get("version") == 1 for step in value):
            yield f"# In condition '{condition}', give each 'command' step 'version: 1'."


def _without_defaults(step: dict[str, Any]) -> Any:
    """A locked step as a user would write it."""
    ((key, settings),) = step.items()
    fields = STEPS.load(key).model_fields if key in STEPS else {}
    given = {n: v for n, v in settings.items() if n not in fields or fields[n].default != v}
    return {key: given} if given else key


def _line(key: str, value: Any) -> str:
    as_mapping = yaml.safe_dump({key: value}, default_flow_style=True, width=1 << 30)
    return as_mapping.strip()[1:-1]


def accept_moved_defaults(benchmark: str) -> bool:
    """Let the next run replace entries that other releases locked. Returns whether any exist."""
    content, is_changed = read_lock(benchmark), False
    installed = {each.name: each.version for each in distributions()} | releases({})
    for entry in (entry for split in content["splits"].values() for entry in split.values()):
        now = {name: installed.get(name, then) for name, then in entry[CHECKED_BY].items()}
        is_changed |= now != entry[CHECKED_BY]
        entry[CHECKED_BY] = now
    if is_changed:
        write_lock(benchmark, content)
    return is_changed
