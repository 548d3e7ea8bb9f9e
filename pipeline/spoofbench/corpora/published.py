"""What published corpora share: where their files come from, and checks on what they list."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Self, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from spoofbench.base.errors import examples, suggest
from spoofbench.base.schema import BONAFIDE, LABELS, SPOOF, UNKNOWN
from spoofbench.base.settings import SPLITS, PathText, Settings, Splits, as_list
from spoofbench.corpora.corpus import BankCorpus, Corpus, Listing, Source
from spoofbench.corpora.download.checksums import parse_checksum
from spoofbench.corpora.sources import Archive, GitTree, IncompleteCopy

if TYPE_CHECKING:
    import pandas as pd

    from spoofbench.corpora.members import Members

# For the adapters' annotations. Reading a config must not import pandas.
Frame: TypeAlias = "pd.DataFrame"
Column: TypeAlias = "pd.Series"
Files: TypeAlias = "Members"


def _check_url(url: str) -> str:
    if not re.match(r"https?://[^/\s]", url, re.IGNORECASE):
        raise ValueError(f"'{url}' is no http or https address. For a file on disk, set 'path'.")
    return url


Urls = Annotated[list[Annotated[str, AfterValidator(_check_url)]], BeforeValidator(as_list)]
# For a list in which order and repeats mean nothing.
AS_SET = AfterValidator(lambda values: sorted(set(values)))


def labels_of(systems: Column, real: str) -> dict[str, Column]:
    """The columns `label` and `attack`, from each clip's folder. `real` holds the real speech."""
    labels = (systems == real).map({True: BONAFIDE, False: SPOOF})
    return {"label": labels, "attack": systems.replace(real, UNKNOWN)}


def by_label(counts: Mapping[str, tuple[int, int]]) -> dict[str, int]:
    """Pairs of bona fide and spoof counts, under keys such as `test spoof`."""
    return {
        f"{part} {label}": count
        for part, pair in counts.items()
        for label, count in zip(LABELS, pair, strict=True)
    }


class Download(Settings):
    url: Urls = Field([], description="Addresses to try in order, in place of the built-in ones.")
    checksum: Annotated[str, AfterValidator(parse_checksum)] | None = Field(
        None, description="In place of the built-in one, such as `md5:...` or `sha256:...`."
    )


class Published(Corpus):
    """An adapter lists its `archives`, and turns their members into rows in `read`."""

    archives: ClassVar[tuple[Archive, ...]]
    """Every file that a config can name."""
    rounded_splits: ClassVar[tuple[str, ...]] = ()
    """The splits whose number of clips is known only roughly."""
    download_caveat: ClassVar[str] = ""
    """What the report says of the copy at the built-in addresses."""
    only_from_disk: ClassVar[str] = ""
    """For a corpus that cannot be downloaded: the message that says how to get it."""
    locations = frozenset({"path", "mirror", "downloads", "download_missing"})

    path: PathText | None = Field(
        None, min_length=1, description="A copy on disk, as archives or unpacked."
    )
    download_missing: bool = Field(False, description="Download the files that `path` lacks.")
    mirror: Urls = Field(
        [], description="Folders on the web with every file by name, in place of the publisher."
    )
    downloads: dict[str, Download] = Field(
        {}, description="Another `url` or `checksum` for a file, by its name."
    )

    @model_validator(mode="after")
    def _check_addresses(self) -> Self:
        if self.only_from_disk and (self.path is None or self.mirror or self.downloads):
            raise ValueError(self.only_from_disk)
        known = [archive.name for archive in self.archives]
        for name in self.downloads:
            if name not in known:
                raise ValueError(f"downloads: there is no file '{name}'. {suggest(name, known)}")
        return self

    @property
    def has_unchecked_address(self) -> bool:
        """Whether the config gives addresses, and some file has no checksum."""
        is_elsewhere = self.mirror or any(each.url for each in self.downloads.values())
        return bool(is_elsewhere) and None in self.checksums().values()

    def caveats(self) -> list[str]:
        if self.path and not self.download_missing:
            return []
        if self.has_unchecked_address:
            return [
                "Files came from addresses that the config gives, and no checksum shows that they "
                "are the publisher's."
            ]
        return [self.download_caveat] if self.download_caveat else []

    def needs(self, archive: Archive) -> bool:
        return archive.split is None or archive.split in self.expected_clips()

    def copy_of(self, archive: Archive) -> str | None:
        """The path that the config gives for a local copy of this archive."""
        return self.path

    def read(self, members: Files) -> Frame:
        """The clips. What the user should know goes into `members.notes`."""
        raise NotImplementedError

    def check_protocols(self, members: Files) -> None:
        """Parse what the archives marked `protocols` hold. No audio has been fetched yet."""

    def copy_lacks(self, archive: Archive, folder: str, protocols: Sequence[Path]) -> bool:
        """Whether the files unpacked in `folder` leave out any that this archive may hold.

        `protocols` are the member tables of the archives that hold only labels.
        """
        from spoofbench.corpora.members import Members

        used = "|".join(each.used for each in self.archives)
        members = Members(self.kind, protocols, (folder, used))
        try:
            if archive.protocols:
                self.check_protocols(members)
                return False
            self.narrowed_to(archive).read(members)
        except IncompleteCopy:
            if not members.lacking:
                return True
        return bool(members.lacking) and self.holds_any(archive, members.lacking, members)

    def narrowed_to(self, archive: Archive) -> Self:
        """A copy without the clips that are surely in other archives, as far as settings allow."""
        return self.model_copy(update={"splits": [archive.split]}) if archive.split else self

    def holds_any(self, archive: Archive, ids: list[str], members: Files) -> bool:
        """Whether any of these clips may be in this archive."""
        return True

    def sources(self) -> list[Source]:
        return [self.overridden(archive) for archive in self.archives if self.needs(archive)]

    def source(self, name: str) -> Archive:
        return self.overridden({archive.name: archive for archive in self.archives}[name])

    def overridden(self, archive: Archive) -> Archive:
        given = self.downloads.get(archive.name) or Download()
        mirrored = [f"{base.rstrip('/')}/{archive.name}" for base in self.mirror]
        return replace(
            archive,
            urls=tuple(given.url or mirrored or archive.urls),
            checksum=given.checksum or archive.checksum,
            unstable=archive.unstable and not given.checksum,
        )

    def list_clips(self, members: Sequence[Path]) -> Listing:
        from spoofbench.corpora.members import Members

        found = Members(self.kind, members)
        if replaced := self._replaced_files():
            found.notes.append(
                f"The config gives its own checksum for {examples(replaced)}, so this may not be "
                "the published data."
            )
        clips = self.read(found)
        order = [column for column in ("split", "id") if column in clips]
        notes = [f"{self.about.title}: {note}" for note in found.notes]
        return Listing(clips.sort_values(order, ignore_index=True), notes)

    def _replaced_files(self) -> list[str]:
        return [
            archive.name
            for archive in self.archives
            if self.needs(archive)
            and archive.checksum not in (None, self.overridden(archive).checksum)
        ]

    def compare_counts(
        self,
        members: Files,
        found: Column,
        published: Mapping[str, int],
        max_missing: int | None = None,
    ) -> None:
        """Warn if counts differ from `published`, except for replaced files under half the size.

        A corpus without a protocol gives `max_missing`, as only its counts show a missing file.
        """
        if self._replaced_files() and len(found) < sum(published.values()) / 2:
            return
        counts = found.value_counts()
        differences = [
            f"{what} {counts.get(what, 0):,} (published: {count:,})"
            for what, count in published.items()
            if counts.get(what, 0) != count
        ]
        missing = sum(max(count - counts.get(what, 0), 0) for what, count in published.items())
        if missing > (max_missing or 0):
            members.lacking = differences
        if max_missing is not None and missing > max_missing:
            raise IncompleteCopy(
                f"{self.kind}: {missing:,} clips are missing: {examples(differences, 10)}. "
                f"Complete the copy, or set 'max_missing: {missing}' on the corpus to go on."
            )
        if differences:
            members.notes.append(
                f"Warning: counts differ from the published ones: {examples(differences, 10)}."
            )


class PublishedSpeech(Published):
    """With a protocol per split, an adapter needs only `read_split` and `audio_pattern`."""

    language: ClassVar[str]
    label_counts: ClassVar[Mapping[str, tuple[int, int]]] = {}
    """Bona fide and spoof clips per split, as published. Default: `arena`'s, as the test split."""

    splits: Splits | None = Field(
        None, min_length=1, description="The splits to use and to download. Default: all."
    )
    max_missing: int = Field(
        0, ge=0, description="This many listed clips may lack audio. They are left out and named."
    )

    @model_validator(mode="after")
    def _check_splits(self) -> Self:
        offered = self.split_sizes()
        if absent := [split for split in self.splits or [] if split not in offered]:
            raise ValueError(
                f"splits: with these settings there is no {absent[0]} split, only "
                f"{examples(offered)}."
            )
        return self

    def read_split(self, members: Files, split: str) -> Frame:
        """One split's protocol, for a corpus that has a file for each."""
        raise NotImplementedError

    def read_splits(self, members: Files) -> Frame:
        import pandas as pd

        protocols = [
            self.read_split(members, split).assign(split=split) for split in self.expected_clips()
        ]
        return pd.concat(protocols, ignore_index=True)

    def audio_pattern(self) -> str:
        """A pattern for the audio of the chosen splits. Its group `key` is a clip's id."""
        raise NotImplementedError

    def read(self, members: Files) -> Frame:
        clips = self.read_splits(members).assign(language=self.language)
        self.compare_labels(members, clips)
        return members.join(clips, self.audio_pattern(), self.max_missing)

    def check_protocols(self, members: Files) -> None:
        self.read_splits(members)

    def known_counts(self) -> Mapping[str, tuple[int, int]]:
        """`label_counts`. A corpus overrides this if its settings change the counts."""
        if self.label_counts or not self.arena:
            return self.label_counts
        return {"test": (self.arena.bonafide, self.arena.spoof)}

    def expected_bonafide(self) -> dict[str, int]:
        return {split: bonafide for split, (bonafide, _) in self.known_counts().items()}

    def split_sizes(self) -> dict[str, int]:
        """About how many clips each split has, before `splits` chooses among them."""
        return {split: sum(counts) for split, counts in self.known_counts().items()}

    def expected_clips(self) -> dict[str, int]:
        sizes = self.split_sizes()
        chosen = self.splits or SPLITS
        return {split: sizes[split] for split in SPLITS if split in sizes and split in chosen}

    def compare_labels(self, members: Files, clips: Frame, max_missing: int | None = None) -> None:
        chosen = self.expected_clips()
        counts = {split: pair for split, pair in self.known_counts().items() if split in chosen}
        found = clips["split"] + " " + clips["label"]
        self.compare_counts(members, found, by_label(counts), max_missing)

    def list_clips(self, members: Sequence[Path]) -> Listing:
        listing = super().list_clips(members)
        if "spans" in listing.clips:
            for split, labels in listing.clips.groupby("split")["label"]:
                if labels.nunique() == 1:
                    listing.notes.append(
                        f"{self.about.title}: Every clip of the {split} split is {labels.iloc[0]}, "
                        "so it has no utterance EER or AUC."
                    )
        return listing


class OnGitHub(Published):
    """A corpus whose one archive is a `GitTree`. The repository and commit give its URLs."""

    locations = Published.locations | {"listing_url"}

    listing_url: Urls = Field(
        [], description="The commit's recursive git tree, as JSON, in place of GitHub's."
    )

    def at_commit(self, tree: Archive, repository: str, commit: str) -> Archive:
        assert isinstance(tree, GitTree)
        files = f"https://raw.githubusercontent.com/{repository}/{commit}"
        listing = f"https://api.github.com/repos/{repository}/git/trees/{commit}?recursive=1"
        mirrored = [f"{base.rstrip('/')}/{tree.name}/tree.json" for base in self.mirror]
        listings = tuple(self.listing_url or mirrored or [listing])
        return super().overridden(replace(tree, urls=(files,), listing_urls=listings))


class PublishedBank(Published, BankCorpus):
    pass
