"""The files of a model or a data set on the Hugging Face hub, each with the hub's own hash.

huggingface_hub is not used. It does not check a download's hash or resume a killed one, it gives
up on a data set's listing when the hub is busy, and it sends a token that the user did not set.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.progress import with_progress
from spoofbench.corpora.corpus import Source
from spoofbench.corpora.download import hub
from spoofbench.corpora.download.checksums import GIT_BLOB
from spoofbench.corpora.download.fetch import fetch
from spoofbench.corpora.download.git_tree import fetch_by_hash, file_of
from spoofbench.corpora.sources import CARD, HUB, GitTree, HubDataset
from spoofbench.shell.scratch import scratch_folder

COMMIT = re.compile("[0-9a-f]{40}")
DATASET_REMEDY = (
    "Check 'repo' and 'revision', and run again to resume. Or set HF_ENDPOINT to a mirror of the "
    "hub, or fetch the repository yourself and give its folder as 'path', in place of those two."
)
MODEL_REMEDY = (
    "Check 'hf' and 'revision', and run again to resume. 'hf' was taken for a name on the hub, "
    "since there is no such folder. Or set HF_ENDPOINT to a mirror, or name a copy on disk."
)


def model_files(name: str, revision: str) -> tuple[str, dict[str, Source]]:
    """The commit that the revision resolves to, and its top-level files by name."""
    api, commit = f"{HUB}/api/models/{name}", revision
    with scratch_folder() as scratch:
        if not COMMIT.fullmatch(revision):
            url = f"{api}/revision/{quote(revision, safe='')}"
            with _listing(name, url, scratch / "revision", MODEL_REMEDY) as listing:
                if not COMMIT.fullmatch(commit := listing["sha"]):
                    raise ValueError("its commit is malformed")
        model = GitTree(name, (f"{HUB}/{name}/resolve/{commit}",), None)
        # Mirrors serve a model's tree, but not all of them serve the listing that data sets use.
        with _listing(name, f"{api}/tree/{commit}", scratch / "tree", MODEL_REMEDY) as tree:
            entries = [entry for entry in tree if entry["type"] == "file"]
            return commit, _files(model, entries, path="path", blob="oid", sha256="oid")


def fetch_dataset(
    source: HubDataset, folder: Path, choose: Callable[[list[str], str], list[str]]
) -> Iterator[tuple[str, Path]]:
    """Each file's path in the repository and on disk.

    `choose` gets the repository's file names and the text of its card, and gives the wanted names.
    """
    (url,) = source.listing_urls
    with _listing(source.name, url, folder / "listing.json", DATASET_REMEDY) as listing:
        if listing["sha"] != source.revision:
            raise ValueError("it is of another revision")
        entries = listing["siblings"]
        files = _files(source, entries, path="rfilename", blob="blobId", sha256="sha256")
    card = ""
    if CARD in files:
        card = fetch_by_hash(files[CARD], folder, DATASET_REMEDY).read_text("utf-8", "replace")
    names = choose(sorted(files), card)
    for name in with_progress(names, len(names), source.name):
        yield name, fetch_by_hash(files[name], folder, DATASET_REMEDY)


@contextmanager
def _listing(name: str, url: str, kept: Path, remedy: str) -> Iterator[Any]:
    """The hub's answer, parsed. The file `kept` is deleted if the block cannot interpret it."""
    fetch(Source(f"The listing of {name}", (url,), None), kept, remedy=remedy)
    try:
        yield json.loads(kept.read_bytes())
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        kept.unlink()
        raise SpoofbenchError(
            f"The hub's listing of {name} does not give each file's hash ({error!r}). It hides "
            f"them if you have no access. {hub.how_to_get_access(url)}."
        ) from None


def _files(
    repository: GitTree, entries: list[dict[str, Any]], *, path: str, blob: str, sha256: str
) -> dict[str, Source]:
    """`path`, `blob` and `sha256` are the keys under which this listing gives those values."""
    files = {}
    for entry in entries:
        # The blob of a large file is only a pointer to it, with the pointer's hash and size.
        large = entry.get("lfs")
        checksum = f"sha256:{large[sha256]}" if large else f"{GIT_BLOB}:{entry[blob]}"
        size = int((large or entry).get("size", 0))
        files[entry[path]] = file_of(repository, entry[path], checksum, size)
    return files
