"""What a detector scores, and what that will cost."""

from collections.abc import Iterator
from math import ceil
from typing import Any

from spoofbench.base.errors import SpoofbenchError, examples, notify
from spoofbench.config.detectors import Detector
from spoofbench.config.overlap import check_training_corpora, training_warnings
from spoofbench.detectors.scorer import Scorer
from spoofbench.jobs.split import Split
from spoofbench.jobs.study import Study

# The time requested from a cluster is the rough estimate times this factor.
RUNTIME_MARGIN = 2


def scored_splits(study: Study, detector: Detector) -> Iterator[Split]:
    """The splits that the detector scores. Stops if it does not fit one of its benchmarks."""
    for benchmark in study.scored_by(detector):
        built, task = study.splits[benchmark.name], benchmark.all_tasks[detector.task]
        if not (splits := [built[name] for name in built if name in detector.splits]):
            raise SpoofbenchError(
                f"{detector.title} scores {examples(detector.splits)}, but benchmark "
                f"'{benchmark.name}' has only {examples(built)}. Set its 'splits'."
            )
        detector.check_task(task)
        check_training_corpora(detector, benchmark, splits[-1].name)
        for text in training_warnings(detector, benchmark, splits[-1].name):
            notify(f"Warning ({benchmark.name}, {detector.name}): {text}")
        yield from splits


def windows_per_clip(detector: Detector, split: Split) -> int:
    """The number of windows that are scored in a clip of the mean length."""
    if not (isinstance(detector, Scorer) and (windows := detector.windows_to_score())):
        return 1
    rate = split.benchmark.sample_rate
    return len(windows.spans(round(split.clip_seconds * rate), rate))


def shard_seconds(detector: Scorer, split: Split) -> float:
    """A rough time on one core. GPUs are few, so there it is 0, to keep conditions together."""
    if detector.wants_gpu:
        return 0
    clips = split.scan.clips / len(split.scan.shards)
    return detector.seconds_per_clip * clips * windows_per_clip(detector, split)


def _conditions(detector: Detector, split: Split) -> int:
    return sum(map(detector.takes, split.renderers))


def scoring_resources(detector: Scorer, splits: list[Split]) -> dict[str, Any]:
    """`splits` are the splits of one benchmark that the detector scores."""
    resources = detector.resources
    if not detector.runtime_follows_cost or "runtime" in resources.model_fields_set:
        return resources.as_json()
    times = [(shard_seconds(detector, split), _conditions(detector, split)) for split in splits]
    seconds = sum(time * count for time, count in times) if detector.loads_once else max(times)[0]
    minutes = ceil(RUNTIME_MARGIN * seconds / resources.threads / 60)
    return {**resources.as_json(), "runtime": max(resources.runtime, minutes)}
