"""The methods paragraph's sentences on detectors, thresholds and intervals."""

from collections.abc import Iterator, Sequence

from spoofbench.base.registry import BUILTINS
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.detectors import Detector
from spoofbench.config.models import MODELS
from spoofbench.config.root import Config
from spoofbench.detectors.kinds.bundled import Bundled
from spoofbench.report.blocks import listed
from spoofbench.report.results import UNSCORED, BenchmarkResults
from spoofbench.report.sections.operating_point import threshold_words
from spoofbench.report.sections.provenance import described_settings


def _detector(detector: Detector, config: Config) -> Iterator[str]:
    name = detector.name
    benchmarks = [each for each in config.benchmarks if detector in config.detectors_of(each)]
    if detector.builtin:
        method = BUILTINS.load(detector.builtin).method
        yield f"{name} is the built-in baseline {detector.builtin}: {method}."
    elif detector.model:
        yield f"{name} is the published model {MODELS[detector.model].title}."
    elif detector.scores or "scores" in detector.described():
        yield f"The scores of {name} were made elsewhere and imported."
    else:
        yield f"{name} was run on the rendered clips."
    settings = described_settings(detector)
    if "windows" in settings:
        yield settings["windows"]
    elif "input" in settings:
        yield f"Its input was {settings['input']}."
    if features := _features_read(detector, benchmarks):
        yield f"It read the feature set {listed(features)}."
    if detector.trainable:
        sets = listed(detector.train_on) if detector.train_on else "the benchmark"
        mixed = (
            ["whatever its command mixed on the fly"] if detector.trains_with("benchmark") else []
        )
        conditions = listed([*detector.train_conditions, *mixed])
        how = "tuned on the dev" if detector.tunes_only else "trained on the training"
        sources = [config.benchmark(each) for each in detector.train_on or []] or benchmarks
        if any(each.all_tasks[detector.task].fold_count for each in sources):
            yield f"It was trained on {sets} ({conditions}), once for each fold."
        elif isinstance(detector, Bundled):
            yield (
                f"It was trained or tuned on {sets} ({conditions}). Its bundle does not record on "
                "which split, nor whether it read features or mixed noise on the fly."
            )
        else:
            yield f"It was {how} split of {sets} ({conditions})."
        if len(detector.train_on or []) > 1:
            yield "Each of those gave one model."
        if any(each.held_out for each in sources):
            yield "A further model was trained on each held-out group."
    elif detector.all_training_corpora:
        yield f"It had been trained on {listed(detector.all_training_corpora)}."


def _features_read(detector: Detector, benchmarks: Sequence[Benchmark]) -> list[str]:
    if not (detector.uses("features") or detector.trains_with("features")):
        return []
    names = (detector.features or each.features[0].name for each in benchmarks if each.features)
    return [f"'{name}'" for name in dict.fromkeys(names)]


def scoring_methods(config: Config, every: Sequence[BenchmarkResults]) -> Iterator[str]:
    for detector in config.detectors:
        yield from _detector(detector, config)
        notes = (note for each in every for note in each.notes if note["detector"] == detector.name)
        if any(note["topic"] in UNSCORED for note in notes):
            yield "It gave no score for some clips, which were left out of its figures."
    if any(results.with_metric("eer") for results in every):
        yield (
            "The equal error rate (EER) is the mean of real flagged and fakes passed at the first "
            "threshold where they are closest, with tied scores kept together."
        )
    origins: dict[str, dict[str, None]] = {}
    scored = [(r.benchmark, s.detector.name, s.threshold_origin) for r in every for s in r.systems]
    for benchmark, name, origin in scored:
        varies = any(each == name and other != origin for _, each, other in scored)
        origins.setdefault(origin, {})[f"{name} on {benchmark.name}" if varies else name] = None
    for origin, names in origins.items():
        if origin:
            words = threshold_words(origin, config.scoring)
            yield f"The threshold of {listed(list(names))} was {words}, and held in all conditions."
    if resamples := config.scoring.bootstrap:
        yield (
            f"Intervals are 95 % bootstrap intervals from {resamples:,} seeded resamples, of "
            "speakers where enough are known and of clips otherwise; differences are paired. "
            "They were widened by Clopper-Pearson bounds on the error rates, at the effective "
            "number of clips."
        )
