"""The shape of a spliced clip, drawn without knowing whether it is a hybrid or a control.

The length and the joins depend on the clip's id alone, so they do not reveal its class.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from spoofbench.base import seeds
from spoofbench.base.schema import HYBRID, SPEECH_CLASSES
from spoofbench.config.clips import Hybrids, Pattern

# At least this share of the clip lies on each side of a replaced stretch.
MARGIN = 0.15


@dataclass(frozen=True)
class Template:
    class_ids: list[int]
    lengths: list[int]
    replaces: bool
    """Whether the clip is one utterance whose middle is replaced by another source."""


def spliced_ids(
    host_id: str, class_id: int, hybrids: Hybrids, seed: int
) -> Iterator[tuple[str, bool]]:
    """The ids that one source clip gives, each with whether it is the control."""
    if class_id == HYBRID:
        return
    rng = seeds.generator(seed, host_id, "hybrids")
    count = int(hybrids.per_clip + rng.random())
    roles = [False] * count
    if SPEECH_CLASSES[class_id] in hybrids.controls:
        roles.append(True)
    for number, is_control in enumerate(roles):
        # Detectors see ids, so this one names neither the role nor the host.
        yield f"splice_{seeds.digest(seed, host_id, -1 if is_control else number)[:16]}", is_control


def draw_template(hybrids: Hybrids, sample_rate: int, rng: np.random.Generator) -> Template:
    pattern = _draw_pattern(hybrids.patterns, rng)
    total = round(rng.uniform(*hybrids.seconds) * sample_rate)
    if pattern.replace_seconds:
        stretch = round(rng.uniform(*pattern.replace_seconds) * sample_rate)
        before = round(MARGIN * total + rng.random() * (total * (1 - 2 * MARGIN) - stretch))
        return Template(pattern.class_ids, [before, stretch, total - before - stretch], True)
    shares = np.cumsum(pattern.proportions or rng.uniform(1, 2, len(pattern.class_ids)))
    ends = np.rint(shares / shares[-1] * total).astype(int)
    return Template(pattern.class_ids, np.diff(ends, prepend=0).tolist(), False)


def _draw_pattern(patterns: list[Pattern], rng: np.random.Generator) -> Pattern:
    weights = np.cumsum([pattern.weight for pattern in patterns])
    return patterns[int(np.searchsorted(weights, rng.random() * weights[-1], side="right"))]
