"""The kinds of file that publishers offer."""

from dataclasses import dataclass

from spoofbench.corpora.corpus import Source


@dataclass(frozen=True)
class Archive(Source):
    holds: str = ""
    """A pattern for the names of the members that are used. It finds them in an unpacked copy."""
    also_holds: str = ""
    """A pattern for members that are used too, but do not show that a copy is of this archive."""
    protocols: bool = False
    """It holds labels and no audio, so it is fetched and parsed before the other archives."""
    split: str | None = None
    """The one split that needs it, if not all do."""
    prefix: str = ""
    """The folder that the archive is meant to be unpacked into."""
    nested: bool = False
    """Its members include zips, whose members are wanted."""
    earlier_parts: tuple[str, ...] = ()
    """For the `.zip` of a split zip, the names of `.z01` and so on."""
    is_earlier_part: bool = False
    unstable: bool = False
    """The host builds it on request, so other bytes may hold the same files."""


@dataclass(frozen=True)
class GitTree(Archive):
    """The files of one commit that match `holds`. `urls` are folders that their paths follow."""

    listing_urls: tuple[str, ...] = ()
    known_file: str = ""
    """One of the files, by which an address can be tried."""


def zenodo(record: int, name: str) -> tuple[str, ...]:
    return (
        f"https://zenodo.org/records/{record}/files/{name}?download=1",
        f"https://zenodo.org/api/records/{record}/files/{name}/content",
    )


def openslr(resource: int, name: str) -> tuple[str, ...]:
    hosts = ("www.openslr.org", "openslr.trmal.net", "openslr.elda.org")
    return tuple(f"https://{host}/resources/{resource}/{name}" for host in hosts)
