"""A few clips of a split in one condition, for the stages that measure or play them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from spoofbench.audio.pcm import Pcm
from spoofbench.clips.rendering import Renderer, Source
from spoofbench.degrade.step import Record
from spoofbench.store import layout, storage


def sources_of(
    clean: Renderer, shards: list[str], rows: Sequence[Mapping[str, Any]]
) -> list[Source]:
    """The recordings behind rows of a manifest."""
    found = {}
    for shard in {row["shard"] for row in rows}:
        store = clean.store(shards[shard])
        table = storage.read_table(store)
        for position in (row["row"] for row in rows if row["shard"] == shard):
            found[shard, position] = store, table.slice(position, 1).to_pylist()[0]
    return [found[row["shard"], row["row"]] for row in rows]


def excerpts(renderer: Renderer, sources: list[Source]) -> Iterator[tuple[Pcm, Record]]:
    """Rendered anew, as shards may be deleted. A command's are kept, and it is not run again."""
    if not renderer.condition.commands:
        yield from renderer.render_each(sources)
        return
    from spoofbench.api.split import open_split

    part = renderer.benchmark, renderer.split, renderer.condition.name
    stored, records = open_split(*part), storage.read_table(layout.manifest(*part))
    for _, source in sources:
        (record,) = records.slice(records["id"].index(source["id"]).as_py(), 1).to_pylist()
        yield stored.stored_audio(source["id"])[1], record
