"""One run with every kind of result, read as a user would: the page, the files, a browser."""

import contextlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix

from spoofbench.scoring.metrics.detection import eer
from spoofbench.store import layout
from support.report_pages import Page, burst, first_page_words, read_csv, write_corpus
from support.runs import run_in_process

ATTACKS = ["<script>alert(1)</script>", "=1+1", "$x$", "a|b_c"]
DIGITS = ["<b>", "$y$"]
CONDITIONS = {"clean": 3.0, "white_snr_20db": 1.5, "white_snr_0db": 0.5}
BROWSER_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def make_clips():
    rng = np.random.default_rng(0)
    clips = [
        {
            "id": f"{split}{number:02d}",
            "split": split,
            "label": "spoof" if number % 2 else "bonafide",
            "attack": ATTACKS[number // 2 % 4] if number % 2 else "-",
            "speaker": f"{split}{number // 8}",
            "digit": DIGITS[number // 2 % 2],
            "said": rng.choice(DIGITS),
            **{name: rng.normal(gap * (number % 2)) for name, gap in CONDITIONS.items()},
        }
        for split, count in (("train", 16), ("dev", 8), ("test", 48))
        for number in range(count)
    ]
    return pd.DataFrame(clips)


def write_answers(clips):
    Path("given").mkdir()
    for split, part in clips.groupby("split"):
        for condition in CONDITIONS:
            part.to_csv(
                f"given/{split}_{condition}", columns=["id", condition], index=False, header=False
            )
            frames = part[["id", *[condition] * 5]]
            frames.to_csv(f"given/{split}_{condition}.frames", index=False, header=False)
        part[["id", "said"]].to_csv(f"given/{split}.said", index=False, header=False)
        part[["id"]].assign(said="human").to_csv(f"given/{split}.human", index=False, header=False)


def config_for(corpus):
    shared = {"corpus": corpus, "clip": {"seconds": 0.5}}
    digit = {"column": "digit", "classes": DIGITS, "folds": 3}
    given = {"scores": "given/{split}_{condition}", "higher_is": "spoof", "threshold": 1}
    labels = {"output": "label", "splits": ["test"], "benchmarks": ["tasks"]}
    return {
        "benchmarks": [
            {
                "name": "noisy",
                **shared,
                "conditions": [{"noise": {"source": "white", "snr_db": [20, 0]}}],
                "held_out": {
                    "column": "attack",
                    "groups": {"one": ATTACKS[:2], "two": ATTACKS[2:]},
                },
            },
            {
                "name": "tasks",
                **shared,
                "tasks": [digit],
                "classes": {"cloned": ATTACKS[:2], "generated": ATTACKS[2:]},
                "slices": [],
                "features": ["logmel"],
            },
        ],
        "detectors": [
            {
                "name": "given",
                **given,
                "frames": "given/{split}_{condition}.frames",
                "frame_ms": 100,
                "benchmarks": ["noisy"],
            },
            {
                "name": "linear",
                "builtin": "mel_linear",
                "train_on": ["noisy", "tasks"],
                "benchmarks": ["noisy"],
                "splits": ["test"],
            },
            {"name": "digits", "task": "digit", "scores": "given/{split}.said", **labels},
            {"name": "stuck", "task": "hsad", "scores": "given/{split}.human", **labels},
        ],
        "scoring": {"bootstrap": 50},
        "report": {"private_audio": ["noisy", "tasks"], "tables": "all"},
    }


CLIPS = make_clips()
TEST = CLIPS[CLIPS["split"] == "test"]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    with contextlib.chdir(folder):
        rng = np.random.default_rng(0)
        rows = CLIPS.drop(columns=["said", *CONDITIONS]).to_dict("records")
        corpus = write_corpus([{**row, "audio": burst(rng)} for row in rows])
        write_answers(CLIPS)
        run_in_process(config_for(corpus))
    return folder / "results"


@pytest.fixture(scope="module")
def page(results):
    return Page(results / "report.html")


def table(results, stem):
    rows = read_csv(results / "tables" / f"{stem}.csv")
    return {next(iter(row.values())): row for row in rows}


def eer_of(clips, condition):
    return eer(*(-clips[condition][clips["label"] == label] for label in ("bonafide", "spoof")))


def test_the_eers_are_those_of_the_score_files(results, page):
    by_condition = table(results, "noisy-eer-by_condition")
    for condition in CONDITIONS:
        assert float(by_condition[condition]["given"]) == pytest.approx(eer_of(TEST, condition))
        assert by_condition[condition]["n"] == "48"
    worst = max(list(CONDITIONS)[1:], key=lambda condition: eer_of(TEST, condition))
    rows = read_csv(results / "tables" / "summary-results.csv")
    assert next(row for row in rows if row["Detector"] == "given")["Worst condition"] == worst
    assert f"{100 * eer_of(TEST, worst):.2f} [" in page.text


def test_an_snr_sweep_has_a_table_named_as_its_figure_and_in_the_terminal(results):
    by_snr = table(results, "noisy-eer-against_snr")
    assert list(by_snr) == ["clean", "20", "0"]
    assert float(by_snr["0"]["given"]) == pytest.approx(eer_of(TEST, "white_snr_0db"))
    ending = (results / "summary.txt").read_text(encoding="utf-8")
    assert re.search(rf"^0 +{100 * eer_of(TEST, 'white_snr_0db'):.2f} \[", ending, re.MULTILINE)
    assert max(map(len, ending.splitlines())) <= 80


def test_each_attack_faces_all_bona_fide_clips(results):
    by_attack = table(results, "noisy-eer-by-attack-given")
    assert set(by_attack) == {*ATTACKS, "'=1+1"} - {"=1+1"}
    facing = TEST[TEST["attack"].isin(["-", "$x$"])]
    assert float(by_attack["$x$"]["white_snr_0db"]) == pytest.approx(
        eer_of(facing, "white_snr_0db")
    )


def test_differences_are_of_the_condition_minus_clean(results):
    found = table(results, "noisy-eer-versus_clean")["white_snr_0db"]["given"]
    assert float(found) == pytest.approx(eer_of(TEST, "white_snr_0db") - eer_of(TEST, "clean"))


def test_the_matrix_has_a_row_a_training_set_and_a_column_a_test_set(results):
    matrix = table(results, "generalisation-linear")
    assert list(matrix) == ["noisy", "noisy:one", "noisy:two", "tasks", "n"]
    metrics = pd.read_csv(results / "noisy" / "metrics.csv").query(
        "detector == 'linear' and trained_on == 'noisy:one' and slice_value == 'two' "
        "and condition == 'clean' and metric == 'eer' and versus.isna()"
    )
    assert float(matrix["noisy:one"]["noisy:two"]) == pytest.approx(metrics["value"].item())


def test_folds_give_a_mean_a_deviation_and_one_confusion_matrix(results):
    row = table(results, "tasks-folds-digits")["clean"]
    folds = [float(row[f"Fold {fold}"]) for fold in range(3)]
    assert float(row["Mean"]) == pytest.approx((TEST["digit"] == TEST["said"]).mean())
    assert float(row["Mean std"]) == pytest.approx(np.std(folds, ddof=1))
    confusion = table(results, "tasks-confusion-digits-clean")
    shown = [[int(confusion[true][said]) for said in DIGITS] for true in DIGITS]
    assert shown == confusion_matrix(TEST["digit"], TEST["said"], labels=DIGITS).tolist()


def test_localisation_is_shown(results):
    # Every frame has its clip's score, and spoofs are fake throughout.
    found = table(results, "noisy-localisation-given")["white_snr_20db"]
    assert float(found["Range EER"]) == pytest.approx(eer_of(TEST, "white_snr_20db"))


def test_a_collapsed_model_is_on_the_first_page_and_nowhere_else(results, page):
    warning = "stuck, test/clean. The model collapses onto"
    words = first_page_words(results / "report.html")
    assert warning in " ".join(words) and page.text.count(warning) == 1
    assert len(words) < 400
    assert "synthetic" not in page.text


def test_methods_follow_the_settings(page):
    assert "white noise at 20 dB whole-clip SNR, and likewise at 0 dB" in page.text
    assert "16 train, 8 dev and 48 test clips. Every clip lasts 0.5 s" in page.text
    assert "from 50 seeded resamples" in page.text
    assert "The scores of given were made elsewhere and imported" in page.text
    assert "32 log-Mel bands" in page.text
    assert "trained on the training split of noisy and tasks (clean)" in page.text
    assert "log-Mel spectrograms of 128 bins from 20 to 8000 Hz" in page.text


def test_every_link_leads_somewhere_and_every_file_is_linked(results, page):
    assert len(page.ids) == len(set(page.ids))
    assert {link[1:] for link in page.links if link.startswith("#")} <= set(page.ids)
    files = [*results.glob("tables/*"), *results.glob("figures/*")]
    assert {results / link for link in page.links if not link.startswith("#")} == set(files)
    for name in ("eer-against_snr", "det", "score_distributions", "eer-by-attack-given"):
        assert (results / "figures" / f"noisy-{name}.pdf").read_bytes().startswith(b"%PDF")


def test_labels_stay_text_in_a_pdf(results):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on PATH")
    pdf = results / "figures" / "noisy-eer-by-attack-given.pdf"
    words = subprocess.check_output(["pdftotext", pdf, "-"], text=True).split()
    assert set(ATTACKS) <= set(words)


def test_a_browser_shows_it_with_no_error_and_no_request(results):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    address, events = (results / "report.html").as_uri(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=BROWSER_FLAGS)
        tab = browser.new_page(offline=True)
        for kind in ("console", "pageerror", "dialog"):
            tab.on(kind, lambda event: events.append(str(event)))
        tab.on("request", lambda sent: sent.url.startswith("data:") or events.append(sent.url))
        tab.goto(address)
        tab.wait_for_function(
            "() => [...document.querySelectorAll('audio')].every(a => a.readyState)"
        )
        seconds = tab.eval_on_selector_all("audio", "all => all.map(audio => audio.duration)")
        widths = tab.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth)")
        cells = tab.locator("td").all_text_contents()
        listened = tab.locator("[id$=listen] audio").count()
        assert tab.locator("script, td b, th b").count() == 0
        assert tab.evaluate("document.documentElement.scrollWidth <= window.innerWidth")
        assert tab.pdf(format="A4").count(b"/Type /Page\n") == 1
        tab.set_viewport_size({"width": 360, "height": 700})
        evidence = tab.locator((claim := tab.locator(".claims a").first).get_attribute("href"))
        assert not evidence.is_visible()
        claim.press("Enter")
        evidence.wait_for(state="visible")
        assert tab.evaluate("document.documentElement.scrollWidth <= window.innerWidth")
        browser.close()
    assert set(events) == {address}
    assert set(ATTACKS + DIGITS) <= set(cells)
    assert listened == 8
    assert seconds == [0.5] * len(widths)
    assert all(widths)


def test_a_split_with_one_class_has_no_eer_rather_than_zero(workdir):
    rng = np.random.default_rng(0)
    corpus = write_corpus([{"audio": burst(rng), "label": "spoof"} for _ in range(2)])
    Path("scores.txt").write_text("c000 1\nc001 2\n")
    detector = {"name": "d", "scores": "scores.txt", "higher_is": "spoof"}
    run_in_process({"benchmarks": [{"name": "b", "corpus": corpus}], "detectors": [detector]})
    assert "No EER on the test split: the split has one class only" in Page(layout.REPORT).text
    assert read_csv("results/tables/summary-results.csv")[0]["Clean"] == ""
    assert "d: It has no EER" in layout.SUMMARY.read_text()
    first = " ".join(first_page_words(layout.REPORT))
    assert "With no real clips, they show nothing" in first and len(first.split()) < 400


def test_a_data_sheet_of_synthetic_stand_ins_without_audio(workdir):
    benchmark = {
        "name": "b",
        "corpus": {"kind": "synthetic", "train_speakers": 0, "dev_speakers": 0, "test_speakers": 1},
        "vocoders": ["lpc"],
        "classes": {"generated": ["lpc"]},
    }
    run_in_process({"benchmarks": [benchmark], "report": {"audio_examples": 0}})
    sheet = Page(layout.REPORT)
    assert "Data sheet: b" in sheet.text
    assert "The audio is synthetic" in sheet.text
    assert "Vocoders stand in for real attacks: lpc for generated speech" in sheet.text
    assert not {"audio", "img", "svg"} & set(sheet.tags)
    assert "synthetic" in Path("results/summary.txt").read_text()


def test_importing_the_stage_leaves_matplotlib_alone():
    code = "import sys, spoofbench.stages.report; print('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
