"""A user's own corpus, listed in a CSV."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.settings import PathText
from spoofbench.corpora.corpus import About, Corpus, Listing
from spoofbench.corpora.files import without_suffix
from spoofbench.corpora.locations import whole_files
from spoofbench.corpora.user_words import check_unique_ids, read_labels, read_splits
from spoofbench.store.tables import read_table


class Table(Corpus):
    about: ClassVar[About] = About("Your own table of clips", "Not stated", "")
    user_owned: ClassVar[bool] = True

    path: PathText = Field(description="A CSV with a `path` column, relative to it or absolute.")
    labels: dict[str, Literal["bonafide", "spoof"]] = Field(
        {}, description="What other label words mean, such as `{1: bonafide, 0: spoof}`."
    )

    def list_clips(self, members: Sequence[Path]) -> Listing:
        import pandas as pd

        source = Path(self.path).expanduser()
        table = read_table(source, ["path"])
        columns = {
            f"corpus_{name}" if name.startswith("_") or name == "spans" else name: cells
            for name, cells in table.columns.items()
        }
        typed_paths = columns.pop("path")
        if not typed_paths:
            raise SpoofbenchError(f"{source} has a header but no rows. List the clips under it.")

        def place(row: int) -> str:
            return f"{source}, line {table.lines[row]}"

        if "" in typed_paths:
            raise SpoofbenchError(
                f"{place(typed_paths.index(''))}: the path is empty. Fill it in or remove the row."
            )
        folder = str(source.parent)
        files = [_locate(folder, typed) for typed in typed_paths]
        empty = [""] * len(files)
        ids = [
            typed or without_suffix(file.rpartition("/")[2])
            for typed, file in zip(columns.get("id", empty), files, strict=True)
        ]
        check_unique_ids(
            ids,
            lambda row: f"{place(row)} ({typed_paths[row]})",
            "Remove one, or give each row its own value in an 'id' column.",
        )
        notes = []
        if blank := columns.get("split", []).count(""):
            notes.append(f"{blank:,} rows of {source.name} name no split, and are test clips.")
        if "label" in columns:
            columns["label"] = read_labels(columns["label"], self.labels, place)
        splits = read_splits(columns.get("split", empty), place)
        clips = pd.DataFrame({**columns, "id": ids, "split": splits, **whole_files(files)})
        return Listing(clips, notes)


def _locate(folder: str, typed: str) -> str:
    # Text, because Path would take seconds for 600,000 rows.
    typed = str(Path(typed).expanduser()) if typed.startswith("~/") else typed
    path = typed if typed.startswith("/") else f"{folder}/{typed}"
    written_on_windows = "\\" in typed and not Path(path).exists()
    return path.replace("\\", "/") if written_on_windows else path
