"""Whether a detector was trained on the corpus that tests it."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from spoofbench.base.registry import SPEECH
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.detectors import Detector
from spoofbench.corpora.origins import original_kind

# Corpora with recordings of another: its name, and their split there if that is not the same.
SHARES_RECORDINGS = {
    "asvspoof2021_la": ("asvspoof2019_la", "test"),
    "asvspoof2021_df": ("asvspoof2019_la", "test"),
    "partialspoof": ("asvspoof2019_la", None),
    "librispeech": ("LibriTTS", None),
    "librisevoc": ("LibriTTS", None),
    "sonar": ("LibriTTS", None),
    "dfadd": ("VCTK", None),
    "codecfake": ("VCTK", None),
    "mlaad": ("M-AILABS", None),
}


def _plain(name: str) -> str:
    """So that `ASVspoof 2019 LA` is `asvspoof2019_la`."""
    return re.sub(r"[\W_]", "", name.casefold())


def training_warnings(detector: Detector, benchmark: Benchmark, split: str) -> list[str]:
    """At most one: the gravest."""
    misspelt = _misspelt(detector, original_kind(benchmark.corpus_of(split)))
    return [*overlap_warnings(detector, benchmark, split), *misspelt][:1]


def overlap_warnings(detector: Detector, benchmark: Benchmark, split: str) -> list[str]:
    """One for each training corpus that has to do with the clips under test, the gravest first."""
    corpus = benchmark.corpus_of(split)
    # For each name of the clips under test: their split there, and what it has to do with them.
    own_names = (original_kind(corpus), corpus.credit.title, benchmark.name)
    tested = {_plain(name): (split, "is the corpus under test") for name in own_names}
    for kind, (other, other_split) in SHARES_RECORDINGS.items():
        if _plain(kind) in tested:
            tested[_plain(other)] = (other_split or split, f"shares recordings with {kind}")
    heard, in_domain = [], []
    for declared in detector.all_training_corpora:
        name, _, part = (text.strip() for text in declared.partition(":"))
        if _plain(name) not in tested:
            continue
        tested_split, relation = tested[_plain(name)]
        # After `split_by_speaker`, a test split may hold clips of any of the corpus's own.
        if part.lower() in ("", tested_split) or benchmark.split_shares:
            heard.append(
                f"It was trained on {name}, which {relation}, and may have heard these very clips. "
                "Its figures here are no test; leave this benchmark out of its 'benchmarks'."
            )
        else:
            in_domain.append(
                f"It was trained on the {part} split of {name}, which {relation}. These figures "
                "may flatter it; add a benchmark of another corpus to see how it generalises."
            )
    return [*heard, *in_domain]


def _misspelt(detector: Detector, kind: str) -> Iterator[str]:
    """Any name is allowed, so a slip would otherwise switch the warning off."""
    for name in (declared.partition(":")[0] for declared in detector.training_corpora):
        is_known = _plain(name) in map(_plain, SPEECH)
        if not is_known and get_close_matches(_plain(name), [_plain(kind)], cutoff=0.85):
            yield (
                f"Its 'training_corpora' has '{name}', which is not taken for '{kind}', the corpus "
                "under test. If that is meant, write it so."
            )
