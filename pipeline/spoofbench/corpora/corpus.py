"""The base classes of corpora: settings, sources, and methods to list and load clips."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field

from spoofbench.base import seeds
from spoofbench.base.settings import Settings, Words
from spoofbench.store import layout

if TYPE_CHECKING:
    import pandas as pd

    from spoofbench.audio.recording import Recording

CREDIT_KEYS = {"title", "licence", "citation"}


@dataclass(frozen=True)
class About:
    title: str
    licence: str
    citation: str
    synthetic: bool = False
    may_share: bool = True
    """Whether the licence allows sharing audio that was made from the corpus."""


class ArenaSet(NamedTuple):
    """The clips of a corpus that Speech DF Arena scores."""

    name: str
    bonafide: int
    spoof: int
    converts_to_wav: bool = False


class Repacked(NamedTuple):
    """A third party's Parquet copy of a corpus. See `parquet.leaderboard`."""

    name: str
    clips: int
    revision: str
    size_bytes: int = 0
    kind: str = ""
    """The corpus kind that reads the publisher's own files. `leaderboard.repacked` sets it."""


@dataclass(frozen=True)
class Source:
    """One file to download, with the config's overrides applied."""

    name: str
    urls: tuple[str, ...]
    checksum: str | None
    """Written as `algorithm:hex`."""
    size_bytes: int = 0
    """Approximate size. A download stops far above it or, if it is 0 (unknown), at a limit."""


@dataclass
class Listing:
    """One row per clip.

    Speech has `id` and `split`, then any of `label`, `speaker`, `attack`, `language` and further
    text columns. `spans` holds a partly fake clip's (start, end, is fake) triples, in seconds, as
    JSON. Noise has `id`, `category` and, where the corpus divides it officially, `pool`.
    `_file`, `_offset`, `_size` and `_deflated` say where the bytes are: see `locations`.
    """

    clips: "pd.DataFrame"
    notes: list[str] = field(default_factory=list)
    """What the user should know, such as files that were ignored. Shown in the log and report."""


class Corpus(Settings):
    about: ClassVar[About]
    user_owned: ClassVar[bool] = False
    """Whether the files may change between runs. If so, they are scanned before each run."""
    locations: ClassVar[frozenset[str]] = frozenset({"path"})
    """Keys that say where the data is, not what it is. They stay out of the lock."""
    typical_seconds: ClassVar[float] = 4.0
    """Mean length of a clip, for estimates."""
    arena: ClassVar[ArenaSet | None] = None
    repacked: ClassVar[Repacked | None] = None
    shares_recordings: ClassVar[tuple[str, str | None] | None] = None
    """The corpus that its recordings come from, and their split there (None: the same split)."""
    speech_from: ClassVar[tuple[str, ...]] = ()
    """Further corpora that some of its real speech is taken from."""

    kind: str
    where: dict[str, Words] = Field(
        {},
        description="Keep rows with these values in these columns. A column that describes only "
        "spoofs, such as `attack`, keeps the bona fide rows too.",
    )

    @property
    def portable(self) -> bool:
        return True

    @property
    def credit(self) -> About:
        """`about`, with any title, licence and citation that the config gives."""
        return self.about

    def caveats(self) -> list[str]:
        """Warnings for the report that the audio may differ from the publisher's."""
        return []

    def unlocked_keys(self) -> set[str]:
        """The config keys that do not affect any clip, and so stay out of the lock."""
        return set(self.locations)

    def sources(self) -> list[Source]:
        return []

    def expected_clips(self) -> dict[str, int]:
        """The approximate number of clips per split, for a corpus that is not `user_owned`."""
        return {}

    def expected_bonafide(self) -> dict[str, int]:
        """How many of `expected_clips` are bona fide, for the splits where that is known."""
        return {}

    def list_clips(self, members: Sequence[Path]) -> Listing:
        """List the clips, given each source's member table. The caller applies `where`."""
        raise NotImplementedError

    def prefetch(self, clips: Iterator[Mapping[str, Any]]) -> Iterator[Mapping[str, Any]]:
        """The rows for `load`, with any data added that is cheaper to read in bulk."""
        return clips

    def load(self, clip: Mapping[str, Any], max_seconds: float) -> "Recording":
        """Decode one row of the listing. Raises `UnreadableAudio`."""
        from spoofbench.corpora.locations import load_recording

        return load_recording(clip, max_seconds)

    def resolved(self) -> Self:
        """A copy with the settings filled in that depend on the corpus's files, for the lock."""
        return self

    def identity(self) -> dict[str, Any]:
        """The settings that decide which clips these are, wherever they are kept."""
        return self.model_dump(mode="json", exclude=self.unlocked_keys())

    def checksums(self) -> dict[str, str | None]:
        return {source.name: source.checksum for source in self.sources()}

    def resource(self, source: Source) -> str:
        """The source's name under `resources/`, shared by benchmarks that mean the same file."""
        variant = seeds.digest(source.checksum or source.urls, self.as_json().get("path"))[:8]
        return f"{self.kind}/{source.name}.{variant}"

    def member_tables(self, sources: Sequence[Source] | None = None) -> list[Path]:
        """The paths of the member tables of `sources`. Default: all of the corpus's sources."""
        chosen = self.sources() if sources is None else sources
        return [layout.members(self.resource(source)) for source in chosen]


class OwnFiles(Corpus):
    """A user's own recordings, which may have several channels."""

    user_owned: ClassVar[bool] = True
    overrun_seconds: ClassVar[float] = 0.0
    """How far the format's own tool lets a stretch end after its file, if beyond our tolerance."""

    channel: int | None = Field(
        None, ge=0, description="Take this channel alone, counted from 0. Default: their average."
    )
    title: str | None = Field(None, description="Its name in the report.")
    licence: str | None = Field(None, description="For the report, such as `CC BY 4.0`.")
    citation: str | None = Field(None, description="For the report and its methods paragraph.")

    @property
    def credit(self) -> About:
        return replace(self.about, **self.model_dump(include=CREDIT_KEYS, exclude_none=True))

    def unlocked_keys(self) -> set[str]:
        return {*self.locations, *CREDIT_KEYS}

    def load(self, clip: Mapping[str, Any], max_seconds: float) -> "Recording":
        from spoofbench.corpora.locations import load_recording

        return load_recording(clip, max_seconds, self.channel, self.overrun_seconds)


class BankCorpus(Corpus):
    """A corpus of noise or of impulse responses."""

    undivided: ClassVar[bool] = False
    """Whether the corpus is known to have no training and test pools of its own."""

    categories: Words = Field([], description="Keep only these categories. Default: all.")
    normalise: bool = Field(
        True,
        description="Scale a recording to full scale where storing it in 16 bits would round it. "
        "`false` rounds it as it is, which wears away faint ones.",
    )
    divide: Literal["official", "auto", "hash", "shared"] = Field(
        "official",
        description="How test and training recordings are kept apart. `official`: by the corpus's "
        "own division, or a folder's subfolders `train`, `dev` and `test`; else in halves by "
        "content hash. `auto`: the same, but with no halving in a benchmark that has no training "
        "split. `hash`: always in halves. `shared`: not at all, so no model may train on it.",
    )

    def keeps(self, category: str) -> bool:
        return not self.categories or category.lower() in map(str.lower, self.categories)
