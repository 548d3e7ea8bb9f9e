"""The other speakers of a split, for babble."""

import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from spoofbench.audio.pcm import Pcm
from spoofbench.base.schema import UNKNOWN
from spoofbench.store import layout, storage
from spoofbench.store.donors import Donor, Ring, draw_point, read_donors


class SplitTalkers:
    """Talkers for babble. Spoofs are drawn too: choosing by label would leak it into audio."""

    def __init__(self, stores: list[Path], speakers: Mapping[str, str]) -> None:
        self.speakers = speakers
        self.ring = Ring(read_donors(stores).values())

    def others(self, clip_id: str, count: int, rng: np.random.Generator) -> list[tuple[str, Pcm]]:
        speaker = self.speakers.get(clip_id, UNKNOWN)
        taken = {clip_id}

        def is_free(donor: Donor) -> bool:
            is_other = speaker == UNKNOWN or self.speakers[donor.id] != speaker
            return is_other and donor.id not in taken

        voices: list[tuple[str, Pcm]] = []
        for _ in range(count):
            donor = next(filter(is_free, self.ring.walk(draw_point(rng))), None)
            if donor is None:
                raise ValueError(
                    f"babble needs {count} clips by other speakers, and the split has "
                    f"{len(voices)}. Lower 'talkers', or use recorded noise."
                )
            taken.add(donor.id)
            voices.append((donor.id, donor.read()))
        return voices


def split_talkers(
    benchmark: str, split: str, spliced: bool = False, root: Path = Path()
) -> SplitTalkers:
    """The split's talkers. `spliced` adds hybrids, which get babble but are never part of it."""
    tables = [storage.read_table(root / layout.index(benchmark), ["id", "speaker", "split"])]
    if spliced:
        folder = root / layout.hybrids(benchmark, split, "any").parent
        tables += map(storage.read_table, layout.shards_in(folder))
    speakers = {
        row["id"]: sys.intern(row["speaker"])
        for table in tables
        for row in storage.iter_rows(table)
        if row["split"] == split
    }
    return SplitTalkers(layout.shards_in(root / layout.sources_folder(benchmark, split)), speakers)
