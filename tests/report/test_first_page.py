"""The first page and the terminal's ending, on scores that are built to give false comfort."""

import contextlib
import re
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta

from spoofbench.config.load import parse_config
from spoofbench.report.blocks import Section, visible_text
from spoofbench.report.first_page.answers import FirstPage
from spoofbench.report.page import write_page
from spoofbench.report.plain_text import as_plain_text
from spoofbench.report.results import Lookup, Row, load_results
from spoofbench.report.sections.calibration import calibration
from spoofbench.report.sections.duration import duration
from spoofbench.report.sections.leaderboard import Leaderboard
from spoofbench.report.sections.operating_point import operating_point
from spoofbench.report.sections.scoring_methods import scoring_methods
from spoofbench.scoring.evaluate.evaluation import MEAN, STD, Evaluation, Note
from spoofbench.store import layout
from support.report_pages import Page, burst, first_page_words, read_csv, write_corpus
from support.runs import run_in_process

# The first two conditions move all scores alike, so they leave every EER as it is.
SHIFTS = {"clean": 0, "quiet": -3, "loud": 2, "first_0p25s": 0.01}
CONDITIONS = [
    "clean",
    {"name": "quiet", "chain": [{"gain": {"gain_db": -6}}]},
    {"name": "loud", "chain": [{"gain": {"gain_db": 3}}]},
    {"name": "first_0p25s", "chain": [{"first": {"seconds": 0.25}}]},
]


def make_clips(sizes):
    rng = np.random.default_rng(1)
    rows = [
        {
            "id": f"{split}{n:03d}",
            "split": split,
            "label": "spoof" if n % 2 else "bonafide",
            "attack": f"A{n // 2 % 2}" if n % 2 else "-",
            "speaker": f"{split}{n // 2}",
            "accent": "north" if n // 4 % 2 else "south",
            "source": "-" if n % 2 else ["books", "calls"][n // 8 % 2],
        }
        for split, count in sizes.items()
        for n in range(count)
    ]
    clips = pd.DataFrame(rows)
    is_real = clips["label"] == "bonafide"
    wronged = is_real & (clips["accent"] == "north")
    noise = rng.uniform(-1, 1, len(clips))
    return clips.assign(
        good=noise + np.where(is_real, 0.95, -0.95),
        biased=noise + np.where(is_real & ~wronged, 1.5, np.where(wronged, -1, -3)),
        coin=rng.normal(size=len(clips)),
    )


def run(clips, detectors, benchmark=None, shifts=SHIFTS, **config):
    """`detectors` has further settings by name. A detector's scores are the column of its name."""
    rng = np.random.default_rng(0)
    columns = ["id", "split", "label", "attack", "speaker", "accent", "source"]
    rows = clips[columns].to_dict("records")
    corpus = write_corpus([{**row, "audio": burst(rng)} for row in rows])
    Path("given").mkdir()
    for name in detectors:
        for (split, part), (condition, shift) in product(clips.groupby("split"), shifts.items()):
            scores = pd.DataFrame({"id": part["id"], "score": part[name] + shift})
            scores.to_csv(f"given/{name}_{split}_{condition}", index=False, header=False)
    given = {"higher_is": "bonafide", "threshold": 0}
    config |= {
        "benchmarks": [{"name": "b", "corpus": corpus, **(benchmark or {})}],
        "detectors": [
            {"name": name, "scores": f"given/{name}_{{split}}_{{condition}}", **given, **settings}
            for name, settings in detectors.items()
        ],
        "scoring": {"bootstrap": 50, "quality_clips": 4},
    }
    run_in_process(config)
    return parse_config(config)


CLIPS = make_clips({"dev": 24, "test": 96})
TEST = CLIPS[CLIPS["split"] == "test"]
REAL, FAKE = (TEST[TEST["label"] == label] for label in ("bonafide", "spoof"))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first_page")
    benchmark = {"conditions": CONDITIONS, "groups": ["accent"], "cross": ["source", "attack"]}
    detectors = {"good": {}, "biased": {"conditions": ["clean"]}, "coin": {"conditions": ["clean"]}}
    with contextlib.chdir(folder):
        return folder, run(CLIPS, detectors, benchmark, report={"figures": False})


@pytest.fixture
def page(study, monkeypatch):
    monkeypatch.chdir(study[0])
    return Page(layout.REPORT)


def ending():
    return " ".join(layout.SUMMARY.read_text(encoding="utf-8").split())


def in_both(pattern):
    """The terminal's ending must match, and the first page must hold the same words."""
    found = re.search(pattern, ending())
    assert found, ending()
    assert found[0].removeprefix("Warning: ") in " ".join(first_page_words(layout.REPORT))


def test_a_condition_that_flags_real_clips_is_a_warning_though_the_eer_stays(page):
    flagged = 100 * (REAL["good"] + SHIFTS["quiet"] < 0).mean()
    assert flagged > 80
    in_both(f"Warning: (In 'Quiet' it f|F)lags {flagged:.1f} % of real clips")


def test_laundering_is_a_warning(page):
    passed = 100 * (FAKE["good"] + SHIFTS["loud"] >= 0).mean()
    in_both(rf"Warning: Launder[^.]*?(\.\d+ % to)? {passed:.1f} %")


def test_chance_is_said_and_is_not_taken_for_polarity(page):
    in_both("Warning: (It is n|N)ot shown to beat chance")
    assert "polarity" not in page.text


@pytest.mark.parametrize("condition", CONDITIONS[1::2])
def test_a_detector_at_chance_neither_breaks_nor_holds(workdir, condition):
    shifts = {name: SHIFTS[name] for name in ("clean", condition["name"])}
    run(CLIPS, {"coin": {}}, {"conditions": [condition]}, shifts, report={"figures": False})
    assert "not shown to beat chance" in ending() and "break" not in ending()
    assert ("In 'Quiet' it flags" in ending()) == (condition["name"] == "quiet")


def test_the_wronged_group_is_named(page):
    in_both("rongs accent 'north' most")
    rows = {row["accent"]: row for row in read_csv("results/tables/b-groups-accent.csv")}
    for accent, clips in REAL.groupby("accent"):
        assert float(rows[accent]["biased"]) == pytest.approx((clips["biased"] < 0).mean())


def test_a_detector_is_called_better_only_where_the_clips_can_tell(page):
    in_both(r"By clean EER, (good|biased) beats coin\.")
    in_both("cannot tell it from (good|biased)")


def test_a_detectors_own_threshold_gives_the_rates_and_a_missing_condition_is_named(page):
    rows = read_csv("results/tables/b-fakes_passed-by_condition.csv")
    for row in rows:
        expected = (FAKE["good"] + SHIFTS[row["Condition"]] >= 0).mean()
        assert float(row["good"]) == pytest.approx(expected)
        assert (row["coin"] == "") == (row["Condition"] != "clean")
    assert len(rows) == len(SHIFTS) and "(not scored)" in page.text
    in_both("cored only 1 of 4 conditions")
    assert "good 0.0000 the detector's own" in page.text


def test_the_other_figures_of_a_decision_are_shown(page):
    for title in (
        "BPCER at APCER 10 %",
        "Cllr, calibrated",
        "Intervals for these attacks, and for new ones",
        "For new attacks (points)",
        "EER (%) of each source against each attack: good",
        "Errors against seconds of speech",
        "The largest gap in real flagged between groups",
        "Fakes passed (%) by attack and condition: good",
    ):
        assert title in page.text
    assert not re.search(r"\b(FPR|FNR|[Mm]iss rate|[Ff]alse accept)", page.text)
    curve = read_csv("results/tables/b-errors-against_seconds.csv")
    assert float(curve[0]["Seconds per clip"]) == pytest.approx(0.25)


def results_of(study):
    with contextlib.chdir(study[0]):
        return load_results(study[1].benchmarks[0], study[1].detectors, ["dev", "test"])


def test_the_curves_of_duration_and_reliability_are_drawn(study, workdir):
    results = results_of(study)
    write_page("T", [Section("S", [*duration(results), *calibration(results)])], {})
    assert {"Seconds of speech", "Share that is real (%)"} <= set(Page(layout.REPORT).pieces)
    assert Path("results/figures/s-errors-against_seconds.pdf").exists()
    assert Path("results/tables/s-errors-against_seconds.tex").exists()


def test_the_plot_of_durations_says_when_it_leaves_detectors_out(study):
    results = results_of(study)
    systems = [replace(results.systems[0], label=f"d{number}") for number in range(9)]
    plot, table = duration(replace(results, systems=systems))
    assert plot.caption.endswith("Drawn: 8 of 9 detectors; the tables have all.")
    assert "Drawn" not in table.caption


def test_declined_clips_get_a_table(study):
    results = results_of(study)
    figures = results.systems[0].rows[Lookup("quiet")]
    figures["n_declined_bonafide"] = figures["n_bonafide"]._replace(value=3)
    figures["n_declined_spoof"] = figures["n_spoof"]._replace(value=2)
    *_, table = operating_point(results, study[1].scoring)
    assert [list(map(str, row)) for row in table.rows] == [["good", "quiet", "3", "2"]]


def test_each_term_is_defined_once_and_few_tables_are_written(page):
    for term in ("EER", "Real flagged", "STOI", "BPCER", "Cllr"):
        assert page.pieces.count(f"{term}:") == 1
    assert "EER:" in first_page_words(layout.REPORT)
    assert 5 < len(list(Path("results/tables").glob("*.csv"))) < 20


def test_the_ending_explains_only_the_signs_that_it_uses(study, page):
    assert "Brackets: 95 % intervals." in ending() and "±" not in ending()
    results = results_of(study)
    eer = Row(0.1, np.nan, np.nan, 96, "", np.nan, np.nan)
    rows = {Lookup("clean", fold=fold): {"eer": eer} for fold in (MEAN, STD)}
    folded = replace(results.systems[0], rows=rows, conditions=["clean"])
    first = FirstPage([replace(results, systems=[folded])], Leaderboard.read(), study[1].scoring)
    text = as_plain_text(first)
    assert "±: the standard deviation over folds." in text and "Brackets" not in text


def test_the_methods_say_whose_figures_leave_clips_out(study):
    results = results_of(study)
    notes = Evaluation(notes=[Note("biased", "warning", "", topic="declined")]).merged_notes()
    text = " ".join(scoring_methods(study[1], [replace(results, notes=notes)]))
    assert text.count("no score") == 1
    assert "biased were made elsewhere and imported. It gave no score for some clips" in text


def test_the_ending_fits_a_terminal(page):
    assert max(map(len, layout.SUMMARY.read_text(encoding="utf-8").splitlines())) <= 80
    assert len(first_page_words(layout.REPORT)) < 400


@pytest.mark.parametrize("count", [5, 30])
def test_no_number_of_detectors_or_warnings_fills_the_page(study, page, workdir, count):
    with contextlib.chdir(study[0]):
        config, board, results = study[1], Leaderboard.read(), results_of(study)
    good = results.systems[0]
    names = [f"a_detector_with_a_very_long_name_{number}" for number in range(count)]
    systems = [
        replace(good, label=name, detector=good.detector.model_copy(update={"name": name}))
        for name in names
    ]
    topics = ["small_dev", "declined", "polarity"]
    found = [Note(names[0], "warning", f"{topic} " * 90, topic=topic) for topic in topics]
    notes = Evaluation(notes=found).merged_notes()
    first = FirstPage([replace(results, systems=systems, notes=notes)], board, config.scoring)
    linked = [Section(title) for title in ("Summary", "More warnings", "Provenance")]
    parts = {claim.evidence[-1] for paragraph in first.whole for claim in paragraph.claims}
    sections = [Section("First", first.blocks), *linked, Section("b", [], [*map(Section, parts)])]
    write_page(first.title, sections, {})
    words = first_page_words(layout.REPORT)
    assert len(words) < 400 and "polarity" in words and "small_dev" not in words
    assert [doubt.topic for doubt in first.doubts] == topics[::-1]
    assert max(map(len, as_plain_text(first).splitlines())) <= 80


def test_the_terminal_keeps_long_names_apart_that_differ_in_their_middle(study):
    found, names = results_of(study), [f"wav2vec2_aasist_lr_1e-{n}_rawboost_epoch_47" for n in "34"]
    good = found.systems[0]
    systems = [replace(good, label=name, detector=good.detector.model_copy()) for name in names]
    with contextlib.chdir(study[0]):
        first = FirstPage([replace(found, systems=systems)], Leaderboard.read(), study[1].scoring)
    table = as_plain_text(first).partition("Errors (%)")[2].partition("\n\n")[0]
    assert re.findall(r"^\S+", table, re.MULTILINE) == names


@pytest.mark.parametrize(("count", "results"), [(7, ""), (12, r"\d+ more results and ")])
def test_a_crowded_page_and_the_terminal_say_what_they_leave_out(study, page, count, results):
    found = results_of(study)
    good = found.systems[0]
    systems = [
        replace(good, label=f"d{number}", detector=good.detector.model_copy())
        for number in range(count)
    ]
    first = FirstPage([replace(found, systems=systems)], Leaderboard.read(), study[1].scoring)
    for text in (" ".join(map(visible_text, first.blocks)), as_plain_text(first)):
        assert re.search(rf"Not shown.*{results}the worst and laundered errors", text)
    *_, table = first.left_out
    assert [row[1] for row in table.rows] == ["clean", "worst", "laundered"] * count


def test_fifteen_clips_without_an_error_get_their_bound_and_copies_are_named(workdir):
    clips = make_clips({"test": 30})
    clips["perfect"] = np.where(clips["label"] == "bonafide", 5, -5) + clips["coin"]
    run(clips, {"perfect": {}}, shifts={"clean": 0}, report={"figures": False})
    bound = f"{100 * beta.ppf(0.975, 1, 15):.1f} %"
    in_both(f"15 real clips and 15 fakes cannot show that an error rate is under {bound}")
    in_both(r"Warning: Its EER is 0 % on clean speech, but .*? may be up to \d\d")
    assert "[0.0, 0.0]" not in ending()
    Path("clips/c002.wav").write_bytes(Path("clips/c000.wav").read_bytes())
    layout.lock("b").unlink()
    run_in_process(
        {"benchmarks": [{"name": "b", "corpus": {"kind": "table", "path": "clips.csv"}}]}
    )
    in_both("copies of one another: test000, test002")
    assert Page(layout.REPORT).text.count("copies of one another") == 1
    assert len(first_page_words(layout.REPORT)) < 400


@pytest.mark.slow
def test_five_detectors_in_51_conditions_take_under_400_words(workdir):
    clips = make_clips({"test": 32})
    names = [f"detector_{number}" for number in range(5)]
    for number, name in enumerate(names):
        clips[name] = clips["good"] + 0.2 * number * clips["coin"]
    shifts = {"clean": 0} | {f"gain_m{db}db": (-1) ** db * db / 15 for db in range(1, 51)}
    sweep = {"gain": {"gain_db": [-db for db in range(1, 51)]}}
    run(
        clips,
        {name: {} for name in names},
        {"conditions": ["clean", sweep]},
        shifts,
        report={"audio_examples": 0},
    )
    words = first_page_words(layout.REPORT)
    assert len(words) < 400 and set(names) <= set(words)
    assert all(f"{name}: Breaks" in ending() for name in names)
