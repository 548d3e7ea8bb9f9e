"""The benchmark that `init --clips` and `evaluate` make of a user's folder or table."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.settings import path_of
from spoofbench.config.corpora import parse_corpus
from spoofbench.corpora.files import find_audio
from spoofbench.corpora.user_words import SPLIT_OF_WORD, mixes_splits

CONDITIONS = """\
- clean
- noise: {source: pink, snr_db: [20, 10, 0], level: active}
- reverb: {rt60_seconds: 0.6}
- telephone
- codec: {name: opus, kbps: 16}
"""


def benchmark_name(path: Path) -> str:
    return "_".join(re.findall(r"[A-Za-z0-9]+", path.resolve().stem))[:100] or "own"


def block_of(typed: str) -> dict[str, Any]:
    """The block `corpus` for a path that exists."""
    if not (path := path_of(typed)).is_dir():
        return {"kind": "table", "path": typed}
    names = [name.lower().split("/") for name in find_audio(path)[0]]
    columns = ["label"]
    if all(parts[0] in SPLIT_OF_WORD for parts in names):
        columns = ["split", "label"]
    elif mixes_splits({parts[1] for parts in names if len(parts) > 2}):
        columns = ["label", "split"]
    return {"kind": "folder", "path": typed, "columns": columns}


def count_test_clips(block: dict[str, Any]) -> Counter[str]:
    """The number of test clips of each label. It stops if the clips cannot be listed."""
    try:
        clips = parse_corpus(block).list_clips([]).clips
    except ValueError as error:
        raise SpoofbenchError(str(error)) from None
    if "label" not in clips:
        raise SpoofbenchError(
            f"{block['path']} has no labels. Add a column 'label': bonafide or spoof."
        )
    return Counter(clips["label"][clips["split"] == "test"])
