"""Time and memory of ingesting a 2 GB Parquet corpus, in small row groups and in a single one.

Usage: python benchmarks/parquet.py TEST_DATA EMPTY_FOLDER
"""

import io
import json
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import soundfile
from timing import RATE, SPOOFBENCH, measure

from spoofbench.store import layout

CLIPS, SECONDS = 4_200, 16
CORPUS = {"kind": "parquet", "path": "set.parquet", "labels": {0: "bonafide", 1: "spoof"}}


def write_corpus(data: Path, path: Path, group_rows: int) -> None:
    """With pyarrow's defaults, and ids in no order, so that each shard needs every row group."""
    files = sorted((data / "librispeech").rglob("*.flac"))
    speech = np.concatenate([soundfile.read(file, dtype="int16")[0] for file in files])
    starts = np.linspace(0, len(speech) - SECONDS * RATE, CLIPS, dtype=int)
    parts = []
    for numbers in np.array_split(np.random.default_rng(0).permutation(CLIPS), CLIPS // 100):
        rows = []
        for number in numbers.tolist():
            wav, start = io.BytesIO(), starts[number]
            soundfile.write(wav, speech[start : start + SECONDS * RATE], RATE, format="WAV")
            audio = {"bytes": wav.getvalue(), "path": f"{number}.wav"}
            notes = json.dumps({"utterance_id": f"U{number}"})
            rows.append(
                {"path": audio["path"], "audio": audio, "label": number % 2, "notes": notes}
            )
        parts.append(pa.Table.from_pylist(rows))
    pq.write_table(pa.concat_tables(parts), path, row_group_size=group_rows)


def main(data: Path, top: Path) -> None:
    for group_rows in (100, CLIPS):
        folder = top / f"groups_of_{group_rows}"
        (folder / "config").mkdir(parents=True)
        config = {"benchmarks": [{"name": "b", "corpus": CORPUS, "shards": 2}]}
        (folder / "config/config.yaml").write_text(json.dumps(config))
        # In another process, since a child starts with its parent's peak of memory.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_corpus, data, folder / "set.parquet", group_rows).result()
        size = (folder / "set.parquet").stat().st_size
        cost = measure([*SPOOFBENCH, "run", layout.exclusions("b"), "--cores", 1], folder)
        stores = (folder / layout.sources_folder("b", "test")).glob("*.parquet")
        rows = sum(pq.read_metadata(store).num_rows for store in stores)
        print(
            f"{size / 1e9:.2f} GB, {rows:,} clips, row groups of {group_rows:,}: {cost}", flush=True
        )
        shutil.rmtree(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
