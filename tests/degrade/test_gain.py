import numpy as np
import pytest

from spoofbench.base.errors import SpoofbenchError
from support.channels import degrade, voice


@pytest.mark.parametrize("gain_db", [-20, -3, 4])
def test_measured_gain(gain_db):
    output, record = degrade({"gain": {"gain_db": gain_db}}, voice())
    assert 20 * np.log10(output.std() / voice().std()) == pytest.approx(gain_db, abs=0.01)
    assert record["gain_measured_db"] == pytest.approx(gain_db, abs=0.01)
    assert record["output_gain"] == 1


def test_past_full_scale_it_scales_or_clips():
    source = np.array([10000, -5000, 100], np.int16)
    scaled, record = degrade({"gain": {"gain_db": 20}}, source)
    assert scaled.tolist() == [32767, -16384, 328]
    assert record["output_gain"] == pytest.approx(0.32767)
    assert record["gain_measured_db"] == pytest.approx(10.31, abs=0.01)
    clipped, _ = degrade({"gain": {"gain_db": 20, "overflow": "clip"}}, source)
    assert clipped.tolist() == [32767, -32768, 1000]


def test_a_gain_that_leaves_nothing_is_an_error():
    with pytest.raises(SpoofbenchError, match="nothing is left"):
        degrade({"gain": {"gain_db": -80}}, np.array([100, -100], np.int16))
