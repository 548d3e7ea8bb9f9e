"""A user's own folder of speech, noise or impulse responses."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import LABELS, UNKNOWN, label_of
from spoofbench.base.settings import PathText, Words, path_of
from spoofbench.corpora.corpus import About, BankCorpus, Listing, OwnFiles
from spoofbench.corpora.files import find_audio, without_suffix
from spoofbench.corpora.locations import whole_files
from spoofbench.corpora.user_words import (
    EVAL_BESIDE_TEST,
    LABEL_REMEDY,
    SPLIT_OF_WORD,
    LabelWords,
    check_unique_ids,
    has_eval_and_test,
    mixes_splits,
    read_labels,
    read_splits,
)

UNCATEGORISED = "other"
REMEDY = f"{LABEL_REMEDY} If the labels lie deeper, name each level: 'columns: [month, label]'."


def _list_folder(path: str) -> tuple[list[str], dict[str, object], list[str]]:
    """Relative names, the id and location columns, and notes."""
    root = path_of(path)
    names, notes = find_audio(root)
    files = [f"{root}/{name}" for name in names]
    ids = [without_suffix(name) for name in names]
    check_unique_ids(ids, files.__getitem__, "Rename or remove one.")
    return names, {"id": ids, **whole_files(files)}, notes


class Folder(OwnFiles):
    about: ClassVar[About] = About("Your own folder of clips", "Not stated", "")

    path: PathText = Field(description="The folder.")
    columns: Words = Field(
        ["label"], description="What each level of subfolders names, such as `[split, label]`."
    )
    labels: LabelWords = Field(
        {}, description="What other folder names mean, such as `{tts: spoof}`."
    )
    label: Literal["bonafide", "spoof"] | None = Field(
        None, description="One label for every clip, where `columns` has none."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.label and "label" in self.columns:
            raise ValueError("with 'label', set 'columns' to what the subfolders name, or to [].")
        if taken := [name for name in self.columns if name in ("id", "spans") or name[:1] == "_"]:
            raise ValueError(f"'columns' cannot hold {examples(taken)}. Choose another name.")
        return self

    def list_clips(self, members: Sequence[Path]) -> Listing:
        import pandas as pd

        names, located, notes = _list_folder(self.path)
        levels = [name.split("/")[:-1] for name in names]
        # Real clips may lack a level that only the spoofs have, such as the attack.
        needed = {"label", "split", *self.columns[max(map(len, levels)) :]}
        if shallow := [name for name in names if needed & {*self.columns[name.count("/") :]}]:
            raise SpoofbenchError(
                f"{self.path}: {examples(shallow)} must be in subfolders that name the "
                f"{' and '.join(self.columns)}, such as bonafide/ and spoof/. Move them there, or "
                "list the clips in a table with the columns path and label."
            )
        notes += self._check_unnamed_levels(set(map(tuple, levels)))
        by_level = zip_longest(*levels, fillvalue=UNKNOWN)
        columns = dict(zip(self.columns, map(list, by_level), strict=False))

        def place(row: int) -> str:
            return f"{self.path}/{names[row]}"

        if self.label:
            columns["label"] = [self.label] * len(names)
        if "label" in columns:
            columns["label"] = read_labels(columns["label"], self.labels, place, REMEDY)
        columns["split"] = read_splits(columns.get("split", [""] * len(names)), place)
        return Listing(pd.DataFrame({**located, **columns}), notes)

    def _check_unnamed_levels(self, folders: set[tuple[str, ...]]) -> list[str]:
        """Stop, or return a warning, if a level that `columns` does not name divides the clips."""
        named, notes = list(self.columns), []
        for depth in range(len(named), max(map(len, folders))):
            deep = {parts[: depth + 1] for parts in folders if len(parts) > depth}
            words = sorted({parts[-1] for parts in deep})
            setting = "'columns: [" + "".join(f"{name}, " for name in named)
            # Clips without a split are test clips, so the training clips would be tested on.
            if "split" not in named and mixes_splits(words):
                raise SpoofbenchError(
                    f"{self.path} has subfolders for several splits, such as train/ and test/. Set "
                    f"{setting}split]'. To test on all clips, write 'subset' in place of 'split'."
                )
            if mixed := [p for p in deep if {self.label, *map(label_of, p)}.issuperset(LABELS)]:
                raise SpoofbenchError(
                    f"{self.path}: the clips in {'/'.join(min(mixed))} are called both bona fide "
                    f"and spoof. Move them, or set {setting}kind]' to ignore that last name."
                )
            if "speaker" not in named and len(deep) > len({parts[:-1] for parts in deep}):
                notes.append(
                    f"Warning: the subfolders {examples(words)} are not used. If they are "
                    f"speakers, the intervals are too narrow until you set {setting}speaker]' on "
                    f"the corpus. If they are generators, {setting}attack]' gives each its figures."
                )
            named.append(f"level_{depth + 1}")
        return notes[:1]


class BankFolder(OwnFiles, BankCorpus):
    about: ClassVar[About] = About("Your own folder of recordings", "Not stated", "")

    path: PathText = Field(
        description="The folder. Subfolders `train`, `dev` and `test` are its pools, and another "
        "subfolder's name is the category."
    )

    def resolved(self) -> Self:
        """A copy whose `divide` states how this folder is actually divided into pools."""
        if self._pool_level(find_audio(path_of(self.path))[0]) is not None:
            return self.model_copy(update={"divide": "official"})
        return self.model_copy(update={"divide": "hash"}) if self.divide == "official" else self

    def _pool_level(self, names: list[str]) -> int | None:
        """The depth of the subfolders that name the pools, or None if `divide` uses none."""
        if self.divide in ("hash", "shared"):
            return None
        for depth in (0, 1):
            words = [_word_at(name, depth) for name in names]
            pools = list(map(_pool_of, words))
            if all(pools):
                if has_eval_and_test(words):
                    raise SpoofbenchError(
                        f"{self.path} has eval and test folders. {EVAL_BESIDE_TEST} Rename it to "
                        "dev, or move its files into test."
                    )
                return depth
            # Without a `test` folder, a `train` folder among others is a noise category (trains).
            if {"train", "test"} <= set(pools):
                strays = (name for name, pool in zip(names, pools, strict=True) if not pool)
                raise SpoofbenchError(
                    f"{self.path} has training and test folders, but {examples(strays)} are in "
                    "neither. Move them into one, or set 'divide: hash' to ignore the folders."
                )
        return None

    def list_clips(self, members: Sequence[Path]) -> Listing:
        import pandas as pd

        names, located, notes = _list_folder(self.path)
        depth = self._pool_level(names)
        if depth is not None:
            located["pool"] = [_pool_of(_word_at(name, depth)) for name in names]
        level = 1 if depth == 0 else 0
        categories = [
            name.split("/")[level] if name.count("/") > level else UNCATEGORISED for name in names
        ]
        return Listing(pd.DataFrame({**located, "category": categories}), notes)


def _word_at(name: str, depth: int) -> str:
    """The name of a file's folder at this depth, if any. `noise_test` gives `test`."""
    if name.count("/") <= depth:
        return ""
    return re.sub(r"noises?|rirs?|[\W_]", "", name.split("/")[depth].lower())


def _pool_of(word: str) -> str | None:
    split = SPLIT_OF_WORD.get(word)
    # Development clips draw from the training pool.
    return "train" if split == "dev" else split
