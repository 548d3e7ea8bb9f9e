import json
import random

import audiomentations
import numpy as np
import pytest
from audiomentations.core.transforms_interface import BaseWaveformTransform

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.conditions import parse_step
from spoofbench.degrade import transforms
from support.channels import RATE, degrade, lag, voice

NEEDED = {"AdjustDuration": {"duration_seconds": 1}, "Clip": {"a_min": -0.05, "a_max": 0.05}}
# These make librosa compile its kernels first.
SLOW = {"AirAbsorption", "Trim"}
USABLE = [
    pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW))
    for name in sorted(transforms.NAMES - set(transforms.REFUSED))
    if not transforms.extra_package(name, {})
]


def transform(name, **parameters):
    return {"audiomentations": {"name": name, "parameters": parameters}}


def test_the_table_names_every_waveform_transform():
    classes = {name: item for name, item in vars(audiomentations).items() if isinstance(item, type)}
    found = {name for name, item in classes.items() if issubclass(item, BaseWaveformTransform)}
    assert found == transforms.NAMES


@pytest.mark.parametrize("name", USABLE)
def test_each_transform_is_applied_and_repeats(name):
    written = transform(name, **NEEDED.get(name, {}))
    (first, record), (second, again) = (degrade(written, voice()) for _ in range(2))
    assert np.array_equal(first, second) and record == again
    assert record["audiomentations_changed"] and not np.array_equal(first, voice())
    if parse_step(written).keeps_timing:
        assert len(first) == len(voice())
        assert lag(-1.0 * first if name == "PolarityInversion" else first, voice()) == 0


def test_the_recorded_draw_is_the_one_applied_and_differs_by_clip():
    ratios = set()
    for clip_id in "abcdefgh":
        output, record = degrade(transform("Gain", max_gain_db=0), voice(), clip_id=clip_id)
        ratio = json.loads(record["audiomentations_drawn"])["amplitude_ratio"]
        assert np.abs(output - ratio * voice()).max() < 0.51
        ratios.add(ratio)
    assert len(ratios) == 8


def test_draws_of_inner_transforms_are_recorded():
    _, record = degrade(transform("SevenBandParametricEQ"), voice())
    assert record["audiomentations_drawn"].count("gain_db") == 7


def test_global_generators_are_left_as_they_were_even_after_a_failure():
    random.seed(3)
    np.random.seed(3)
    degrade(transform("AddGaussianNoise"), voice())
    with pytest.raises(SpoofbenchError, match="LowPassFilter failed"):
        degrade(transform("LowPassFilter", zero_phase=True, min_rolloff=12), voice()[:3])
    assert random.random() == random.Random(3).random()
    assert np.random.random() == np.random.RandomState(3).random()


@pytest.mark.filterwarnings("ignore:The input sound is not long enough")
def test_a_transform_that_gives_up_is_an_error():
    with pytest.raises(SpoofbenchError, match="RepeatPart returned its input"):
        degrade(transform("RepeatPart"), voice()[:1000])


def test_a_rightly_unchanged_clip_is_recorded():
    _, record = degrade(transform("Clip", a_min=-0.9, a_max=0.9), voice())
    assert record["audiomentations_changed"] is False


def test_timing_is_kept_only_where_known():
    assert parse_step(transform("LowPassFilter", zero_phase=True)).keeps_timing
    for name in ("LowPassFilter", "Shift", "TimeStretch", "Trim", "Reverse"):
        assert not parse_step(transform(name)).keeps_timing


def test_names_as_people_write_them():
    assert parse_step(transform("pitch_shift", p=1)) == parse_step(transform("PitchShift"))


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (transform("AddBackgroundNoise"), "Use the 'noise' step"),
        (transform("AddShortNoises"), "Use the 'noise' step"),
        (transform("ApplyImpulseResponse"), "Use the 'reverb' step"),
        (transform("Resample"), "Use the 'resample' step"),
        (transform("PitchShfit"), "Did you mean 'PitchShift'"),
        (transform("Compose"), "unknown transform"),
        (transform("Gain", p=0.5), "always 1"),
        (transform("Gain", min_gain=1), "Did you mean 'min_gain_db'"),
        (transform("Gain", min_gain_db=20), "refuses its 'parameters'"),
        (transform("Gain", min_gain_db="loud"), "refuses its 'parameters'"),
        (transform("Clip"), "would change no clip"),
        (transform("TimeStretch", min_rate=0.4), "cannot be seeded"),
    ],
)
def test_config_errors(written, message):
    with pytest.raises(ValueError, match=message):
        parse_step(written).check(RATE)


def test_a_missing_package_is_named(monkeypatch):
    monkeypatch.setattr("spoofbench.degrade.audiomentations.find_spec", lambda name: None)
    with pytest.raises(ValueError, match="pip install numpy-audio-limiter"):
        parse_step(transform("Limiter")).check(RATE)
