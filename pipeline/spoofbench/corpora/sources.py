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
    """A pattern for other used members. Finding one does not identify a copy of this archive."""
    unpacked_bytes: int = 0
    """The size when unpacked. It is given only where that is far more than `size_bytes`."""
    protocols: bool = False
    """Whether it holds only labels. If so, it is fetched and parsed before the other archives."""
    split: str | None = None
    """The one split that needs it, if not all do."""
    prefix: str = ""
    """The folder that the archive is meant to be unpacked into."""
    nested: bool = False
    """Whether it contains zips whose own members are needed."""
    earlier_parts: tuple[str, ...] = ()
    """For the last part of a multi-part archive: the names of the other parts, in order."""
    is_earlier_part: bool = False
    plain: bool = False
    """Whether it is the needed file itself, and not an archive."""
    unstable: bool = False
    """Whether the host builds it on request, so its bytes may change while its files do not."""

    @property
    def used(self) -> str:
        """A pattern for all the members that are used."""
        return "|".join(filter(None, (self.holds, self.also_holds)))

    @property
    def of_split_zip(self) -> bool:
        """Whether it is part of a split zip (`.z01`, ..., `.zip`), not of a file cut in pieces."""
        in_parts = self.is_earlier_part or bool(self.earlier_parts)
        return in_parts and self.name.rpartition(".")[2].startswith("z")


@dataclass(frozen=True)
class GitTree(Archive):
    """The files of one commit that match `holds`. A file's path is appended to each of `urls`."""

    listing_urls: tuple[str, ...] = ()
    known_file: str = ""
    """The path of one file, which is requested to test whether an address works."""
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
