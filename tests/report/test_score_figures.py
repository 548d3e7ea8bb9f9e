import numpy as np
import pytest
from scipy.stats import norm

from spoofbench.report.score_figures import CURVE_POINTS, Scores, bin_edges, det_points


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
