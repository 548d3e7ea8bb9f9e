"""The threshold that a detector works at, and warnings about how it was set."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

from spoofbench.scoring.metrics.bounds import Evidence, Tally
from spoofbench.scoring.metrics.detection import Floats
from spoofbench.scoring.metrics.operating import REAL_FLAGGED, Threshold, at_eer, at_rate
from spoofbench.scoring.metrics.trials import Trials

Target = tuple[str, float]
"""`real_flagged` or `fakes_passed`, and the rate that is aimed at."""
DECLARED, DEV_RATE, DEV_EER = "declared", "dev_rate", "dev"
TEST_RATE, TEST_EER = "clean_rate", "clean_eer"
# A threshold is unreliable if the clips that set it are expected to have fewer errors than this.
FEWEST_ERRORS = 3
SET_ON_TEST = (
    "The threshold was set on the clean test clips themselves, so the errors at it are optimistic."
)


def percent(rate: float) -> str:
    return f"{100 * rate:.3g} %"


def in_words(rate: str) -> str:
    return rate.replace("_", " ")


@dataclass(frozen=True)
class OperatingPoint:
    threshold: Threshold
    origin: str = DECLARED
    target: Target | None = None
    """None at the EER, or for a declared threshold."""
    tally: Tally | None = None
    """The errors of the clips that set the threshold for the target."""

    @classmethod
    def set_on(
        cls, trials: Trials, weights: Floats, target: Target | None, is_dev: bool
    ) -> "OperatingPoint | None":
        """None if the clips lack a class that is needed."""
        if target is None:
            threshold = at_eer(trials, weights)
            return cls(threshold, DEV_EER if is_dev else TEST_EER) if threshold else None
        if (threshold := at_rate(trials, *target, weights)) is None:
            return None
        tally = trials.of_class(target[0] == REAL_FLAGGED).tally_at(threshold.value)
        return cls(threshold, DEV_RATE if is_dev else TEST_RATE, target, tally)

    @property
    def is_set_on_test(self) -> bool:
        return self.origin in (TEST_RATE, TEST_EER)

    def described(self) -> str:
        if self.origin == DECLARED:
            return "the detector's own threshold"
        aim = f"{percent(self.target[1])} {in_words(self.target[0])}" if self.target else "the EER"
        return f"the threshold for {aim} on clean {'test' if self.is_set_on_test else 'dev'} clips"

    def doubts(self) -> Iterator[str]:
        if self.target is None or self.tally is None:
            return
        (name, rate), tally = self.target, self.tally
        if tally.distinct < (needed := ceil(FEWEST_ERRORS / rate - 1e-9)):
            high = Evidence(tally.errors / tally.n, (tally,)).ends()[1]
            split = "The test set" if self.is_set_on_test else "Dev"
            yield (
                f"{split} is too small to set a threshold for {percent(rate)} {in_words(name)}: "
                f"it has {tally.distinct:,.0f} {'real' if name == REAL_FLAGGED else 'fake'} clips, "
                f"and about {needed:,} are needed. The true rate may be up to {percent(high)}."
            )
