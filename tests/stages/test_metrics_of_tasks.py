"""The metrics stage on classification tasks."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

from spoofbench.base.schema import LABELS, SNR_CLASSES, SPEECH_CLASSES
from spoofbench.scoring.metrics.detection import eer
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


def test_the_four_class_task_pools_a_noisy_condition_with_the_clean_one():
    rng, truths, outputs = np.random.default_rng(0), [], []
    for condition, noisy in (("clean", 0), ("white_snr_0db", 1)):
        truths.append(2 * ~REAL + noisy)
        outputs.append(rng.dirichlet(np.ones(4), COUNT) * 0.7 + 0.3 * np.eye(4)[truths[-1]])
        columns = {f"score_{name}": outputs[-1][:, at] for at, name in enumerate(SNR_CLASSES)}
        store(columns, condition, clips=CLIPS.assign(snr_class=np.array(SNR_CLASSES)[truths[-1]]))
    four = detector(task="snr_four_class", output="probability", higher_is=None)
    row = run([four], conditions=[{"noise": {"source": "white", "snr_db": 0}}])
    noisy = {"condition": "white_snr_0db"}
    truth, pooled = np.concatenate(truths), np.concatenate(outputs)
    predicted, real = pooled.argmax(axis=1), pooled[:, :2].sum(axis=1)
    assert tuple(row("accuracy", **noisy)[["value", "n"]]) == (np.mean(truth == predicted), 480)
    assert row("macro_f1", **noisy).value == pytest.approx(
        f1_score(truth, predicted, average="macro")
    )
    cell = row("confusion:spoof_noisy:bonafide_clean", **noisy)
    assert cell.value == np.sum((truth == 3) & (predicted == 0))
    assert row("eer", **noisy).value == eer_of(real[COUNT:])
    assert row("eer_with_clean", **noisy).value == eer(real[truth < 2], real[truth >= 2])
    assert row("accuracy", slice_value="A07", **noisy).n == 160


def test_hsad_labels_reliability_scores_and_collapse():
    truth = np.where(REAL, 0, 1 + NUMBER // 3 % 3)
    names = np.array(SPEECH_CLASSES)
    pattern = np.array(["human+human", "cloned+cloned", "-", "human+generated"])[truth]
    clips = CLIPS.assign(class_name=names[truth], pattern=pattern)
    predicted = np.where(NUMBER % 5, truth, (truth + 1) % 4)
    reliability = np.random.default_rng(0).choice([-0.6, 0.2, 0.5, 0.8, 1.7], COUNT)
    store({"prediction": names[predicted]}, clips=clips)
    store({"prediction": "hybrid"}, name="stuck", clips=clips)
    store({"score": reliability}, name="r", clips=clips)
    detectors = [detector(name, task="hsad", output="label") for name in ("d", "stuck")]
    detectors.append(detector("r", task="hsad", output="reliability", higher_is="spoof"))
    row = run(detectors, classes={"cloned": ["A07"], "generated": ["=1+1"], "hybrid": ["mix"]})
    assert row("fpr").value == np.mean(predicted[REAL] != 0)
    assert row("fnr").value == np.mean(predicted[~REAL] == 0)
    assert row("eer") is None
    hybrids = {"slice_value": "human+generated"}
    assert row("accuracy", **hybrids).value == np.mean(predicted[truth == 3] == 3)
    assert row("accuracy", detector="r").value == np.mean(np.abs(~REAL - reliability) < 0.5)
    assert row("eer", detector="r", **hybrids).value == eer_of(-reliability, REAL | (truth == 3))
    assert notes("warning").count("collapses onto the class 'hybrid'") == 1
    assert row("accuracy", detector="stuck", versus="detector:d").value < 0
    assert row("accuracy", detector="r", versus="detector:d") is None


def test_folds_give_a_mean_and_a_standard_deviation():
    speakers = [[f"s{n}" for n in range(fold, 10, 2)] for fold in range(2)]
    folds = [{"train": speakers[1 - fold], "test": speakers[fold]} for fold in range(2)]
    tasks = [{"column": "language", "classes": ["en", "NA"], "folds": folds}]
    said = np.random.default_rng(0).choice(["en", "NA"], (2, COUNT))
    store([{"prediction": said[fold], "fold": str(fold)} for fold in range(2)])
    store({"prediction": said[NUMBER % 2, NUMBER]}, name="out_of_fold")
    names = ("d", "out_of_fold")
    row = run([detector(name, task="language", output="label") for name in names], tasks=tasks)
    each = [np.mean(said[fold, fold::2] == CLIPS["language"][fold::2]) for fold in range(2)]
    for name in names:
        found = [row("accuracy", detector=name, fold=f).value for f in ("0", "1", "mean", "std")]
        assert found == pytest.approx([*each, np.mean(each), np.std(each, ddof=1)])
    mean = row("accuracy", fold="mean")
    assert mean.ci_low < mean.value < mean.ci_high


def test_a_class_that_one_fold_lacks_keeps_its_f1():
    clips = CLIPS.assign(language=CLIPS["language"].mask(CLIPS["speaker"] == "s0", "fr"))
    store({"prediction": CLIPS["language"]}, clips=clips)
    tasks = [{"column": "language", "classes": ["en", "NA", "fr"], "folds": 2}]
    f1 = run([detector(task="language", output="label")], tasks=tasks)("f1:fr", fold="mean")
    assert (f1.value, f1.n) == (0, 24)


def run_two_folds(splits=("test",), **conditions):
    """Each fold's model is perfect on the clips that it was trained on."""
    speakers = [[f"s{n}" for n in range(fold, 10, 2)] for fold in range(2)]
    folds = [{"train": speakers[1 - fold], "test": speakers[fold]} for fold in range(2)]
    tasks = [{"name": "folded", "column": "label", "classes": LABELS, "folds": folds}]
    scores = [np.where(n == NUMBER % 2, noisy_scores(2), 40.0 * REAL - 20) for n in range(2)]
    for name, shift in {"clean": 0, **conditions}.items():
        store([{"score": scores[fold] + shift, "fold": str(fold)} for fold in range(2)], name)
    noise = [{"noise": {"source": "white", "snr_db": 0}}] if conditions else []
    scoring = {"operating_point": {"real_flagged": 0.1}}
    return run([detector(task="folded")], splits, scoring=scoring, tasks=tasks, conditions=noise)


def test_dev_clips_that_every_fold_scores_are_counted_once():
    store([{"score": noisy_scores(2, seed=n), "fold": str(n)} for n in range(2)], split="dev")
    row = run_two_folds(splits := ("dev", "test"))
    for split in splits:
        assert row("eer", fold="mean", split=split).n == COUNT
        assert row("n_bonafide", fold="mean", split=split).value == REAL.sum()


def test_the_training_clips_of_a_fold_do_not_set_its_threshold():
    assert run_two_folds()("real_flagged", fold="mean").value == pytest.approx(0.1)


def test_the_notes_say_where_the_thresholds_of_folds_come_from():
    run_two_folds(white_snr_0db=-3)
    assert "set on the clean test clips themselves" in notes("warning")


def run_in_folds(scores, clips=CLIPS, **settings):
    """Even speakers are in one fold, and odd ones in the other."""
    speakers = [[f"s{n}" for n in range(fold, 10, 2)] for fold in range(2)]
    folds = [{"train": speakers[1 - fold], "test": speakers[fold]} for fold in range(2)]
    tasks = [{"name": "folded", "column": "label", "classes": LABELS, "folds": folds}]
    store({"score": scores}, clips=clips)
    return run([detector(task="folded", threshold=0.5)], tasks=tasks, **settings)


def test_the_worst_slice_over_folds_is_the_one_with_the_worst_mean():
    # A07 always passes in one fold, and the other attack half of the time in the other.
    passes = (NUMBER % 6 == 4) | (NUMBER % 12 == 5)
    row = run_in_folds(1.0 * (REAL | passes), cross=["language", "attack"])
    worst = row("worst_fakes_passed", fold="mean", slice_value="attack")
    assert (worst.which, worst.value, worst.errors, worst.n) == ("A07", 0.5, 40, 80)
    assert 0 < worst.ci_low <= row("fakes_passed", fold="mean", slice_value="A07").ci_low
    assert row("worst_eer", fold="mean", slice="cross").which.endswith("against A07")


def test_groups_that_lie_in_different_folds_are_compared():
    # Each fold has real clips of one accent, and fakes of both.
    is_west = np.where(REAL, NUMBER % 2 == 0, NUMBER < 120)
    clips = CLIPS.assign(accent=np.where(is_west, "west", "east"))
    row = run_in_folds(1.0 * (REAL & ~is_west), clips, groups=["accent"])
    gap = row("real_flagged_gap", fold="mean", slice_value="accent")
    assert (gap.which, gap.value) == ("west minus east", 1) and gap.ci_low > 0


def test_clean_clips_do_not_dilute_the_error_rates_of_four_class_labels():
    names = np.array(SNR_CLASSES)
    store({"prediction": names[2 * ~REAL]}, clips=CLIPS.assign(snr_class=names[2 * ~REAL]))
    noisy = CLIPS.assign(snr_class=names[2 * ~REAL + 1])
    store({"prediction": "bonafide_noisy"}, "white_snr_0db", clips=noisy)
    four = detector(task="snr_four_class", output="label")
    row = run([four], conditions=[{"noise": {"source": "white", "snr_db": 0}}])
    assert row("fakes_passed", condition="white_snr_0db").value == 1
    assert row("accuracy", condition="white_snr_0db").n == 2 * COUNT


def test_a_probe_flips_decisions_at_the_operating_point_in_a_task_of_the_user():
    clips, scores = CLIPS.assign(pcm_sha256=CLIPS["id"]), 0.6 + 0.2 * REAL + NUMBER / 1e4
    store({"score": scores}, clips=clips)
    store({"score": scores - 0.1}, "probe", clips=clips)
    grade = {"suite": "probes_1", "kind": "sign", "severity": 1}
    probe = {"name": "probe", "chain": [{"gain": {"gain_db": -1}}], "grade": grade}
    tasks = [{"name": "own", "column": "label", "classes": LABELS}]
    scoring = {"operating_point": {"real_flagged": 0.1}}
    detectors = [detector(task="own", output="probability")]
    row = run(detectors, scoring=scoring, tasks=tasks, conditions=[probe])
    assert row("flipped_bonafide", condition="probe", versus="clean").value == 0.9
