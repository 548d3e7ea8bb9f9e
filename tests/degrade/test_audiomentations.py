import json
import random
import sys
from pathlib import Path

import audiomentations
import numpy as np
import pandas as pd
import pytest
from audiomentations.core.transforms_interface import BaseWaveformTransform

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.conditions import expand_conditions, parse_step
from spoofbench.config.load import load_config
from spoofbench.degrade import transforms
from support.channels import RATE, degrade, lag, voice
from support.runs import run_workflow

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


def inner(name, **parameters):
    return {"name": name, "parameters": parameters}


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
        (transform("Compose"), "needs a list"),
        (transform("OneOf", transforms=["Resample"]), "Use the 'resample' step"),
        (transform("OneOf", transforms=[{"Gain": {}}]), "is no transform"),
        (transform("OneOf", transforms=["Gain"], weights=[1, 2]), "refuses its 'parameters'"),
        (transform("SomeOf", transforms=["Gain"], num_transforms=2), "from 1 to 1"),
        (transform("SomeOf", transforms=["Gain"], num_transforms=True), "from 1 to 1"),
        (transform("Compose", transforms=[inner("Gain", p=2)]), "above 0"),
        (transform("Gain", gain_db=1, min_gain_db=0), "both ends"),
        (transform("Gain", gain_db=[1, 2]), "only among"),
        (transform("Gain", p=0.5), "always 1"),
        (transform("Gain", min_gain=1), "Did you mean 'min_gain_db'"),
        (transform("Gain", min_gain_db=20), "refuses its 'parameters'"),
        (transform("Gain", min_gain_db="loud"), "refuses its 'parameters'"),
        (transform("Mp3Compression", backend="lame"), "backend must be set to either"),
        (transform("Mp3Compression", backend="a.b"), "backend must be set to either"),
        (transform("OneOf", transforms=[{"name": "Gain", "parameters": {1: 2}}]), "parameter '1'"),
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


def test_only_accepted_transforms_are_suggested():
    for name in ("AddBackgroundNoises", "ApplyImpulse", "Resampler", "zzz"):
        with pytest.raises(ValueError, match="unknown transform") as raised:
            parse_step(transform(name))
        hint = str(raised.value).partition(f"'{name}'")[2]
        assert not any(refused in hint for refused in transforms.REFUSED)


GAINS = [inner("Gain", gain_db=-6), inner("Gain", gain_db=-12), "PolarityInversion"]


@pytest.mark.parametrize(
    ("written", "counts"),
    [
        (transform("OneOf", transforms=GAINS), {1}),
        (transform("SomeOf", transforms=GAINS, num_transforms=[2, None]), {2, 3}),
        (transform("Compose", transforms=[GAINS[2], inner("OneOf", transforms=GAINS[:2])]), {2}),
        (transform("Compose", transforms=[inner("PolarityInversion", p=0.5)]), {0, 1}),
    ],
)
def test_a_composition_does_what_it_records(written, counts):
    seen = {}
    for clip_id in "abcdefghijkl":
        output, record = degrade(written, voice(), clip_id=clip_id)
        assert record == degrade(written, voice(), clip_id=clip_id)[1]
        applied = json.loads(record["audiomentations_drawn"])["applied"]
        ratio = np.prod([each.get("amplitude_ratio", -1) for each in applied])
        assert np.abs(output - ratio * voice()).max() < 0.51
        seen[ratio] = len(applied)
    assert len(seen) > 1 and set(seen.values()) == counts
    assert parse_step(written).keeps_timing
    assert not parse_step(transform("OneOf", transforms=["Gain", "Shift"])).keeps_timing


@pytest.mark.parametrize("count", [2, [1, 2], [1, None]])
def test_some_of_takes_its_count_from_a_config_file(tmp_path, count):
    written = transform("SomeOf", transforms=GAINS, num_transforms=count)
    benchmark = {"name": "b", "corpus": "synthetic", "conditions": [written]}
    (path := tmp_path / "c.yaml").write_text(json.dumps({"benchmarks": [benchmark]}))
    (step,) = load_config(path).benchmarks[0].conditions[1].chain
    assert np.array_equal(degrade(step, voice())[0], degrade(written, voice())[0])


def test_a_list_sweeps_a_parameter_also_inside_a_composition():
    composed = transform("Compose", transforms=[inner("Gain", gain_db=[-6, -1.5]), "Reverse"])
    written = [transform("AddGaussianSNR", snr_db=[20, 0]), {"name": "back", **composed}]
    _, *conditions = expand_conditions(written)
    assert [each["name"] for each in conditions] == [
        *("add_gaussian_snr_snr_db_20", "add_gaussian_snr_snr_db_0"),
        *("back_compose_gain_db_m6", "back_compose_gain_db_m1p5"),
    ]
    noises = []
    for condition, snr_db in zip(conditions, (20, 0), strict=False):
        output, record = degrade(condition["chain"][0], voice())
        noises.append(output / record["output_gain"] - voice())
        assert 20 * np.log10(voice().std() / noises[-1].std()) == pytest.approx(snr_db, abs=0.3)
    assert np.corrcoef(noises)[0, 1] > 0.999, "a sweep is paired"
    huge = inner("Gain", gain_db=list(range(100)))
    with pytest.raises(ValueError, match="more than the limit"):
        expand_conditions([transform("Compose", transforms=[huge] * 9)])


OWN = """
import random
from audiomentations.core.transforms_interface import BaseWaveformTransform

class Quieter(BaseWaveformTransform):
    def __init__(self, most, p=0.5):
        super().__init__(p)
        self.most = most

    def randomize_parameters(self, samples, sample_rate):
        super().randomize_parameters(samples, sample_rate)
        self.parameters["ratio"] = random.uniform(0.1, self.most)

    def apply(self, samples, sample_rate):
        return samples * self.parameters["ratio"]
"""


@pytest.fixture
def own_module(workdir):
    Path("own_effects.py").write_text(OWN)
    yield
    sys.modules.pop("own_effects", None)


def test_a_class_of_ones_own_is_applied_and_watched(own_module):
    step = parse_step(transform("own_effects:Quieter", most=0.5))
    output, record = degrade(step, voice())
    ratio = json.loads(record["audiomentations_drawn"])["ratio"]
    assert np.abs(output - ratio * voice()).max() < 0.51 and step.default_name() == "quieter"
    before = step.libraries()
    Path("own_effects.py").write_text(OWN + "\n# Edited.\n")
    assert step.libraries() != before
    for name, message in (("own_effects:Lost", "cannot be imported"), ("pathlib:Path", "subclass")):
        parse_step(transform(name)).check(RATE)
        with pytest.raises(SpoofbenchError, match=message):
            parse_step(transform(name)).libraries()


@pytest.mark.slow
def test_a_swept_composition_with_ones_own_class_runs_and_its_edit_meets_the_lock(own_module):
    one_of = transform("OneOf", transforms=[inner("own_effects:Quieter", most=[0.2, 0.9]), "Gain"])
    benchmark = {"name": "b", "corpus": {"kind": "synthetic"}, "vocoders": ["lpc"], "limit": 8}
    config = {"conditions": [one_of], "benchmarks": [benchmark | {"shards": 1}]}
    run_workflow(".", config, "splits")
    drawn = pd.read_parquet("manifests/b/test/one_of_most_0p2.parquet")["audiomentations_drawn"]
    assert {json.loads(each)["applied"][0]["name"] for each in drawn} == {"Quieter", "Gain"}
    lock = Path("manifests/b.lock.json").read_text()
    Path("own_effects.py").write_text(OWN.replace("samples * self", "-samples * self"))
    # These steps may vary between CPUs, and an edit must not pass for that.
    result = run_workflow(".", config, "splits", "--locked", check=False)
    assert result.returncode and "command_files" in result.stdout, result.stdout
    assert Path("manifests/b.lock.json").read_text() == lock
