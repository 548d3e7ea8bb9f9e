"""Whether the speech was still intelligible where a detector broke, and laundering."""

from collections.abc import Iterator
from functools import partial

from spoofbench.base.schema import CLEAN
from spoofbench.config.scoring import Scoring
from spoofbench.report.blocks import Block, Cell, Record, Table, count
from spoofbench.report.metric_tables import paired_tests
from spoofbench.report.profile_plots import against_stoi
from spoofbench.report.results import STOI, BenchmarkResults, Lookup, System
from spoofbench.report.sections.quality import measure_tables
from spoofbench.scoring.evaluate.evaluation import ALL
from spoofbench.scoring.evaluate.laundering import open_to_attacker
from spoofbench.scoring.metrics.operating import FAKES_PASSED

LAUNDERED, SHARE, AT_BREAK = "laundered_eer", "laundering_share", "stoi_at_break"
MOST_PICKS_NAMED = 3


def intelligibility(results: BenchmarkResults, scoring: Scoring) -> Iterator[Block]:
    systems = [s for s in results.with_metric("eer") if AT_BREAK in s.at(Lookup(ALL))]
    if systems:
        yield against_stoi(results, systems, scoring)
        yield _breaks(systems, scoring.breaking_rise)
        yield _laundering(results, systems, scoring.intelligible_stoi)
        yield paired_tests(systems, Lookup(ALL), LAUNDERED, "Laundered EER", ["laundering"])
        yield _picks(results, systems)
    yield from measure_tables(results, STOI, folded=bool(systems))


def _breaks(systems: list[System], rise: float) -> Table:
    rows: list[Record] = [
        {
            "Detector": system.label,
            "Condition": (name := system.which(Lookup(ALL), AT_BREAK)) or "none shown",
            "STOI at the break": system.number(Lookup(ALL), AT_BREAK),
            "EER (%)": system.number(Lookup(name), "eer", shaded=True),
            "Above clean (points)": system.number(Lookup(name, versus=CLEAN), "eer"),
        }
        for system in systems
    ]
    return Table.of(
        ["breaks"],
        "The mildest condition that breaks each detector",
        rows,
        f"A condition breaks a detector when it adds {100 * rise:g} points or more to the clean "
        "EER, and the interval of the rise is above 0; the mildest has the highest STOI. The "
        "STOI's interval allows for other clips breaking it at another condition, or (n/a) at "
        "none. 'none shown' does not rule a break out.",
    )


def _shares(system: System) -> dict[str, float]:
    shares = {name: system.number(Lookup(name), SHARE).value for name in system.conditions}
    return {name: share for name, share in shares.items() if share}


def _laundering(results: BenchmarkResults, systems: list[System], least: float) -> Table:
    rows: list[Record] = []
    for system in systems:
        means, shared = results.stoi[system.split], results.shared_conditions(system.split)
        stoi = {name: means[name].value for name in shared if name in means}
        most = sorted(_shares(system).items(), key=lambda pick: -pick[1])[:MOST_PICKS_NAMED]
        picks = (f"{results.labels[name]} ({100 * share:.0f} %)" for name, share in most)
        figure = partial(system.number, shaded=True)
        rows.append(
            {
                "Detector": system.label,
                "Clean EER (%)": figure(Lookup(CLEAN), "eer"),
                "Laundered EER (%)": figure(Lookup(ALL), LAUNDERED),
                "Fakes passed, clean (%)": figure(Lookup(CLEAN), FAKES_PASSED),
                "Fakes passed, laundered (%)": figure(Lookup(ALL), f"laundered_{FAKES_PASSED}"),
                "Choices": count(len(open_to_attacker(stoi, least))),
                "Picked most, by share of the spoofs": ", ".join(picks),
            }
        )
    return Table.of(
        ["laundering"],
        "Laundering: only the fakes are degraded",
        rows,
        "The EER of clean bona fide speech against each spoof's most bona fide score, over clean "
        f"and every condition that all detectors scored and that has a mean STOI of {least:g} or "
        "more. The attacker sees the scores, so more choices can only raise it.",
    )


def _picks(results: BenchmarkResults, systems: list[System]) -> Table:
    shares = [_shares(system) for system in systems]
    totals = {
        name: sum(each.get(name, 0) for each in shares) for name in results.conditions_of(systems)
    }
    rows: list[list[Cell]] = [
        [name, *(system.number(Lookup(name), SHARE) for system in systems)]
        for name in sorted(filter(totals.get, totals), key=lambda name: -totals[name])
    ]
    return Table(
        ["laundering", "picks"],
        "The attacker's picks (% of the spoofs)",
        ["Condition", *(system.label for system in systems)],
        rows,
        "A tie goes to the milder condition. Those that are never picked are left out.",
        folded=True,
    )
