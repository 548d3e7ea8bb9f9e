"""What a trainable detector learns from, for the stages that check, train and score it."""

from collections.abc import Iterator
from pathlib import Path

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import CLEAN
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.detectors import Detector
from spoofbench.detectors.scorer import Scorer
from spoofbench.jobs.study import Study
from spoofbench.shell.placeholders import DEV_DATA
from spoofbench.store import layout


def scorers(study: Study) -> list[Scorer]:
    """The detectors that the workflow runs itself."""
    return [each for each in study.config.detectors if isinstance(each, Scorer)]


def sources_of(study: Study, detector: Detector, tested: Benchmark) -> list[Benchmark]:
    """The benchmarks whose models score `tested`."""
    names = dict.fromkeys(detector.train_on or [tested.name]) if detector.trainable else ()
    sources = list(map(study.config.benchmark, names))
    if lacking := [each.name for each in sources if detector.task not in each.all_tasks]:
        raise SpoofbenchError(
            f"{detector.title} trains on '{lacking[0]}', which has no task '{detector.task}'. "
            "Add the task there, or change 'train_on'."
        )
    return sources


def trainings(study: Study) -> Iterator[tuple[Detector, Benchmark, Benchmark]]:
    """Each trainable detector, a benchmark that it learns from, and one that then tests it."""
    for detector in study.config.detectors:
        for tested in study.scored_by(detector):
            for source in sources_of(study, detector, tested):
                yield detector, source, tested


def training_data(study: Study, detector: Detector, source: Benchmark) -> list[tuple[str, str]]:
    """The (split, condition) pairs of `source` that the detector trains or tunes on."""
    splits = study.splits[source.name]
    split = "test" if source.all_tasks[detector.task].folds else "train"
    wanted = []
    if split == "train" and "dev" in splits and detector.trains_with(*DEV_DATA):
        tuned = splits["dev"].renderers
        wanted = [("dev", name) for name in tuned if name in (CLEAN, *detector.train_conditions)]
    if wanted and detector.tunes_only:
        return wanted
    if split not in splits:
        raise SpoofbenchError(
            f"{detector.title} must be trained, but benchmark '{source.name}' has no {split} "
            "split. Give it one with a 'split' column, 'split_by_speaker' or 'train_corpus', or "
            "name another benchmark in the detector's 'train_on'."
        )
    if absent := [n for n in detector.train_conditions if n not in splits[split].renderers]:
        raise SpoofbenchError(
            f"{detector.title} trains on {examples(absent)}, which the {split} split of "
            f"'{source.name}' lacks. Add 'splits: [train, test]' to that condition."
        )
    return wanted + [(split, condition) for condition in detector.train_conditions]


def feature_of(detector: Detector, benchmark: Benchmark, needed: bool) -> str | None:
    return (detector.features or benchmark.features[0].name) if needed else None


def shard_files(place: tuple[str, str, str, str], feature: str | None) -> list[Path]:
    features = [layout.features(place[0], feature, *place[1:])] if feature else []
    return [layout.audio(*place), *features]
