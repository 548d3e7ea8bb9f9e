"""`kind: parquet`: its settings, its sources on the hub, and how each clip is loaded."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import Field, PositiveInt, model_validator

from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.limits import MAX_FILE_BYTES
from spoofbench.base.registry import SPEECH
from spoofbench.base.settings import SPLITS, PathText, Split, Splits, Words
from spoofbench.corpora.corpus import CREDIT_KEYS, About, Listing, Source
from spoofbench.corpora.parquet import leaderboard
from spoofbench.corpora.parquet.layout import OWN_FILE, choose_files, partition_of
from spoofbench.corpora.records import Records, Survey, merged
from spoofbench.corpora.sources import HUB, HubDataset

if TYPE_CHECKING:
    from spoofbench.audio.recording import Recording

Row = Mapping[str, Any]
ASSUMED_CLIPS = 20_000


class Parquet(Records):
    about: ClassVar[About] = About("Audio in Parquet files", "See the data set's card", "")
    locations = frozenset({"path", "root", "clips"})

    path: PathText | None = Field(
        None, min_length=1, description="A folder of Parquet or Arrow files, or one file."
    )
    root: PathText | None = Field(
        None, description="Where rows give only a path: the folder that those paths start from."
    )
    repo: str | None = Field(
        None, description="In place of `path`: a data set on the Hugging Face hub, as `owner/name`."
    )
    revision: str | None = Field(None, description="Beside `repo`: a commit, as 40 hex digits.")
    subset: str | None = Field(
        None, description="One of the `configs` in its README.md. Default: the default one."
    )
    files: dict[Split, Words] | Words = Field(
        [], description="Patterns for the files to use, or for each split's: `{test: data/eval-*}`."
    )
    splits: Splits | None = Field(
        None, min_length=1, description="Default: all in a folder; of a `repo`, only `test`."
    )
    clips: PositiveInt | None = Field(
        None, description="Beside `repo`: about how many a split has, for shards and estimates."
    )

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if (self.path is None) == (self.repo is None):
            raise ValueError("give either 'path', or 'repo' with 'revision'.")
        if self.files and self.subset:
            raise ValueError("give 'files' or 'subset', not both.")
        if self.repo is None:
            if self.revision or self.clips:
                raise ValueError("'revision' and 'clips' apply only beside 'repo'. Remove them.")
            return self
        if self.root:
            raise ValueError("'root' applies only beside 'path'. Remove it.")
        if self.columns.get("split"):
            raise ValueError(
                "on the hub only files decide the splits. Download the data set and give its "
                "'path', or choose rows with 'where' and set 'columns: {split: false}'."
            )
        if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", self.repo, re.ASCII):
            raise ValueError(f"'repo' is written as owner/name, not as '{self.repo}'.")
        if not re.fullmatch("[0-9a-f]{40}", self.revision or ""):
            known = leaderboard.repacked(self.repo)
            raise ValueError(
                "'revision' must be a commit's 40 hex digits, since a branch or a tag can move. "
                f"Copy one from {HUB}/datasets/{self.repo}/commits/main"
                + (f", or take the one on record: {known.revision}." if known else ".")
            )
        return self

    @property
    def user_owned(self) -> bool:  # type: ignore[override]
        return self.repo is None

    @property
    def credit(self) -> About:
        """A data set on the hub is called by its name, and a known copy credits the original."""
        about = replace(self.about, title=self.repo or self.about.title)
        if (known := leaderboard.repacked(self.repo)) and known.kind:
            about = SPEECH.load(known.kind).about
            about = replace(about, title=f"{about.title} (a third party's copy, {self.repo})")
        return replace(about, **self.model_dump(include=CREDIT_KEYS, exclude_none=True))

    def expected_clips(self) -> dict[str, int]:
        if self.repo is None:
            return {}
        known = leaderboard.repacked(self.repo)
        chosen = self.splits or (self.files if isinstance(self.files, dict) else None) or ["test"]
        count = self.clips or (known.clips if known else ASSUMED_CLIPS)
        return {split: count for split in SPLITS if split in chosen}

    def sources(self) -> list[Source]:
        known = leaderboard.repacked(self.repo)
        return [
            HubDataset(
                f"{self.repo}.{split}".replace("/", "--"),
                (f"{HUB}/datasets/{self.repo}/resolve/{self.revision}",),
                f"git:{self.revision}",
                known.size_bytes if known else 0,
                split=split,
                listing_urls=(
                    f"{HUB}/api/datasets/{self.repo}/revision/{self.revision}?blobs=true",
                ),
                # Every repository has this file, and unlike the card it is gated with the data.
                known_file=".gitattributes",
                revision=str(self.revision),
            )
            for split in self.expected_clips()
        ]

    def source(self, name: str) -> Any:
        return next(source for source in self.sources() if source.name == name)

    def resource(self, source: Source) -> str:
        chosen = f"{source.checksum} {self.subset} {self.as_json()['files']}"
        return f"{self.kind}/{source.name}.{seeds.digest(chosen)[:8]}"

    def files_of(self, split: str | None, names: list[str], card: str) -> list[str]:
        """The repository's files that belong to this split."""
        splits = choose_files(self.repo, names, card, self.files, self.subset)
        self._check_has([split], splits)
        return [name for name in splits if (splits[name] or "test") == split]

    def _check_has(self, wanted: Sequence[str | None], files: Mapping[str, str | None]) -> None:
        present = sorted({split or "test" for split in files.values()})
        if absent := [split for split in wanted if split not in present]:
            split = absent[0]
            raise SpoofbenchError(
                f"{self.repo or self.path} has no {split} split, only {examples(present)}. Set "
                f"'splits', or choose its files, as in 'files: {{{split}: {next(iter(files))}}}'."
            )

    def check_file(self, name: str, path: Path) -> None:
        """List the first downloaded file, so that wrong settings stop the download early."""
        from spoofbench.corpora.parquet.listing import Shard, list_shards

        shard = Shard(f"{self.repo}/{name}", str(path), "test", partition_of(name))
        list_shards(self.resolved(), [shard])

    def inference_matters(self) -> bool:
        # Planning contacts no server, so the columns of a data set on the hub are not known.
        return not leaderboard.repacked(self.repo) if self.repo else super().inference_matters()

    def surveys(self) -> Iterator[tuple[str | None, Survey]]:
        from spoofbench.corpora.parquet.listing import local_shards
        from spoofbench.corpora.parquet.reading import survey

        shards = [s for s in local_shards(self) if s.split in (None, *(self.splits or SPLITS))]
        for split in dict.fromkeys(shard.split for shard in shards):
            own = [each for each in shards if each.split == split]
            of_folders = ({key: {value}} for s in own for key, value in s.partition.items())
            yield split, merged([*of_folders, *(survey(Path(each.file)) for each in own)])

    def list_clips(self, members: Sequence[Path]) -> Listing:
        from spoofbench.corpora.parquet import listing

        if self.repo:
            splits = dict(zip(self.expected_clips(), members, strict=True))
            shards = listing.downloaded_shards(self.repo, splits)
            return listing.list_shards(self.resolved(), shards)
        shards = listing.local_shards(self)
        if self.columns.get("split") or not any(shard.split for shard in shards):
            found = listing.list_shards(self, shards)
            chosen = found.clips["split"].isin(self.splits or SPLITS)
            return replace(found, clips=found.clips[chosen])
        self._check_has(self.splits or [], {shard.name: shard.split for shard in shards})
        return listing.list_shards(self, [s for s in shards if s.split in (self.splits or SPLITS)])

    def prefetch(self, clips: Iterator[Row]) -> Iterator[Row]:
        """Clips come in the order of their ids, and one can be read only with its row group.

        So each group is read once, and the wanted clips wait in a temporary file.
        """
        from spoofbench.corpora.parquet.reading import audio_of

        listed, wanted = list(clips), defaultdict(set)
        for clip in (clip for clip in listed if clip["_row"] != OWN_FILE):
            wanted[clip["_file"]].add(int(clip["_row"]))
        with tempfile.TemporaryFile() as waiting:
            places = {
                (file, row): (waiting.tell(), waiting.write(data))
                for file, rows in wanted.items()
                for row, data in audio_of(Path(file), self.audio_column, rows)
            }
            for clip in listed:
                offset, size = places.get((clip["_file"], int(clip["_row"])), (0, 0))
                waiting.seek(offset)
                yield {**clip, "_bytes": waiting.read(size)}

    def load(self, clip: Row, max_seconds: float) -> "Recording":
        from spoofbench.audio.decode import decode
        from spoofbench.audio.recording import UnreadableAudio

        is_table = str(clip["_file"]).lower().endswith((".parquet", ".arrow")) or bool(self.repo)
        if clip.get("_row", 0 if is_table else OWN_FILE) == OWN_FILE:
            return super().load(clip, max_seconds)
        if "_bytes" not in clip:
            # Estimates give only a file and no row, so its first clip is used as a sample.
            (clip,) = self.prefetch(iter([{"_row": 0, **clip}]))
        if not clip["_bytes"]:
            raise UnreadableAudio(
                "its row holds no audio, and names no file that is there; if it gives a path, set "
                "the corpus's 'root' to the folder that the path starts from"
            )
        if len(clip["_bytes"]) > MAX_FILE_BYTES:
            raise UnreadableAudio(f"the file is over the limit of {MAX_FILE_BYTES:,} bytes")
        return decode(clip["_bytes"], max_seconds, self.channel)
