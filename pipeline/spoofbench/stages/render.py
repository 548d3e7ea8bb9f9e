"""Render one shard in one condition."""

from collections.abc import Iterator

from spoofbench.audio import kernels
from spoofbench.audio.pcm import Pcm
from spoofbench.base.progress import with_progress
from spoofbench.clips.crop import clip_length
from spoofbench.clips.rendering import Renderer
from spoofbench.store import layout, shards, storage
from spoofbench.store.pcm_store import BYTES_PER_SAMPLE


def run(renderer: Renderer, shard: str) -> None:
    place = (renderer.benchmark, renderer.split, renderer.condition.name, shard)
    audio, records_path = layout.audio(*place), layout.records(*place)
    store = renderer.store(shard)
    sources = storage.read_table(store)
    packed, records = [], []

    def clips() -> Iterator[tuple[str, Pcm]]:
        for row, source in enumerate(
            with_progress(storage.iter_rows(sources), len(sources), audio)
        ):
            samples, record = renderer.render(store, source)
            records.append({**record, "shard": layout.shard_number(shard), "row": row})
            if len(records) == storage.ROW_BATCH:
                packed.append(storage.pack_rows(records))
                records.clear()
            yield source["id"], samples

    if renderer.clip:
        expected = len(sources) * clip_length(renderer.clip, renderer.sample_rate)
    else:
        expected = layout.samples_file(store).stat().st_size // BYTES_PER_SAMPLE
    with kernels.for_job(expected):
        shards.write_audio(audio, clips(), renderer.sample_rate)
    storage.write_table(records_path, storage.concatenate([*packed, storage.pack_rows(records)]))
    storage.remove_other_shardings(audio)
    storage.remove_other_shardings(records_path)
