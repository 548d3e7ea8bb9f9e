import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from spoofbench import score_arrays
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import METRICS_COLUMNS
from spoofbench.cli import main
from spoofbench.scoring.evaluate import benchmark as metrics
from spoofbench.scoring.metrics.detection import eer_point
from spoofbench.scoring.metrics.table import BUILT_IN
from spoofbench.scoring.read.stored import FURTHER_COLUMNS, read_metrics
from spoofbench.store import layout, storage
from support.metrics_stage import (
    CLIPS,
    COUNT,
    NUMBER,
    REAL,
    detector,
    eer_of,
    noisy_scores,
    notes,
    run,
    store,
)

pytestmark = pytest.mark.usefixtures("workdir")
SWEEP = [{"noise": {"source": "white", "snr_db": [20, 0]}}]
CONDITIONS = ("clean", "white_snr_20db", "white_snr_0db")


def store_sweep(shard_count=2):
    scores = {name: noisy_scores(gap) for name, gap in zip(CONDITIONS, (4, 3, 1), strict=True)}
    for condition, values in scores.items():
        store({"score": values}, condition, shard_count=shard_count)
        store({"score": -values + 0.5 * REAL}, condition, name="e", shard_count=shard_count)
    store({"score": noisy_scores(4, seed=1)}, split="dev")
    return scores


PAIR = [detector(threshold=1.5), detector("e", higher_is="spoof", splits=["test"])]


def test_a_sweep_with_two_detectors():
    scores = store_sweep()
    row = run(PAIR, ("dev", "test"), conditions=SWEEP, slices=["attack", "language"])
    eers = [eer_of(scores[condition]) for condition in CONDITIONS]
    assert [row("eer", condition=condition).value for condition in CONDITIONS] == eers
    worst, loud = {"condition": CONDITIONS[2]}, scores[CONDITIONS[2]]
    assert row("eer", **worst).ci_low < eers[2] < row("eer", **worst).ci_high
    assert row("accuracy", **worst).value == np.mean((loud >= 1.5) == REAL)
    assert row("accuracy", detector="e") is None
    assert row("cllr") is None
    assert row("eer", slice_value="=1+1", **worst).value == eer_of(loud, NUMBER % 3 != 1)
    assert row("eer", slice_value="NA", **worst).value == eer_of(loud, NUMBER >= 120)
    assert row("n_bonafide", slice_value="A07").value == 80

    dev = noisy_scores(4, seed=1)
    threshold = eer_point(dev[REAL], dev[~REAL])[1]
    assert row("miss_at_dev", **worst).value == np.mean(loud[REAL] < threshold)
    assert row("false_accept_at_dev", **worst).value == np.mean(loud[~REAL] >= threshold)

    assert row("eer", versus="clean", **worst).value == eers[2] - eers[0]
    paired = row("roc_auc", detector="e", versus="detector:d", **worst)
    alone = row("roc_auc", **worst)
    assert paired.value == row("roc_auc", detector="e", **worst).value - alone.value
    assert paired.ci_high < 0
    assert paired.ci_high - paired.ci_low < (alone.ci_high - alone.ci_low) / 2

    assert row("mean_eer", condition="all").value == pytest.approx(np.mean(eers))
    assert row("worst_eer", condition="all").value == max(eers)
    crossing = np.interp(0.1, eers[1:], [20, 0])
    assert 0 < crossing < 20
    assert row("snr_at_eer_level", condition="all").value == pytest.approx(crossing)
    assert "above 10 % already at 20 dB" in notes("info")


def rows_of(result):
    """A result of `spoofbench score`, as the value and interval of each slice and metric."""
    parts = {("all", "all"): result}
    for column, slices in result["by"].items():
        parts |= {(column, value): part for value, part in slices.items()}
    return {
        (*place, metric): [value, *part["intervals"].get(metric, [None, None])]
        for place, part in parts.items()
        for metric, value in part.items()
        if (metric in BUILT_IN or metric.startswith("f1:")) and value is not None
    }


@pytest.mark.parametrize("output", ["score", "logit", "llr", "probability"])
@pytest.mark.parametrize("higher_is", ["bonafide", "spoof"])
def test_the_workflow_the_command_and_score_arrays_give_the_same_rows(output, higher_is, capsys):
    scores = np.round(noisy_scores(2) - 1, 1) * (1 if higher_is == "bonafide" else -1)
    scores = 1 / (1 + np.exp(-scores)) if output == "probability" else scores
    scale = {"higher_is": higher_is, "output": output, "threshold": 0.3}
    by = ["attack", "language"]

    store({"score": scores})
    run([detector(**scale)], slices=by, scoring={"eer_variants": True})
    table = read_metrics(layout.metrics("b")).set_index(["slice", "slice_value", "metric"])
    of_workflow = {
        place: [None if np.isnan(number) else number for number in figure]
        for place, *figure in table[["value", "ci_low", "ci_high"]].itertuples()
        if not place[2].startswith("confusion:") and not np.isnan(figure[0])
        if place[0] not in ("worst", "operating_point")
    }

    options = scale | {"bootstrap": 200, "seed": 1}
    of_arrays = score_arrays(
        CLIPS["label"], scores, speakers=CLIPS["speaker"], by=dict(CLIPS[by].items()), **options
    )
    options |= {"key": layout.manifest("b", "test", "clean"), "scores": "scores.csv"}
    CLIPS[["id"]].assign(score=scores).to_csv("scores.csv", index=False)
    words = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    assert main(["score", *words, "--json", "--by", *by]) == 0
    of_command = json.loads(capsys.readouterr().out)

    assert of_workflow == rows_of(of_arrays) == rows_of(of_command)
    assert None not in of_workflow["attack", "A07", "eer"]
    calibrated = {metric for *_, metric in of_workflow} & {"act_dcf", "cllr"}
    assert len(calibrated) == (2 if output == "llr" else 0)


def test_processes_and_shards_change_nothing(monkeypatch):
    store_sweep()
    run(PAIR, ("dev", "test"), conditions=SWEEP)
    first = layout.metrics("b").read_bytes()
    store_sweep(shard_count=5)
    monkeypatch.setattr(metrics, "FEWEST_SCORES_FOR_PROCESSES", 0)
    run(PAIR, ("dev", "test"), threads=2, conditions=SWEEP)
    assert layout.metrics("b").read_bytes() == first


def test_no_detector_gives_a_header_and_an_unknown_slice_is_an_error():
    store({"score": noisy_scores(1)})
    run([])
    assert layout.metrics("b").read_text() == ",".join(METRICS_COLUMNS + FURTHER_COLUMNS) + "\n"
    with pytest.raises(SpoofbenchError, match="Did you mean 'language'"):
        run([detector()], slices=["langauge"])


@pytest.mark.parametrize(("voices", "resampled"), [(5, "speakers"), (4, "clips")])
def test_a_difference_says_whether_it_holds_the_speakers_fixed(voices, resampled):
    clips = CLIPS.assign(speaker=CLIPS["speaker"].where(REAL, [f"v{n % voices}" for n in NUMBER]))
    for seed, name in enumerate("de"):
        store({"score": noisy_scores(1, seed)}, name=name, clips=clips)
    run([detector(), detector("e")])
    differences = read_metrics(layout.metrics("b")).query("versus != ''")
    assert set(differences["resampled"]) == {resampled}


def test_missing_scores_stop_the_run_or_are_counted():
    scores = noisy_scores(1)
    store({"score": np.where(NUMBER < 7, np.nan, scores)})
    with pytest.raises(SpoofbenchError, match="no score for 7 clips: c000"):
        run([detector()])
    assert len(next(layout.work("b").rglob("clean.txt")).read_text().split()) == 7
    found = run([detector()], on_error="skip")("eer")
    assert (found.value, found.n) == (eer_of(scores, NUMBER >= 7), 233)
    assert "test/clean (7 of 240)" in notes("warning")


def test_wrong_polarity_is_reported_and_not_mended():
    store({"score": -noisy_scores(3)})
    assert run([detector()])("eer").value == eer_of(-noisy_scores(3)) > 0.9
    assert "polarity" in notes("warning")


def test_one_class_or_no_labels_give_no_eer():
    store({"score": noisy_scores(1)}, clips=CLIPS.assign(label="spoof"))
    assert np.isnan(run([detector(threshold=0)])("eer").value)
    assert "Every clip is spoof" in notes("warning")
    store({"score": noisy_scores(1)}, clips=CLIPS.assign(label=None))
    assert run([detector()])("eer") is None
    assert "no figures" in notes("warning")


def test_every_model_is_scored_on_every_held_out_group_and_tuned_on_its_own():
    scores = {"b": noisy_scores(2), "b:seen": noisy_scores(1, seed=1) + NUMBER % 3}
    for split in ("dev", "test"):
        store([{"score": values, "trained_on": on} for on, values in scores.items()], split=split)
    groups = {"seen": ["A07"], "unseen": ["=1+1"]}
    row = run([detector()], ("dev", "test"), held_out={"column": "attack", "groups": groups})
    for on, values in scores.items():
        for group, other in (("seen", 2), ("unseen", 1)):
            found = row("eer", trained_on=on, slice="held_out", slice_value=group)
            assert found.value == eer_of(values, other != NUMBER % 3)
    own = scores["b:seen"]
    threshold = eer_point(own[REAL], own[NUMBER % 3 == 1])[1]
    assert row("miss_at_dev", trained_on="b:seen").value == np.mean(own[REAL] < threshold)


def test_the_accuracy_of_an_attack_is_its_own_recall():
    # Every human clip is right, none of A07, and half of the other attack.
    called_real = REAL | (NUMBER % 3 == 1) | (NUMBER % 6 == 2)
    store({"score": called_real * 1.0})
    held_out = {"column": "attack", "groups": {"seen": ["A07"], "unseen": ["=1+1"]}}
    row = run([detector(threshold=0.5)], slices=["attack", "language"], held_out=held_out)
    for value, recall in {"A07": 0, "seen": 0, "=1+1": 0.5, "unseen": 0.5}.items():
        found = row("accuracy", slice_value=value)
        assert (found.value, found.n) == (recall, 80)
        assert row("eer", slice_value=value).n == 160
        assert np.isnan(row("f1:spoof", slice_value=value).value)
    assert (row("accuracy", slice_value="en").value, row("accuracy").value) == (0.5, 0.5)


def test_held_out_attacks_share_real_clips_of_several_sources():
    sources = np.array(["libri", "vctk"])[NUMBER % 2]
    scores, clips = noisy_scores(2), CLIPS.assign(attack=CLIPS["attack"].mask(REAL, sources))
    store({"score": scores}, clips=clips)
    held_out = {"column": "attack", "groups": {"all": ["A07"], "one": ["=1+1", "vctk"]}}
    row = run([detector(threshold=1)], held_out=held_out)
    of_all, of_one = NUMBER % 3 != 2, clips["attack"].isin(["=1+1", "vctk"]).to_numpy()
    for group, rows, decided in (("all", of_all, 80), ("one", of_one, 120)):
        assert row("eer", slice="held_out", slice_value=group).value == eer_of(scores, rows)
        assert row("accuracy", slice="held_out", slice_value=group).n == decided


def test_the_errors_beside_an_accuracy_are_the_wrong_clips():
    store({"score": 1.0 * (REAL | (NUMBER < 9))})
    found = run([detector(threshold=0.5)])("accuracy")
    assert found.errors == 6 and found.ci_low < found.value == 234 / 240 < found.ci_high


def test_frames_and_intervals_are_scored_against_the_segments():
    fake = [{"start": 320, "end": 960, "class_id": -1}]
    segments = [None if real else fake for real in REAL]
    clips = CLIPS.assign(sample_rate=16_000, num_samples=1600, segments=segments)
    frames = [[1.0] * 5 if real else [1.0, 0, 0.5, 1] for real in REAL]
    intervals = [[] if real else [{"start": 0.02, "end": 0.04, "score": None}] for real in REAL]
    for split in ("dev", "test"):
        store({"score": noisy_scores(1), "frame_scores": frames}, split=split, clips=clips)
    store({"score": noisy_scores(1), "intervals": intervals}, name="e", clips=clips)
    detectors = [detector(frames="f", frame_ms=20), detector("e", frames="f", splits=["test"])]
    row = run(detectors, ("dev", "test"))
    assert [row(name).value for name in ("range_eer", "segment_eer_20ms", "add_score")] == [0, 0, 1]
    assert row("segment_eer_20ms").n == 5 * COUNT
    assert row("segment_recall", detector="e").value == 0.5
    assert row("add_score", detector="e").value == pytest.approx(0.3 + 0.7 * 2 / 3)
    assert row("range_eer", detector="e") is None


def test_the_reference_values(real_data):
    folder = real_data / "scores" / "asvspoof2019_la"
    names = ["id", "attack", "label", "score"]
    clips = pd.read_csv(folder / "rawgat_st_mul.txt", sep=" ", names=names).assign(speaker="-")
    storage.write_table(layout.manifest("b", "test", "clean"), pa.Table.from_pandas(clips))
    scores = pa.Table.from_pandas(clips[["id", "score"]].assign(trained_on="", fold=""))
    storage.write_table(layout.scores("b", "d", "test", "clean", layout.IMPORTED), scores)
    asv = str(folder / "ASVspoof2019.LA.asv.eval.gi.trl.scores.txt")
    row = run([detector(output="llr")], asv_scores=asv, scoring={"eer_variants": True})
    expected = {"eer": 0.010601, "eer_organisers": 0.010601, "cllr": 0.066252}
    expected |= {"min_tdcf_2019": 0.033539, "min_tdcf_2021": 0.094168, "act_dcf": 0.044395}
    assert {name: round(row(name).value, 6) for name in expected} == expected


def test_the_t_dcf_takes_the_asv_trials_of_the_attacks_that_the_benchmark_keeps(workdir):
    genuine = ["bonafide target 3", "bonafide target -4", "bonafide nontarget -3"]
    (workdir / "asv").write_text("\n".join([*genuine, "A07 spoof 4", *["A08 spoof -9"] * 9]))
    store({"score": noisy_scores(2)}, clips=CLIPS.assign(attack=np.where(REAL, "-", "A07")))
    row = run([detector()], asv_scores=str(workdir / "asv"))
    assert row("min_tdcf_2019").value == row("min_tdcf_2019", slice_value="A07").value
