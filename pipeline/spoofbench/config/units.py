"""Finds numbers that seem to be in another unit than their key's, and would give wrong figures."""

from collections.abc import Iterator

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.root import Config
from spoofbench.config.scoring import threshold_problem
from spoofbench.config.windows import FEWEST_WINDOW_SAMPLES

# A smaller value was meant as kHz.
LOWEST_TOP_HZ = 100


def stop_if_in_wrong_units(config: Config) -> None:
    """This is not a part of validation, since the stored config of an earlier run must open."""
    if causes := [*_of_detectors(config), *_of_features(config)]:
        raise SpoofbenchError("\n  ".join(["The config has numbers in the wrong unit:", *causes]))


def _of_detectors(config: Config) -> Iterator[str]:
    for each in config.detectors:
        if each.window and each.window < FEWEST_WINDOW_SAMPLES:
            yield (
                f"{each.title}: 'window' counts samples, and needs at least "
                f"{FEWEST_WINDOW_SAMPLES}. For {each.window} s at 16 kHz, write "
                f"{each.window * 16_000}."
            )
        # With one value per class, the threshold cuts the log odds.
        if each.gives_one_score and (problem := threshold_problem(each.threshold, each.output)):
            yield f"{each.title}: {problem}"


def _of_features(config: Config) -> Iterator[str]:
    for benchmark in config.benchmarks:
        for each in benchmark.features:
            if (top := each.range_hz[1]) < LOWEST_TOP_HZ:
                yield (
                    f"Benchmark '{benchmark.name}': 'range_hz' of '{each.name}' ends at {top:g} "
                    f"Hz, below all speech. For {top:g} kHz, write {1000 * top:g}."
                )
