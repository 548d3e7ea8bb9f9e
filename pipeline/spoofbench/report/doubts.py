"""Every warning of a run, each once, ordered by how much it changes the conclusion."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from spoofbench.report.blocks import Text, listed
from spoofbench.report.results import BenchmarkResults
from spoofbench.report.sections.data_sheet import WARNING
from spoofbench.report.sections.methods import stand_ins

# A short label for each topic of the scoring's notes and the audit's findings. Topics that can
# invalidate every figure come first, then those that bias some, then those that only add doubt.
TOPICS = {
    "synthetic": "synthetic audio",
    "overlap": "training data",
    "heard": "training data",
    "polarity": "polarity",
    "caution": "scores",
    "repeats": "conflicting labels",
    "copies": "copies",
    "shortcut": "leaks",
    "baseline": "leaks",
    "shared_recordings": "shared recordings",
    "declined": "declined clips",
    "missing": "missing scores",
    "absent": "missing conditions",
    "corpus": "the recordings",
    "lock": "the lock",
    "stand_ins": "vocoders",
    "threshold": "the threshold",
    "shared_speakers": "shared speakers",
    "unnamed": "unnamed speakers",
    "few_speakers": "leaks",
    "format": "leaks",
    "condition_shortcut": "leaks",
    "small_dev": "the threshold",
    "set_on_test": "the threshold",
    "shared_conditions": "missing conditions",
}
# The first page has its own sentence on this topic, so the note is not shown.
SAID = "laundering"
# It has sentences on these too, but their notes explain more, so they are shown as plain notes.
EXPLAINED = ("chance", "no_errors")
# No figure holds for synthetic speech anyway, so these become plain notes in their sections.
MOOT_IF_SYNTHETIC = ("the threshold", "scores", "leaks")
MOST_WORDS_IN_SIGHT = 36


class Doubt(NamedTuple):
    topic: str
    text: str
    benchmark: str = ""
    detectors: Sequence[str] = ()
    split: str = "test"
    places: Sequence[str] = ()

    def shown(self, with_benchmark: bool = True) -> Text:
        """The warning as a block, with its first sentence and place visible and the rest folded."""
        first, *others = self.places or [""]
        where = f"{first} and {len(others)} more" if others else first
        names = [self.benchmark if with_benchmark else "", *self.detectors, where]
        about = ", ".join(filter(None, names))
        words = self.text.split(" ")
        ends = (at for at, word in enumerate(words, start=1) if re.search(r"\S\.$", word))
        end = min(next(ends, len(words)), MOST_WORDS_IN_SIGHT)
        return Text(" ".join(words[:end]), "warning", about, " ".join(words[end:]))


def doubts_of(every: Sequence[BenchmarkResults]) -> list[Doubt]:
    found = [*_synthetic(every), *(doubt for results in every for doubt in _of_benchmark(results))]
    ranks = {topic: rank for rank, topic in enumerate(TOPICS)}
    # A flaw of another split reaches the test figures only through a model or a threshold.
    return sorted(found, key=lambda each: (each.split != "test", ranks.get(each.topic, len(ranks))))


def _synthetic(every: Sequence[BenchmarkResults]) -> Iterator[Doubt]:
    if names := [results.benchmark.name for results in every if results.is_synthetic]:
        yield Doubt(
            "synthetic",
            "The audio is synthetic, so these figures say nothing about real speech. A program "
            f"made the speech in {listed(names)}, bona fide clips included.",
        )


def _is_warning(note: Mapping[str, Any], results: BenchmarkResults) -> bool:
    is_moot = results.is_synthetic and TOPICS.get(note["topic"]) in MOOT_IF_SYNTHETIC
    return note["kind"] == "warning" and note["topic"] not in EXPLAINED and not is_moot


def _notes(results: BenchmarkResults, warnings: bool) -> dict[tuple[str, str], list[str]]:
    """Each distinct topic and text, with the detectors that it applies to."""
    detectors: dict[tuple[str, str], list[str]] = {}
    for note in results.notes:
        if _is_warning(note, results) == warnings and note["topic"] != SAID:
            detectors.setdefault((note["topic"], note["text"]), []).append(note["detector"])
    return detectors


def _of_benchmark(results: BenchmarkResults) -> Iterator[Doubt]:
    name, notes = results.benchmark.name, _notes(results, warnings=True)
    if results.lock_warnings:
        yield Doubt("lock", " ".join(results.lock_warnings), name)
    if (statement := stand_ins(results.benchmark)) and not results.is_synthetic:
        yield Doubt("stand_ins", statement, name)
    for source in (results.audit, *results.audit["banks"].values()):
        warned = (note for note in source["notes"] if WARNING in note)
        yield from (Doubt("corpus", note.replace(WARNING, "", 1), name) for note in warned)
    everyone = {system.detector.name for system in results.systems}
    places = {note["text"]: note["places"] for note in results.notes}
    for (topic, text), detectors in notes.items():
        is_general = topic == "copies" or (len(everyone) > 1 and everyone == set(detectors))
        yield Doubt(topic, text, name, () if is_general else detectors, places=places[text])
    scored = {system.split for system in results.systems}
    warnings = [each for each in results.audit["findings"] if _is_warning(each, results)]
    # If the test split has the same flaw, warn only once. The audit's section lists the rest.
    of_test = {each["topic"] for each in warnings if each.get("split") == "test"}
    for finding in warnings:
        topic, split = finding["topic"], finding.get("split", "test")
        # The scoring's notes already warn of copies, and of a scored split with one class.
        is_said = (topic == "balance" and split in scored) or (
            topic == "copies" and any(topic == each for each, _ in notes)
        )
        if not is_said and (split == "test" or topic not in of_test):
            yield Doubt(topic, finding["text"], name, split=split)


def scoring_notes(results: BenchmarkResults) -> Iterator[Text]:
    for (_, text), detectors in _notes(results, warnings=False).items():
        yield Text(text, "info", ", ".join(detectors))
