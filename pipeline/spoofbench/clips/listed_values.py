"""Stops on a mistyped value in `held_out`, `folds` or a task, which would silently drop clips."""

from collections.abc import Iterator

import pandas as pd

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import NO_VALUE
from spoofbench.clips.membership import in_group, text_column
from spoofbench.config.benchmark import Benchmark
from spoofbench.corpora.user_words import caseless

CLASSES = "classes"


def listed_values(benchmark: Benchmark) -> Iterator[tuple[str, str, list[str]]]:
    """Each list of values that chooses clips: its key in the config, its column and the values."""
    if held_out := benchmark.held_out:
        yield "held_out", held_out.column, [v for each in held_out.groups.values() for v in each]
    for task in benchmark.tasks:
        yield CLASSES, task.column, task.classes
        for fold in task.folds if isinstance(task.folds, list) else ():
            yield "folds", task.fold_column, [*fold.train, *fold.dev, *fold.test]


def check_listed_values(benchmark: Benchmark, clips: pd.DataFrame) -> None:
    """A value that no clip has is a typo if it differs only in case, or if others are left out."""
    # With these settings, a value may rightly be absent from the corpus's clips.
    is_whole = not (
        benchmark.limit or benchmark.corpus.where or benchmark.train_corpus or benchmark.hybrids
    )
    for key, column, listed in listed_values(benchmark):
        if column not in clips:
            continue
        values = text_column(clips, column)
        if not (unmatched := sorted(set(listed) - set(values.unique()))):
            continue
        left_out = sorted(set(values[~in_group(clips, column, listed)].unique()) - set(NO_VALUE))
        by_form: dict[str, list[str]] = {}
        for value in left_out:
            by_form.setdefault(caseless(value), []).append(value)
        for absent in unmatched:
            alike = by_form.get(caseless(absent))
            # A task's classes are those of its detectors, so a benchmark may lack some.
            if alike or (left_out and is_whole and key != CLASSES):
                raise SpoofbenchError(
                    f"Benchmark '{benchmark.name}': '{key}' lists the {column} '{absent}', which "
                    f"no clip has, and leaves out {examples(alike or left_out)}. Correct it, or "
                    "remove it."
                )
