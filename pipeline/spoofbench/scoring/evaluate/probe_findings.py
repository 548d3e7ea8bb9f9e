"""Which probes change a model's decisions or scores, and the sentences that report it."""

from collections.abc import Iterator, Sequence
from math import isfinite
from typing import NamedTuple

from spoofbench.config.tasks import SPOOF_TASK
from spoofbench.degrade.suites.suite import Probe
from spoofbench.scoring.evaluate.evaluation import Figures
from spoofbench.scoring.evaluate.operating_point import percent
from spoofbench.scoring.metrics.bootstrap import Figure
from spoofbench.scoring.metrics.operating import FAKES_PASSED, REAL_FLAGGED

FLIPS = {
    "flipped": "decisions",
    "flipped_bonafide": "decisions on real clips",
    "flipped_spoof": "decisions on fakes",
}
SHIFTS = {"shift_bonafide": "real clips'", "shift_spoof": "fakes'"}
# Any edit flips a clip that lies at the threshold. So flips count only if they reach this share
# and this number, and the interval rules out the negligible share.
LEAST_SHARE, LEAST_FLIPS, NEGLIGIBLE_SHARE = 0.05, 3, 0.01
# The size that a shift must exceed to count, in standard deviations of the clean scores.
LEAST_SHIFT = 0.25


class Finding(NamedTuple):
    probe: Probe
    change: Figures
    """The probe's figures versus clean speech."""
    clean: Figures
    task: str

    def flips(self) -> dict[str, Figure]:
        """The shares of flipped decisions that are large enough to count."""
        return {
            name: share
            for name in FLIPS
            if (share := self.change.get(name))
            and share.value >= LEAST_SHARE
            and round(share.value * share.n) >= LEAST_FLIPS
            and not share.interval()[0] <= NEGLIGIBLE_SHARE
        }

    def shifts(self) -> dict[str, Figure]:
        """The shifts in score that are large enough to count."""
        return {
            name: shift
            for name in SHIFTS
            if (shift := self.change.get(name))
            and abs(shift.value) > LEAST_SHIFT * self.change["clean_score_sd"].value
            and not shift.interval()[0] <= 0 <= shift.interval()[1]
        }

    @property
    def strength(self) -> tuple[float, float]:
        """The largest flip share and score shift that count. Zeros if no effect is shown."""
        flips, shifts = self.flips().values(), self.shifts().values()
        return (
            max((share.value for share in flips), default=0),
            max((abs(shift.value) for shift in shifts), default=0),
        )

    def sentence(self) -> str:
        subject = self.probe.phrase[0].upper() + self.probe.phrase[1:]
        if not (changed := self.change["clips_changed"].value):
            return f"{subject} leaves every clip as it is, so it tests nothing here."
        reach = f" It alters only {percent(changed)} of the clips." if changed < 0.5 else ""
        if flips := self.flips():
            name = max(flips, key=lambda each: flips[each].value)
            effect = " and ".join(self._harms()) or self._flipped(name)
        else:
            effect = " and ".join([*self._shifted(), self._flipped("flipped")])
        return f"{subject} {effect}.{reach}"

    def _flipped(self, name: str) -> str:
        if not (share := self.change.get(name)):
            return "changes an unknown share of the decisions, as there is no threshold"
        if share.value:
            return f"changes {percent(share.value)} of the {FLIPS[name]}{_aside(_ends(share))}"
        high = share.interval()[1]
        open_ = f"these clips leave up to {percent(high)} open" if isfinite(high) else ""
        return f"changes no decision{_aside(open_)}"

    def _harms(self) -> Iterator[str]:
        """The errors that are shown to rise."""
        wordings = {
            FAKES_PASSED: (1, "lets {} more of the fakes pass"),
            REAL_FLAGGED: (1, "flags {} more of the real clips"),
        }
        if self.task != SPOOF_TASK.name and "accuracy" in self.change:
            wordings = {"accuracy": (-1, "gets {} more of the clips wrong")}
        for name, (sign, wording) in wordings.items():
            gap = self.change.get(f"more_{name}") or self.change.get(name)
            if gap and sign * gap.value > 0:
                low, high = gap.interval()
                if not low <= 0 <= high:
                    before = self.clean[name].value if sign > 0 else 1 - self.clean[name].value
                    rates = f"from {percent(before)} to {percent(before + sign * gap.value)}"
                    yield wording.format(percent(sign * gap.value)) + _aside(
                        _ends(gap, sign), rates
                    )

    def _shifted(self) -> Iterator[str]:
        for name, shift in self.shifts().items():
            towards = "real" if shift.value > 0 else "fake"
            yield f"moves the {SHIFTS[name]} scores {abs(shift.value):.3g} towards {towards}"


def _ends(figure: Figure, sign: int = 1) -> str:
    low, high = sorted(100 * sign * end for end in figure.interval())
    return f"{low:.3g} to {high:.3g}" if isfinite(low + high) else ""


def _aside(*parts: str) -> str:
    return f" ({'; '.join(filter(None, parts))})" if any(parts) else ""


def strongest_first(findings: Sequence[Finding]) -> list[Finding]:
    """The findings whose probe is shown to affect the model, the strongest first."""
    moving = [each for each in findings if any(each.strength)]
    return sorted(moving, key=lambda each: each.strength, reverse=True)


def verdict(findings: Sequence[Finding]) -> str:
    """A sentence on the edits that a listener ignores. It is empty if none was tried."""
    edits = [each for each in findings if not each.probe.band]
    if moving := strongest_first(edits):
        others = ", ".join(each.probe.label for each in moving[1:])
        return moving[0].sentence() + (f" These edits move it too: {others}." if others else "")
    tried = [each.change for each in edits if each.change["clips_changed"].value]
    if not tried:
        return ""
    text = f"None of {len(tried)} edits that a listener ignores is shown to move it."
    highs = [each[name].interval()[1] for each in tried for name in FLIPS if name in each]
    if not highs or not all(map(isfinite, highs)):
        return f"{text} There is no interval to say what these clips could have missed."
    return f"{text} One could still change up to {percent(max(highs))} of a class's decisions."
