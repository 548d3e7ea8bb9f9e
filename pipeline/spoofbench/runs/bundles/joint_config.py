"""The config of the single run that would give the results of several bundles, if there is one."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.conditions import Condition, locked_chain
from spoofbench.config.detectors import Detector
from spoofbench.config.messages import explain
from spoofbench.config.root import Config
from spoofbench.corpora.corpus import Corpus
from spoofbench.detectors.kinds.bundled import ENVIRONMENT_KEYS, SHOWN_ONLY
from spoofbench.runs.bundles.description import Description
from spoofbench.runs.changed_settings import changed_settings, shown_value

# These keys say what a detector scored, where its files were and how it ran, but not what it is.
NOT_OF_IDENTITY = {"benchmarks", "splits", "conditions", "timeout_seconds", "resources"}
NOT_OF_IDENTITY |= {"file", "url", "inputs", "keep_scores", "load_once"}
RENAME = (
    "Rename one in its config and run again, which rescores nothing, or leave it out with "
    "'spoofbench bundle --detector'."
)


@dataclass(frozen=True)
class Opened:
    """A bundle, and the folder that it is unpacked in."""

    path: Path
    root: Path
    description: Description

    def __str__(self) -> str:
        return str(self.path)


def joint_description(bundles: Sequence[Opened]) -> Description:
    """Benchmarks, conditions and detectors come in the order in which the bundles have them."""
    first = bundles[0].description.config
    for other in bundles[1:]:
        both = [_of_scoring(each.description.config) for each in (bundles[0], other)]
        _stop_on(both, (bundles[0], other), "would give other figures", "Run both with one config.")
    splits: dict[str, list[str]] = {}
    columns: dict[str, list[str]] = {}
    files: dict[str, dict[str, str]] = {}
    for description in (each.description for each in bundles):
        splits |= description.splits
        for name, carried in description.speaker_columns.items():
            columns[name] = list(dict.fromkeys([*columns.get(name, []), *carried]))
        for name, hashes in description.detector_files.items():
            files[name] = files.get(name, {}) | hashes
    benchmarks = [_joint_benchmark(name, bundles) for name in splits]
    detectors = [_joint_detector(name, bundles, benchmarks) for name in files]
    shared = {"seed": first.seed, "scoring": first.scoring, "report": first.report}
    try:
        config = Config(benchmarks=benchmarks, detectors=detectors, **shared)
    except ValidationError as error:
        raise SpoofbenchError(
            f"{examples(bundles)} do not make one config: {'; '.join(explain(error))}"
        ) from None
    return Description(config, splits, files, columns)


def _stop_on(both: Sequence[Any], bundles: Sequence[Opened], fault: str, remedy: str) -> None:
    lines = [
        f"{each['setting']} is {shown_value(each['a'])} in the first and "
        f"{shown_value(each['b'])} in the second"
        for each in changed_settings(*both)
    ]
    if lines:
        raise SpoofbenchError(f"{bundles[0]} and {bundles[1]} {fault}: {examples(lines)}. {remedy}")


def _of_scoring(config: Config) -> dict[str, Any]:
    return {"seed": config.seed, "scoring": config.scoring.model_dump(exclude={"require"})}


def _of_benchmark(bundle: Opened, name: str) -> dict[str, Any]:
    """The settings that decide the figures and the methods section, without file locations."""
    benchmark = bundle.description.config.benchmark(name)
    banks = {"noise", "impulse_responses", "for_mixer"}
    settings = benchmark.model_dump(
        mode="json", exclude={"conditions", "shards", "features", *banks}
    )
    settings |= {key: block.identity() for key, block in benchmark if isinstance(block, Corpus)}
    settings["generators"] = {each.name: each.kind for each in benchmark.generators}
    unused = benchmark.banks.keys() - benchmark.banks_in_use
    settings = {key: value for key, value in settings.items() if key not in unused}
    return settings | {"splits": bundle.description.splits[name]}


def _of_condition(condition: Condition) -> dict[str, Any]:
    """The settings to compare. A command's paths vary by machine, so only its samples count."""
    chain = [{"command": {}} if "command" in s else s for s in locked_chain(condition.chain)]
    return {"chain": chain, "splits": sorted(condition.splits)}


def _joint_benchmark(name: str, bundles: Sequence[Opened]) -> Benchmark:
    having = [each for each in bundles if name in each.description.splits]
    for pair in combinations(having, 2):
        ours, theirs = (_of_benchmark(each, name) for each in pair)
        both = [{key: each[key] for key in ours if key in theirs} for each in (ours, theirs)]
        fault = f"have other samples or figures under the benchmark '{name}'"
        _stop_on(both, pair, fault, "Run both with one config and one lock.")
    conditions: dict[str, tuple[Opened, Condition]] = {}
    banks: dict[str, Any] = {}
    for bundle in having:
        benchmark = bundle.description.config.benchmark(name)
        banks = {key: benchmark.banks[key] for key in benchmark.banks_in_use} | banks
        for condition in benchmark.conditions:
            earlier, known = conditions.setdefault(condition.name, (bundle, condition))
            fault = f"have other samples under the condition '{name}/{condition.name}'"
            remedy = "Rename one, or leave it out with 'spoofbench bundle --condition'."
            _stop_on(
                [_of_condition(known), _of_condition(condition)], (earlier, bundle), fault, remedy
            )
    joint = having[0].description.config.benchmark(name)
    return joint.model_copy(update={"conditions": [c for _, c in conditions.values()], **banks})


def _identity(detector: Detector, files: dict[str, str]) -> dict[str, Any]:
    settings = detector.model_dump(mode="json", exclude=NOT_OF_IDENTITY)
    digests = {key: f"sha256:{digest}" for key, digest in settings.pop("digests", {}).items()}
    ignored = {*ENVIRONMENT_KEYS, *SHOWN_ONLY}
    rows = {key: text for key, text in settings.pop("provenance", {}).items() if key not in ignored}
    return digests | rows | settings | {"files": files}


def _joint_detector(name: str, bundles: Sequence[Opened], joint: list[Benchmark]) -> Detector:
    having = [(b, d) for b in bundles for d in b.description.config.detectors if d.name == name]
    scored = {b.root: [p for d, p in b.description.scored() if d.name == name] for b, _ in having}
    for (earlier, known), (bundle, detector) in combinations(having, 2):
        ours, theirs = (each.description.detector_files[name] for each in (earlier, bundle))
        is_imported = any("scores" in each.described() for each in (known, detector))
        # Imported files are per condition. And if both scored a part, those scores must be equal,
        # so a file that only one release or machine watched is no difference.
        if is_imported or {*scored[earlier.root]} & {*scored[bundle.root]}:
            shared = [path for path in ours if path in theirs]
            ours, theirs = ({path: files[path] for path in shared} for files in (ours, theirs))
        both = [_identity(known, ours), _identity(detector, theirs)]
        _stop_on(both, (earlier, bundle), f"have two detectors named '{name}'", RENAME)
    parts = [part for each in scored.values() for part in each]
    benchmarks, splits, conditions = (list(dict.fromkeys(p[at] for p in parts)) for at in range(3))
    first = having[0][1]
    offered = {
        condition.name
        for benchmark in joint
        for condition in benchmark.conditions
        if benchmark.name in benchmarks and {*condition.splits} & {*splits}
    }
    return first.model_copy(
        update={
            "benchmarks": benchmarks,
            "splits": list(dict.fromkeys([*first.splits, *splits])),
            "conditions": None if offered <= set(conditions) else conditions,
        }
    )
