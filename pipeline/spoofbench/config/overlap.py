"""Whether a detector was trained on the corpus that tests it."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from spoofbench.base.registry import SPEECH
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.detectors import Detector

# Corpora with recordings of another: its name, and their split there if that is not the same.
SHARES_RECORDINGS = {
    "asvspoof2021_la": ("asvspoof2019_la", "test"),
    "asvspoof2021_df": ("asvspoof2019_la", "test"),
    "partialspoof": ("asvspoof2019_la", None),
    "librispeech": ("LibriTTS", None),
}


def _plain(name: str) -> str:
    """So that `ASVspoof 2019 LA` is `asvspoof2019_la`."""
    return re.sub(r"[\W_]", "", name.casefold())


def training_warnings(detector: Detector, benchmark: Benchmark, split: str) -> Iterator[str]:
    corpus = benchmark.corpus_of(split)
    names = dict.fromkeys((corpus.kind, corpus.about.title, benchmark.name), split)
    if related := SHARES_RECORDINGS.get(corpus.kind):
        names[related[0]] = related[1] or split
    tested = {_plain(name): there for name, there in names.items()}
    trained: dict[str, set[str]] = {}
    for declared in detector.all_training_corpora:
        name, _, part = declared.partition(":")
        trained.setdefault(name, set()).add(part.strip().lower())
    for name, parts in trained.items():
        if _plain(name) not in tested:
            if _may_be_misspelt(name, corpus.kind, detector):
                yield (
                    f"Its 'training_corpora' has '{name}', which is not taken for '{corpus.kind}', "
                    "the corpus under test. If that is meant, write it so."
                )
            continue
        is_related = related and _plain(name) == _plain(related[0])
        which = f"shares recordings with {corpus.kind}" if is_related else "is the corpus under test"
        # After `split_by_speaker`, a test split may hold any of the corpus's own.
        if parts & {"", tested[_plain(name)]} or benchmark.split_by_speaker:
            yield (
                f"It was trained on {name}, which {which}, and may have heard these very clips. "
                "Its figures here are no test; leave this benchmark out of its 'benchmarks'."
            )
        else:
            yield (
                f"It was trained on the {' and '.join(sorted(parts))} split of {name}, which "
                f"{which}. These figures flatter it; add a benchmark of another corpus."
            )


def _may_be_misspelt(name: str, kind: str, detector: Detector) -> bool:
    is_known = _plain(name) in map(_plain, SPEECH)
    typed = any(each.startswith(name) for each in detector.training_corpora)
    return typed and not is_known and bool(get_close_matches(_plain(name), [_plain(kind)], 1, 0.85))
