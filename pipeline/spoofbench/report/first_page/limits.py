"""What a benchmark's clips cannot show."""

from collections.abc import Iterator

from spoofbench.base.errors import examples
from spoofbench.base.schema import BONAFIDE, CLEAN, LABELS, SPOOF, UNKNOWN
from spoofbench.config.scoring import Scoring
from spoofbench.degrade.band_limit import DEFAULT_SHARE, BandLimit
from spoofbench.degrade.step import hertz_label
from spoofbench.report.blocks import Claim, counted, listed
from spoofbench.report.first_page.wording import percent
from spoofbench.report.results import BenchmarkResults, Lookup
from spoofbench.report.sections import titles
from spoofbench.report.sections.operating_point import threshold_words
from spoofbench.report.sections.who import worst_slices
from spoofbench.scoring.evaluate.operating_point import TEST_EER, TEST_RATE
from spoofbench.scoring.metrics.bounds import clopper_pearson
from spoofbench.scoring.metrics.operating import FAKES_PASSED, REAL_FLAGGED

NOUNS = {BONAFIDE: "real clip", SPOOF: "fake"}


def limits(results: BenchmarkResults) -> Iterator[Claim]:
    name, splits = results.benchmark.name, results.audit["splits"]
    split = max([system.split for system in results.systems] or splits, key=[*splits].index)
    found, data = splits[split], (name, titles.DATA)
    counts = {label: found["balance"].get("label", {}).get(label, 0) for label in LABELS}
    if not any(counts.values()):
        text = f"The {counted(found['clips'], 'clip')} have no labels, so they show no error rate."
        yield Claim(text, data, text)
        return
    # A blind export gives each condition only a part of the clips.
    scored = {label: _most_scored(results, split, label) or n for label, n in counts.items()}
    which = "" if scored == counts else " that were scored"
    clips = listed([counted(n, NOUNS[label]) for label, n in scored.items() if n]) + which
    # The bound assumes independent clips. Shared speakers would make it higher.
    least = percent(clopper_pearson(0, min(filter(None, scored.values())), 0.025)[1])
    text = f"{clips} cannot show that an error rate is under {least}."
    yield Claim(f"The {split} split's {text}", data, text)
    if absent := [NOUNS[label] for label, n in counts.items() if not n]:
        text = f"With no {absent[0]}s, they show nothing of how those are judged."
        yield Claim(text, data, text)
    attacks = found["balance"].get("attack", {}).keys() - {UNKNOWN}
    if results.benchmark.hybrids:
        # A hybrid of two attacks is named "a+b", and is no third attack.
        attacks = {part for attack in attacks for part in attack.split("+")}
    sizes = {"speaker": found["speakers"], "attack": len(attacks)}
    if covered := listed([counted(n, what) for what, n in sizes.items() if n]):
        start = "The whole split covers" if which else "They cover"
        yield Claim(f"{start} {covered}, and others may differ.", data)
    # Synthetic voices often have names where the real speakers have none.
    named = found["bonafide_speakers" if counts[BONAFIDE] else "speakers"]
    if not named and results.holds_speakers_fixed:
        whose = "The real clips'" if found["speakers"] else "Their"
        text = f"{whose} speakers are unknown. If clips share speakers, intervals are too narrow."
        yield Claim(text, data, "Speakers are unknown, so intervals may be too narrow.")
    yield from _untested(results)
    if (weakest := found.get("weakest_leak_eer")) or all(counts.values()):
        missed = "even a gross leak"
        if weakest:
            missed = f"leaks weaker than {int(100 * weakest)} % EER, in a small attack, or of "
            missed += "other kinds"
        yield Claim(f"The audit may miss {missed}.", (name, titles.AUDIT))


def _most_scored(results: BenchmarkResults, split: str, label: str) -> int:
    """The most clean clips of this label that any detector's error rate rests on."""
    rate = REAL_FLAGGED if label == BONAFIDE else FAKES_PASSED
    systems = (system for system in results.systems if system.split == split)
    return int(max((system.trials(Lookup(CLEAN), rate) or 0 for system in systems), default=0))


def _untested(results: BenchmarkResults) -> Iterator[Claim]:
    benchmark, data = results.benchmark, (results.benchmark.name, titles.DATA)
    # One telephone recording among a user's clips is enough to bring a low cutoff by default.
    rate, steps = benchmark.sample_rate, benchmark.preparation
    cutoff = min((s.cutoff_at(rate) for s in steps if isinstance(s, BandLimit)), default=rate)
    if cutoff < DEFAULT_SHARE * rate:
        text = f"Even the clean clips were low-passed at {hertz_label(cutoff)}, by 'prepare'."
        yield Claim(text, data, text)
    scored = {system.detector.name for system in results.systems}
    if without := sorted({note["detector"] for note in results.notes} - scored):
        text = f"There are no figures for {examples(without)}."
        yield Claim(text, data, text)
    if results.conditions_of(results.systems) == [CLEAN]:
        text = "No degraded speech was tested."
        yield Claim(text, data, text)
    flagging = results.with_metric(REAL_FLAGGED)
    if flagging and not any(worst_slices(system, REAL_FLAGGED) for system in flagging):
        yield Claim("Who is wronged most is unknown, as no 'groups' were compared.", data)


def thresholds(results: BenchmarkResults, scoring: Scoring) -> Iterator[Claim]:
    origins = {system.threshold_origin for system in results.systems} - {""}
    evidence = (results.benchmark.name, titles.THRESHOLD)
    flatters = bool(origins & {TEST_EER, TEST_RATE})
    if len(origins) == 1:
        start = "The threshold" if len(results.systems) == 1 else "Each threshold"
        text = f"{start} is {threshold_words(min(origins), scoring)}"
        text += ", which flatters it." if flatters else "."
        yield Claim(text, evidence, "Thresholds were set on these clips." if flatters else "")
    elif flatters:
        text = "Some thresholds were set on these clips, which flatters them."
        yield Claim(text, evidence, text)
