"""Detection costs: ASVspoof 5's DCF, and the two t-DCFs of a detector in front of an ASV system."""

from dataclasses import dataclass

import numpy as np

from spoofbench.scoring.metrics.detection import MISS_COST, Floats, organisers_point

P_SPOOF, P_TARGET, P_NONTARGET = 0.05, 0.9405, 0.0095
FALSE_ACCEPT_COST = 10


@dataclass(frozen=True)
class Cost:
    """(floor + miss * Pmiss + false_accept * Pfa), divided by that of the best constant answer."""

    miss: float
    false_accept: float
    floor: float = 0.0

    def normalised(self, errors: Floats) -> Floats:
        default = self.floor + min(self.miss, self.false_accept)
        return (self.floor + errors) / (default if default > 0 and self.miss >= 0 else np.nan)

    @property
    def least(self) -> float:
        """The normalised cost of a detector that makes no error."""
        return float(self.normalised(np.zeros(())))


DCF = Cost(MISS_COST, 1.0)


@dataclass(frozen=True)
class AsvPoint:
    threshold: float | None
    miss: float
    false_accept: float
    spoof_false_accept: float

    @classmethod
    def at_eer(cls, target: Floats, nontarget: Floats, spoof: Floats) -> "AsvPoint":
        threshold = organisers_point(target, nontarget)[1]
        rates = target < threshold, nontarget >= threshold, spoof >= threshold
        return cls(threshold, *(float(errors.mean()) for errors in rates))

    def costs(self) -> dict[str, Cost]:
        floor = P_TARGET * self.miss + FALSE_ACCEPT_COST * P_NONTARGET * self.false_accept
        spoofed = FALSE_ACCEPT_COST * P_SPOOF * self.spoof_false_accept
        return {
            "min_tdcf_2019": Cost(P_TARGET - floor, spoofed),
            "min_tdcf_2021": Cost(P_TARGET - floor, spoofed, floor),
        }


# The rates of the ASVspoof 5 organisers' ASV system, as their evaluation package has them.
ASVSPOOF_5 = AsvPoint(None, 0.01880141010575793, 0.01881016557566423, 0.4607082907604729)
