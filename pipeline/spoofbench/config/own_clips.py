"""The benchmark that `init --clips` and `evaluate` make of a user's folder or table."""

import re
from collections import Counter
from itertools import product
from pathlib import Path
from typing import Any

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.settings import path_of
from spoofbench.config.corpora import parse_corpus

# The possible meanings of a clip folder's subfolder levels, in the order in which they are tried.
FOLDER_LEVELS = (["label"], ["split", "label"], ["label", "split"])
CONDITIONS = """\
- clean
- noise: {source: pink, snr_db: [20, 10, 0], level: active}
- reverb: {rt60_seconds: 0.6}
- telephone
- codec: {name: opus, kbps: 16}
"""


def benchmark_name(path: Path) -> str:
    return "_".join(re.findall(r"[A-Za-z0-9]+", path.resolve().stem))[:100] or "own"


def corpus_of(typed: str) -> tuple[dict[str, Any], Counter[str]]:
    """The block `corpus` for a path that exists, and the number of clips of each label."""
    is_folder = path_of(typed).is_dir()
    errors = []
    for kind, levels in product(["folder"], FOLDER_LEVELS) if is_folder else [("table", None)]:
        block = {"kind": kind, "path": typed, **({"columns": levels} if levels else {})}
        try:
            clips = parse_corpus(block).list_clips([]).clips
        except (SpoofbenchError, ValueError) as error:
            errors.append(error)
            continue
        if "label" not in clips:
            raise SpoofbenchError(
                f"{typed} has no labels. Add a column 'label': bonafide or spoof."
            )
        return block, Counter(clips["label"])
    raise SpoofbenchError(str(errors[0]))
