"""Where a shard's rows lie, from its footer."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from spoofbench.store import storage


@dataclass(frozen=True)
class RowGroups:
    starts: list[int]
    """The first row of each group, then the number of rows."""
    audio_offsets: list[int]
    """Where each group's FLAC column starts in the file. Empty for a shard of features."""
    about: dict[str, Any]

    @classmethod
    def of(cls, shard: Path) -> "RowGroups":
        with storage.open_parquet(shard) as file:
            groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
            about = storage.about_in(shard, file)
        columns = (group.column(place) for group in groups for place in range(group.num_columns))
        return cls(
            [0, *accumulate(group.num_rows for group in groups)],
            [each.data_page_offset for each in columns if each.path_in_schema == "audio.bytes"],
            about,
        )

    def find(self, row: int) -> tuple[int, int] | None:
        """The row's group and its place in that group."""
        if not 0 <= row < self.starts[-1]:
            return None
        group = bisect_right(self.starts, row) - 1
        return group, row - self.starts[group]

    def size(self, group: int) -> int:
        return self.starts[group + 1] - self.starts[group]
