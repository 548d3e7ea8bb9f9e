"""Compute one feature set for one shard, from the stored samples."""

from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import pyarrow as pa

from spoofbench.audio import kernels
from spoofbench.audio.pcm import pcm_sha256
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.progress import with_progress
from spoofbench.base.registry import FEATURES
from spoofbench.features.feature import Frames
from spoofbench.stages.settings.splits import FeaturesSettings
from spoofbench.store import layout, shards, storage

VALUES = "features.list.element.list.element"
# A page is copied several times as it is written, so it should fit the CPU's cache.
PAGES = {"data_page_size": 200_000, "write_batch_size": 1 << 15}
ENCODINGS: dict[str, dict[str, Any]] = {
    # Compression takes little from float32 and more than half from float16, once split by byte.
    "float32": {"compression": "none"},
    "float16": {"compression": "zstd", "column_encoding": {VALUES: "BYTE_STREAM_SPLIT"}},
}


def describe(settings: FeaturesSettings) -> dict[str, Any]:
    feature_set = settings.feature_set
    return {
        "preset": feature_set.preset,
        "version": feature_set.feature(settings.sample_rate).version,
        "dtype": feature_set.dtype,
        **feature_set.parameters,
        **FEATURES.providers([feature_set.preset]),
    }


def writer(settings: FeaturesSettings) -> AbstractContextManager[shards.AddClip]:
    feature, dtype = settings.feature_set.feature(settings.sample_rate), settings.feature_set.dtype
    output = layout.features(*settings.place)
    frame_type = pa.list_(pa.from_numpy_dtype(dtype), feature.bins)
    schema = pa.schema(
        [("id", pa.string()), ("num_frames", pa.int32()), ("features", pa.list_(frame_type))]
    )

    def pack(ids: list[str], arrays: list[Frames]) -> list[Any]:
        with np.errstate(over="ignore"):
            values = np.concatenate(arrays, dtype=dtype).ravel()
        if dtype == "float16" and np.isinf(values).any():
            raise SpoofbenchError(
                f"{output}: '{feature.name}' has values too large for float16. Use float32."
            )
        lengths = np.array([len(array) for array in arrays], dtype=np.int32)
        offsets = np.concatenate([[0], np.cumsum(lengths)], dtype=np.int32)
        frames = pa.FixedSizeListArray.from_arrays(pa.array(values), type=frame_type)
        return [ids, lengths, pa.ListArray.from_arrays(offsets, frames)]

    options = {**PAGES, **ENCODINGS[dtype]}
    return shards.clip_writer(output, schema, describe(settings), feature.compute, pack, **options)


def run(settings: FeaturesSettings) -> None:
    """For audio that is stored already. `render` computes the features of new audio itself."""
    audio = layout.audio(*settings.part, settings.shard)
    with storage.open_parquet(audio) as file:
        count = file.metadata.num_rows
    with kernels.for_job(shards.rough_sample_count(audio)), writer(settings) as add:
        for clip_id, samples in with_progress(shards.iter_audio(audio), count, audio):
            add(clip_id, samples, pcm_sha256(samples))
