"""A few clips of a split in one condition, to measure or to play."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from spoofbench.audio import flac
from spoofbench.audio.pcm import Pcm
from spoofbench.base.schema import CLEAN
from spoofbench.clips.rendering import Renderer, Source, Versions
from spoofbench.degrade.step import Record
from spoofbench.store import layout, storage

Row = Mapping[str, Any]
SOUNDS = pa.schema(
    [(name, pa.string()) for name in ("id", "split", "condition", "label")]
    + [("sample_rate", pa.int32()), ("flac", pa.binary())]
)
LONGEST_SOUND_SECONDS = 10


def listed_clips(renderer: Renderer) -> pa.Table:
    """The clips, sorted by id so that a draw is the same for any condition or shard count."""
    manifest = layout.manifest(renderer.benchmark, renderer.split, CLEAN)
    return storage.read_table(manifest, ["id", "label", "speaker", "shard", "row"])


def sources_of(renderer: Renderer, shards: list[str], rows: Sequence[Row]) -> list[Source]:
    """The recordings of rows of `listed_clips`."""
    found: dict[tuple[int, int], Source] = {}
    for shard in {row["shard"] for row in rows}:
        store = renderer.store(shards[shard])
        positions = [row["row"] for row in rows if row["shard"] == shard]
        stored_rows = storage.read_table(store).take(positions).to_pylist()
        found |= {(shard, at): (store, row) for at, row in zip(positions, stored_rows, strict=True)}
    return [found[row["shard"], row["row"]] for row in rows]


def excerpts(
    renderers: Sequence[Renderer], sources: list[Source], stored: bool = False
) -> Iterator[Versions]:
    """Each source in one renderer's condition, or in several conditions of one SNR sweep.

    Shards may be deleted, so the clips are rendered anew unless `stored` is set. A command's shards
    are always kept, and it is not run again.
    """
    if stored or renderers[0].condition.commands:
        return zip(*(_read(each, sources) for each in renderers), strict=True)
    return renderers[0].render([each.condition for each in renderers], sources)


def _read(renderer: Renderer, sources: list[Source]) -> Iterator[tuple[Pcm, Record]]:
    from spoofbench.api.split import open_split

    part = renderer.benchmark, renderer.split, renderer.condition.name
    stored, records = open_split(*part), storage.read_table(layout.manifest(*part))
    for _, source in sources:
        (record,) = records.slice(records["id"].index(source["id"]).as_py(), 1).to_pylist()
        yield stored.stored_audio(source["id"])[1], record


def sound(renderer: Renderer, row: Row, samples: Pcm) -> dict[str, Any]:
    """A row of `SOUNDS`, for the report to play."""
    rate = renderer.sample_rate
    audio = flac.encode(samples[: LONGEST_SOUND_SECONDS * rate], rate)
    place = {"split": renderer.split, "condition": renderer.condition.name}
    return {**row, **place, "sample_rate": rate, "flac": audio}
