"""How wide an EER's interval will be, from the size of the sample alone."""

from math import sqrt
from statistics import NormalDist

from spoofbench.scoring.metrics.bootstrap import widest
from spoofbench.scoring.metrics.bounds import FEWEST_SPEAKERS, Evidence, Tally, prior_correlation

# The speaker's share of the score variance that predicts published detectors' intervals: on
# ASVspoof 2019 LA, and on real speech from seven sources.
ONE_SOURCE, MIXED_SOURCES = 0.15, 0.5
_Z = NormalDist().inv_cdf(0.975)


def expected_interval(
    eer: float, bonafide: int, spoof: int, speakers: int = 0, share: float = ONE_SOURCE
) -> tuple[float, float]:
    """The 95 % interval of a detector with this EER. With no `speakers`, clips are independent.

    Like a measured interval, it covers both the bootstrap range and the bound for few errors.
    """
    # The EER is the mean of two binomial rates. Speakers add a variance that more clips of the
    # same speakers do not lower.
    of_speakers = prior_correlation(eer, share) / speakers if speakers >= FEWEST_SPEAKERS else 0
    margin = _Z * sqrt(eer * (1 - eer) * ((1 / bonafide + 1 / spoof) / 4 + of_speakers))
    tallies = (Tally.expected(eer, n, speakers, share) for n in (bonafide, spoof))
    low, high = Evidence(eer, tuple(tallies), resampled=True).ends()
    return widest((low, high), (eer - margin if margin < eer else low, eer + margin))
