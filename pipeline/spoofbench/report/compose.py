"""Write the report of all benchmarks, its tables and figures, and the short summary."""

from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import replace

from spoofbench.config.root import Config
from spoofbench.report.blocks import Block, Section, Table, Text
from spoofbench.report.doubts import scoring_notes
from spoofbench.report.first_page.answers import FirstPage
from spoofbench.report.page import without_figures, write_page
from spoofbench.report.plain_text import as_plain_text
from spoofbench.report.results import BenchmarkResults, load_results
from spoofbench.report.sections import failures, listening, titles
from spoofbench.report.sections.audit import audit_section
from spoofbench.report.sections.calibration import calibration
from spoofbench.report.sections.classification import classification
from spoofbench.report.sections.cost import cost
from spoofbench.report.sections.data_sheet import data_sheet, introduction
from spoofbench.report.sections.detection import detection
from spoofbench.report.sections.differences import differences
from spoofbench.report.sections.duration import duration
from spoofbench.report.sections.generalisation import generalisation
from spoofbench.report.sections.intelligibility import intelligibility
from spoofbench.report.sections.leaderboard import Leaderboard, leaderboard
from spoofbench.report.sections.localisation import localisation
from spoofbench.report.sections.methods import methods
from spoofbench.report.sections.operating_point import operating_point
from spoofbench.report.sections.probes import probes
from spoofbench.report.sections.provenance import credits_section, provenance
from spoofbench.report.sections.quality import quality
from spoofbench.report.sections.slices import slices
from spoofbench.report.sections.suites import suites
from spoofbench.report.sections.summary import summary
from spoofbench.report.sections.who import who_and_what
from spoofbench.report.terms import with_terms
from spoofbench.store import layout, storage


def write_report(
    config: Config, splits: dict[str, list[str]], detector_files: dict[str, dict[str, str]]
) -> None:
    every = [load_results(b, config.detectors_of(b), splits[b.name]) for b in config.benchmarks]
    board = Leaderboard.read()
    page = FirstPage(every, board, config.scoring)
    rest = [
        *_filled(
            {
                titles.WARNINGS: page.further_warnings,
                titles.SUMMARY: [*page.left_out, *summary(every, board)],
                titles.LEADERBOARD: leaderboard(board),
            }
        ),
        *(_benchmark(config, results, {each.text for each in page.doubts}) for results in every),
        *_filled(
            {
                titles.GENERALISATION: generalisation(every, config.detectors),
                titles.PROVENANCE: provenance(config, splits, detector_files),
                "Licences and citations": credits_section(config),
                "Methods": methods(config, every),
            }
        ),
    ]
    first = Section("First page", page.blocks)
    if not config.report.figures:
        first, *rest = map(without_figures, [first, *rest])
    labels = {name: label for results in every for name, label in results.labels.items()}
    write_page(page.title, [first, *with_terms(rest, first)], labels, config.report.tables == "all")
    storage.write_text(layout.SUMMARY, as_plain_text(page))


def _benchmark(config: Config, results: BenchmarkResults, warned: set[str]) -> Section:
    benchmark, audit = results.benchmark, results.audit
    parts: dict[str, Iterable[Block]] = {
        titles.CLASSIFICATION: classification(results),
        titles.THRESHOLD: operating_point(results, config.scoring),
        titles.WHO: who_and_what(results),
        titles.DETECTION: detection(results, config.scoring),
        titles.SUITES: suites(results),
        "Intelligibility": intelligibility(results, config.scoring),
        "Quality": quality(results),
        titles.PROBES: _as_notes(probes(results), warned),
        "Seconds of speech": duration(results),
        "Calibration": calibration(results),
        titles.LOCALISATION: localisation(results),
        titles.DIFFERENCES: differences(results),
        "Slices": slices(results),
        "Failures": failures.failures(results, failures.BUDGET_BYTES / len(config.benchmarks)),
        titles.COST: [cost(benchmark.name)],
        "Notes on scoring": scoring_notes(results),
        titles.DATA: data_sheet(benchmark, audit),
        titles.AUDIT: _as_notes(audit_section(audit), warned),
    }
    if config.report.plays(benchmark):
        share = len(benchmark.conditions) / sum(len(each.conditions) for each in config.benchmarks)
        parts["Listen"] = listening.listening(
            benchmark, [*audit["splits"]][-1], share * listening.BUDGET_BYTES
        )
    elif config.report.audio_examples:
        text = (
            "This audio may be private or barred from sharing, so the report holds none. To embed "
            f"it, set 'report: {{private_audio: [{benchmark.name}]}}'."
        )
        parts["Listen"] = iter([Text(text, "info")])
    if len(config.benchmarks) > 1:
        parts = {title: _naming(benchmark.name, part) for title, part in parts.items()}
    return Section(benchmark.name, [introduction(benchmark, audit)], _filled(parts))


def _naming(benchmark: str, blocks: Iterable[Block]) -> Iterator[Block]:
    """In a paper, only its caption says which benchmark a table is of."""
    for block in blocks:
        if isinstance(block, Table) and block.for_paper:
            yield replace(block, caption=f"Benchmark: {benchmark}. {block.caption}".strip())
        else:
            yield block


def _as_notes(blocks: Iterable[Block], warned: Container[str]) -> Iterator[Block]:
    """Drop the warnings that the top of the report already has, and turn the rest into notes."""
    for block in blocks:
        if not (isinstance(block, Text) and block.kind == "warning"):
            yield block
        elif block.text not in warned:
            yield replace(block, kind="info")


def _filled(parts: Mapping[str, Iterable[Block]]) -> list[Section]:
    """A section per part, leaving out tables without rows and sections without blocks."""
    return [
        Section(title, blocks)
        for title, part in parts.items()
        if (blocks := [block for block in part if not isinstance(block, Table) or block.rows])
    ]
