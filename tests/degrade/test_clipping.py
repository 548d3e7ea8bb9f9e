import numpy as np
import pytest

from spoofbench.config.conditions import parse_step
from support.channels import degrade, voice


@pytest.mark.parametrize("fraction", [0.01, 0.1, 0.4])
def test_the_fraction_holds_whatever_the_padding(fraction):
    source = np.pad(voice(), (0, 200_000))
    output, record = degrade({"clipping": {"fraction": fraction}}, source)
    changed = np.sum(output != source) / np.count_nonzero(source)
    assert changed == record["clipping_measured_fraction"] == pytest.approx(fraction, rel=0.02)
    threshold = record["clipping_threshold"]
    assert np.array_equal(output, np.clip(source, -threshold, threshold))


def test_a_threshold_below_a_peak_at_negative_full_scale():
    source = np.array([-32768, 20000, 100], np.int16)
    output, _ = degrade({"clipping": {"below_peak_db": 20}}, source)
    assert output.tolist() == [-3276, 3276, 100]


@pytest.mark.parametrize("settings", [{}, {"fraction": 0.1, "below_peak_db": 6}])
def test_exactly_one_threshold(settings):
    with pytest.raises(ValueError, match="either"):
        parse_step({"clipping": settings})
