"""Which Parquet files of a folder or repository make up which split, as `datasets` finds them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import unquote

import yaml

from spoofbench.base.errors import SpoofbenchError, examples, suggest
from spoofbench.base.settings import as_list
from spoofbench.corpora.user_words import EVAL_BESIDE_TEST, SPLIT_OF_WORD, has_eval_and_test

# The leaderboard's repositories repeat their labels in this file, which has no audio.
LABELS_FILE = "labels.parquet"
# `Dataset.map` leaves its results beside the saved files, as `cache-*.arrow`.
SAVED_ARROW = re.compile(r"(^|/)(?!cache-|indices\.)[^/]+\.arrow$")
SET_FILES = "Say which files are which split, as in 'files: {test: data/eval-*.parquet}'."
NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# The `_row` of a clip whose audio is in a separate file. Its Parquet row gives only the path.
OWN_FILE = -1
# A file's split is None if nothing names one.
Splits = dict[str, str | None]


def choose_files(
    source: object,
    names: Iterable[str],
    card: str,
    files: Mapping[Any, list[str]] | list[str],
    subset: str | None,
) -> Splits:
    """Each file's split: from `files`, else the card's `configs`, else the file names."""
    listed = sorted(names)
    parquet = [
        name
        for name in listed
        if name.lower().endswith(".parquet") and name.rpartition("/")[2] != LABELS_FILE
    ] or list(filter(SAVED_ARROW.search, listed))
    if not parquet:
        raise SpoofbenchError(
            f"{source} holds no Parquet file with audio, and no Arrow file. For audio files and a "
            "list of them, such as an audiofolder's metadata.jsonl, use 'kind: table' or "
            "'kind: folder'."
        )
    patterns = files or _from_card(source, card, subset) or ["**"]
    fits = _fits_ours if files else _fits_card
    if isinstance(patterns, list):
        return _by_names(source, _matching(source, parquet, patterns, fits))
    splits: Splits = {}
    for split, globs in patterns.items():
        for name in _matching(source, parquet, globs, fits):
            if splits.setdefault(name, split) != split:
                raise SpoofbenchError(f"{source}: {name} is in two splits. {SET_FILES}")
    return splits


def check_no_shard_lacks(source: object, names: Iterable[str]) -> None:
    """Names such as `test-00001-of-00003.parquet` say how many files there are."""
    numbers = defaultdict(set)
    for name in names:
        if parts := re.match(r"(.*?)(\d{5})-of-(\d{5})[^/]*$", name):
            numbers[parts[1], int(parts[3])].add(int(parts[2]))
    for (start, total), found in numbers.items():
        if len(found) < total:
            # `datasets` counts from 0, and some other tools from 1.
            lacking = min(set(range(1 if total in found else 0, total)) - found)
            folder, _, stem = f"{source}/{start}".rpartition("/")
            raise SpoofbenchError(
                f"{folder} lacks {stem}{lacking:05d}-of-{total:05d}, and has {len(found)} of those "
                "files. Complete the copy or, to use a part of it, name the files as 'files'."
            )


def _fits_ours(name: str, glob: str) -> bool:
    """Match a pattern of `files`: `*` crosses folders, and `**/` may match no folder."""
    return fnmatchcase(name, glob.replace("**/", "*"))


def _fits_card(name: str, glob: str) -> bool:
    """Match a card's pattern as `datasets` does (with fsspec): only `**` crosses folders."""
    (part, _, name_rest), (pattern, _, glob_rest) = name.partition("/"), glob.partition("/")
    if not (name and glob):
        return name == glob
    if pattern == "**":
        return not glob_rest or _fits_card(name, glob_rest) or _fits_card(name_rest, glob)
    return fnmatchcase(part, pattern) and _fits_card(name_rest, glob_rest)


def _matching(
    source: object, names: list[str], globs: list[str], fits: Callable[[str, str], bool]
) -> list[str]:
    found = set()
    for glob in globs:
        plain = posixpath.normpath(glob)
        if not (matches := [name for name in names if fits(name, plain)]):
            raise SpoofbenchError(
                f"{source}: no Parquet file matches '{glob}'. It has {examples(names)}. "
                "Complete the copy, or name the files to use as 'files'."
            )
        found.update(matches)
    return sorted(found)


def _split_word(name: str) -> str:
    """The word for a split in the file's name, or else in the nearest folder that has one."""
    for part in reversed(name.lower().split("/")):
        words = set(re.findall("[a-z]+", part))
        found = {split: word for word, split in SPLIT_OF_WORD.items() if word in words}
        if len(found) > 1:
            raise SpoofbenchError(f"{name} names the splits {examples(found)}. {SET_FILES}")
        if found:
            return found.popitem()[1]
    return ""


def partition_of(name: str) -> dict[str, str]:
    """The fields that folders such as `attack=A01/` hold. Their files lack these columns."""
    pairs = re.findall("([^/=]+)=([^/]*)/", name)
    return {
        key: "" if value == NULL_PARTITION else unquote(value)
        for key, value in pairs
        # A folder that names a split has already given its files that split.
        if value.lower() not in SPLIT_OF_WORD
    }


def _by_names(source: object, names: list[str]) -> Splits:
    words = {name: _split_word(name) for name in names}
    splits = {name: SPLIT_OF_WORD.get(word) for name, word in words.items()}
    if any(splits.values()) and (unnamed := [name for name in names if not splits[name]]):
        raise SpoofbenchError(
            f"{source}: the name of {examples(unnamed)} gives no split, and others do. {SET_FILES}"
        )
    if has_eval_and_test(words.values()):
        raise SpoofbenchError(f"{source} has eval and test files. {EVAL_BESIDE_TEST} {SET_FILES}")
    return splits


def _from_card(source: object, card: str, subset: str | None) -> dict[str, list[str]] | list[str]:
    header = re.match(r"\ufeff?\s*---[ \t]*\r?\n(.*?)\n---", card, re.DOTALL)
    try:
        described = (yaml.safe_load(header[1]) if header else None) or {}
        configs = {str(each["config_name"]): each for each in described.get("configs") or []}
        if not (configs or subset):
            return []
        config = configs[_chosen(source, configs, subset)]
        folder = f"{config['data_dir']}/" if config.get("data_dir") else ""
        entries = as_list(config.get("data_files") or "**")
        if all(isinstance(entry, str) for entry in entries):
            return [folder + entry for entry in entries]
        globs = {str(e["split"]): [folder + path for path in as_list(e["path"])] for e in entries}
    except (yaml.YAMLError, AttributeError, KeyError, TypeError):
        raise SpoofbenchError(
            f"{source}: the 'configs' at the top of its README.md cannot be read. {SET_FILES}"
        ) from None
    splits = {SPLIT_OF_WORD.get(_split_word(name), ""): globs[name] for name in globs}
    if "" in splits or len(splits) < len(globs):
        raise SpoofbenchError(
            f"{source} has the splits {examples(globs, 20)}, which are not simply train, dev and "
            f"test. {SET_FILES}"
        )
    return splits


def _chosen(source: object, configs: Mapping[str, Any], subset: str | None) -> str:
    if subset is None:
        defaults = [name for name, each in configs.items() if each.get("default")]
        likely = defaults or (["default"] if "default" in configs else list(configs))
        if len(likely) == 1:
            return likely[0]
        raise SpoofbenchError(f"{source} has the subsets {examples(configs, 30)}. Set 'subset'.")
    if subset not in configs:
        known = suggest(subset, configs) if configs else "Its README.md names none; use 'files'."
        raise SpoofbenchError(f"{source} has no subset '{subset}'. {known}")
    return subset
