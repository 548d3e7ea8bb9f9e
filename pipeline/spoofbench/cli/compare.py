"""`spoofbench compare RUN_A RUN_B`."""

import argparse
import json
from collections.abc import Iterator
from math import isfinite
from pathlib import Path
from typing import Any

from spoofbench.api import locate
from spoofbench.base.errors import SpoofbenchError, examples, notify
from spoofbench.base.settings import SPLITS
from spoofbench.config.scoring import MOST_RESAMPLES, check_resamples
from spoofbench.runs.bundles.archive import printable
from spoofbench.runs.changed_settings import shown_value
from spoofbench.runs.comparison import FILES, Choice, Comparison
from spoofbench.runs.scored_benchmark import ScoredBenchmark, chosen, model_title, opened_run
from spoofbench.scoring.evaluate.evaluation import FEW_SPEAKERS
from spoofbench.scoring.evaluate.runs import (
    LARGE,
    NO_INTERVAL,
    SAME,
    WORSE,
    Change,
    could_miss,
    verdicts,
)
from spoofbench.scoring.evaluate.screen import aligned, number, title
from spoofbench.store import storage

# Exit status 1 means an error, and argparse uses 2.
REGRESSION, CANNOT_TELL = 3, 4
# With fewer, even the most extreme resample leaves a false alarm probability of over 2.5 %.
RESAMPLES_PER_FIGURE = 40
Result = dict[str, Any]
Benchmarks = dict[str, ScoredBenchmark]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    listed: dict[str, Any] = {"action": "extend", "nargs": "+", "default": [], "metavar": "NAME"}
    add("first", type=Path, metavar="RUN_A", help="the earlier run's folder or bundle")
    add("second", type=Path, metavar="RUN_B", help="that of the later one")
    add("--benchmark", help="default: all", **listed)
    add("--condition", help="default: all", **listed)
    add("--detector", help="default: all; OLD=NEW where the names differ", **listed)
    add("--split", choices=SPLITS, default="test", help="default: test")
    add(
        "--fail-on-regression",
        action="store_true",
        help=f"exit with {REGRESSION} if a figure is worse, or 1 if one cannot be judged",
    )
    add(
        "--rule-out",
        type=float,
        metavar="POINTS",
        help=f"the same, and exit with {CANNOT_TELL} unless a regression this large is ruled out",
    )
    add(
        "--these-speakers",
        action="store_true",
        help="let --rule-out pass with few or unnamed speakers; it then holds for them alone",
    )
    add(
        "--tolerance",
        type=float,
        default=0.0,
        metavar="POINTS",
        help="a change counts only if it is surely more than this many percentage points (0)",
    )
    add(
        "--bootstrap",
        type=int,
        default=1000,
        metavar="N",
        help="resamples (1000); more are drawn where a figure could be worse by chance",
    )
    add("--seed", type=int, default=2025, help="decides the resamples (2025)")
    add("--json", action="store_true", help="print one JSON object, with fractions")


def _choice(arguments: argparse.Namespace, first: list[ScoredBenchmark]) -> Choice:
    try:
        check_resamples(arguments.bootstrap)
    except ValueError as error:
        raise SpoofbenchError(f"--bootstrap: {error}") from None
    if not 0 <= arguments.tolerance <= 100:
        raise SpoofbenchError("--tolerance is in percentage points. Give 0 to 100.")
    if arguments.rule_out is not None and not arguments.tolerance < arguments.rule_out <= 100:
        raise SpoofbenchError(
            "--rule-out is in percentage points. Give up to 100, and more than --tolerance (0)."
        )
    split, lack = arguments.split, f"{arguments.first} has no"
    locate.require(split, (name for run in first for name in run.settings.splits), f"{lack} split")
    built = (name for run in first for name in run.conditions(split))
    conditions = chosen(arguments.condition, built, f"{lack} condition")
    detectors: dict[str, str] = {}
    for old, _, new in (given.partition("=") for given in arguments.detector):
        known = (each.name for run in first for each in run.settings.detectors)
        locate.require(old, known, f"{lack} detector")
        if detectors.setdefault(old, new or old) != (new or old):
            raise SpoofbenchError(f"--detector pairs '{old}' twice. Compare one pair at a time.")
    return Choice(split, conditions, detectors, arguments.bootstrap, arguments.seed)


def _decides(arguments: argparse.Namespace) -> bool:
    """Whether the exit status is to give a verdict."""
    return arguments.fail_on_regression or arguments.rule_out is not None


def _compare(arguments: argparse.Namespace, first: Benchmarks, second: Benchmarks) -> Result:
    names = chosen(arguments.benchmark, first, f"{arguments.first} has no benchmark")
    choice, found = _choice(arguments, [first[name] for name in names]), Comparison()
    for name in names:
        if name in second:
            if _decides(arguments):
                judged = choice.detectors.values() or first[name].detector_files
                second[name].check_not_superseded(judged)
            found.add((first[name], second[name]), choice)
        else:
            found.uncompared.append(f"{name}: the second run lacks this benchmark.")
    for name in (name for name in second if name not in first and not arguments.benchmark):
        found.settings.append({"benchmark": name, "setting": "name", "a": None, "b": name})
    given = verdicts(found.changes, arguments.tolerance / 100)
    needed = min(RESAMPLES_PER_FIGURE * (len(given) - given.count(SAME)), MOST_RESAMPLES)
    if WORSE in given and arguments.bootstrap < needed:
        notify(f"Of so many figures, one may be worse by chance. Drawing {needed:,} resamples.")
        return _compare(
            argparse.Namespace(**vars(arguments) | {"bootstrap": needed}), first, second
        )
    figures = list(map(_figure, found.changes, given, could_miss(found.changes)))
    unseen = [each["could_miss"] for each in figures]
    return {
        "format_version": storage.FORMAT_VERSION,
        "settings": found.settings,
        "samples": found.samples,
        "figures": figures,
        "could_miss": None if None in unseen else max(unseen, default=None),
        "uncompared": found.uncompared,
    }


def _figure(change: Change, verdict: str, unseen: float | None) -> Result:
    low, high = (end if isfinite(end) else None for end in change.gap.interval())
    values = {"a": change.before.value, "b": change.after.value, "difference": change.gap.value}
    more = {"ci_low": low, "ci_high": high, "n": change.gap.n, "verdict": verdict}
    more |= {"could_miss": unseen, "collapsed": change.has_collapsed, "unscored": change.unscored}
    return {**change.place, "metric": change.metric, **values, **more}


def _model(figure: Result) -> str:
    name = " -> ".join(dict.fromkeys([figure["detector"], figure["detector_b"]]))
    return model_title(name, figure["benchmark"], figure["trained_on"], figure["fold"])


def _row(figure: Result) -> list[str]:
    metric = figure["metric"]
    ends = [number(metric, figure[end], 4) for end in ("ci_low", "ci_high")]
    return [
        *(figure["benchmark"], _model(figure), figure["condition"], title(metric)),
        *(number(metric, figure[name], 4) for name in ("a", "b", "difference")),
        "" if figure["ci_low"] is None else " to ".join(ends),
        *(f"{figure['n']:,}", figure["verdict"]),
    ]


def _lines(result: Result) -> Iterator[str]:
    yield "Settings, A -> B:" if result["settings"] else "Settings: the same."
    changed: dict[str, list[str]] = {}
    for each in result["settings"]:
        text = f"{each['setting']}: {shown_value(each['a'])} -> {shown_value(each['b'])}"
        if each["setting"].endswith(f".{FILES}") and isinstance(each["a"], dict):
            text = f"{each['setting']}: other content in {examples(each['a'])}"
        changed.setdefault(text, []).append(each["benchmark"])
    yield from (f"  {text} (in {', '.join(names)})" for text, names in changed.items())
    unequal = [each for each in result["samples"] if each["differences"]]
    equal = len(result["samples"]) - len(unequal)
    yield f"\nSamples: equal in {equal} of {len(result['samples'])} shared conditions."
    for each in unequal:
        yield f"  {each['benchmark']}/{each['condition']}: {each['n_equal']:,} clips are equal"
        yield from (f"    {cause}" for cause in each["differences"])
    if result["figures"]:
        headings = ["benchmark", "detector", "condition", "metric", "A", "B", "B - A"]
        headings += ["paired 95 %", "clips", "verdict"]
        yield "\nFigures, on the clips that are equal:"
        yield aligned([headings, *map(_row, result["figures"])], left=4)
        yield "A verdict allows for the number of figures, so it asks more than one interval does."
        yield "Real flagged and fakes passed are not compared. Check them with 'spoofbench gate'."
        if few := _with_few_speakers(result):
            yield f"{examples(sorted(few))}: {FEW_SPEAKERS}"
        if unscored := _most_unscored(result["figures"], 0):
            yield unscored
        if left := [f for f in result["figures"] if f["could_miss"] and f["verdict"] != WORSE]:
            yield _unseen(left)
    if result["uncompared"]:
        yield "\nNot compared:"
        yield from (f"  {text}" for text in result["uncompared"])


def _with_few_speakers(result: Result) -> set[str]:
    return {each["benchmark"] for each in result["samples"] if each["resampled"] == "clips"}


def _named(figure: Result) -> str:
    place = f"{figure['benchmark']}/{figure['condition']}"
    return f"the {title(figure['metric'])} of {_model(figure)} in {place}"


def _most_unscored(figures: list[Result], above: float) -> str:
    """A sentence on the clips that only the first run has scored, if their share is above this."""
    most = max(figures, key=lambda figure: figure["unscored"])
    share = f"{100 * most['unscored']:.3g} % of a class's clips"
    text = f"B has no score for {share} that A has scored, for {_named(most)}."
    return text if most["unscored"] > above else ""


def _unseen(figures: list[Result]) -> str:
    """A sentence on the largest regression that these figures do not rule out."""
    widest = max(figures, key=lambda figure: figure["could_miss"])
    points = f"{100 * widest['could_miss']:.3g} points"
    return f"These clips could have missed a regression of up to {points}, in {_named(widest)}."


def _exit_code(result: Result, arguments: argparse.Namespace) -> int:
    figures, rule_out, tolerance = result["figures"], arguments.rule_out, arguments.tolerance
    given = [figure["verdict"] for figure in figures]
    if WORSE in given:
        notify(f"Regression: {given.count(WORSE)} of {len(given)} figures are worse.")
        return REGRESSION
    if result["uncompared"] or NO_INTERVAL in given or result["could_miss"] is None:
        raise SpoofbenchError(
            "Not every figure of the first run could be judged, so a regression cannot be ruled "
            "out. Choose what both runs share with --benchmark, --detector and --condition; an "
            "interval needs --bootstrap, and at least 3 clips of each class."
        )
    most_unscored = max(LARGE, tolerance / 100) if rule_out is None else rule_out / 100
    if unscored := _most_unscored(figures, most_unscored):
        notify(printable(f"Cannot tell: {unscored} Score the same samples in both runs."))
        return CANNOT_TELL
    if rule_out is not None:
        if left := [figure for figure in figures if 100 * figure["could_miss"] > rule_out]:
            notify(
                f"Cannot tell: a regression of {rule_out:g} points is not ruled out for "
                f"{len(left)} of {len(figures)} figures. Score more clips, of more speakers."
            )
            return CANNOT_TELL
        few = _with_few_speakers(result) & {f["benchmark"] for f in figures if f["could_miss"]}
        if few and not arguments.these_speakers:
            notify(
                f"Cannot tell: {examples(sorted(few))}: {FEW_SPEAKERS} Name the speakers, test on "
                "more, or add --these-speakers for a verdict on them alone."
            )
            return CANNOT_TELL
        scope = "for every figure, on these speakers" if few else "for every figure"
        notify(f"A regression of more than {rule_out:g} points is ruled out {scope}.")
    elif fallen := [
        each for each in figures if each["collapsed"] and 100 * each["difference"] > tolerance
    ]:
        notify(
            printable(f"Cannot tell: {_named(fallen[0])} rose by over {100 * LARGE:g} points, ")
            + "to what random scores could give. Test on more speakers."
        )
        return CANNOT_TELL
    elif result["could_miss"]:
        notify(
            "Warning: no regression is shown, but one of up to "
            f"{100 * result['could_miss']:.3g} points is not ruled out. To fail on that, add "
            "--rule-out POINTS."
        )
    return 0


def run(arguments: argparse.Namespace) -> int:
    with opened_run(arguments.first) as first, opened_run(arguments.second) as second:
        result = _compare(arguments, first, second)
    text = json.dumps(result, allow_nan=False) if arguments.json else "\n".join(_lines(result))
    print(printable(text), flush=True)
    return _exit_code(result, arguments) if _decides(arguments) else 0
