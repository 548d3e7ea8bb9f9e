"""The leaderboard, failures and scores of a run with three benchmarks."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_curve

import spoofbench
from spoofbench.audio import flac
from spoofbench.config.load import parse_config
from spoofbench.scoring.evaluate.leaderboard import Standings, is_own_data
from spoofbench.scoring.evaluate.split_scorer import scorers_by_split
from spoofbench.store import layout
from support.metrics_stage import CLIPS, NUMBER, REAL, noisy_scores, store
from support.report_pages import Page
from support.three_benchmarks import (
    CONDITIONS,
    CONFIG,
    RUNNERS,
    SCORES,
    TEST,
    direct_eer,
    finished_run,
    read,
)


@pytest.fixture(scope="module", params=RUNNERS)
def run(tmp_path_factory, request):
    return finished_run(tmp_path_factory.mktemp("run"), request.param)


@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize("name", ["strong", "weak"])
def test_average_and_pooled_eer_equal_a_direct_computation(run, name, condition):
    rows = read(run, layout.LEADERBOARD, f"detector == '{name}' and condition == '{condition}'")
    clips = TEST[TEST["condition"] == condition]
    average = np.mean([direct_eer(part, name) for _, part in clips.groupby("benchmark")])
    expected = {"average_eer": average, "pooled_eer": direct_eer(clips, name)}
    expected |= {f"{metric}_organisers": value for metric, value in expected.items()}
    assert dict(zip(rows["metric"], rows["value"], strict=True)) == pytest.approx(expected)
    assert (rows["benchmarks"] == 3).all()


def test_ranks_differences_and_marks(run):
    clean = "condition == 'clean' and metric == 'average_eer'"
    rows = read(run, layout.LEADERBOARD, clean).set_index("detector")
    ranks = rows[["rank", "rank_low", "rank_high"]].fillna(0).to_numpy().tolist()
    assert list(rows.index) == ["strong", "negated", "weak", "partial"]
    assert ranks == [[1, 1, 2], [1, 1, 2], [3, 3, 3], [0, 0, 0]]
    assert rows["own_training_data"].fillna("").tolist() == ["", "", "two", ""]
    pairs = read(run, layout.LEADERBOARD_PAIRS, f"{clean} and versus == 'strong'")
    assert set(pairs["resampled"]) == set(rows["resampled"]) == {"speakers"}
    equal, worse = with_interval(pairs)
    assert equal == [0, 0, 0]
    assert 0 < worse[1] < worse[0] == pytest.approx(rows["value"].diff()["weak"])


def with_interval(rows):
    return rows[["value", "ci_low", "ci_high"]].to_numpy().tolist()


def test_a_benchmarks_eer_has_the_interval_of_its_own_metrics(run):
    where = "detector == 'weak' and condition == 'clean' and metric == 'eer'"
    here = read(run, layout.LEADERBOARD_BENCHMARKS, f"{where} and benchmark == 'three'")
    there = read(run, layout.metrics("three"), f"{where} and versus.isna()")
    assert with_interval(here) == with_interval(there)


def dev_threshold():
    dev = SCORES.query("split == 'dev' and condition == 'clean'")
    accepted, passed, thresholds = roc_curve(dev["real"], dev["strong"], drop_intermediate=False)
    return thresholds[np.argmin(np.abs(1 - passed - accepted))]


def test_a_dev_threshold_serves_the_other_benchmarks(run):
    where = "benchmark == 'three' and condition == 'white_snr_0db'"
    rows = read(run, layout.LEADERBOARD_BENCHMARKS, f"{where} and threshold_from == 'one'")
    rows, clips = rows[rows["detector"] == "negated"], TEST.query(where)
    accepted = clips["strong"] >= dev_threshold()
    rates = [1 - accepted[clips["real"]].mean(), accepted[~clips["real"]].mean()]
    assert rows["value"].tolist() == pytest.approx(rates)
    assert rows["threshold"].tolist() == pytest.approx([-dev_threshold()] * 2)


def test_the_report_opens_with_it(run):
    text = Page(run / layout.REPORT).text
    assert text.index("Rank by Pooled EER") < text.index("Worst condition")
    assert "Not ranked: partial, with an EER on two only" in text
    assert "†" in (run / layout.SUMMARY).read_text().split("Rank by Pooled EER")[1]
    latex = (run / "results/tables/leaderboard-average_eer-by_condition.tex").read_text()
    (row,) = (line for line in latex.splitlines() if line.startswith("White, 20 dB & "))
    assert [r"\textbf" in cell for cell in row.split(" & ")[1:]] == [True, True, False]


def test_a_table_for_a_paper_names_its_benchmark(run):
    assert "Benchmark: two." in (run / "results/tables/two-eer-by_condition.tex").read_text()


def test_a_model_that_the_run_trained_knows_the_corpus_it_was_trained_on():
    kinds = {"la": "asvspoof2019_la", "df": "asvspoof2021_df", "wild": "in_the_wild"}
    benchmarks = [{"name": name, "corpus": {"kind": kind}} for name, kind in kinds.items()]
    benchmarks[2]["train_corpus"] = benchmarks[0]["corpus"]
    config = parse_config(
        {"benchmarks": benchmarks, "detectors": [{"name": "d", "builtin": "lfcc_gmm"}]}
    )
    marks = [is_own_data(*config.detectors, config.benchmarks[2], b) for b in config.benchmarks]
    assert marks == [True, True, False]


TABLE = {"kind": "table", "path": "clips.csv"}
COPY = {"repo": "SpeechAntiSpoofingBenchmarks/ASVspoof2019_LA", "revision": "a" * 40}


@pytest.mark.parametrize(
    ("trained", "tested", "is_marked"),
    [
        (TABLE | {"where": {"attack": "tts"}}, TABLE | {"where": {"attack": "vc"}}, True),
        (TABLE, TABLE | {"path": "others.csv"}, False),
        ({"kind": "parquet", **COPY}, {"kind": "asvspoof2021_df"}, True),
    ],
)
def test_a_part_or_a_copy_of_a_corpus_counts_as_that_corpus(trained, tested, is_marked):
    benchmarks = [{"name": "a", "corpus": trained}, {"name": "b", "corpus": tested}]
    detectors = [{"name": "d", "builtin": "lfcc_gmm", "train_on": "a"}]
    config = parse_config({"benchmarks": benchmarks, "detectors": detectors})
    assert is_own_data(*config.detectors, *config.benchmarks) == is_marked


def ranked(task="spoof", **settings):
    benchmark = CONFIG["benchmarks"][0] | {"name": "b", "conditions": ["clean"], **settings}
    detectors = [{"name": "d", "scores": "{split}-{condition}", "higher_is": "bonafide"}]
    detectors[0]["task"] = task
    config = parse_config({"benchmarks": [benchmark], "detectors": detectors})
    scorer = scorers_by_split(*config.benchmarks, config.detectors, ["test"], config.scoring, 1)
    board = Standings({"b": scorer["test"]}, {}, {"b": config.benchmarks[0]}, False)
    board.rank(config.scoring.bootstrap, 1)
    return board


@pytest.mark.parametrize(("speakers", "resampled"), [(5, "speakers"), (4, "clips")])
def test_a_rank_says_whether_it_holds_the_speakers_fixed(workdir, speakers, resampled):
    store({"score": noisy_scores(1)}, clips=CLIPS.assign(speaker=(NUMBER % speakers).astype(str)))
    assert {row["resampled"] for row in ranked().totals} == {resampled}


def test_a_single_error_rules_out_an_average_eer_of_zero(workdir):
    store({"score": np.where(NUMBER == 0, -1.0, REAL)})
    board = ranked()
    assert board.totals[0]["ci_low"] == board.by_benchmark[0]["ci_low"] > 0


@pytest.mark.parametrize(("fold", "note"), [("", "the mean over folds"), ("0", "is not ranked")])
def test_a_note_says_what_becomes_of_folds(workdir, fold, note):
    store({"score": noisy_scores(2), "fold": fold})
    tasks = [{"name": "folded", "column": "label", "classes": ["bonafide", "spoof"], "folds": 2}]
    board = ranked("folded", tasks=tasks)
    assert note in board.notes[0] and bool(board.totals) != bool(fold)


def test_a_detector_is_not_ranked_in_a_condition_where_it_skipped_a_class(workdir):
    store({"score": noisy_scores(2)})
    store({"score": np.where(REAL, noisy_scores(2), np.nan)}, "white_snr_0db")
    board = ranked(conditions=[{"noise": {"source": "white", "snr_db": 0}}], on_error="skip")
    assert {row["condition"] for row in board.totals} == {"clean"}


def by_condition():
    clips = TEST[TEST["benchmark"] == "one"]
    return clips.pivot(index=["id", "real"], columns="condition", values="strong").reset_index()


def test_the_most_confidently_wrong_clips(run):
    where = "detector == 'negated' and kind == 'confidently_wrong' and condition == 'white_snr_0db'"
    rows = read(run, layout.failures("one"), f"{where} and label == 'bonafide'")
    lowest = by_condition().query("real").nsmallest(5, "white_snr_0db")
    assert rows["id"].tolist() == lowest["id"].tolist()
    assert rows["score"].tolist() == pytest.approx((-lowest["white_snr_0db"]).tolist())


def test_the_clips_that_flip_first_can_be_heard(run):
    where = "detector == 'strong' and kind == 'flips_first' and label == 'bonafide'"
    rows, threshold = read(run, layout.failures("one"), where), dev_threshold()
    flipping = by_condition().query(f"real and clean >= {threshold} > white_snr_20db")
    assert rows["id"].tolist() == flipping.nsmallest(5, "white_snr_20db")["id"].tolist()
    assert set(zip(rows["condition"], rows["wrong_in"], strict=True)) == {("white_snr_20db", 2)}
    sounds = pd.read_parquet(run / layout.failure_audio("one")).set_index(["id", "condition"])
    for place in ((rows["id"].iloc[0], name) for name in ("clean", "white_snr_20db")):
        stored = spoofbench.open_split("one", "test", place[1], run).stored_audio(place[0])[1]
        assert np.array_equal(flac.decode(sounds["flac"][place]), stored)


def test_which_class_moves(run):
    where = "detector == 'negated' and condition == 'white_snr_0db'"
    found = read(run, layout.score_shifts("one"), where).set_index(["label", "metric"])["value"]
    clips = by_condition()
    shifts = (clips["white_snr_0db"] - clips["clean"]).groupby(clips["real"]).mean()
    assert [found["spoof", "shift"], found["bonafide", "shift"]] == pytest.approx(shifts.tolist())
    right = clips.query(f"real and clean >= {dev_threshold()}")["white_snr_0db"]
    assert found["bonafide", "flipped"] == pytest.approx((right < dev_threshold()).mean())
    assert set(read(run, layout.score_shifts("one"), where)["resampled"]) == {"speakers"}
    shown = pd.read_csv(run / "results/tables/one-score_shifts-negated.csv")
    assert shown["Moves more"].tolist() == ["bona fide"] * 2


def test_scores_come_joined_to_the_manifest(run):
    frame = spoofbench.load_scores("two", root=run)
    assert len(frame) == 48 * 3 * 4
    joined = frame[frame["detector"] == "negated"].merge(TEST, on=["id", "condition", "speaker"])
    assert joined["score"].tolist() == pytest.approx(joined["negated"].tolist())
    assert joined["bonafide_score"].tolist() == pytest.approx(joined["strong"].tolist())
    assert (joined["label"] == "bonafide").tolist() == joined["real"].tolist()
    assert spoofbench.load_scores("two", "test", frame["condition"].unique(), run).equals(frame)
    few = spoofbench.load_scores(
        "two", "test", "white_snr_0db", run, detector="weak", columns=["snr_db"]
    )
    assert (len(few), set(few["snr_db"]), "label" in few) == (48, {0}, False)
    with pytest.raises(spoofbench.SpoofbenchError, match="Did you mean 'weak'"):
        spoofbench.load_scores("two", root=run, detector="week")


def test_an_average_over_one_benchmark_has_the_interval_of_its_own_metrics(run):
    where = "detector == 'partial' and condition == 'clean'"
    here = read(run, layout.LEADERBOARD, f"{where} and metric == 'average_eer'")
    there = read(run, layout.metrics("two"), f"{where} and metric == 'eer' and versus.isna()")
    assert with_interval(here) == with_interval(there)
