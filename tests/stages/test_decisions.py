"""Figures at the operating point, from a run on made-up scores and from stored shards."""

from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import soundfile

import spoofbench
from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.detectors import Detector
from spoofbench.config.load import parse_config
from spoofbench.config.scoring import Scoring
from spoofbench.scoring.read.stored import read_metrics
from spoofbench.stages.metrics import Metrics
from spoofbench.store import layout, storage
from support.cross_scores import EXPECTED, SOURCES
from support.report_pages import RATE, burst
from support.runs import run_workflow

NUMBER = np.arange(160)
REAL, IS_TEST = NUMBER % 2 == 0, NUMBER < 120
CLIPS = pd.DataFrame(
    {
        "id": [f"c{number:03d}" for number in NUMBER],
        "label": np.where(REAL, "bonafide", "spoof"),
        "speaker": [f"s{number // 2}" for number in NUMBER],
        "attack": np.where(REAL, "-", np.where(NUMBER % 4 == 1, "a", "b")),
        "accent": np.select([NUMBER < 56, NUMBER < 112], ["north", "south"], "rare"),
        "split": np.where(IS_TEST, "test", "dev"),
    }
)
MILD, HARSH, SHORT = "white_snr_40db", "white_snr_0db", "first_0p25s"
CLEAN_SCORES = np.random.default_rng(0).normal(3 * REAL)
# Both classes move alike, so the EER stays as it is while the errors at the threshold soar.
SCORES = {
    "clean": CLEAN_SCORES,
    MILD: CLEAN_SCORES + 2,
    HARSH: CLEAN_SCORES - 3,
    SHORT: CLEAN_SCORES / 2,
}
THRESHOLD = np.sort(CLEAN_SCORES[REAL & ~IS_TEST])[2]
GIVEN = {"scores": "{split}-{condition}.txt", "higher_is": "bonafide"}
CONFIG = {
    "benchmarks": [
        {
            "name": "b",
            "corpus": {"kind": "table", "path": "clips.csv"},
            "conditions": [
                {"noise": {"source": "white", "snr_db": [40, 0]}},
                {"first": {"seconds": 0.25}},
            ],
            "groups": ["accent"],
            "cross": ["accent", "attack"],
        }
    ],
    "detectors": [
        {"name": "tuned", **GIVEN},
        {"name": "own", **GIVEN, "threshold": 1, "conditions": ["clean", MILD]},
    ],
    "scoring": {"operating_point": {"real_flagged": 0.1}, "bootstrap": 200, "quality_clips": 8},
}


class Results:
    def __init__(self, folder=Path()):
        self.folder, self.table = folder, read_metrics(folder / layout.metrics("b"))
        self.notes = storage.read_json(folder / layout.metric_notes("b"))

    def row(self, metric, detector="tuned", condition="clean", slice="all", value="all"):
        wanted = {"metric": metric, "detector": detector, "condition": condition, "slice": slice}
        wanted = pd.Series(wanted | {"slice_value": value, "split": "test", "versus": ""})
        found = self.table[(self.table[wanted.index] == wanted).all(axis=1)]
        return found.iloc[0] if len(found) else None

    def warned(self, topic, detector="tuned"):
        notes = (each for each in self.notes["notes"] if each["kind"] == "warning")
        return " ".join(
            n["text"] for n in notes if (n["topic"], n["detector"]) == (topic, detector)
        )


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("decisions"), np.random.default_rng(0)
    for number, clip in enumerate(CLIPS["id"]):
        # Two of the test clips are copies of the first.
        audio = burst(np.random.default_rng(1) if number in (0, 2, 4) else rng)
        soundfile.write(folder / f"{clip}.wav", audio, RATE)
    CLIPS.assign(path=CLIPS["id"] + ".wav").to_csv(folder / "clips.csv", index=False)
    for condition, scores in SCORES.items():
        for split, rows in CLIPS.assign(score=scores).groupby("split"):
            path = folder / f"{split}-{condition}.txt"
            rows[["id", "score"]].to_csv(path, sep=" ", header=False, index=False)
    run_workflow(folder, CONFIG)
    return Results(folder)


def test_each_detector_has_its_errors_at_its_own_operating_point(run):
    for detector, at, origin in (("tuned", THRESHOLD, "dev_rate"), ("own", 1, "declared")):
        assert run.row(
            "threshold", detector, "clean", "operating_point", origin
        ).value == pytest.approx(at)
        for condition in ("clean", MILD):
            passed = SCORES[condition] >= at
            flagged = run.row("real_flagged", detector, condition)
            assert (flagged.errors, flagged.n) == ((~passed[REAL & IS_TEST]).sum(), 60)
            by_attack = pd.Series(passed)[~REAL & IS_TEST].groupby(CLIPS["attack"]).mean()
            worst = run.row("worst_fakes_passed", detector, condition, "worst", "attack")
            assert (worst.which, worst.value) == (
                by_attack.idxmax(),
                pytest.approx(by_attack.max()),
            )
    assert "it has 20 real clips, and about 30 are needed" in run.warned("small_dev")
    failures = pd.read_csv(run.folder / layout.failures("b")).query("detector == 'tuned'")
    assert failures["threshold"].to_numpy() == pytest.approx(THRESHOLD)


def test_a_condition_that_flags_real_callers_is_warned_of_though_the_eer_stays(run):
    assert run.row("eer", condition=HARSH).value == run.row("eer").value
    assert run.row("real_flagged", condition=HARSH).value > 0.8
    flagged = 100 * run.row("real_flagged", condition=HARSH).value
    ending = " ".join((run.folder / "results/summary.txt").read_text().split())
    assert f"Warning: Flags {flagged:.1f} % of real clips in 'White, 0 dB'" in ending


def test_laundering_is_given_at_the_threshold(run):
    expected = np.mean(SCORES[MILD][~REAL & IS_TEST] >= THRESHOLD)
    assert run.row("laundered_fakes_passed", condition="all").value == pytest.approx(expected)
    assert run.warned("laundering")


def test_detectors_are_compared_on_the_conditions_that_they_share(run):
    assert run.row("eer", "own", HARSH) is None
    assert run.row("worst_real_flagged", condition="all").which == "clean"
    assert run.row("worst_real_flagged", "tuned", "all", "own_conditions").which == HARSH
    assert HARSH in run.warned("shared_conditions")
    loaded = spoofbench.load_scores("b", root=run.folder).groupby("detector")["condition"].nunique()
    assert loaded.to_dict() == {"own": 2, "tuned": 4}


def test_groups_cells_lengths_calibration_and_copies(run):
    small = [run.row("too_small", slice="accent", value=name).value for name in ("north", "rare")]
    assert small == [0, 1]
    assert run.row("real_flagged_gap", slice="gap", value="accent").ci_low == 0
    cells = run.table.query("detector == 'tuned' and split == 'test' and condition == 'clean'")
    cells = cells[cells["slice"].str.startswith("cross:")]["value"]
    assert (len(cells), cells.mean()) == (
        6,
        pytest.approx(run.row("mean_eer", slice="cross").value),
    )
    assert run.row("mean_seconds", condition=SHORT).value == 0.25 < run.row("mean_seconds").value
    assert (
        run.row("min_cllr").value
        < run.row("cllr_calibrated").value
        < run.row("cllr_calibrated", condition=HARSH).value
    )
    assert run.notes["copies"] == {"test": [["c000", "c002", "c004"]]}
    assert run.row("real_flagged").n_effective < 58 and "c000, c002, c004" in run.warned("copies")


def from_shards(clips, scores, detectors, scoring, **settings):
    """`scores` has the columns of each detector's shard, by detector, split and condition."""
    for (name, split, condition), columns in scores.items():
        part = clips[clips["split"] == split]
        storage.write_table(layout.manifest("b", split, condition), pa.Table.from_pandas(part))
        shard = clips[["id"]].assign(trained_on="", fold="", **columns).loc[part.index]
        path = layout.scores("b", name, split, condition, layout.shard_name(0, 1))
        storage.write_table(path, pa.Table.from_pandas(shard, preserve_index=False))
    benchmark = Benchmark(name="b", corpus={"kind": "table", "path": "t.csv"}, **settings)
    splits = sorted({split for _, split, _ in scores})
    detectors = [Detector(**GIVEN, **each) for each in detectors]
    Metrics(
        benchmark=benchmark, detectors=detectors, splits=splits, scoring=Scoring(**scoring), seed=1
    ).run()
    return Results()


def declining(refused):
    reasons = pd.Series(np.where(refused, "too_short", None), dtype="str")
    return {"score": np.where(refused, np.nan, CLEAN_SCORES), "declined": reasons}


def test_a_service_gains_nothing_by_declining_a_whole_condition(workdir):
    scores = {
        (name, "test", condition): {"score": CLEAN_SCORES}
        for name in ("tuned", "service")
        for condition in ("clean", MILD)
    }
    scores["tuned", "test", HARSH] = {"score": -CLEAN_SCORES}
    scores["service", "test", HARSH] = declining(NUMBER >= 0)
    noise = [{"noise": {"source": "white", "snr_db": [40, 0]}}]
    detectors = [{"name": "tuned"}, {"name": "service"}]
    found = from_shards(CLIPS, scores, detectors, {"bootstrap": 0}, conditions=noise)
    for metric in ("mean_eer", "worst_eer"):
        assert found.row(metric, "tuned", "all").value == found.row(metric, "service", "all").value
    assert HARSH in found.warned("shared_conditions")


def test_declined_clips_are_not_counted_again_for_each_fold(workdir):
    tasks = [{"name": "folded", "column": "label", "classes": ["bonafide", "spoof"], "folds": 3}]
    scores = {("tuned", "test", "clean"): declining(NUMBER < 5)}
    detectors = [{"name": "tuned", "task": "folded"}]
    table = from_shards(CLIPS, scores, detectors, {"bootstrap": 0}, tasks=tasks).table
    assert set(table["declined_bonafide"][table["fold"] == "mean"]) == {3}


def test_declined_clips_are_counted_beside_every_figure(workdir):
    scores = {
        ("tuned", "test", "clean"): declining(NUMBER < 5),
        ("tuned", "test", HARSH): declining(NUMBER >= 0),
    }
    scoring = {"operating_point": {"real_flagged": 0.1}, "bootstrap": 50}
    noise = [{"noise": {"source": "white", "snr_db": 0}}]
    found = from_shards(CLIPS, scores, [{"name": "tuned"}], scoring, conditions=noise)
    counts = found.table.groupby("condition")[["declined_bonafide", "declined_spoof"]]
    assert counts.min().equals(counts.max()) and not found.table["declined_spoof"].isna().any()
    assert counts.min().loc[["clean", HARSH]].to_numpy().tolist() == [[3, 2], [60, 60]]
    assert found.row("eer").n == 115 and found.row("eer", condition=HARSH) is None
    assert "3 of 60 real and 2 of 60 fake clips: too_short" in found.warned("declined")
    assert "set on the clean test clips" in found.warned("set_on_test")


@pytest.mark.parametrize("threshold", [None, 1.0])
def test_probabilities_per_class_are_cut_on_their_log_odds_or_not_at_all(workdir, threshold):
    real = 1 / (1 + np.exp(-CLEAN_SCORES))
    columns = {"score_bonafide": real, "score_spoof": 1 - real}
    detector = {"name": "tuned", "classes": ["real", "fake"], "output": "probability"}
    scores = {("tuned", split, "clean"): columns for split in ("dev", "test")}
    found = from_shards(CLIPS, scores, [detector | {"threshold": threshold}], {"bootstrap": 20})
    point = found.row("threshold", "tuned", "clean", "operating_point", "declared")
    if threshold is None:
        assert (
            point is None and found.row("threshold", "tuned", "clean", "operating_point", "dev").n
        )
    else:
        assert found.row("real_flagged").errors == (CLEAN_SCORES[REAL & IS_TEST] < 1).sum()


def test_fifteen_clips_without_an_error_are_warned_of(workdir):
    scores = {("tuned", "test", "clean"): {"score": REAL[:30] * 1.0}}
    found = from_shards(CLIPS[:30], scores, [{"name": "tuned", "threshold": 0.5}], {})
    for metric in ("eer", "real_flagged", "fakes_passed"):
        assert found.row(metric).ci_high == pytest.approx(0.218, abs=1e-3)
    assert "21.8 %" in found.warned("no_errors")


@pytest.mark.parametrize(
    "rates", [{}, {"real_flagged": 1}, {"real_flagged": 0.1, "fakes_passed": 0.1}]
)
def test_an_operating_point_is_one_fraction(rates):
    with pytest.raises(SpoofbenchError, match="operating_point"):
        parse_config(CONFIG | {"scoring": {"operating_point": rates}})


@pytest.mark.parametrize("route", ["shards", pytest.param("snakemake", marks=pytest.mark.slow)])
def test_the_reference_values(route, real_data, workdir):
    folder = real_data / "scores" / "cross"
    clips = pd.read_csv(folder / "key.csv").assign(split="test")
    for name in EXPECTED:
        lines = pd.read_csv(folder / f"{name}.txt", sep=" ", names=["id", name])
        clips = clips.merge(lines, on="id")
    dev = clips.query("source == 'librispeech_clean'").assign(split="dev")
    clips = pd.concat([clips, dev.assign(speaker="dev_" + dev["speaker"])], ignore_index=True)
    clips["id"] = [f"c{number:05d}" for number in clips.index]
    scoring = {"operating_point": {"real_flagged": 0.01}, "bootstrap": 20, "quality_clips": 0}
    settings = {"cross": ["source", "attack"]}
    if route == "shards":
        scores = {(n, s, "clean"): {"score": clips[n]} for n in EXPECTED for s in ("dev", "test")}
        detectors = [{"name": name, "output": "llr"} for name in EXPECTED]
        found = from_shards(clips, scores, detectors, scoring, **settings)
    else:
        found = _through_snakemake(workdir, clips, scoring, settings)
    for name, expected in EXPECTED.items():

        def value(metric, *place, name=name):
            return round(found.row(metric, name, "clean", *place).value, 6)

        assert value("eer") == expected["eer"]
        assert value("threshold", "operating_point", "dev_rate") == expected["threshold"]
        cross = (
            value("mean_eer", "cross"),
            value("worst_eer", "cross"),
            value("eer", "cross:vctk", "A10"),
        )
        assert list(cross) == expected["cross"]
        flagged = [
            found.row("real_flagged", name, "clean", "source", each).errors for each in SOURCES
        ]
        assert (flagged, found.row("fakes_passed", name).errors) == (
            expected["flagged"],
            expected["passed"],
        )
        worst = found.row("worst_fakes_passed", name, "clean", "worst", "attack")
        assert (worst.which, worst.errors) == expected["worst_attack"]
        assert [value("bpcer_at_apcer_10"), value("bpcer_at_apcer_5")] == expected["bpcer"]
        assert [value("cllr"), value("min_cllr")] == expected["cllr"][::2]


def _through_snakemake(folder, clips, scoring, settings):
    """The audio is a stand-in, since the scores are given."""
    rng = np.random.default_rng(0)
    with chdir(folder):
        for clip in clips["id"]:
            soundfile.write(f"{clip}.wav", rng.normal(0, 0.1, 800), RATE)
        table = clips.drop(columns=list(EXPECTED)).assign(path=clips["id"] + ".wav")
        table.to_csv("clips.csv", index=False)
        for split, rows in clips.groupby("split"):
            for name in EXPECTED:
                rows[["id", name]].to_csv(f"{name}-{split}.txt", sep=" ", header=False, index=False)
    benchmark = {"name": "b", "corpus": {"kind": "table", "path": "clips.csv"}, **settings}
    detectors = [
        {"name": name, "scores": f"{name}-{{split}}.txt", "higher_is": "bonafide", "output": "llr"}
        for name in EXPECTED
    ]
    config = {"benchmarks": [benchmark], "detectors": detectors, "scoring": scoring}
    run_workflow(folder, config, str(layout.metrics("b")))
    return Results(folder)


def test_the_worst_does_not_skip_a_condition_in_which_a_class_has_no_scores(workdir):
    scores = {
        ("tuned", "test", "clean"): {"score": CLEAN_SCORES},
        ("tuned", "test", HARSH): declining(~REAL),
    }
    noise = [{"noise": {"source": "white", "snr_db": 0}}]
    found = from_shards(CLIPS, scores, [{"name": "tuned"}], {"bootstrap": 20}, conditions=noise)
    for metric in ("mean_eer", "worst_eer", "worst_fakes_passed"):
        assert np.isnan(found.row(metric, condition="all").value)
    assert found.row("worst_real_flagged", condition="all").which == "clean"


def test_a_threshold_far_from_the_eer_is_left_to_the_first_page_which_warns_of_it(workdir):
    scores = {("tuned", "test", "clean"): {"score": CLEAN_SCORES}}
    found = from_shards(CLIPS, scores, [{"name": "tuned", "threshold": -1}], {"bootstrap": 50})
    assert found.row("fakes_passed").value > 0.7 and not found.warned("threshold")


def test_two_services_that_give_only_labels_are_compared(workdir):
    rng, clips = np.random.default_rng(0), CLIPS[:80].drop(columns="split")
    for clip in clips["id"]:
        soundfile.write(f"{clip}.wav", burst(rng), RATE)
    # Only the synthetic voices have names.
    clips = clips.assign(path=clips["id"] + ".wav", speaker=clips["speaker"].mask(REAL[:80]))
    clips.to_csv("clips.csv", index=False)
    opposite = np.where(REAL[:80], "spoof", "bonafide")
    for name, errors in (("good", 4), ("poor", 32)):
        said = clips["label"].mask(NUMBER[:80] < errors, opposite)
        clips[["id"]].assign(prediction=said).to_csv(f"{name}.csv", index=False)
    benchmark = {"name": "b", "corpus": {"kind": "table", "path": "clips.csv"}}
    detectors = [{"name": n, "scores": f"{n}.csv", "output": "label"} for n in ("good", "poor")]
    run_workflow(workdir, {"benchmarks": [benchmark], "detectors": detectors})
    summary = " ".join(layout.SUMMARY.read_text().split())
    assert "By clean balanced accuracy, good beats poor on these speakers." in summary
    assert "The real clips' speakers are unknown." in summary
    assert "Balanced accuracy: detector minus detector" in layout.REPORT.read_text()
