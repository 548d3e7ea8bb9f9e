"""The lowest EER that a useless cue reaches by chance, given the clips and their speakers."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spoofbench.audit.boosting import Mask
from spoofbench.base.schema import BONAFIDE, NO_VALUE
from spoofbench.scoring.read.members import speakers_of

# A cue with this EER or a higher one is not reported, however many clips there are.
LEAK_EER = 0.40
# The family-wise false alarm rate, over all cues and classes of a split.
FALSE_ALARM_RATE = 0.01
# Fewer synthetic voices than this are treated as fixed attacks, and not as a random sample.
FEWEST_VOICES = 5
Units = NDArray[np.intp]


class Floors(NamedTuple):
    """EERs that any useless cue falls below with a total chance of `FALSE_ALARM_RATE`."""

    of_speakers: float
    """This floor is valid even for a cue that is the same in all clips of a speaker."""
    of_clips: float
    """This floor would be valid if the clips were independent."""


def units_of(clips: pd.DataFrame, inside: Mask, outside: Mask) -> Units:
    """A number for each clip: its speaker's, or a negative one if it counts as independent.

    Clips count as independent if their speaker is unknown, is the only one in a class, or is one of
    a few voices that speak only in spoofs.
    """
    alone = -1 - np.arange(len(clips))
    if (speakers := speakers_of(clips)) is None:
        return alone
    codes = pd.factorize(speakers.mask(speakers.isin(NO_VALUE)), sort=True)[0]
    is_real, is_alone = (clips["label"] == BONAFIDE).to_numpy(bool), codes < 0
    for side, other in ((inside, outside), (outside, inside)):
        fewest = 2 if is_real[side].any() else FEWEST_VOICES
        if len(np.unique(codes[side & (codes >= 0)])) < fewest:
            is_alone |= side & ~np.isin(codes, codes[other])
    return np.where(is_alone, alone, codes)


def floors_of(
    units: Units, inside: Mask, outside: Mask, trials: float, widening: float = 1.0
) -> Floors:
    # At chance each error rate is a proportion near one half, and the EER is the mean of two. So
    # its variance is 1/16 of the sum of squared weights, with a speaker's clips summed first. A
    # speaker who is in both classes alike then adds nothing, and the clips' own variance remains.
    weights = inside / inside.sum() - outside / outside.sum()
    of_clips = float(np.square(weights).sum())
    of_speakers = float(np.square(np.bincount(units - units.min(), weights)).sum())
    reach = widening * NormalDist().inv_cdf(FALSE_ALARM_RATE / trials) / 4
    sums = max(of_speakers, of_clips), of_clips
    return Floors(*(max(0.5 + reach * math.sqrt(each), 0.0) for each in sums))


def verdict_of(rate: float, floors: Floors, is_trait: bool) -> str:
    if rate >= LEAK_EER:
        return "none"
    if rate < floors.of_speakers:
        return "differs" if is_trait else "leak"
    return "few_speakers" if rate < floors.of_clips else "unclear"
