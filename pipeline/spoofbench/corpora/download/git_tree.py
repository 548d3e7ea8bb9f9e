"""Some files of one commit on GitHub, each verified by the blob hash in the commit's listing."""

import json
import re
from pathlib import Path
from urllib.parse import quote

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.progress import with_progress
from spoofbench.corpora.corpus import Source
from spoofbench.corpora.download.checksums import GIT_BLOB
from spoofbench.corpora.download.fetch import fetch
from spoofbench.corpora.sources import GitTree


def fetch_tree(source: GitTree, folder: Path) -> dict[str, Path]:
    """The files by their paths in the repository. On disk they are named by their hashes."""
    listing = folder / "listing.json"
    fetch(Source(f"The listing of {source.name}", source.listing_urls, None), listing)
    try:
        blobs = _wanted_blobs(listing.read_bytes(), source.holds)
    except (ValueError, KeyError, TypeError) as error:
        raise SpoofbenchError(
            f"The listing of {source.name} is not a whole git tree with its files ({error}). "
            "Check 'listing_url' and 'commit', or clone the repository and set 'path'."
        ) from None
    finally:
        # It has no checksum of its own, so a kept one could not be told from a corrected one.
        listing.unlink()
    for name, blob in with_progress(blobs.items(), len(blobs), source.name):
        urls = tuple(f"{base.rstrip('/')}/{quote(name)}" for base in source.urls)
        fetch(Source(f"{source.name}/{name}", urls, f"{GIT_BLOB}:{blob}"), folder / blob)
    return {name: folder / blob for name, blob in blobs.items()}


def _wanted_blobs(listing: bytes, wanted: str) -> dict[str, str]:
    tree = json.loads(listing)
    blobs = {
        entry["path"]: entry["sha"]
        for entry in tree["tree"]
        if entry["type"] == "blob" and re.fullmatch(wanted, entry["path"])
    }
    if tree.get("truncated"):
        raise ValueError("it is cut short")
    if not blobs:
        raise ValueError("it names none of them")
    if not all(re.fullmatch("[0-9a-f]{40}", blob) for blob in blobs.values()):
        raise ValueError("a hash is malformed")
    return dict(sorted(blobs.items()))
