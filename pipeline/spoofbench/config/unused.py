"""Finds settings that nothing uses, since a user would believe that they had taken effect."""

from collections.abc import Iterator, Mapping, Set

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import CLEAN
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.detectors import Detector
from spoofbench.config.generators import UNREAD, Generator
from spoofbench.config.root import Config
from spoofbench.config.tasks import BONAFIDE_CLASSES
from spoofbench.corpora.adapters.folder import Folder
from spoofbench.degrade.noise import AdditiveNoise

FOR_MIXER = "If only TrainingMixer uses a condition, name it in the benchmark's 'for_mixer'."
NO_TEST = f"To test on some of the clips, rename their subfolder or split to 'test'. {FOR_MIXER}"


def stop_if_unused(config: Config, splits: Mapping[str, list[str]]) -> None:
    """Stop if a setting has no effect. `splits` maps each benchmark's name to its splits.

    This is not a part of validation, since the stored config of an earlier run must still open.
    """
    causes = [f"{each.title}: {cause}" for each in config.detectors for cause in _of_detector(each)]
    for benchmark in config.benchmarks:
        found = (*_of_benchmark(config, benchmark), *_of_thresholds(config, benchmark))
        causes += (f"Benchmark '{benchmark.name}': {cause}" for cause in found)
        for each in benchmark.generators:
            unread = _unread(each, each.kind, UNREAD[each.kind])
            causes += (f"{each.title}: {cause}" for cause in unread)
    causes += _of_conditions(config, splits)
    if causes:
        raise SpoofbenchError("\n  ".join(["The config has settings that nothing uses:", *causes]))


def _unread(block: Detector | Generator, kind: str, unread: Set[str]) -> Iterator[str]:
    given = block.model_dump(exclude_defaults=True)
    for key in sorted(unread & {*given, *given.get("resources", ())}):
        yield f"'{key}' needs another kind than '{kind}'. Remove it."


def _of_detector(detector: Detector) -> Iterator[str]:
    yield from _unread(detector, detector.key, detector.unread)
    if detector.train_conditions != [CLEAN] and not detector.trainable:
        yield "'train_conditions' needs 'train' or 'builtin'. Add one, or remove it."
    if detector.features and not (
        detector.uses("features") or detector.trains_with("features", "dev_features")
    ):
        yield "'features' needs a command with {features}. Add that, or remove it."
    has_frames = detector.uses("frames") or detector.frames
    if detector.higher_is and detector.output == "label" and not has_frames:
        yield "'higher_is' needs scores, and 'output' is 'label'. Remove one of them."
    if detector.frame_ms and not has_frames:
        yield "'frame_ms' needs {frames} in 'command', or 'frames'. Add that, or remove it."
    if detector.threshold is not None and detector.output == "label":
        yield "'threshold' needs scores, and 'output' is 'label'. Remove one of them."
    elif detector.threshold is not None and not detector.higher_is:
        yield (
            "'threshold' needs 'higher_is'. With one value per class, it cuts the log odds of the "
            "class that you name there. Add it, or remove 'threshold'."
        )


def _of_thresholds(config: Config, benchmark: Benchmark) -> Iterator[str]:
    for detector in config.detectors_of(benchmark):
        task = benchmark.all_tasks[detector.task]
        if detector.threshold is not None and task.column not in BONAFIDE_CLASSES:
            yield (
                f"'threshold' of detector '{detector.name}' needs a task about bona fide speech, "
                f"and in '{task.name}' the highest value wins. Remove it."
            )


def _of_conditions(config: Config, splits: Mapping[str, list[str]]) -> Iterator[str]:
    """Report conditions that no benchmark builds. Benchmarks may share their conditions."""
    built = {
        condition.name
        for benchmark in config.benchmarks
        for split in splits[benchmark.name]
        for condition in benchmark.conditions_of(split)
    }
    for benchmark in config.benchmarks:
        used = built.union(_for_mixer(config, benchmark))
        if idle := [each.name for each in benchmark.conditions if each.name not in used]:
            own = splits[benchmark.name]
            yield (
                f"Benchmark '{benchmark.name}': 'splits' of {examples(idle)} needs a split that "
                f"the benchmark has: {examples(own)}. The default is [test]. "
            ) + (FOR_MIXER if "test" in own else NO_TEST)


def _for_mixer(config: Config, benchmark: Benchmark) -> list[str]:
    """The banks and conditions that a mixer may use: all, if `train` gets `{benchmark}`."""
    for each in config.detectors:
        sources = each.train_on or each.benchmarks or [benchmark.name]
        if each.trains_with("benchmark") and benchmark.name in sources:
            return [*benchmark.banks, *(condition.name for condition in benchmark.conditions)]
    return benchmark.for_mixer


def _of_benchmark(config: Config, benchmark: Benchmark) -> Iterator[str]:
    used = {*benchmark.banks_in_use, *_for_mixer(config, benchmark)}
    for bank in sorted(benchmark.banks.keys() - used):
        yield (
            f"'{bank}' needs a condition that draws from it. Add one, or remove the bank. If "
            f"TrainingMixer draws from it, add 'for_mixer: [{bank}]' beside it."
        )
    for corpus in benchmark.corpora:
        if isinstance(corpus, Folder) and corpus.labels and "label" not in corpus.columns:
            yield "'labels' needs 'label' among the folder's 'columns'. Add it, or remove 'labels'."
    for task in benchmark.tasks:
        if not task.folds and task.fold_column != "speaker":
            yield f"'fold_column' of task '{task.name}' needs 'folds'. Add them, or remove it."
    steps = (step for condition in benchmark.conditions for step in condition.chain)
    noises = [step for step in steps if isinstance(step, AdditiveNoise)]
    # A sweep over sources gives `talkers` to each of them, so one babble is enough.
    in_use = {step.talkers for step in noises if step.source == "babble"}
    if {step.talkers for step in noises} - in_use - {AdditiveNoise.model_fields["talkers"].default}:
        yield "'talkers' needs 'source: babble'. Add that, or remove it."
