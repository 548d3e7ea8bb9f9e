"""Which detector is shown to be better, and which detectors beat the shortcut baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from spoofbench.base.schema import CLEAN
from spoofbench.report.blocks import Claim, Number, known, listed, rounded_percent
from spoofbench.report.first_page.wording import AT_CLEAN, metric_words, percent, with_brackets
from spoofbench.report.results import BenchmarkResults, Lookup, System
from spoofbench.report.sections import titles
from spoofbench.report.sections.audit import baseline_eer
from spoofbench.report.sections.leaderboard import TOTALS, Leaderboard, paired_gaps
from spoofbench.scoring.evaluate.evaluation import ALL
from spoofbench.scoring.metrics.table import metric_named

MOST_NAMED = 4


def _named(names: Sequence[str]) -> str:
    names = list(map(with_brackets, names))
    rest = len(names) - MOST_NAMED + 1
    return listed(names if rest < 2 else [*names[: MOST_NAMED - 1], f"{rest} others"])


def _turned(gap: Number) -> Number:
    value, low, high = (None if end is None else -end for end in (gap.value, gap.high, gap.low))
    return replace(gap, value=value, low=low, high=high)


class Comparison(NamedTuple):
    measure: str
    leader: str
    gaps: dict[str, tuple[Number, Number]]
    """For each rival, how far it is behind the leader: on these attacks, and for new ones."""

    @property
    def beaten(self) -> list[str]:
        return [name for name, (gap, _) in self.gaps.items() if (gap.low or 0) > 0]

    def verdict(self, evidence: tuple[str, ...], speakers_fixed: bool) -> Iterator[Claim]:
        (measure, leader, gaps), beaten = self, self.beaten
        if beaten:
            scope = " on these speakers" if speakers_fixed else ""
            text = f"By {measure}, {leader} beats {_named(beaten)}{scope}."
            yield Claim(text, evidence, text)
        if close := [n for n, (gap, _) in gaps.items() if known(gap.low) and n not in beaten]:
            start = f"By {measure}, these clips cannot tell {leader}"
            brief = f"{'These clips cannot tell it' if beaten else start} from {_named(close)}"
            ends = [abs(e or 0) for name in close for e in (gaps[name][0].low, gaps[name][0].high)]
            bound = f": they may differ by {rounded_percent(max(ends))} points"
            yield Claim(f"{brief}{bound if all(map(known, ends)) else ''}.", evidence, f"{brief}.")
        if unsure := [name for name in beaten if gaps[name][1].side("", "") == "undecided"]:
            text = f"On new attacks it may not beat {_named(unsure)}."
            yield Claim(text, evidence, text)


def _gap(this: System, that: System, at: Lookup, metric: str) -> tuple[Number, Number] | None:
    """`this` minus `that`. Each pair is stored once, in either order."""
    for first, second in ((this, that), (that, this)):
        place = at._replace(versus=f"detector:{second.detector.name}")
        if metric in first.at(place):
            gap, new = first.number(place, metric), first.for_new_attacks(place, metric)
            return (gap, new) if first is this else (_turned(gap), _turned(new))
    return None


def _compared(measure: str, systems: list[System], at: Lookup, metric: str) -> list[Comparison]:
    """The best detector against the rivals that scored as many clips, and then against the rest."""
    values = {id(system): system.number(at, metric).value for system in systems}
    if not (ranked := [system for system in systems if values[id(system)] is not None]):
        return []
    higher = metric_named(metric).better == "higher"
    leader = (max if higher else min)(ranked, key=lambda system: values[id(system)] or 0)
    same = Comparison(measure, leader.label, {})
    different = Comparison(f"{measure} on different clips", leader.label, {})
    for rival in (system for system in ranked if system.split == leader.split):
        if pair := _gap(*((leader, rival) if higher else (rival, leader)), at, metric):
            # A detector that declines the hard clips would seem to be the better one.
            is_same = rival.trials(at, metric) == leader.trials(at, metric)
            (same if is_same else different).gaps[rival.label] = pair
    return [same, different]


def which_is_better(results: BenchmarkResults) -> Iterator[Claim]:
    name = results.benchmark.name
    # A model that was trained on other data tests generalisation, so it is not compared here.
    systems = [system for system in results.systems if system.trained_on in ("", name)]
    evidence = (name, titles.DIFFERENCES)
    for task, metric in dict.fromkeys((s.detector.task, s.compared_by) for s in systems):
        rivals = [system for system in systems if system.detector.task == task]
        on_clean = _compared(f"clean {metric_words(metric)}", rivals, AT_CLEAN, metric)
        for each in on_clean:
            yield from each.verdict(evidence, results.holds_speakers_fixed)
        if metric != "eer":
            continue
        is_all = all(set(s.conditions) == results.shared_conditions(s.split) for s in rivals)
        measure = f"mean EER over the {'' if is_all else 'shared '}conditions"
        for each in _compared(measure, rivals, Lookup(ALL), "mean_eer"):
            # A crowded page keeps this verdict only if it names another winner.
            is_news = each.beaten and all(each.leader != other.leader for other in on_clean)
            for claim in each.verdict(evidence, results.holds_speakers_fixed):
                yield claim if is_news else replace(claim, brief="")


def best_over_benchmarks(board: Leaderboard, speakers_fixed: bool) -> Iterator[Claim]:
    leader, gaps = board.entries[0].label, {}
    for this, other, metric, gap, new in paired_gaps(CLEAN):
        if metric == TOTALS[0] and leader in (this, other):
            is_behind = other == leader
            gaps[this if is_behind else other] = (
                (gap, new) if is_behind else (_turned(gap), _turned(new))
            )
    yield from Comparison("average clean EER", leader, gaps).verdict(
        (titles.LEADERBOARD,), speakers_fixed
    )


def against_shortcuts(results: BenchmarkResults) -> Iterator[Claim]:
    """Which detectors beat the baseline. This is unpaired, so their intervals must not overlap."""
    if not (entry := results.shortcut_baseline):
        return
    baseline, evidence = baseline_eer(entry), (results.benchmark.name, titles.AUDIT)
    eers = {s.label: s.number(AT_CLEAN, "eer") for s in results.systems if s.split == "test"}
    lowest = (baseline.low if known(baseline.low) else baseline.value) or 0
    beating = {name for name, eer in eers.items() if eer.high is not None and eer.high < lowest}
    short = [system.label for system in results.systems if system.label not in beating]
    what = f"the shortcut baseline ({percent(baseline.value)} EER)"
    is_one = len(results.systems) == 1
    if not any(known(eer.value) for eer in eers.values()):
        text = f"The shortcut baseline has an EER of {percent(baseline.value)}."
    elif not short:
        text = f"{'It' if is_one else 'Each'} beats {what}."
    elif not beating:
        text = f"{'It is not' if is_one else 'None is'} shown to beat {what}."
    else:
        text = f"All but {_named(short)} are shown to beat {what}."
    yield Claim(text, evidence, text)
