"""One run with three benchmarks and made-up scores, and what is read from it."""

import json
import shutil
from contextlib import chdir
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from sklearn.metrics import roc_curve

import spoofbench
from spoofbench.audio import flac
from spoofbench.cli import main
from spoofbench.config.load import parse_config
from spoofbench.scoring.evaluate.leaderboard import Standings, is_own_data
from spoofbench.scoring.evaluate.split_scorer import scorers_by_split
from spoofbench.store import layout
from support.metrics_stage import REAL, noisy_scores, store
from support.report_pages import RATE, Page, burst
from support.runs import run_in_process, run_workflow

SIZES = {"one": 96, "two": 48, "three": 72}
# Listed from the harshest, which is not the order in which clips flip.
CONDITIONS = {"clean": 0, "white_snr_0db": 2, "white_snr_20db": 1}
GAPS = {"strong": 4, "weak": 1, "negated": 4, "partial": 2}


def make_scores():
    """Noise lowers the scores of bona fide clips, and each benchmark has an offset."""
    rng, parts = np.random.default_rng(0), []
    for offset, (benchmark, size) in enumerate(SIZES.items()):
        numbers = np.arange(size + 12 * (benchmark == "one"))
        real = numbers % 2 == 0
        clips = pd.DataFrame({"id": [f"{benchmark}{n:03d}" for n in numbers], "real": real})
        clips["speaker"] = [f"{benchmark}{n // 6}" for n in numbers]
        clips["split"] = np.where(numbers < size, "test", "dev")
        clean = {name: rng.normal(offset + gap * real) for name, gap in GAPS.items()}
        for condition, fall in CONDITIONS.items():
            scores = {n: rng.normal(s - fall * real, 0.1) for n, s in clean.items()}
            scores["negated"] = -scores["strong"]
            parts.append(clips.assign(benchmark=benchmark, condition=condition, **scores))
    return pd.concat(parts, ignore_index=True)


SCORES = make_scores()
TEST = SCORES[SCORES["split"] == "test"]
CONFIG = {
    "benchmarks": [
        {
            "name": name,
            "corpus": {"kind": "table", "path": f"{name}.csv"},
            "conditions": [{"noise": {"source": "white", "snr_db": [0, 20]}}],
            "slices": [],
        }
        for name in SIZES
    ],
    "detectors": [
        {
            "name": name,
            "scores": f"given/{name}-{{benchmark}}-{{split}}-{{condition}}",
            "higher_is": "spoof" if name == "negated" else "bonafide",
            "training_corpora": ["two:train"] * (name == "weak"),
            "benchmarks": ["two"] if name == "partial" else None,
        }
        for name in GAPS
    ],
    "scoring": {"bootstrap": 200, "quality_clips": 0, "eer_variants": True},
    "report": {"private_audio": ["one"], "tables": "all"},
}


def write_scores(folder, scores):
    (folder / "given").mkdir(exist_ok=True)
    for place, part in scores.groupby(["benchmark", "split", "condition"]):
        for name in GAPS:
            part[["id", name]].to_csv(folder / "given" / "-".join([name, *place]), index=False)


def in_process(folder, config, target):
    with chdir(folder):
        run_in_process(config, [target])


@pytest.fixture(
    scope="module", params=[in_process, pytest.param(run_workflow, marks=pytest.mark.slow)]
)
def run(tmp_path_factory, request):
    folder, rng = tmp_path_factory.mktemp("leaderboard"), np.random.default_rng(0)
    for name, clips in SCORES[SCORES["condition"] == "clean"].groupby("benchmark"):
        for clip_id in clips["id"]:
            soundfile.write(folder / f"{clip_id}.wav", burst(rng, 0.2), RATE, "PCM_16")
        clips = clips.assign(
            label=np.where(clips["real"], "real", "fake"), path=clips["id"] + ".wav"
        )
        clips[["path", "label", "speaker", "split"]].to_csv(folder / f"{name}.csv", index=False)
    write_scores(folder, SCORES)
    request.param(folder, CONFIG, "report")
    return folder


def direct_eer(clips, name="strong"):
    accepted, passed, _ = roc_curve(clips["real"], clips[name], drop_intermediate=False)
    at = np.argmin(np.abs(1 - passed - accepted))
    return (accepted[at] + 1 - passed[at]) / 2


def read(run, path, query):
    return pd.read_csv(run / path).query(query)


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
    equal, worse = pairs[["value", "ci_low", "ci_high"]].to_numpy().tolist()
    assert equal == [0, 0, 0]
    assert 0 < worse[1] < worse[0] == pytest.approx(rows["value"].diff()["weak"])


def test_a_benchmarks_eer_has_the_interval_of_its_own_metrics(run):
    where = "detector == 'weak' and condition == 'clean' and metric == 'eer'"
    here = read(run, layout.LEADERBOARD_BENCHMARKS, f"{where} and benchmark == 'three'")
    there = read(run, layout.metrics("three"), f"{where} and versus.isna()")
    figure = ["value", "ci_low", "ci_high"]
    assert here[figure].to_numpy().tolist() == there[figure].to_numpy().tolist()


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


def test_a_detector_is_not_ranked_in_a_condition_where_it_skipped_a_class(workdir):
    store({"score": noisy_scores(2)})
    store({"score": np.where(REAL, noisy_scores(2), np.nan)}, "white_snr_0db")
    noise = [{"noise": {"source": "white", "snr_db": 0}}]
    benchmark = CONFIG["benchmarks"][0] | {"name": "b", "conditions": noise, "on_error": "skip"}
    detectors = [{"name": "d", "scores": "{split}-{condition}", "higher_is": "bonafide"}]
    config = parse_config({"benchmarks": [benchmark], "detectors": detectors})
    scorer = scorers_by_split(*config.benchmarks, config.detectors, ["test"], config.scoring, 1)
    board = Standings({"b": scorer["test"]}, {}, {"b": config.benchmarks[0]}, False)
    board.rank(0, 1)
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


@pytest.fixture(scope="module")
def later(run, tmp_path_factory):
    """In benchmark `two`: a clip is recorded anew, `strong` breaks in one condition, and another
    condition keeps its name with other noise."""
    folder, config = tmp_path_factory.mktemp("later") / "run", deepcopy(CONFIG)
    shutil.copytree(run, folder)
    soundfile.write(folder / "two000.wav", burst(np.random.default_rng(1), 0.2), RATE, "PCM_16")
    config["benchmarks"], config["report"] = config["benchmarks"][1:2], {}
    config["benchmarks"][0]["conditions"] = [
        {"noise": {"source": "white", "snr_db": 20}},
        {"name": "white_snr_0db", "noise": {"source": "white", "snr_db": 1}},
    ]
    scores = SCORES.copy()
    scores.loc[scores["condition"] == "white_snr_20db", "strong"] = -scores["weak"]
    write_scores(folder, scores)
    shutil.rmtree(folder / layout.work("two") / "imports")
    (folder / layout.lock("two")).unlink()
    in_process(folder, config, "scores")
    return folder


@pytest.fixture
def compare(capsys):
    def compare(first, second, words, code=0):
        assert main(["compare", str(first), str(second), *words.split()]) == code
        out, error = capsys.readouterr()
        return json.loads(out) if "--json" in words else out + error

    return compare


def test_compare_pairs_only_equal_clips(run, later, compare):
    result = compare(run, later, "--benchmark two --json")
    (step,) = (each for each in result["settings"] if each["setting"].startswith("conditions"))
    assert [*step.values()] == ["two", "conditions.white_snr_0db.chain.0.noise.snr_db", 0, 1]
    assert [each["n_equal"] for each in result["samples"]] == [47, 0, 47]
    assert result["samples"][0]["differences"] == ["1 clips come from other speech: two000"]
    worse, at_threshold = (each for each in result["figures"] if each["verdict"] != "same")
    assert (at_threshold["metric"], at_threshold["verdict"]) == ("balanced_accuracy", "worse")
    clips = TEST.query("benchmark == 'two' and condition == 'white_snr_20db' and id != 'two000'")
    expected = direct_eer(clips), direct_eer(clips.assign(strong=-clips["weak"]))
    assert (worse["a"], worse["b"]) == pytest.approx(expected)
    assert (worse["detector"], worse["n"], worse["verdict"]) == ("strong", 47, "worse")
    assert len(result["uncompared"]) == len(GAPS)
    # The clip with other samples is one of 24 in its class, and B may be wrong on it.
    same = next(each for each in result["figures"] if each["verdict"] == "same")
    assert same["could_miss"] == same["unscored"] == pytest.approx(1 / 24)


@pytest.mark.parametrize(
    ("words", "code", "text"),
    [
        ("", 3, "Regression: 2 of"),
        ("--condition clean", 0, "Samples: equal in 0 of 1"),
        ("--condition white_snr_20db --tolerance 80", 0, "undecided"),
        ("--condition white_snr_20db --bootstrap 20", 3, "Drawing 80 resamples"),
        ("--condition white_snr_0db", 1, "no clip has equal samples"),
        ("--condition white_snr_20db --bootstrap 0", 1, "no interval"),
        ("--condition white_snr_20db --detector negated=strong", 3, "negated -> strong"),
        ("--detector strong=absent", 1, "lacks the detector 'absent'"),
    ],
)
def test_compare_as_a_gate(run, later, compare, words, code, text):
    assert text in compare(run, later, f"--benchmark two --fail-on-regression {words}", code)


def test_an_improvement_passes(run, later, compare):
    text = compare(later, run, "--condition white_snr_20db --fail-on-regression --benchmark two")
    assert "  better\n" in text
    assert "detectors.strong.files: other content in given/strong-two-test-white_snr_20db" in text


def test_a_figure_that_only_the_first_run_has_does_not_pass(run, compare, tmp_path):
    config, decides = deepcopy(CONFIG), shutil.copytree(run, tmp_path / "run")
    config["detectors"][1]["threshold"] = 1.5
    in_process(decides, config, "scores")
    words = "--benchmark two --condition clean --detector weak --fail-on-regression"
    assert "two/clean, weak: only 'eer' can be taken" in compare(decides, run, words, code=1)
    assert "Not compared" not in compare(run, decides, words)


def test_compare_refuses_scores_that_are_not_the_runs_own(run, later, compare, tmp_path):
    shutil.copytree(later, tmp_path / "run")
    shard = layout.scores("two", "strong", "test", "white_snr_20db", layout.IMPORTED)
    shutil.copy(run / shard, tmp_path / "run" / shard)
    assert "is out of date" in compare(run, tmp_path / "run", "--benchmark two", code=1)


def test_compare_reads_a_run_of_release_1(compare):
    stored = Path(__file__).parents[1] / "releases" / "1"
    figures = compare(stored, stored, "--benchmark hybrid --json")["figures"]
    then = read(stored, layout.metrics("hybrid"), "metric == 'eer' and slice == 'all'")
    assert [each["a"] for each in figures] == pytest.approx(then["value"].tolist())
