import numpy as np
import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.conditions import parse_step
from support.channels import RATE, degrade, impulse, make_bank, schroeder_rt60, voice


@pytest.mark.parametrize("rate", [8000, 16000, 48000])
@pytest.mark.parametrize("rt60", [0.2, 0.6, 1.2])
def test_simulated_decay_time(rt60, rate):
    written = {"reverb": {"rt60_seconds": rt60, "drr_db": -10}}
    output, record = degrade(written, impulse(2 * rate, 100), rate)
    assert not output[:100].any() and np.abs(output).argmax() == 100
    assert schroeder_rt60(output[101:], rate) == pytest.approx(rt60, rel=0.07)
    assert record["reverb_measured_rt60_seconds"] == pytest.approx(rt60, rel=0.1)
    drr = 10 * np.log10(output[100] ** 2.0 / np.sum(output[101:] ** 2.0))
    assert drr == pytest.approx(-10, abs=0.05)


def test_the_level_is_kept_and_each_clip_has_its_own_room():
    first, second = (
        degrade({"reverb": {"rt60_seconds": 0.5}}, voice(), clip_id=name)[0] for name in "ab"
    )
    assert np.std(first) == pytest.approx(np.std(voice()), rel=1e-3)
    assert not np.array_equal(first, second)


def banks_of(tmp_path, responses):
    return {"impulse_responses": make_bank(tmp_path / "rooms.parquet", responses)}


def test_a_recorded_response_is_aligned_on_its_direct_path(tmp_path):
    response = np.zeros(2000, np.int16)
    # Inverted, with some ringing before it and a reflection that is stronger.
    response[[295, 300, 900]] = 500, -15000, 20000
    output, record = degrade("reverb", voice(), banks=banks_of(tmp_path, {"hall/a": response}))
    assert (record["reverb_id"], record["reverb_direct_sample"]) == ("hall/a", 300)
    expected = np.convolve(voice() * 1.0, response / 32768)[300 : 300 + len(voice())]
    assert record["reverb_gain"] < 0
    assert np.abs(output - expected * record["reverb_gain"]).max() <= 0.5001


def test_responses_are_drawn_by_category_and_measured(tmp_path):
    times = np.arange(RATE) / RATE
    room = 5000 * np.random.default_rng(0).uniform(-1, 1, RATE) * 10 ** (-3 * times / 0.5)
    room[0] = 30000
    responses = dict.fromkeys(["hall/a", "hall/b", "office/c"], room.astype(np.int16))
    banks = banks_of(tmp_path, responses)
    records = [
        degrade({"reverb": {"categories": "hall"}}, voice()[:500], clip_id=str(i), banks=banks)[1]
        for i in range(12)
    ]
    assert {record["reverb_id"] for record in records} == {"hall/a", "hall/b"}
    assert records[0]["reverb_measured_rt60_seconds"] == pytest.approx(0.5, rel=0.05)


@pytest.mark.parametrize(
    ("response", "message"),
    [(np.zeros(100, np.int16), "is silent"), (impulse(31 * RATE, 0), "too long")],
)
def test_unusable_responses_are_named(tmp_path, response, message):
    with pytest.raises(SpoofbenchError, match=f"hall/bad.*{message}"):
        degrade("reverb", voice(), banks=banks_of(tmp_path, {"hall/bad": response}))


def test_only_recorded_rooms_need_a_bank():
    assert parse_step("reverb").needs == {"impulse_responses"}
    assert not parse_step({"reverb": {"rt60_seconds": 1}}).needs


@pytest.mark.parametrize(
    "settings", [{"rt60_seconds": 1, "categories": "hall"}, {"drr_db": 5}, {"rt60_seconds": 600}]
)
def test_contradictory_settings(settings):
    with pytest.raises(ValueError, match="rt60_seconds"):
        parse_step({"reverb": settings})
