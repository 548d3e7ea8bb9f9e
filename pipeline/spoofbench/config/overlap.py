"""Checks, from the config alone, that a detector is not tested on its training speech or noise."""

import re
from collections.abc import Collection, Mapping
from difflib import get_close_matches

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.registry import SPEECH
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.conditions import Condition
from spoofbench.config.detectors import Detector
from spoofbench.corpora.adapters.folder import BankFolder
from spoofbench.corpora.corpus import Corpus
from spoofbench.corpora.origins import original_kind

KEEP_BANKS_APART = (
    "Give every benchmark the same bank, of two or more recordings, with 'divide: official' and "
    "the same sample rate; or sort the recordings into the bank's subfolders train/ and test/."
)


def _plain(name: str) -> str:
    """Drop case and punctuation, so that `ASVspoof 2019 LA` matches `asvspoof2019_la`."""
    return re.sub(r"[\W_]", "", name.casefold())


def check_training_corpora(detector: Detector, benchmark: Benchmark, split: str) -> None:
    """Stop if the detector declares that it was trained on the clips under test."""
    where = f"{detector.title} on benchmark '{benchmark.name}'"
    if heard := _overlaps(detector, benchmark, split)[0]:
        raise SpoofbenchError(
            f"{where}: {heard[0]} Leave this benchmark out of the detector's 'benchmarks'. If it "
            "learnt from another split only, say so in 'training_corpora', as in 'NAME:train'."
        )
    # Any name is allowed, so a typo would otherwise switch the check off.
    kind = original_kind(benchmark.corpus_of(split))
    for name in (declared.partition(":")[0] for declared in detector.training_corpora):
        is_known = _plain(name) in map(_plain, [*SPEECH, benchmark.name])
        parts = [_plain(part) for part in (name, *re.split("[,;/]", name), *name.split())]
        if not is_known and get_close_matches(_plain(kind), parts, cutoff=0.85):
            raise SpoofbenchError(
                f"{where}: 'training_corpora' has '{name}', which is close to '{kind}', the corpus "
                "under test. If that is meant, write it so, as in "
                f"'[{kind}:train, another]'. If not, give a more distinct name."
            )


def training_warnings(detector: Detector, benchmark: Benchmark, split: str) -> list[str]:
    """The most serious of `overlap_warnings`, or else a warning about shared real speech."""
    warnings = overlap_warnings(detector, benchmark, split)
    return (warnings or _common_source_warnings(detector, benchmark.corpus_of(split)))[:1]


def _common_source_warnings(detector: Detector, corpus: Corpus) -> list[str]:
    kind, warnings = original_kind(corpus), []
    for name in (each.partition(":")[0].strip() for each in detector.all_training_corpora):
        tested, trained = _speech_sources(kind), _speech_sources(name)
        if common := [tested[key] for key in tested if key in trained]:
            warnings.append(
                f"It was trained on {name}, and both that and {kind} hold real speech of "
                f"{common[0]}. It may have heard these speakers and recordings, so these figures "
                "may flatter it."
            )
    return warnings


def _speech_sources(name: str) -> dict[str, str]:
    """The corpus and the corpora that it takes real speech from, keyed by normalised name."""
    sources = {_plain(name): name}
    for kind in SPEECH.built_in:
        corpus = SPEECH.load(kind)
        if _plain(name) in (_plain(kind), _plain(corpus.about.title)):
            sources[_plain(kind)] = kind
            for source in (*(corpus.shares_recordings or ())[:1], *corpus.speech_from):
                sources |= _speech_sources(source)
    return sources


def overlap_warnings(detector: Detector, benchmark: Benchmark, split: str) -> list[str]:
    """One warning per training corpus related to the test clips, the most serious first."""
    heard, in_domain = _overlaps(detector, benchmark, split)
    return [*heard, *in_domain]


def _overlaps(detector: Detector, benchmark: Benchmark, split: str) -> tuple[list[str], list[str]]:
    """Warnings on training corpora that may hold these clips, then on their other splits."""
    if not detector.all_training_corpora:
        # The search below imports every corpus adapter.
        return [], []
    corpus = benchmark.corpus_of(split)
    # Map each name of the test corpus to the split that has these clips, and to how it is related.
    own_names = (original_kind(corpus), corpus.credit.title, benchmark.name)
    tested = {_plain(name): (split, "is the corpus under test") for name in own_names}
    if split == "test" and getattr(corpus, "dev_as_test", False):
        tested |= {_plain(name): ("dev", "is the corpus under test") for name in own_names[:2]}
    for kind in SPEECH.built_in:
        if _plain(kind) in tested and (shared := SPEECH.load(kind).shares_recordings):
            other, other_split = shared
            tested[_plain(other)] = (other_split or split, f"shares recordings with {kind}")
    # A corpus that is made from these recordings holds them too.
    for kind in SPEECH.built_in:
        other, other_split = SPEECH.load(kind).shares_recordings or ("", None)
        found = tested.get(_plain(other)) if other in SPEECH else None
        if found and other_split in (None, found[0]):
            tested.setdefault(_plain(kind), (split, f"shares recordings with {own_names[0]}"))
    heard, in_domain = [], []
    for declared in detector.all_training_corpora:
        name, _, part = (text.strip() for text in declared.partition(":"))
        if _plain(name) not in tested:
            continue
        tested_split, relation = tested[_plain(name)]
        # After `split_by_speaker`, the test split may hold clips from any of the corpus's splits.
        if part.lower() in ("", tested_split) or benchmark.split_shares:
            heard.append(
                f"It was trained on {name}, which {relation}, and may have heard these very clips. "
                f"Its figures on the {split} split are no test."
            )
        else:
            in_domain.append(
                f"It was trained on the {part} split of {name}, which {relation}. These figures "
                "may flatter it; add a benchmark of another corpus to see how it generalises."
            )
    return heard, in_domain


def check_noise_is_unheard(
    detector: Detector, source: Benchmark, tested: Benchmark, splits: Mapping[str, Collection[str]]
) -> None:
    """Stop if training on `source` is certain to draw test noise.

    `splits` maps benchmarks to their splits. The `separation` stage finds other cases, by content.
    """
    has_folds = bool(source.all_tasks[detector.task].folds)
    trained = [each for each in source.conditions if each.name in detector.train_conditions]
    scored = tested.conditions_of("test")
    if has_folds and source.name == tested.name:
        if names := [each.name for each in trained if each.needs]:
            raise SpoofbenchError(
                f"{detector.title} trains on {examples(names)} in the folds of '{source.name}'. "
                "All folds draw the same recorded noise, rooms and babble, so each model would "
                "hear those of its test. Train on generated ones, such as 'source: ambient' or "
                "'rt60_seconds', or use 'split_by_speaker' in place of 'folds'."
            )
        if names := [each.name for each in scored if "talkers" in each.needs]:
            raise SpoofbenchError(
                f"{detector.title} is trained in the folds of '{source.name}', so the babble of "
                f"{examples(names)} would be made of its training clips. Use recorded babble, or "
                "'split_by_speaker' in place of 'folds'."
            )
    for name, bank in source.banks.items():
        other = tested.banks.get(name)
        if not other or {**bank.as_json(), "divide": ""} != {**other.as_json(), "divide": ""}:
            continue
        is_drawn = detector.trains_with("benchmark") or _draws_all(trained, name)
        whole = [each for each in (source, tested) if _is_whole(each, name, splits[each.name])]
        if is_drawn and whole and _draws_all(scored, name):
            raise SpoofbenchError(
                f"{detector.title} would train on recordings of '{name}' that test it in "
                f"'{tested.name}': with 'divide: {whole[0].banks[name].divide}', benchmark "
                f"'{whole[0].name}' does not set any aside. Set 'divide: official' there."
            )


def _draws_all(conditions: list[Condition], bank: str) -> bool:
    """Whether some step draws from the bank without limiting the categories."""
    steps = (step for condition in conditions for step in condition.chain)
    return any(bank in step.needs and not getattr(step, "categories", None) for step in steps)


def _is_whole(benchmark: Benchmark, name: str, splits: Collection[str]) -> bool:
    """Whether every recording of the bank serves every split."""
    bank = benchmark.banks[name]
    if bank.divide != "auto" or "train" in splits:
        return bank.divide == "shared"
    if isinstance(bank, BankFolder):
        return bank.resolved().divide == "auto"
    return bank.undivided
