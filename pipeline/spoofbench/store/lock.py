"""A benchmark's lock: what its manifests must come out as, given their settings."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.store import layout, storage

ENTRY_KEYS = ("count", "digest", "ids_digest", "labels_digest", "excluded", "portable", "settings")
# The count and digest of the recordings behind an entry. Entries of release 1 lack it.
MADE_FROM = "made_from"
# Under `MADE_FROM`: the checksum of each file of a Piper voice.
VOICES = "voices"
Entry = dict[str, Any]
# `config.locked.with_defaults`, which this layer cannot import.
Fill = Callable[[dict[str, Any]], dict[str, Any]]


@dataclass
class Comparison:
    content: dict[str, Any]
    """The lock with new entries appended, and those with changed settings replaced."""
    changed: bool = False
    notices: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    library_changes: list[str] = field(default_factory=list)


def read_lock(path: Path) -> dict[str, Any]:
    content = storage.read_json(path)
    try:
        for conditions in content["splits"].values():
            for entry in conditions.values():
                _ = [entry[key] for key in ENTRY_KEYS]
    except (KeyError, AttributeError, TypeError) as error:
        raise SpoofbenchError(
            f"{path} is not a whole lock: {error} is missing. Restore or delete it."
        ) from None
    return content


def compare(
    benchmark: str,
    manifests: Iterable[Entry],
    plugins: Mapping[str, str],
    fill: Fill,
    accept: bool = False,
) -> Comparison:
    """Set what manifests say of themselves against the lock.

    With `accept`, changed digests replace the locked ones.
    """
    path = layout.lock(benchmark)
    blank = {"benchmark": benchmark, "sources": {}, "libraries": {}, "splits": {}}
    result = Comparison({**blank, **read_lock(path)} if path.exists() else blank)
    locked_versions = {**result.content["libraries"], **result.content.get("plugins", {})}
    replaced: dict[str, list[str]] = {}
    for about in manifests:
        name = f"{about['split']}/{about['condition']}"
        entries = result.content["splits"].setdefault(about["split"], {})
        built = {key: about[key] for key in (*ENTRY_KEYS, MADE_FROM)}
        locked = entries.get(about["condition"])
        if locked and (keys := changed_settings(fill(locked["settings"]), fill(built["settings"]))):
            replaced.setdefault(examples(keys), []).append(name)
        elif locked:
            if locked["digest"] == built["digest"]:
                if accept and locked.get(MADE_FROM) != built[MADE_FROM]:
                    locked[MADE_FROM], result.changed = built[MADE_FROM], True
                continue
            line = f"{name}: {describe_difference(locked, built)}"
            if not accept:
                tolerated = is_tolerated(locked, built)
                (result.warnings if tolerated else result.conflicts).append(line)
                result.library_changes = _library_changes(
                    locked_versions, {**about["libraries"], **plugins}
                )
                continue
            result.notices.append(f"Accepted {line}")
        entries[about["condition"]] = built
        result.content["sources"] |= about["sources"]
        result.content["libraries"] |= about["libraries"]
        result.changed = True
    if not plugins.items() <= locked_versions.items() and not result.warnings:
        result.content["plugins"] = {**result.content.get("plugins", {}), **plugins}
        result.changed = True
    result.notices += [
        f"The settings changed ({keys}), so {path} has new entries for {examples(names)}."
        for keys, names in replaced.items()
    ]
    return result


def write_lock(benchmark: str, content: dict[str, Any]) -> None:
    """Sorted, so that the file does not depend on the order in which conditions were added."""
    splits = {split: dict(sorted(entries.items())) for split, entries in content["splits"].items()}
    sources = dict(sorted(content["sources"].items()))
    ordered = {**content, "sources": sources, "splits": dict(sorted(splits.items()))}
    storage.write_json(layout.lock(benchmark), ordered)


def changed_settings(locked: Any, built: Any, path: str = "") -> list[str]:
    if isinstance(locked, dict) and isinstance(built, dict):
        return [
            changed
            for key in {**locked, **built}
            for changed in changed_settings(locked.get(key), built.get(key), f"{path}.{key}")
        ]
    return [] if locked == built else [path.lstrip(".")]


def is_tolerated(locked: Entry, built: Entry) -> bool:
    """Only samples differ, in a condition that is known to vary between CPUs."""
    same_labels = locked["labels_digest"] == built["labels_digest"]
    return not locked["portable"] and same_labels and not _changed_voices(locked, built)


def _changed_voices(locked: Entry, built: Entry) -> list[str]:
    then, now = (entry.get(MADE_FROM, {}).get(VOICES, {}) for entry in (locked, built))
    return [
        f"the voice file {name} has {now[name]}, where the lock has {checksum}"
        for name, checksum in then.items()
        if now.get(name, checksum) != checksum
    ]


def describe_difference(locked: Entry, built: Entry) -> str:
    if voices := _changed_voices(locked, built):
        return " and ".join(voices)
    if locked["count"] != built["count"]:
        return f"{built['count']:,} clips, where the lock has {locked['count']:,}"
    if locked["ids_digest"] != built["ids_digest"]:
        return "the clip ids differ from the lock's"
    if locked["labels_digest"] != built["labels_digest"]:
        return "the labels differ from the lock's"
    return f"the ids and labels are the lock's, but the audio samples differ{_cause(locked, built)}"


def _cause(locked: Entry, built: Entry) -> str:
    if MADE_FROM not in locked or MADE_FROM not in built:
        return ""
    changed = [
        f"the {name} recordings are others ({now['count']:,} here, {then['count']:,} in the lock)"
        for name, then in locked[MADE_FROM].items()
        if name != VOICES and (now := built[MADE_FROM].get(name, then)) != then
    ]
    same = "the recordings are the lock's, so a library or the CPU differs"
    return f": {' and '.join(changed) or same}"


def _library_changes(locked: dict[str, str], built: Mapping[str, str]) -> list[str]:
    return [
        f"the lock was made with {name} {locked[name]}, and this is {version}"
        for name, version in built.items()
        if locked.get(name, version) != version
    ]
