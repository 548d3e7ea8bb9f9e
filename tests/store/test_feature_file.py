"""Our own writer of feature shards, held to what pyarrow writes and reads."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from spoofbench.base.errors import SpoofbenchError
from spoofbench.store import shards, storage
from spoofbench.store.feature_file import feature_schema

DTYPES = ["float32", "float16"]


def write(path, clips, dtype, bins):
    with shards.feature_writer(path, lambda frames: frames, dtype, bins, {"a": 1}) as add:
        for name, frames in clips.items():
            add(name, frames, "0" * 64)


@settings(max_examples=60)
@given(
    st.dictionaries(st.text(max_size=200), st.sampled_from([0, 1, 2, 9, 130]), max_size=20),
    st.sampled_from([1, 2, 65, 128, 227]),
    st.sampled_from(DTYPES),
    st.sampled_from([1, 3, 256]),
    st.sampled_from("CF"),
)
@example({f"c{number}": 1 for number in range(40)}, 3, "float32", 1, "C")
def test_any_clips_are_read_as_from_a_file_of_pyarrow(
    tmp_path_factory, lengths, bins, dtype, group_clips, order
):
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("features")
    clips = {name: rng.normal(size=(n, bins)).astype(dtype, order) for name, n in lengths.items()}
    ours, theirs = folder / "ours" / "0-of-1.parquet", folder / "theirs.parquet"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shards, "ROW_GROUP_CLIPS", group_clips)
        write(ours, clips, dtype, bins)
    columns = [list(clips), list(lengths.values()), [list(each) for each in clips.values()]]
    pq.write_table(pa.table(columns, schema=feature_schema(dtype, bins)), theirs)
    assert pq.read_table(ours, page_checksum_verification=True).equals(pq.read_table(theirs))
    assert pq.ParquetFile(ours).schema.equals(pq.ParquetFile(theirs).schema)
    assert storage.read_about(ours) == {"format_version": storage.FORMAT_VERSION, "a": 1}
    for name in list(clips)[:3]:
        assert pq.read_table(ours, filters=[("id", "==", name)])["id"].to_pylist() == [name]


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_changed_value_is_found_by_its_page_checksum(tmp_path, dtype):
    frames = np.random.default_rng(0).normal(size=(200, 128)).astype(dtype)
    write(path := tmp_path / "0-of-1.parquet", {"a": frames}, dtype, 128)
    storage.check_whole(path)
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    with pytest.raises(SpoofbenchError, match="CRC"):
        storage.check_whole(path)
