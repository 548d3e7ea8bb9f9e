"""How a lock holds settings, and how the locks and manifests of earlier releases are read.

A lock of format 1 could leave out a key that was added later. Such a key had the value that is
written here, whatever its default is today.
"""

from collections.abc import Mapping
from typing import Any

from spoofbench.base import seeds

LOCK_VERSION = 2
# A key of an entry: the versions of spoofbench and its plugins that last built its settings.
CHECKED_BY = "checked_by"
# Releases 1 and 2 both have this version number.
FORMAT_1_RELEASE = "0.1.0"

HYBRIDS_OF_FORMAT_1 = {"control_speakers": "same", "ends": "quiet", "whole_level": False}
GENERATOR_OF_FORMAT_1 = {"speaker_id": 0, "version": 1}
# In format 1, these kinds of corpus did not recognise other names of columns, such as `partition`.
WITH_COLUMNS = ("table", "parquet", "kaldi", "lhotse", "nemo")
# These settings may hold a secret or a path, and a lock is published.
PRIVATE_KEYS = ("run", "command", "conda", "container")


def without_private_text(settings: Mapping[str, Any]) -> dict[str, Any]:
    """An entry's settings, with digests in place of commands and paths."""
    public = dict(settings)
    public["chain"] = [
        {key: _digested(step) if key == "command" else step for key, step in each.items()}
        for each in settings["chain"]
    ]
    if "generators" in settings:
        public["generators"] = {n: _digested(each) for n, each in settings["generators"].items()}
    if "command_files" in settings:
        public["command_files"] = sorted(settings["command_files"].values())
    return public


def _digested(block: Mapping[str, Any]) -> dict[str, Any]:
    """`inputs` are left out, as `command_files` has their content."""
    return {
        key: f"sha256:{seeds.digest(value)}" if key in PRIVATE_KEYS and value else value
        for key, value in block.items()
        if key != "inputs"
    }


def _upgraded_corpus(corpus: Mapping[str, Any]) -> dict[str, Any]:
    filled = dict(corpus)
    if corpus["kind"] in WITH_COLUMNS:
        filled = {"columns": {}, "infer_columns": False, **corpus}
    if "divide" in corpus and corpus["kind"] != "synthetic":
        filled = {"normalise": False, **filled}
    if corpus["kind"] == "folder" and corpus.get("divide") == "official":
        # A user's own train/ and test/ folders were not looked for.
        filled["divide"] = "hash"
    return filled


def upgraded_blocks(settings: Mapping[str, Any]) -> dict[str, Any]:
    """An entry's or a benchmark's settings, with the values that releases 1 and 2 worked with."""
    upgraded = dict(settings)
    for key in filter(settings.get, ("corpus", "train_corpus", "noise", "impulse_responses")):
        upgraded[key] = _upgraded_corpus(settings[key])
    if settings.get("hybrids"):
        upgraded["hybrids"] = {**HYBRIDS_OF_FORMAT_1, **settings["hybrids"]}
    return upgraded


def upgraded_settings(entry: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of a lock's entry, or of a manifest's description, in today's form."""
    if entry.get("lock_version", 1) == LOCK_VERSION:
        return entry["settings"]
    settings = upgraded_blocks(without_private_text(entry["settings"]))
    for name, generator in settings.get("generators", {}).items():
        settings["generators"][name] = {**GENERATOR_OF_FORMAT_1, **generator}
    return settings


def upgraded_lock(content: dict[str, Any]) -> dict[str, Any]:
    if content["format_version"] == 1:
        checked_by = {"spoofbench": FORMAT_1_RELEASE, **content.get("plugins", {})}
        for entries in content["splits"].values():
            for entry in entries.values():
                entry |= {"settings": upgraded_settings(entry), CHECKED_BY: checked_by}
    return {**content, "format_version": LOCK_VERSION}
