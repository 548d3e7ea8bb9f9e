"""Compute one feature set for one shard, from the stored samples."""

from typing import Any

import numpy as np
import pyarrow as pa

from spoofbench.audio import kernels
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.progress import with_progress
from spoofbench.config.features import FeatureSet
from spoofbench.store import layout, shards, storage

VALUES = "features.list.element.list.element"
PLAIN_COLUMNS = {
    "use_dictionary": False,
    "write_statistics": ["id"],
    # A page is copied several times as it is written, so it should fit the CPU's cache.
    "data_page_size": 200_000,
    "write_batch_size": 1 << 15,
}
ENCODINGS: dict[str, dict[str, Any]] = {
    # Compression takes little from float32 and more than half from float16, once split by byte.
    "float32": {"compression": "none"},
    "float16": {"compression": "zstd", "column_encoding": {VALUES: "BYTE_STREAM_SPLIT"}},
}


def run(benchmark: str, split: str, condition: str, shard: str, feature_set: FeatureSet) -> None:
    audio = layout.audio(benchmark, split, condition, shard)
    feature = feature_set.feature(storage.read_about(audio)["sample_rate"])
    output = layout.features(benchmark, feature_set.name, split, condition, shard)
    frame_type = pa.list_(pa.from_numpy_dtype(feature_set.dtype), feature.bins)
    schema = pa.schema(
        [("id", pa.string()), ("num_frames", pa.int32()), ("features", pa.list_(frame_type))]
    )
    with storage.open_parquet(audio) as file:
        count = file.metadata.num_rows
    computed = (
        (clip_id, feature.compute(samples))
        for clip_id, samples in with_progress(shards.iter_audio(audio), count, output)
    )
    about = {"preset": feature.name, "version": feature.version, **feature_set.parameters}
    options = {**PLAIN_COLUMNS, **ENCODINGS[feature_set.dtype]}
    with (
        kernels.for_job(shards.rough_sample_count(audio)),
        storage.parquet_writer(output, schema, about, **options) as writer,
    ):
        for group in shards.row_groups(computed):
            ids, arrays = zip(*group, strict=True)
            with np.errstate(over="ignore"):
                values = np.concatenate(arrays, dtype=feature_set.dtype).ravel()
            if feature_set.dtype == "float16" and np.isinf(values).any():
                raise SpoofbenchError(
                    f"{output}: '{feature.name}' has values too large for float16. Use float32."
                )
            lengths = np.array([len(array) for array in arrays], dtype=np.int32)
            offsets = np.concatenate([[0], np.cumsum(lengths)], dtype=np.int32)
            frames = pa.FixedSizeListArray.from_arrays(pa.array(values), type=frame_type)
            column = pa.ListArray.from_arrays(offsets, frames)
            writer.write_table(pa.table([list(ids), lengths, column], schema=schema))
    storage.remove_other_shardings(output)
