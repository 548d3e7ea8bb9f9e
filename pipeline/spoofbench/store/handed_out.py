"""The opaque names of clips that are exported to be scored elsewhere."""

import re
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from spoofbench.base import seeds
from spoofbench.store import layout, storage

# 96 bits. The letter before them keeps a spreadsheet from reading the digits as a number.
DIGITS = 24
SCORING_PREFIX, BLIND_PREFIX = "s", "x"
NAME = re.compile(rf"\b[{SCORING_PREFIX}{BLIND_PREFIX}][0-9a-f]{{{DIGITS}}}\b", re.ASCII)


def scoring_names(clips: pa.Table) -> pa.Array:
    """Each clip's name in a scoring export. It comes from the samples alone."""
    digests = clips["pcm_sha256"].cast(pa.string()).combine_chunks()
    return pc.utf8_replace_slice(pc.utf8_slice_codeunits(digests, 0, DIGITS), 0, 0, SCORING_PREFIX)


def _blind_folder(benchmark: str) -> Path:
    return layout.work(benchmark) / "blind"


def record_blind(root: Path, benchmark: str, clips: pa.Table) -> None:
    """Save a blind export's names. `clips` has `name`, `split`, `condition`, `id`, `pcm_sha256`."""
    path = root / _blind_folder(benchmark) / f"{seeds.digest(clips['name'].to_pylist())}.parquet"
    texts = clips.cast(pa.schema((name, pa.string()) for name in clips.column_names))
    # Together with the manifests, this file reveals the labels, as the key does.
    storage.write_table(path, texts, private=True)


def blind_records(benchmark: str) -> list[Path]:
    return layout.shards_in(_blind_folder(benchmark))
