"""What the figures say of one detector on one benchmark."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import permutations
from math import inf

from spoofbench.base.errors import examples
from spoofbench.base.schema import CLEAN, UNKNOWN
from spoofbench.config.scoring import Scoring
from spoofbench.report.blocks import Claim, Number, counted, known, listed
from spoofbench.report.drawing import label
from spoofbench.report.first_page.slice_claims import SliceFindings
from spoofbench.report.first_page.wording import AT_CLEAN, metric_words, percent
from spoofbench.report.results import LOCATING, UNSCORED, BenchmarkResults, Lookup, System, error_of
from spoofbench.report.sections import titles
from spoofbench.report.sections.cost import seconds_per_clip
from spoofbench.report.sections.probes import findings_of, probe_verdict
from spoofbench.scoring.evaluate.alarms import stands_out
from spoofbench.scoring.evaluate.evaluation import HELD_OUT, MergedNote, with_training
from spoofbench.scoring.evaluate.evaluator import NOTABLE_EER
from spoofbench.scoring.metrics.operating import FAKES_PASSED, RATES, REAL_FLAGGED
from spoofbench.scoring.metrics.ranks import is_at_least, rises
from spoofbench.scoring.metrics.table import metric_named

Risen = dict[str, list[str]]
"""The conditions that raise each metric."""
ERRORS = {REAL_FLAGGED: "flags {} of real clips", FAKES_PASSED: "passes {} of fakes"}


@dataclass(frozen=True)
class Findings:
    results: BenchmarkResults
    system: System
    scoring: Scoring

    def claims(self) -> list[Claim]:
        slices = SliceFindings(self.results.benchmark.name, self.system, self.scoring.breaking_rise)
        found = [
            *self._on_clean_speech(),
            *self._guessed_classes(),
            *self._at_threshold(),
            *self._breaks(),
            *self._unscored(),
            *self._laundering(),
            *self._probed(),
            *slices.claims(),
            *self._unseen_groups(),
            *self._cost(),
        ]
        # With synthetic speech, the only warning is that the speech is synthetic.
        is_moot = self.results.is_synthetic
        return [replace(claim, is_alarm=False) for claim in found] if is_moot else found

    def _claim(self, text: str, part: str, brief: str = "", is_alarm: bool = False) -> Claim:
        return Claim(text, (self.results.benchmark.name, part), brief, is_alarm)

    def _is_large(self, rise: float) -> bool:
        return is_at_least(rise, self.scoring.breaking_rise)

    def _named(self, condition: str) -> str:
        words = label(self.results.labels[condition])
        # In a table's column, noise is named by its level alone.
        return f"'{words} SNR'" if re.fullmatch(r"\S+ dB", words) else f"'{words}'"

    def _notes(self, topic: str) -> list[MergedNote]:
        about = self.system.detector.name, topic
        return [note for note in self.results.notes if (note["detector"], note["topic"]) == about]

    def _is_noted_on_clean(self, topic: str) -> bool:
        """Whether the note is about this model's clean clips, and not those of another split."""
        own, source = f"{self.system.split}/{CLEAN}", self.system.trained_on
        if source not in ("", self.results.benchmark.name):
            own = with_training(own, source)
        places = (place for note in self._notes(topic) for place in note["places"])
        return any(place == own or place.startswith(f"{own}, fold ") for place in places)

    def _doubt(self, metric: str) -> str:
        """The verdict if the clean figure is not shown to be better than a guess, or else ""."""
        number, chance = self.system.number(AT_CLEAN, metric), self.system.chance(metric)
        if number.value is None or chance is None:
            return ""
        is_noted = metric == "eer" and self._is_noted_on_clean("chance")
        is_at_chance = is_noted or number.value == chance
        if known(number.low) and known(number.high):
            is_at_chance = (number.low or 0) <= chance <= (number.high or 0)
        if is_at_chance:
            return "not shown to beat chance"
        is_worse = error_of(metric, number.value) > error_of(metric, chance)
        return "worse than chance" if is_worse else ""

    @property
    def _doubted(self) -> list[str]:
        """The first metric by which it does not beat a guess at the class of a clip, if any."""
        metrics = ["balanced_accuracy", "eer"] if self.system.classifies else [self.system.headline]
        return [*filter(self._doubt, metrics)][:1]

    def _part(self, metric: str) -> str:
        """The part of the report that has the metric."""
        if metric in LOCATING:
            return titles.LOCALISATION
        if metric in RATES:
            return titles.THRESHOLD
        is_classified = self.system.classifies and metric != "eer"
        return titles.CLASSIFICATION if is_classified else titles.DETECTION

    def _on_clean_speech(self) -> Iterator[Claim]:
        system = self.system
        if CLEAN not in system.conditions:
            text = "It did not score the clean clips."
            yield self._claim(text, titles.DATA, text)
        elif not known(system.number(AT_CLEAN, system.headline).value):
            text = "It has no EER, which needs both real clips and fakes."
            yield self._claim(text, titles.DATA, "No EER.")
        locating = [metric for metric in LOCATING if metric in system.metrics()][:1]
        for metric in dict.fromkeys([system.headline, *self._doubted, *locating]):
            if known((number := system.number(AT_CLEAN, metric)).value):
                yield self._clean_figure(metric, number)

    def _clean_figure(self, metric: str, number: Number) -> Claim:
        """Without intervals, this claim relies on the scoring's notes."""
        what, rate, part = metric_words(metric), percent(number.value), self._part(metric)
        high, has_ends = number.high or 0, known(number.low) and known(number.high)
        is_unsure = high >= NOTABLE_EER if has_ends else self._is_noted_on_clean("no_errors")
        if metric.endswith("eer") and number.value == 0 and is_unsure:
            bound = f"may be up to {percent(high)}" if has_ends else "may be well above 0"
            text = f"Its {what} is 0 % on clean speech, but with so few clips it {bound}."
            return self._claim(text, part, f"Clean {what} 0 %, but {bound}.", True)
        if verdict := self._doubt(metric):
            verdict += " at locating fakes" if metric in LOCATING else ""
            text = f"It is {verdict}: its clean {what} is {rate}."
            return self._claim(text, part, f"{verdict.capitalize()}.", True)
        # The table has the EER, so a crowded page need not repeat it.
        brief = "" if metric == "eer" else f"Clean {what} {rate}."
        return self._claim(f"On clean speech its {what} is {rate}.", part, brief)

    def _guessed_classes(self) -> Iterator[Claim]:
        """A classifier can have a good accuracy and EER, and never find a hybrid."""
        classes = self.system.classes
        size, total = len(classes), sum(row.n for row in classes.values())
        # The right side is the F1 of answering each class equally often, at random.
        guessed = [
            f"'{label(name)}'"
            for name, f1 in classes.items()
            if not (f1.low if known(f1.low) else f1.value) > 2 * f1.n / (size * f1.n + total)
        ]
        if size > 2 and guessed and not self._doubted:
            text = f"Its F1 is not shown to beat chance for {examples(guessed)}."
            yield self._claim(text, titles.CLASSIFICATION, text, True)

    def _at_threshold(self) -> Iterator[Claim]:
        rates = {rate: self.system.number(AT_CLEAN, rate) for rate in RATES}
        errors = {
            rate: ERRORS[rate].format(percent(each.value))
            # A rate of 0 is shown with its upper bound.
            + (f" (perhaps {percent(each.high)})" if not each.value and known(each.high) else "")
            for rate, each in rates.items()
            if known(each.value)
        }
        # A good EER hides a threshold that is far from where the two errors are equal.
        eer, brief = self.system.figure(AT_CLEAN, "eer"), ""
        level = eer if known(eer.value) else replace(eer, value=0.5)
        for rate in errors:
            if stands_out(self.system.figure(AT_CLEAN, rate), level, self.scoring.breaking_rise):
                brief = f"{errors[rate].capitalize()} in {self._named(CLEAN)}."
        if errors:
            start = "At its threshold it" if self.system.threshold_origin else "It"
            text = f"{start} {listed([*errors.values()])}."
            yield self._claim(text, titles.THRESHOLD, brief, bool(brief))

    def _rises(self, condition: str, metric: str) -> bool:
        places = Lookup(condition), AT_CLEAN, Lookup(condition, versus=CLEAN)
        figure, clean, gap = (self.system.figure(place, metric) for place in places)
        return rises(figure, clean, self.scoring.breaking_rise, gap)

    def _breaks(self) -> Iterator[Claim]:
        system = self.system
        degraded = [name for name in system.conditions if name != CLEAN]
        metrics = ("eer", "range_eer", *RATES)
        risen = {m: [name for name in degraded if self._rises(name, m)] for m in metrics}
        broken = [name for name in degraded if any(name in names for names in risen.values())]
        # To say that it breaks, or does not, implies that it works on clean speech.
        if not self._doubted:
            if broken:
                yield self._first_break(broken, degraded, risen)
            else:
                yield from self._unbroken()
        for metric in [*([rate for rate in RATES if risen[rate]] or ["eer"]), "range_eer"]:
            if risen[metric]:
                yield self._worst_rise(metric, risen[metric])

    def _first_break(self, broken: list[str], degraded: list[str], risen: Risen) -> Claim:
        stoi = self.results.stoi.get(self.system.split, {})
        first = max(broken, key=lambda name: stoi[name].value if name in stoi else -inf)
        part = self._part(next(metric for metric, names in risen.items() if first in names))
        share = f"{len(broken)} of {counted(len(degraded), 'degraded condition')}"
        text, where = f"It breaks in {share}", self._named(first)
        if first in stoi:
            text += f", first in {where}" if len(broken) > 1 else f": {where}"
        brief = f"Breaks {'first ' if first in stoi else ''}in {where}."
        return self._claim(f"{text}.", part, brief)

    def _worst_rise(self, metric: str, conditions: list[str]) -> Claim:
        worst = self.system.worst_of(conditions, metric)
        value = self.system.number(Lookup(worst), metric).value or 0
        where, rate = self._named(worst), percent(value)
        if metric not in RATES:
            text = f"In {where} its {metric_words(metric)} rises to {rate}."
            brief = f"{metric_named(metric).label} {rate} in {where}."
            return self._claim(text, self._part(metric), brief, True)
        errors, eer = ERRORS[metric].format(rate), self.system.number(Lookup(worst), "eer").value
        is_hidden = eer is not None and self._is_large(value - eer)
        though = f", though the EER there is {percent(eer)}" if is_hidden else ""
        brief = f"{errors.capitalize()} in {where}."
        # A crowded page leaves this out if its sentence on laundering has as high a rate.
        if metric == FAKES_PASSED and any(claim.brief for claim in self._laundering()):
            laundered = self.system.number(self.system.overall, "laundered_fakes_passed").value
            brief = "" if (laundered or 0) >= value else brief
        return self._claim(f"In {where} it {errors}{though}.", titles.THRESHOLD, brief, True)

    def _unbroken(self) -> Iterator[Claim]:
        metric, conditions = self.system.headline, self.system.conditions
        if not self.system.worst_of(set(conditions) - {CLEAN}, metric):
            return
        if metric_named(metric).better == "higher" or not self.system.worst_of([CLEAN], metric):
            worst = self.system.worst_of(conditions, metric)
            rate = percent(self.system.number(Lookup(worst), metric).value)
            text = f"Its worst {metric_words(metric)} is {rate}, in {self._named(worst)}."
            yield self._claim(text, self._part(metric), text)
        elif metric == "eer":
            high = self.system.number(self.system.overall, "worst_eer").high
            bound = f", though its worst EER may be {percent(high)}" if known(high) else ""
            text = f"No condition is shown to break it{bound}."
            yield self._claim(text, titles.DETECTION, "No break shown.")

    def _unscored(self) -> Iterator[Claim]:
        """Report skipped conditions and clips, or a detector that skips hard ones looks best."""
        system = self.system
        offered = self.results.benchmark.conditions_of(system.split)
        total, scored = sum(not each.probe for each in offered), len(system.conditions)
        parts = [f"{scored} of {total} conditions"] if scored < total else []
        if scored and any(map(self._notes, UNSCORED)):
            split = self.results.audit["splits"][system.split]
            clips, metric = split["clips"], system.headline
            counts = {name: system.trials(Lookup(name), metric) or 0 for name in system.conditions}
            if counts[name := min(counts, key=counts.__getitem__)] < clips:
                parts.append(f"{counts[name]:,.0f} of {clips:,} clips in {self._named(name)}")
            seen = set(system.slice_values("attack"))
            if seen and (unseen := split["balance"].get("attack", {}).keys() - {UNKNOWN, *seen}):
                parts.append(f"none of attack {examples(map(label, sorted(unseen)))}")
        if parts:
            part = f"only {listed(parts)}."
            yield self._claim(f"It scored {part}", titles.DATA, f"Scored {part}")

    def _laundering(self) -> Iterator[Claim]:
        before = self.system.number(AT_CLEAN, FAKES_PASSED).value
        after = self.system.number(self.system.overall, "laundered_fakes_passed").value
        if before is not None and after is not None and after > before:
            text = f"Laundering raises fakes passed from {percent(before)} to {percent(after)}."
            is_shown = self._is_noted_on_clean("laundering")
            brief = f"Laundered, {percent(after)} of fakes pass." if is_shown else ""
            yield self._claim(text, titles.THRESHOLD, brief, is_shown)

    def _unseen_groups(self) -> Iterator[Claim]:
        """The worst figure of a model that learnt from one held-out group, on another group."""
        system, metric = self.system, self.system.compared_by
        models = {s.trained_on: s for s in self.results.systems if s.detector is system.detector}
        cases = []
        for learnt, tested in permutations(system.slice_values(HELD_OUT), 2):
            if model := models.get(f"{system.trained_on}:{learnt}"):
                place = Lookup(CLEAN, HELD_OUT, tested)
                unseen, seen = (each.figure(place, metric).value for each in (model, system))
                if known(unseen) and known(seen):
                    cases.append((error_of(metric, unseen), learnt, tested, unseen, seen))
        if not cases:
            return
        error, learnt, tested, unseen, seen = max(cases)
        text = (
            f"Trained on '{label(learnt)}' alone, its {metric_words(metric)} on '{label(tested)}' "
            f"is {percent(unseen)}"
        )
        is_alarm = self._is_large(error - error_of(metric, seen))
        whole = f"{text}, against {percent(seen)} if trained on all."
        yield Claim(whole, (titles.GENERALISATION,), f"{text}." if is_alarm else "", is_alarm)

    def _probed(self) -> Iterator[Claim]:
        if text := probe_verdict(self.results, self.system):
            found = findings_of(self.results, self.system).values()
            is_moved = any(any(each.strength) for each in found if not each.probe.band)
            brief = "An edit that a listener ignores moves it." if is_moved else ""
            yield self._claim(text, titles.PROBES, brief, is_moved)

    def _cost(self) -> Iterator[Claim]:
        if seconds := seconds_per_clip(self.results.benchmark.name, self.system.detector.name):
            yield self._claim(f"It takes {seconds} s per clip.", titles.COST, f"{seconds} s/clip.")
        else:
            text = "Its cost is unknown, as it was not timed here."
            yield Claim(text, (titles.PROVENANCE,))
