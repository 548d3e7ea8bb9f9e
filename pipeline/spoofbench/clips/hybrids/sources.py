"""Checks, from the list of clips alone, that a benchmark's clips can be spliced."""

import pandas as pd

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import HYBRID, SPEECH_CLASSES
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.clips import Hybrids


def check_sources(clips: pd.DataFrame, benchmark: Benchmark, hybrids: Hybrids) -> None:
    already_spliced = clips["id"][clips["class_id"] == HYBRID].tolist()
    if already_spliced or "spans" in clips:
        raise SpoofbenchError(
            f"Benchmark '{benchmark.name}' has partly fake clips, which cannot be spliced again: "
            f"{examples(already_spliced or clips['id'])}. Remove 'hybrids', or use 'where'."
        )
    needed = {class_id for pattern in hybrids.patterns for class_id in pattern.class_ids}
    for split, class_ids in clips.groupby("split")["class_id"]:
        if not (lacking := needed - set(class_ids.unique())):
            continue
        remedy = "Check 'classes', 'where' and 'limit'"
        if benchmark.split_shares and (clips["class_id"] == min(lacking)).any():
            remedy = (
                f"Its clips have too few values of '{benchmark.split_column}' to reach every "
                "split. Divide by another column, as in 'split_by: {column: text, train: 0.8, "
                "test: 0.2}'"
            )
        raise SpoofbenchError(
            f"Benchmark '{benchmark.name}' has no {SPEECH_CLASSES[min(lacking)]} clip in its "
            f"{split} split, and 'hybrids' splices that class. {remedy}, or list only 'patterns' "
            "whose classes it has."
        )
