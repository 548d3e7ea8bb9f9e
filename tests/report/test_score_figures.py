from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.stats import norm

from spoofbench.config.benchmark import Benchmark
from spoofbench.report.results import System
from spoofbench.report.score_figures import (
    CURVE_POINTS,
    Scores,
    bin_edges,
    det_points,
    score_figures,
)
from spoofbench.store import storage
from support.metrics_stage import CLIPS, NUMBER, REAL, detector, noisy_scores, store


def test_a_thinned_det_curve_of_gaussians_is_their_straight_line():
    rng = np.random.default_rng(0)
    false_accept, miss = det_points(Scores(rng.normal(3, size=100_000), rng.normal(size=300_000)))
    assert len(miss) <= CURVE_POINTS + 2
    assert (miss[0], false_accept[0], miss[-1], false_accept[-1]) == (0, 1, 1, 0)
    inside = (miss > 0.002) & (false_accept > 0.002)
    assert inside.sum() > 40
    np.testing.assert_allclose(
        norm.ppf(miss[inside]) + norm.ppf(false_accept[inside]), -3, atol=0.06
    )


@pytest.mark.parametrize("scores", [[0, 0], [1, 1 - 1e-16], [1e17, 1e17], [-1e308, 1e308]])
def test_saturated_scores_have_bins(scores):
    widths = np.diff(bin_edges([np.array(scores, float)]))
    assert np.isfinite(widths).all()
    assert (widths > 0).all()


def test_a_clip_is_drawn_with_the_label_that_it_has_in_its_condition(workdir):
    """A cut can leave nothing fake of a partly fake clip."""
    scores, is_real = noisy_scores(2), REAL | (NUMBER < 60)
    store({"score": scores})
    store(
        {"score": scores}, "cut", clips=CLIPS.assign(label=np.where(is_real, "bonafide", "spoof"))
    )
    system = System(detector(), "", "test", "d", {}, ["clean", "cut"])
    benchmark = Benchmark(name="b", corpus={"kind": "table", "path": "t.csv"})
    results = SimpleNamespace(benchmark=benchmark, conditions_of=lambda _: system.conditions)
    (drawn,) = score_figures(results, [system])[0].draw.args[0].values()
    assert sorted(drawn["clean"].bonafide) == sorted(scores[REAL])
    assert sorted(drawn["cut"].bonafide) == sorted(scores[is_real])


def test_a_conditions_labels_are_read_once_for_all_detectors(workdir):
    store({"score": noisy_scores(2)})
    systems = [System(detector(), "", "test", name, {}, ["clean"]) for name in "abc"]
    benchmark = Benchmark(name="b", corpus={"kind": "table", "path": "t.csv"})
    results = SimpleNamespace(benchmark=benchmark, conditions_of=lambda _: ["clean"])
    with mock.patch.object(storage, "read_table", wraps=storage.read_table) as read:
        assert list(score_figures(results, systems)[0].draw.args[0]) == list("abc")
    assert sum(["id", "label"] in call.args for call in read.call_args_list) == 1


def test_long_names_tell_the_panels_apart_and_leave_them_room(workdir):
    conditions = ["clean", "reverb_rt60_0p5s+pink_snr_10db+opus_16kbps+telephone"]
    for condition in conditions:
        store({"score": noisy_scores(2)}, condition)
    names = [f"wav2vec2-xls-r-300m-aasist-lr_1e-{n}-rawboost-epoch_47-seed_1" for n in (3, 4, 5)]
    systems = [System(detector(), "", "test", name, {}, conditions) for name in names]
    benchmark = Benchmark(name="b", corpus={"kind": "table", "path": "t.csv"})
    results = SimpleNamespace(benchmark=benchmark, conditions_of=lambda _: conditions)
    for plot in score_figures(results, systems):
        plot.draw(canvas := Figure(plot.inches, layout="constrained"))
        canvas.draw_without_rendering()
        assert [axes.get_title().replace("\n", "") for axes in canvas.axes] == names
        edges = [x for axes in canvas.axes for x in axes.title.get_window_extent().intervalx]
        assert edges == sorted(edges)
        assert min(axes.bbox.width for axes in canvas.axes) > 1.3 * canvas.dpi


def test_the_model_of_a_fold_is_drawn_without_the_clips_that_it_learnt_from(workdir):
    halves = [f"s{number}" for number in range(5)], [f"s{number}" for number in range(5, 10)]
    folds = [{"test": test, "train": train} for test, train in (halves, halves[::-1])]
    task = {"name": "cv", "column": "label", "classes": ["bonafide", "spoof"], "folds": folds}
    scores = noisy_scores(2)
    store([{"fold": f"{n}", "score": np.where(n == NUMBER % 10 // 5, scores, 99)} for n in (0, 1)])
    system = System(detector(task="cv"), "", "test", "d", {}, ["clean"])
    benchmark = Benchmark(name="b", corpus={"kind": "table", "path": "t.csv"}, tasks=[task])
    results = SimpleNamespace(benchmark=benchmark, conditions_of=lambda _: ["clean"])
    (drawn,) = score_figures(results, [system])[0].draw.args[0].values()
    assert sorted(drawn["clean"].bonafide) == sorted(scores[REAL])
