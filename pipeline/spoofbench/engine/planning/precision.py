"""How wide an EER's interval will be, from the size of the sample alone."""

from math import sqrt
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


def eer_margin(eer: float, bonafide: int, spoof: int) -> float:
    """Half the width of the 95 % interval, if clips are independent.

    The EER is the mean of two binomial error rates, one of each class.
    """
    return _Z / 2 * sqrt(eer * (1 - eer) * (1 / bonafide + 1 / spoof))
