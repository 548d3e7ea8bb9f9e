"""The clips of a corpus's Parquet files: ids, labels, splits and the other columns."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import BONAFIDE, LABELS, SPOOF, label_of
from spoofbench.base.settings import SPLITS, path_of
from spoofbench.corpora.corpus import Listing
from spoofbench.corpora.files import without_suffix
from spoofbench.corpora.locations import whole_files
from spoofbench.corpora.members import Members
from spoofbench.corpora.parquet import leaderboard
from spoofbench.corpora.parquet.layout import (
    OWN_FILE,
    check_no_shard_lacks,
    choose_files,
    partition_of,
)
from spoofbench.corpora.parquet.reading import Described, describe
from spoofbench.corpora.records import Columns, check_ids
from spoofbench.corpora.sources import CARD
from spoofbench.corpora.table_paths import locate_from_above
from spoofbench.store.contents import walk
from spoofbench.store.table_names import PATH_NAMES, ids_of_cells, ids_of_paths, named

if TYPE_CHECKING:
    from spoofbench.corpora.parquet.corpus import Parquet

NAME_FIELDS = (*PATH_NAMES[:-1], "audio_name")


class Shard(NamedTuple):
    name: str
    """The file's name, as messages show it."""
    file: str
    split: str | None
    partition: Mapping[str, str] = {}


def local_shards(corpus: "Parquet") -> list[Shard]:
    root = path_of(str(corpus.path))
    if not root.exists():
        raise SpoofbenchError(
            f"{root} does not exist. Check 'path'; a relative one starts from {Path.cwd()}. For a "
            "data set on the hub, give 'repo' and 'revision'."
        )
    folder, names = (root, list(walk(root))) if root.is_dir() else (root.parent, [root.name])
    card = (folder / CARD).read_text(encoding="utf-8", errors="replace") if CARD in names else ""
    splits = choose_files(root, names, card, corpus.files, corpus.subset)
    if root.is_dir() and not corpus.files:
        used = (None, *(corpus.splits or SPLITS))
        check_no_shard_lacks(root, (name for name in splits if splits[name] in used))
    return [
        Shard(f"{folder}/{name}", f"{folder}/{name}", splits[name], partition_of(name))
        for name in splits
    ]


def downloaded_shards(repo: str, members: Mapping[str, Path]) -> list[Shard]:
    """`members` has each split's member table."""
    return [
        Shard(f"{repo}/{name}", file, split, partition_of(name))
        for split, table in members.items()
        for name, file in Members(repo, [table]).find("(?P<key>.+)")["_file"].items()
    ]


def list_shards(corpus: "Parquet", shards: Sequence[Shard]) -> Listing:
    source, notes = corpus.repo or Path(str(corpus.path)).name, list[str]()
    parts = []
    for shard in shards:
        described = describe(Path(shard.file), corpus.audio_column, shard.name, notes)
        if count := len(described.audio_names):
            fields = _with_class_names(corpus, shard, described, notes)
            located: dict[str, Any] = {
                **{"_shard": shard.name, "_file": shard.file, "_split": shard.split or ""},
                **{"_row": range(count), "_number": range(count), "_name": described.audio_names},
            }
            if described.outside:
                located |= _files_outside(corpus, shard, described)
            parts.append((pd.DataFrame(fields, range(count), dtype="str"), pd.DataFrame(located)))
    if not parts:
        raise SpoofbenchError(f"{source} has no rows. Check 'path' and 'files'.")
    table, rows = (pd.concat(frames, ignore_index=True) for frames in zip(*parts, strict=True))

    def place(row: int) -> str:
        return f"{rows['_shard'][row]}, row {rows['_number'][row] + 1}"

    fields = {name: table[name].fillna("").tolist() for name in table}
    if not corpus.field_of("id", fields, source):
        fields["id"] = _default_ids(fields, rows, source, notes)
    splits = corpus.splits_of(fields, rows["_split"].tolist(), source, place)
    columns = corpus.listing_columns(fields, source, place, notes)
    clips = pd.DataFrame({**columns, "split": splits, **whole_files(rows["_file"].tolist())})
    remedy = "Choose among the files with 'files', or name another field in 'columns: {id: ...}'."
    check_ids(columns["id"], splits, place, remedy)
    notes += _count_warning(corpus, len(clips))
    return Listing(clips.assign(_row=rows["_row"]), list(dict.fromkeys(notes)))


def _files_outside(corpus: "Parquet", shard: Shard, described: Described) -> dict[str, Any]:
    """Each row's `_file` and `_row`. A row that gives a path is that file, which is watched."""
    paths = [described.audio_names[row] for row in described.outside]
    if corpus.repo:
        raise SpoofbenchError(
            f"{shard.name} holds no audio for {len(paths):,} rows, only paths such as {paths[0]}. "
            "Fetch the repository with those files, and give its folder as 'path'."
        )
    count = len(described.audio_names)
    files, rows = [shard.file] * count, list(range(count))
    located = locate_from_above(paths, Path(shard.file), corpus.root)
    for row, file in zip(described.outside, located, strict=True):
        if Path(file).is_file():
            files[row], rows[row] = file, OWN_FILE
    return {"_file": files, "_row": rows}


def _with_class_names(
    corpus: "Parquet", shard: Shard, described: Described, notes: list[str]
) -> Columns:
    """Replace class numbers by names. Labels must be declared in `labels`, and match the file."""
    count = len(described.audio_names)
    fields = {key: [value] * count for key, value in shard.partition.items()} | described.fields
    label = None if corpus.label else corpus.field_of("label", fields, shard.name)
    names = {
        column: {str(number): name for number, name in enumerate(listed)}
        for column, listed in described.class_names.items()
        if column in fields
    }
    is_named = label in names
    if label and not is_named and described.has_leaderboard_schema:
        names[label] = {"0": BONAFIDE, "1": SPOOF}
    declared = {word.lower(): meant for word, meant in corpus.labels.items()}
    for column, meanings in names.items():
        usable = {n: w for n, w in meanings.items() if column != label or w.lower() in declared}
        fields[column] = [usable.get(cell, cell) for cell in fields[column]]
    if described.has_leaderboard_schema:
        notes.append(
            f"These files have the schema of {leaderboard.OWNER}, a third party that repacks "
            "corpora. Its ids, selection and samples, all at 16 kHz, may not be the publisher's."
        )
    if label:
        own = names.get(label, {})
        said = ", ".join(f"{number}: {label_of(word) or word}" for number, word in own.items())
        known = f"The file says '{{{said}}}'." if is_named else ""
        known = known or (f"In this schema it is usually '{{{said}}}'." if own else "")
        corpus.read_labels(fields[label], lambda row: f"{shard.name}, row {row + 1}", known)
        if any({label_of(word), declared.get(n)} == set(LABELS) for n, word in own.items()):
            raise SpoofbenchError(
                f"{shard.name}: 'labels' is the wrong way round. {known} Swap them. To overrule "
                f"the file, say what its classes {examples(own.values())} mean, by name."
            )
    return fields


def _default_ids(fields: Columns, rows: pd.DataFrame, source: str, notes: list[str]) -> list[str]:
    """Ids made from the audio's file names, or else from each clip's shard and row number."""
    for cells in (*(fields[name] for name in named(fields, NAME_FIELDS)), rows["_name"].tolist()):
        ids = ids_of_cells(cells)
        if all(ids) and len(set(zip(ids, rows["_split"], strict=True))) == len(ids):
            return ids
    notes.append(
        f"{source} has no ids and no distinct file names, so a clip's id is its file and row."
    )
    files = ids_of_paths(list(map(without_suffix, rows["_shard"])))
    return [f"{file}_{row}" for file, row in zip(files, rows["_number"], strict=True)]


def _count_warning(corpus: "Parquet", count: int) -> list[str]:
    known = leaderboard.repacked(corpus.repo)
    if not known or corpus.files or known.revision != corpus.revision or count == known.clips:
        return []
    return [f"Warning: {corpus.repo} has {count:,} clips, where {known.clips:,} are on record."]
