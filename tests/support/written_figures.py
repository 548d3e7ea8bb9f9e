"""Results for the first page's sentences, from figures that a test writes out."""

from math import nan

from spoofbench.config.benchmark import Benchmark
from spoofbench.config.scoring import Scoring
from spoofbench.report.first_page.claims import Findings
from spoofbench.report.results import BenchmarkResults, Lookup, Row, System
from spoofbench.scoring.evaluate.evaluation import Evaluation, Note
from support.metrics_stage import detector

CLEAN, QUIET = Lookup("clean"), Lookup("quiet")
BENCHMARK = Benchmark(
    name="b",
    corpus={"kind": "table", "path": "t.csv"},
    conditions=["clean", {"name": "quiet", "chain": [{"gain": {"gain_db": -6}}]}],
)


def row(value, low=nan, high=nan, which=""):
    return Row(value, low, high, 100, which, nan, nan)


def system(rows, name="d"):
    conditions = [place.condition for place in (CLEAN, QUIET) if place in rows]
    return System(detector().model_copy(update={"name": name}), "", "test", name, rows, conditions)


def results_of(*systems, audit=None, **notes):
    """`notes` has the places of each topic's note."""
    found = [Note("d", "warning", "", at, topic) for topic in notes for at in notes[topic]]
    notes = Evaluation(notes=found).merged_notes()
    return BenchmarkResults(BENCHMARK, list(systems), [], notes, {"stoi": {}}, audit, [])


def said(rows, wording="text", **notes):
    claims = Findings(results_of(one := system(rows), **notes), one, Scoring()).claims()
    return " ".join(getattr(claim, wording) for claim in claims)


def attacks(**rates):
    rows = {Lookup("clean", "attack", name): {"fakes_passed": at} for name, at in rates.items()}
    name = max(rates, key=lambda each: rates[each].value)
    worst = rates[name]._replace(which=name, low=max(each.low for each in rates.values()))
    rows[Lookup("clean", "worst", "attack")] = {"worst_fakes_passed": worst}
    return rows | {CLEAN: {"eer": row(0.07, 0.04, 0.1), "fakes_passed": row(0.08, 0.05, 0.13)}}
