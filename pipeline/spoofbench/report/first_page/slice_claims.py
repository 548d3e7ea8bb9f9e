"""Which real clips a detector wrongs most, and which fakes pass it most often."""

from collections.abc import Iterator
from dataclasses import dataclass

from spoofbench.base.schema import CLEAN
from spoofbench.clips.membership import SPOOF_COLUMNS
from spoofbench.report.blocks import Claim, known
from spoofbench.report.drawing import label
from spoofbench.report.first_page.wording import AT_CLEAN, percent
from spoofbench.report.results import Lookup, System
from spoofbench.report.sections import titles
from spoofbench.report.sections.who import worst_slices
from spoofbench.scoring.evaluate.alarms import outlier, surest
from spoofbench.scoring.evaluate.breakdowns import CROSS, GAP, WORST
from spoofbench.scoring.metrics.bootstrap import Figure
from spoofbench.scoring.metrics.operating import FAKES_PASSED, REAL_FLAGGED


@dataclass(frozen=True)
class SliceFindings:
    benchmark: str
    system: System
    breaking_rise: float

    def claims(self) -> list[Claim]:
        return [*self._wronged(), *self._hardest()]

    def _claim(self, text: str, brief: str = "", is_alarm: bool = False) -> Claim:
        return Claim(text, (self.benchmark, titles.WHO), brief, is_alarm)

    def _slices(self, column: str, rate: str) -> dict[str, Figure]:
        places = {name: Lookup(CLEAN, column, name) for name in self.system.slice_values(column)}
        found = {name: self.system.figure(place, rate) for name, place in places.items()}
        return {name: figure for name, figure in found.items() if known(figure.value)}

    def _outlier(self, column: str, rate: str, slices: dict[str, Figure]) -> str:
        worst = self.system.figure(Lookup(CLEAN, WORST, column), f"worst_{rate}")
        whole, rise = self.system.figure(AT_CLEAN, rate), self.breaking_rise
        # Without an interval, the slice may be one clip.
        return outlier(slices, worst, whole, rise) if known(worst.ends[0]) else ""

    def _wronged(self) -> Iterator[Claim]:
        whole = self.system.number(AT_CLEAN, REAL_FLAGGED)
        found = []
        for column, value, worst in worst_slices(self.system, REAL_FLAGGED):
            gap = self.system.number(Lookup(CLEAN, GAP, column), "real_flagged_gap")
            slices = self._slices(column, REAL_FLAGGED)
            is_alarm = (gap.low or 0) > 0 or bool(self._outlier(column, REAL_FLAGGED, slices))
            is_shown = is_alarm or (worst.low or 0) > (whole.value or 0)
            name = surest(slices) if is_shown else value
            who = f"{label(column)} '{label(name)}'"
            found.append((is_alarm, is_shown, slices[name].value, who))
        if not found:
            return
        is_alarm, is_shown, rate, who = max(found)
        if is_shown:
            text = f"It wrongs {who} most, flagging {percent(rate)} of those real clips."
            yield self._claim(text, f"Wrongs {who} most.", is_alarm)
        elif rate:
            text = f"It flags {who} most ({percent(rate)}), which may be chance."
            yield self._claim(text)
        else:
            yield self._claim("These clips cannot tell whom it wrongs most.")

    def _hardest(self) -> Iterator[Claim]:
        """Among many attacks or patterns, one can always pass and barely move the pooled rate."""
        whole = percent(self.system.number(AT_CLEAN, FAKES_PASSED).value)
        for column, value, worst in worst_slices(self.system, FAKES_PASSED):
            slices = self._slices(column, FAKES_PASSED)
            if name := self._outlier(column, FAKES_PASSED, slices):
                which = label(column) if column in SPOOF_COLUMNS else f"fakes with {label(column)}"
                share = f"{percent(slices[name].value)} of {which} '{label(name)}'"
                text = f"It passes {share}, against {whole} of all fakes."
                yield self._claim(text, f"Passes {share}.", True)
            elif column == "attack" and worst.value:
                rate, name = percent(worst.value), f"'{label(value)}'"
                tied = sum(percent(each.value) == rate for each in slices.values())
                who = f"Attack {name} passes"
                if tied > 1:
                    who = f"{tied} attacks, such as {name}, pass"
                yield self._claim(f"{who} most often ({rate}).")
        if cell := self.system.which(place := Lookup(CLEAN, CROSS), f"{WORST}_eer"):
            eer = self.system.number(place, f"{WORST}_eer").value
            yield self._claim(f"Its EER reaches {percent(eer)} for {label(cell)}.")
