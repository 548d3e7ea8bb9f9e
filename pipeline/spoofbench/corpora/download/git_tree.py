"""Download files of one GitHub commit, each verified by its hash in the commit's listing."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.progress import with_progress
from spoofbench.corpora.corpus import Source
from spoofbench.corpora.download.checksums import GIT_BLOB
from spoofbench.corpora.download.fetch import REMEDY, fetch
from spoofbench.corpora.sources import GitTree

LISTING_REMEDY = (
    "HTTP 403 or 429 from GitHub's API is its limit of 60 requests an hour for all who share your "
    "IP address. Set GITHUB_TOKEN to a valid token (it needs no permissions), wait an hour, give "
    "a copy of the listing as 'listing_url', or clone the repository and set 'path'."
)


def listing_of(source: GitTree) -> Source:
    return Source(f"The listing of {source.name}", source.listing_urls, None)


def file_of(source: GitTree, name: str, checksum: str | None = None, size: int = 0) -> Source:
    """The source of one file. Its checksum becomes a file name, so it must be a plain hash."""
    if checksum and not re.fullmatch(f"sha256:[0-9a-f]{{64}}|{GIT_BLOB}:[0-9a-f]{{40}}", checksum):
        raise ValueError(f"the hash of {name} is malformed")
    urls = tuple(f"{base.rstrip('/')}/{quote(name)}" for base in source.urls)
    return Source(f"{source.name}/{name}", urls, checksum, size)


def fetch_by_hash(file: Source, folder: Path, remedy: str = REMEDY) -> Path:
    """On disk the file is named by its hash, so a listing never decides where it is written."""
    target = folder / str(file.checksum).partition(":")[2]
    fetch(file, target, remedy=remedy)
    return target


def fetch_tree(source: GitTree, folder: Path) -> Iterator[tuple[str, Path]]:
    """Each file's path in the repository and on disk."""
    # The listing has no checksum, so its file is named by its address.
    listing = folder / f"listing.{seeds.digest(source.listing_urls)[:8]}.json"
    fetch(listing_of(source), listing, remedy=LISTING_REMEDY)
    try:
        files = _wanted_files(source, json.loads(listing.read_bytes()))
    except (ValueError, KeyError, TypeError) as error:
        listing.unlink()
        raise SpoofbenchError(
            f"The listing of {source.name} is not a whole git tree with its files ({error}). "
            "Check 'listing_url' and 'commit', or clone the repository and set 'path'."
        ) from None
    for name in with_progress(sorted(files), len(files), source.name):
        yield name, fetch_by_hash(files[name], folder)


def _wanted_files(source: GitTree, tree: dict[str, Any]) -> dict[str, Source]:
    files = {
        name: file_of(source, name, f"{GIT_BLOB}:{entry['sha']}", int(entry.get("size", 0)))
        for entry in tree["tree"]
        if entry["type"] == "blob" and re.fullmatch(source.holds, name := entry["path"])
    }
    if tree.get("truncated"):
        raise ValueError("it is cut short")
    if not files:
        raise ValueError("it names none of them")
    return files
