"""The kinds of file that publishers offer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from spoofbench.base.errors import SpoofbenchError
from spoofbench.corpora.corpus import Source

HUB = "https://huggingface.co"
CARD = "README.md"


class IncompleteCopy(SpoofbenchError):
    """Some file that the corpus needs is in none of its archives or folders."""


@dataclass(frozen=True)
class Archive(Source):
    holds: str = ""
    """A pattern for the names of the members that are used. It finds them in an unpacked copy."""
    also_holds: str = ""
    """A pattern for members that are used too, but do not show that a copy is of this archive."""
    unpacked_bytes: int = 0
    """Given only where that is far more than its own size."""
    protocols: bool = False
    """It holds labels and no audio, so it is fetched and parsed before the other archives."""
    split: str | None = None
    """The one split that needs it, if not all do."""
    prefix: str = ""
    """The folder that the archive is meant to be unpacked into."""
    nested: bool = False
    """Its members include zips, whose members are wanted."""
    earlier_parts: tuple[str, ...] = ()
    """For the last file of an archive in several, the names of the others in order."""
    is_earlier_part: bool = False
    plain: bool = False
    """It is no archive, but the one file that is wanted."""
    unstable: bool = False
    """The host builds it on request, so other bytes may hold the same files."""

    @property
    def used(self) -> str:
        """A pattern for all the members that are used."""
        return "|".join(filter(None, (self.holds, self.also_holds)))

    @property
    def of_split_zip(self) -> bool:
        """`.z01`, `.z02`, ..., `.zip`. Other archives in parts were simply cut into pieces."""
        in_parts = self.is_earlier_part or bool(self.earlier_parts)
        return in_parts and self.name.rpartition(".")[2].startswith("z")


@dataclass(frozen=True)
class GitTree(Archive):
    """The files of one commit that match `holds`. `urls` are folders that their paths follow."""

    listing_urls: tuple[str, ...] = ()
    known_file: str = ""
    """One of the files, by which an address can be tried."""
    is_checked_when_read: bool = False
    """Whether its checksum is of the files themselves, and so covers a user's copy too."""


@dataclass(frozen=True)
class HubDataset(GitTree):
    """One split of a data set on the Hugging Face hub. The corpus chooses its files."""

    revision: str = ""


def in_parts(
    names: Sequence[str], urls: Callable[[str], tuple[str, ...]], holds: str
) -> list[Archive]:
    """The files of one archive, in the order in which they are read. None has a checksum."""
    *earlier, last = (Archive(name, urls(name), None, holds=holds) for name in names)
    return [
        *(replace(part, is_earlier_part=True) for part in earlier),
        replace(last, earlier_parts=tuple(names[:-1])),
    ]


def split_zip_names(stem: str, earlier_parts: int) -> list[str]:
    return [*(f"{stem}.z{n:02d}" for n in range(1, earlier_parts + 1)), f"{stem}.zip"]


def zenodo(record: int, name: str) -> tuple[str, ...]:
    return (
        f"https://zenodo.org/records/{record}/files/{name}?download=1",
        f"https://zenodo.org/api/records/{record}/files/{name}/content",
    )


def openslr(resource: int, name: str) -> tuple[str, ...]:
    hosts = ("www.openslr.org", "openslr.trmal.net", "openslr.elda.org")
    return tuple(f"https://{host}/resources/{resource}/{name}" for host in hosts)
