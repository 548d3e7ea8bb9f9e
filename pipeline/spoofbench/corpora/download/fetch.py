"""Download a file from the first of its URLs that gives the right bytes."""

from pathlib import Path

from spoofbench.base.errors import SpoofbenchError, notify
from spoofbench.corpora.corpus import Source
from spoofbench.corpora.download.checksums import checksum_of

REMEDY = (
    "Run again to resume. Or give another address under the corpus's 'downloads' or 'mirror', "
    "or fetch the file yourself and set 'path'."
)


def fetch(source: Source, target: Path, rejected: Path | None = None, remedy: str = REMEDY) -> str:
    """Download a source and return its checksum. The file is named `target` only once verified.

    A download with another checksum is kept as `rejected`, so that correcting the checksum in the
    config does not cost a second download.
    """
    # Every plan imports this module, and few need `requests`.
    from spoofbench.corpora.download.transfer import Unavailable, shown

    target.parent.mkdir(parents=True, exist_ok=True)
    if target.is_file():
        found = checksum_of(target, source.checksum)
        if source.checksum in (found, None):
            return found
        notify(f"{target} no longer has its checksum, so it is fetched again.")
        target.unlink()
    if rejected and rejected.is_file():
        found = checksum_of(rejected, source.checksum)
        if found == source.checksum:
            rejected.replace(target)
            return found
    partial = target.with_name(f"{target.name}.part")
    failures = []
    for url in source.urls:
        try:
            found = _download(url, source, partial, rejected)
        except Unavailable as reason:
            failures.append(f"{shown(url)}: {reason}.")
        else:
            partial.replace(target)
            return found
    raise SpoofbenchError("\n  ".join([f"{source.name} was not downloaded.", *failures, remedy]))


def _download(url: str, source: Source, partial: Path, rejected: Path | None) -> str:
    from spoofbench.corpora.download.transfer import Unavailable, transfer

    resumed = transfer(url, partial, source.name, source.size_bytes)
    found = checksum_of(partial, source.checksum)
    if source.checksum not in (found, None) and resumed:
        notify(f"{source.name}: the resumed file has the wrong checksum. Starting it afresh.")
        partial.unlink()
        transfer(url, partial, source.name, source.size_bytes)
        found = checksum_of(partial, source.checksum)
    if source.checksum in (found, None):
        return found
    reason = f"its {partial.stat().st_size:,} bytes have checksum {found}, not {source.checksum}"
    if not rejected:
        partial.unlink()
        raise Unavailable(reason)
    partial.replace(rejected)
    raise Unavailable(
        f"{reason}. They are kept as {rejected}; if you trust them, set that 'checksum' under "
        f"'downloads: {source.name}'"
    )
