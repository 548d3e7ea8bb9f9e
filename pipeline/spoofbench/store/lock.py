"""A benchmark's lock: the digests that its manifests must have, given their settings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spoofbench import __version__
from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import CLEAN
from spoofbench.store import layout, storage
from spoofbench.store.lock_format import (
    CHECKED_BY,
    LOCK_VERSION,
    upgraded_lock,
    upgraded_settings,
)
from spoofbench.store.made_from import MADE_FROM, PARTS, changed_voices, other_recordings

ENTRY_KEYS = ("count", "digest", "ids_digest", "labels_digest", "excluded", "portable", "settings")
# A key of a clean entry: digests of the speakers, or other values, assigned to its split.
DEALT = "dealt"
VARIES = "A step in it varies between CPUs"
Entry = dict[str, Any]


@dataclass
class Comparison:
    content: dict[str, Any]
    """The lock with new entries appended, and those with changed settings replaced."""
    notices: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    library_changes: list[str] = field(default_factory=list)
    has_new_entries: bool = False


def read_lock(benchmark: str) -> dict[str, Any]:
    """The lock, in today's format. A benchmark that has no lock yet gets an empty one."""
    path = layout.lock(benchmark)
    blank = {"benchmark": benchmark, "sources": {}, "libraries": {}, "splits": {}}
    if not path.exists():
        return {"format_version": LOCK_VERSION, **blank}
    content = storage.read_json(path, LOCK_VERSION)
    try:
        content = upgraded_lock(content)
        for conditions in content["splits"].values():
            for entry in conditions.values():
                _ = [entry[key] for key in (*ENTRY_KEYS, CHECKED_BY)]
        return {**content, **{key: blank[key] for key in blank.keys() - content}}
    except (KeyError, AttributeError, TypeError) as error:
        raise SpoofbenchError(
            f"{path} is not a whole lock: {error} is missing. Restore or delete it."
        ) from None


def write_lock(benchmark: str, content: dict[str, Any]) -> None:
    """Entries are sorted, so the file does not depend on the order in which they were added."""
    splits = {split: dict(sorted(entries.items())) for split, entries in content["splits"].items()}
    sources = dict(sorted(content["sources"].items()))
    ordered = {**content, "sources": sources, "splits": dict(sorted(splits.items()))}
    in_use = {
        source.get("digest")
        for entries in splits.values()
        for entry in entries.values()
        for source in entry.get(MADE_FROM, {}).values()
    }
    if parts := sorted(ordered.pop(PARTS, {}).items()):
        ordered[PARTS] = {digest: lines for digest, lines in parts if digest in in_use}
    path = layout.lock(benchmark)
    if not path.exists() or storage.read_json(path, LOCK_VERSION) != ordered:
        storage.write_json(path, ordered)


def described_by(manifest: Path) -> Entry:
    """A manifest's digests and settings, in the form of a lock's entry."""
    about = storage.read_about(manifest)
    if "settings" not in about:
        return about
    return {**about, "settings": upgraded_settings(about), "lock_version": LOCK_VERSION}


def releases(plugins: Mapping[str, str]) -> dict[str, str]:
    """The versions that decide what a config's defaults are."""
    return {"spoofbench": __version__, **plugins}


def compare(
    benchmark: str, manifests: Iterable[Entry], plugins: Mapping[str, str], accept: bool = False
) -> Comparison:
    """Compare the manifests' digests and settings with the lock's.

    With `accept`, changed digests replace the locked ones.
    """
    result = Comparison(read_lock(benchmark))
    locked_versions = {**result.content["libraries"], **result.content.get("plugins", {})}
    replaced: dict[str, list[str]] = {}
    planned: dict[str, Any] = {}
    for about in manifests:
        name = f"{about['split']}/{about['condition']}"
        planned[name] = about["settings"]
        entries = result.content["splits"].setdefault(about["split"], {})
        built = {key: about[key] for key in (*ENTRY_KEYS, MADE_FROM, DEALT) if key in about}
        result.content.setdefault(PARTS, {}).update(about[PARTS])
        built[CHECKED_BY] = releases(plugins)
        locked = entries.get(about["condition"])
        if locked and (keys := changed_settings(locked["settings"], built["settings"])):
            replaced.setdefault(examples(keys), []).append(name)
        elif locked and locked["digest"] == built["digest"]:
            locked |= built
            continue
        elif locked and accept:
            result.notices.append(f"Accepted {name}: {describe_difference(locked, built)}")
        elif locked:
            line = f"{name}: {describe_difference(locked, built)}"
            if is_tolerated(locked, built):
                result.warnings.append(f"{line}. {VARIES}; the lock stays as it is.")
            else:
                result.conflicts.append(line)
            locked[CHECKED_BY] = built[CHECKED_BY]
            now = {**about["libraries"], **plugins}
            result.library_changes = _library_changes(locked_versions, now)
            continue
        entries[about["condition"]] = built
        result.has_new_entries = True
        result.content["sources"] |= about["sources"]
        result.content["libraries"] |= about["libraries"]
    for split, line in lost_splits(result.content, planned).items():
        if accept:
            del result.content["splits"][split]
            result.notices.append(f"Accepted {line}")
        else:
            result.conflicts.append(line)
    if plugins and not result.warnings:
        result.content["plugins"] = {**result.content.get("plugins", {}), **plugins}
    result.notices += [
        f"The settings changed ({keys}), so {layout.lock(benchmark)} has new entries for "
        f"{examples(names)}."
        for keys, names in replaced.items()
    ]
    return result


def lost_splits(lock: Mapping[str, Any], planned: Mapping[str, Any]) -> dict[str, str]:
    """A line for each locked split that the same settings no longer give at all.

    `planned` has the settings of each `<split>/<condition>` that the run builds.
    """
    return {
        split: f"{split}: no clips, where the lock has {entry['count']:,}."
        for split, entries in lock["splits"].items()
        if (entry := entries.get(CLEAN)) and f"{split}/{CLEAN}" not in planned
        # Each split may have a limit of its own.
        if any(
            not changed_settings(entry["settings"] | {"limit": None}, settings | {"limit": None})
            for settings in planned.values()
        )
    }


def changed_settings(locked: Any, built: Any, path: str = "") -> list[str]:
    """The dotted names of the settings that differ. A missing one counts as null."""
    if path == ".command_files":
        # A file that is watched now, and was not before, is no change in what the command does.
        return [] if set(locked or ()) <= set(built or ()) else ["command_files"]
    if locked is None and "checksums" in path.split("."):
        # A checksum that the lock lacks is no change. If the file differs, so will the digests.
        return []
    if isinstance(locked, list) and isinstance(built, list) and len(locked) == len(built):
        is_changed = any(map(changed_settings, locked, built))
        return [path.lstrip(".")] if is_changed else []
    if isinstance(locked, dict) and isinstance(built, dict):
        return [
            changed
            for key in {**locked, **built}
            for changed in changed_settings(locked.get(key), built.get(key), f"{path}.{key}")
        ]
    return [] if locked == built else [path.lstrip(".")]


def is_tolerated(locked: Entry, built: Entry) -> bool:
    """Whether the recordings match the lock, and a step that varies between CPUs follows."""
    return (
        not locked["portable"]
        and locked["labels_digest"] == built["labels_digest"]
        and MADE_FROM in locked
        and not changed_voices(locked, built)
        and not other_recordings(locked, built)
    )


def describe_difference(locked: Entry, built: Entry) -> str:
    if voices := changed_voices(locked, built):
        return " and ".join(voices)
    if locked["count"] != built["count"]:
        return f"{built['count']:,} clips, where the lock has {locked['count']:,}"
    if locked["ids_digest"] != built["ids_digest"]:
        return "the clip ids differ from the lock's"
    if locked["labels_digest"] != built["labels_digest"]:
        return "the labels differ from the lock's"
    cause = "the lock does not say which recordings it was made from"
    if MADE_FROM in locked:
        cause = " and ".join(other_recordings(locked, built))
    cause = cause or (
        "the recordings are the lock's, so a library or the CPU differs, or else the corpus's "
        "speakers or texts, or the pools of 'divide: auto'"
    )
    return f"the ids and labels are the lock's, but the audio samples differ: {cause}"


def _library_changes(locked: dict[str, str], built: Mapping[str, str]) -> list[str]:
    return [
        f"the lock was made with {name} {locked[name]}, and this is {version}"
        for name, version in built.items()
        if locked.get(name, version) != version
    ]
