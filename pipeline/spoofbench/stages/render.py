"""Render one shard in one condition."""

from collections.abc import Iterator

from spoofbench import layout, shards, storage
from spoofbench.pcm import Pcm
from spoofbench.pcm_store import PcmStore
from spoofbench.progress import with_progress
from spoofbench.rendering import Renderer


def run(renderer: Renderer, shard: str) -> None:
    place = (renderer.benchmark, renderer.split, renderer.condition.name, shard)
    audio, records_path = layout.audio(*place), layout.records(*place)
    store = PcmStore(renderer.store(shard))
    records = []

    def clips() -> Iterator[tuple[str, Pcm]]:
        for row, source in enumerate(with_progress(store.rows, len(store.rows), audio)):
            samples, record = renderer.render(store.table, source)
            records.append({**record, "shard": layout.shard_number(shard), "row": row})
            yield source["id"], samples

    shards.write_audio(audio, clips(), renderer.sample_rate)
    storage.write_table(records_path, storage.table_from_rows(records))
    storage.remove_other_shardings(audio)
    storage.remove_other_shardings(records_path)
