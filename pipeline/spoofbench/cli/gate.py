"""`spoofbench gate [FOLDER]`."""

import argparse
import json
from collections.abc import Iterator, Mapping, Sequence
from math import isfinite
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from spoofbench.api import locate
from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.settings import path_of
from spoofbench.config.load import DEFAULT_CONFIG, read_yaml
from spoofbench.config.messages import explain
from spoofbench.config.scoring import Rates
from spoofbench.engine.saved_plans import last_started_plan
from spoofbench.runs.bundles.archive import printable
from spoofbench.runs.gate import SPLIT, Check, checks_of
from spoofbench.runs.scored_benchmark import ScoredBenchmark, chosen, model_title
from spoofbench.scoring.evaluate.operating_point import SET_ON_TEST, in_words, percent
from spoofbench.scoring.evaluate.screen import aligned
from spoofbench.scoring.metrics.operating import RATES, REAL_FLAGGED
from spoofbench.scoring.metrics.requirement import CANNOT_TELL, FAILS, HOLDS
from spoofbench.store import layout, storage

# In the order in which they decide the run's verdict. 1 means an error, and argparse uses 2.
EXIT_CODES = {FAILS: 3, CANNOT_TELL: 4, HOLDS: 0}
# Fewer speakers may be alike by chance, and then do not show how much others differ.
ENOUGH_SPEAKERS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    listed: dict[str, Any] = {"action": "extend", "nargs": "+", "default": [], "metavar": "NAME"}
    add("folder", nargs="?", type=Path, default=Path(), help="of a run or a merge (this one)")
    for option in ("--benchmark", "--condition", "--detector"):
        add(option, help="default: all", **listed)
    for rate in RATES:
        option = f"--{rate.replace('_', '-')}"
        add(option, type=float, metavar="SHARE", help=f"in place of scoring.require.{rate}")
    add("--these-speakers", action="store_true", help="allow a pass with unnamed speakers")
    add("--json", action="store_true", help="print one JSON object, with fractions")


def _limits(arguments: argparse.Namespace, run: ScoredBenchmark) -> dict[str, float]:
    given = {rate: share for rate in RATES if (share := getattr(arguments, rate)) is not None}
    if not all(0 < share < 1 for share in given.values()):
        raise SpoofbenchError("A limit is a share between 0 and 1. For 5 %, give 0.05.")
    required = run.settings.scoring.require
    if not (limits := (required.given if required else {}) | given):
        raise SpoofbenchError(
            f"The run in {run.root} had no 'scoring.require'. Add one, as in {{real_flagged: 0.05, "
            "fakes_passed: 0.2}, and run again; or give --real-flagged or --fakes-passed."
        )
    written = _required_by_config(run)
    if stale := [
        r for r in RATES if r not in given and written.get(r) not in (None, limits.get(r))
    ]:
        raise SpoofbenchError(
            f"{run.root / DEFAULT_CONFIG} requires '{stale[0]}: {written[stale[0]]}', and the last "
            f"run did not. Run the workflow, or give --{stale[0].replace('_', '-')}."
        )
    return limits


def _required_by_config(run: ScoredBenchmark) -> dict[str, float]:
    """The limits in the config file, so that one tightened after the run is not reported as met."""
    if not (path := run.root / DEFAULT_CONFIG).is_file():
        return {}
    try:
        config = read_yaml(path)
        names = [str(each["name"]) for each in config["benchmarks"]]
        written = run.settings.benchmark.name in names and config["scoring"]["require"]
        return Rates.model_validate(written).given if written else {}
    except (KeyError, TypeError):
        return {}
    except ValidationError as error:
        raise SpoofbenchError(
            f"{path}: 'scoring.require' is not valid: {' '.join(explain(error))}"
        ) from None


def _checks(
    arguments: argparse.Namespace, folder: Path, every: Mapping[str, ScoredBenchmark]
) -> list[Check]:
    last = last_started_plan(root=folder)
    if last and not arguments.benchmark and (unbuilt := sorted(last.splits.keys() - every.keys())):
        raise SpoofbenchError(
            f"In {folder}: the last run has not built {examples(unbuilt)}. Finish the run, or "
            "choose the others with --benchmark."
        )
    runs = [
        every[name] for name in chosen(arguments.benchmark, every, f"{folder} has no benchmark")
    ]
    known = (each.name for run in runs for each in run.settings.detectors)
    detectors = chosen(arguments.detector, known, f"{folder} has no detector")
    for name in arguments.condition:
        known = (each for run in runs for each in run.conditions(SPLIT))
        locate.require(name, known, f"{folder} has no test condition")
    limited = [(run, _limits(arguments, run)) for run in runs if run.settings.detectors]
    checks = checks_of(limited, detectors, arguments.condition, arguments.these_speakers)
    if not checks:
        raise SpoofbenchError(f"No detector scored these test clips in {folder}. Add one.")
    return checks


def _model(check: Check) -> str:
    return model_title(check.detector, check.benchmark, check.trained_on, check.fold)


def _interval(check: Check) -> str:
    is_known = isfinite(check.ci_low + check.ci_high)
    return f"{100 * check.ci_low:.3g} to {100 * check.ci_high:.3g}" if is_known else ""


def _described(check: Check) -> str:
    rate, where = in_words(check.metric), f"{check.benchmark}/{check.condition}"
    if not isfinite(check.value):
        return f"{_model(check)} has no figure for {rate} in {where}"
    interval = f"95 % interval {_interval(check)}" if _interval(check) else "no interval"
    return (
        f"{_model(check)} has {percent(check.value)} {rate} in {where} ({interval}), against a "
        f"limit of {percent(check.limit)}"
    )


def _what_would_decide(check: Check, these_speakers: bool) -> str:
    kind = "real" if check.metric == REAL_FLAGGED else "fake"
    if not isfinite(check.value):
        return f"Score {kind} test clips there, or narrow the gate with its options."
    if not _interval(check):
        return "Set 'scoring.bootstrap' above 0."
    advice, is_under = [], check.value < check.limit
    if check.unscored and is_under:
        advice.append(f"{check.unscored:,} {kind} clips have no score, and count as errors.")
    if lacks_speakers := is_under and check.lacks_speakers(these_speakers):
        advice.append(
            f"{percent(check.unnamed)} of the {kind} clips name no speaker. If they are of a few "
            "voices, the interval is too narrow. Name the speakers in the corpus, or add "
            "--these-speakers for a verdict on them alone."
        )
    if check.more_clips:
        advice.append(
            f"At this rate, about {check.more_clips:,} more {kind} clips than the {check.n:,} "
            "would decide, if speakers and any dev clips grow in proportion."
        )
    elif not lacks_speakers:
        advice.append("No number of further clips is likely to decide.")
    return " ".join(advice)


def _sentence(verdict: str, checks: Sequence[Check], these_speakers: bool) -> str:
    alike = [each for each in checks if each.verdict == verdict]
    count = f"{len(alike)} of {len(checks)} rates"
    if verdict == FAILS:
        worst = max(alike, key=lambda each: each.ci_low - each.limit)
        return f"Shown to fail, for {count}: {_described(worst)}."
    if verdict == HOLDS:
        closest = max(alike, key=lambda each: each.ci_high / each.limit)
        scope = " for these speakers" if these_speakers else ""
        return f"Shown to hold{scope}, for {count}. The closest: {_described(closest)}."
    hardest = max(alike, key=lambda each: each.more_clips or float("inf"))
    advice = _what_would_decide(hardest, these_speakers)
    return f"These clips cannot tell, for {count}: {_described(hardest)}. {advice}"


def _audit_warnings(run: ScoredBenchmark) -> list[str]:
    try:
        run.check_file(path := layout.audit(run.settings.benchmark.name))
    except SpoofbenchError as error:
        return [f"The clips are not audited for leaks. {error}"]
    warnings = (f for f in storage.read_json(run.root / path)["findings"] if f["kind"] == "warning")
    return [each["text"] for each in warnings if each.get("split", SPLIT) == SPLIT]


def _cautions(checks: Sequence[Check], every: Mapping[str, ScoredBenchmark]) -> Iterator[str]:
    held = [each for each in checks if each.verdict == HOLDS]
    for name in dict.fromkeys(each.benchmark for each in held):
        yield from (f"{name}: {text}" for text in _audit_warnings(every[name]))
    if names := dict.fromkeys(each.benchmark for each in held if each.speakers < ENOUGH_SPEAKERS):
        yield (
            f"{examples(names)}: a class has under {ENOUGH_SPEAKERS} known speakers. If its clips "
            "come from so few, other speakers may exceed the limit. Name the speakers, or add more."
        )
    for name, count in {each.benchmark: each.excluded for each in held if each.excluded}.items():
        yield (
            f"{name}: {count:,} test clips were left out as unusable or too short, and no verdict "
            "covers them. The report lists them."
        )
    if names := dict.fromkeys(each.detector for each in held if each.threshold_from_test):
        yield f"{examples(names)}: {SET_ON_TEST} Score a dev split, or declare a 'threshold'."
    if new := [each for each in held if each.new_attacks_high > each.limit]:
        widest = max(new, key=lambda each: each.new_attacks_high)
        yield (
            f"{_model(widest)}: fakes passed holds for these attacks. With new ones it could be up "
            f"to {percent(widest.new_attacks_high)}, in {widest.benchmark}/{widest.condition}."
        )


def _row(check: Check) -> list[str]:
    value = f"{100 * check.value:.3g}" if isfinite(check.value) else ""
    place = [f"{check.benchmark}/{check.condition}", _model(check), in_words(check.metric)]
    return [*place, value, _interval(check), check.verdict.removeprefix("shown to ")]


def _plain(check: Check) -> dict[str, Any]:
    # NaN is the one value that differs from itself.
    return {key: value if value == value else None for key, value in vars(check).items()}


def run(arguments: argparse.Namespace) -> int:
    if (folder := path_of(arguments.folder).resolve()).is_file():
        raise SpoofbenchError(
            f"{folder} is no folder. If it is a bundle, give it to 'spoofbench merge' first."
        )
    every = ScoredBenchmark.all_in(folder)
    checks = _checks(arguments, folder, every)
    verdict = next(name for name in EXIT_CODES if any(each.verdict == name for each in checks))
    sentence = _sentence(verdict, checks, arguments.these_speakers)
    cautions = list(_cautions(checks, every))
    if arguments.json:
        result = {"format_version": storage.FORMAT_VERSION, "verdict": verdict}
        result |= {"sentence": sentence, "warnings": cautions, "checks": list(map(_plain, checks))}
        print(json.dumps(result, allow_nan=False))
    else:
        headings = ["condition", "detector", "rate", "%", "95 %", "verdict"]
        lines = [aligned([headings, *map(_row, checks)], left=3), ""]
        print(printable("\n".join([*lines, *(f"Warning: {each}" for each in cautions), sentence])))
    return EXIT_CODES[verdict]
