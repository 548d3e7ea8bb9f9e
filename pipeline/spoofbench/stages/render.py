"""Render one shard in one condition, and compute its features while each clip is at hand."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack

from spoofbench.audio import kernels
from spoofbench.base.progress import with_progress
from spoofbench.clips.crop import clip_length
from spoofbench.degrade.step import Record
from spoofbench.stages import features
from spoofbench.stages.settings.splits import FeaturesSettings, RenderSettings
from spoofbench.store import layout, shards, storage
from spoofbench.store.pcm_store import BYTES_PER_SAMPLE


def run(settings: RenderSettings, feature_sets: Sequence[FeaturesSettings] = ()) -> None:
    renderer, shard = settings.renderer, settings.shard
    audio, records_path = layout.audio(*settings.place), layout.records(*settings.place)
    store = renderer.store(shard)
    sources = storage.read_table(store)

    def render_each(writers: list[shards.AddClip]) -> Iterator[Record]:
        clips = renderer.render_each(((store, row) for row in storage.iter_rows(sources)), shard)
        for row, (samples, record) in enumerate(with_progress(clips, len(sources), audio)):
            for add in writers:
                add(str(record["id"]), samples, str(record["pcm_sha256"]))
            yield {**record, "shard": layout.shard_number(shard), "row": row}

    if renderer.clip:
        expected = len(sources) * clip_length(renderer.clip, renderer.sample_rate)
    else:
        expected = layout.samples_file(store).stat().st_size // BYTES_PER_SAMPLE
    with kernels.for_job(expected), ExitStack() as stack:
        writers = [shards.audio_writer(audio, renderer.sample_rate)]
        writers += map(features.writer, feature_sets)
        records = storage.table_from_rows(render_each(list(map(stack.enter_context, writers))))
    storage.write_table(records_path, records)
    storage.remove_other_shardings(records_path)
