import io

import av
import numpy as np
import pytest
import soundfile

from spoofbench.audio import pcm
from spoofbench.audio.resample import resample
from spoofbench.config.conditions import parse_step
from spoofbench.degrade.codecs import vorbis
from spoofbench.degrade.codecs.aac import BIT_RATES as AAC_BIT_RATES
from spoofbench.degrade.codecs.mp3 import MP3
from support.channels import (
    RATE,
    chirp,
    degrade,
    hiss,
    lag,
    real_speech,
    response_db,
    snr_db,
    voice,
)

# With the range for the achieved rate. Variable-rate codecs spend less in pauses.
CODECS = [
    ("opus", 6, 5, 6.6),
    ("opus", 16, 13, 17),
    ("opus", 24, 21, 25),
    ("opus", 64, 60, 66),
    ("mp3", 8, 8, 8),
    ("mp3", 64, 64, 64),
    ("aac", 16, 14, 18),
    ("aac", 48, 43, 53),
    ("vorbis", 24, 15, 27),
    ("vorbis", 64, 32, 70),
    ("g711_mulaw", 64, 64, 64),
    ("g711_alaw", 64, 64, 64),
    ("g722", 64, 64, 64),
    ("gsm", 13, 13.2, 13.2),
    ("g726", 16, 16, 16),
    ("g726", 32, 32, 32),
]
ONE_EACH = {name: kbps for name, kbps, *_ in CODECS}


def codec(name, kbps=None):
    return {"codec": {"name": name, "kbps": kbps}}


@pytest.mark.parametrize(("name", "kbps"), [case[:2] for case in CODECS])
def test_a_chirp_keeps_its_length_and_timing_and_is_changed(name, kbps):
    output, _ = degrade(codec(name, kbps), chirp())
    assert len(output) == 16001
    assert lag(output, chirp()) == 0
    assert 0 < snr_db(output, chirp()) < 70


def check_speech(speech, name, kbps, least, most):
    output, record = degrade(codec(name, kbps), speech)
    assert len(output) == len(speech) and lag(output, speech) == 0
    assert least <= record["codec_measured_kbps"] <= most
    assert record["codec_kbps"] == kbps
    assert snr_db(output, speech) > 1


@pytest.mark.parametrize("case", CODECS, ids=str)
def test_bit_rate_and_lag_on_a_synthetic_voice(case):
    check_speech(voice(), *case)


@pytest.mark.parametrize("case", CODECS, ids=str)
def test_bit_rate_and_lag_on_real_speech(case, real_data):
    for speech in real_speech(real_data, 2):
        check_speech(speech, *case)


@pytest.mark.parametrize("rate", [8000, 20000, 44100, 96000])
@pytest.mark.parametrize("name", ONE_EACH)
def test_no_lag_at_other_sample_rates(name, rate):
    speech = voice(rate)[: rate + 1]
    kbps = 24 if rate == 8000 and name in ("aac", "vorbis") else ONE_EACH[name]
    output, _ = degrade(codec(name, kbps), speech, rate)
    assert len(output) == len(speech)
    # A narrowband codec cannot place a peak to within one sample at a much higher rate.
    assert abs(lag(output, speech)) <= rate // 40000


@pytest.mark.parametrize("name", ONE_EACH)
def test_the_end_of_a_clip_is_not_lost_in_the_delay(name):
    for count in (5120, 5184, 5761):
        tone = pcm.quantise(0.3 * np.sin(np.arange(count) * 0.2))[0]
        output, _ = degrade(codec(name, ONE_EACH[name]), tone)
        assert snr_db(output[-30:], tone[-30:]) > 6


@pytest.mark.parametrize("name", ["opus", "mp3", "aac", "vorbis"])
def test_more_bits_mean_less_error(name):
    low, high = (snr_db(degrade(codec(name, kbps), voice())[0], voice()) for kbps in (24, 64))
    assert high > low + 3


@pytest.mark.parametrize("name", ONE_EACH)
def test_overshoot_does_not_wrap(name):
    square = np.tile(np.repeat(np.array([32767, -32768], np.int16), 40), 100)
    output, record = degrade(codec(name, ONE_EACH[name]), square)
    plateau = (np.arange(len(square)) % 40 > 4) & (np.arange(len(square)) % 40 < 35)
    plateau[:800] = False
    assert np.array_equal(np.sign(output[plateau]), np.sign(square[plateau]))
    # G.722's decoder saturates, as its standard says.
    assert record["output_gain"] < 1 or name == "g722"


@pytest.mark.parametrize("name", ["g711_mulaw", "g711_alaw", "gsm"])
def test_narrowband_codecs_remove_the_upper_band(name):
    source = hiss(3 * RATE)
    gain = response_db(degrade(codec(name), source)[0], source)
    assert gain(np.arange(4100, 7900)).max() < -60


@pytest.mark.parametrize(("name", "decoder"), [("g711_mulaw", "mulaw"), ("g711_alaw", "alaw")])
def test_g711_gives_the_nearest_of_its_256_levels(name, decoder):
    reader = av.CodecContext.create(f"pcm_{decoder}", "r")
    reader.sample_rate, reader.layout = 8000, "mono"
    levels = np.unique(reader.decode(av.Packet(bytes(range(256))))[0].to_ndarray())
    ramp = np.arange(-32768, 32768).astype(np.int16)
    output, _ = degrade(codec(name), ramp, 8000)
    assert np.array_equal(np.unique(output), levels)
    assert np.abs(np.searchsorted(levels, output) - np.searchsorted(levels, ramp)).max() <= 1


@pytest.mark.parametrize("rate", MP3.sample_rates)
def test_every_allowed_mp3_rate_is_delivered(rate):
    for kbps in MP3.bit_rates(rate):
        _, record = degrade(codec("mp3", kbps), hiss(3000), rate)
        assert record["codec_measured_kbps"] == pytest.approx(kbps, rel=0.01)


@pytest.mark.parametrize("rate", AAC_BIT_RATES)
def test_the_ends_of_aacs_range_are_delivered(rate, real_data):
    speech = pcm.quantise(resample(pcm.to_float(real_speech(real_data, 1)[0]), RATE, rate))[0]
    for kbps in (AAC_BIT_RATES[rate].lowest, AAC_BIT_RATES[rate].highest):
        _, record = degrade(codec("aac", kbps), speech, rate)
        assert record["codec_measured_kbps"] == pytest.approx(kbps, rel=0.15)


@pytest.mark.parametrize("kbps", [24, 48, 100])
def test_vorbis_rates_agree_with_ffmpegs_reading_of_the_stream(kbps):
    stream = vorbis._encode(pcm.to_float(voice()), RATE, vorbis._compression_for(RATE, kbps))
    with av.open(io.BytesIO(stream)) as container:
        assert container.streams.audio[0].bit_rate == pytest.approx(1000 * kbps, rel=0.002)
        bits = 8 * sum(packet.size for packet in container.demux())
    output, record = degrade(codec("vorbis", kbps), voice())
    assert record["codec_measured_kbps"] == pytest.approx(bits * RATE / len(voice()) / 1000)
    assert np.array_equal(output, pcm.quantise(soundfile.read(io.BytesIO(stream))[0])[0])


@pytest.mark.parametrize(
    ("name", "kbps", "rate", "message"),
    [
        ("opus", 3, RATE, "4 to 256"),
        ("opus", 16000, RATE, "4 to 256"),
        ("opus", None, RATE, "needs a bit rate"),
        ("mp3", 20, RATE, "8, 16, 24"),
        ("mp3", 320, RATE, "144, 160"),
        ("mp3", 16, 44100, "32, 40"),
        ("mp3", 80, 8000, "56, 64"),
        ("aac", 128, RATE, "12 to 64"),
        ("aac", 8, RATE, "12 to 64"),
        ("vorbis", 16, RATE, "24 to 100"),
        ("g722", 48, RATE, "takes 64"),
        ("gsm", 16, RATE, "takes 13"),
        ("g726", 20, RATE, "16, 24, 32, 40"),
        ("amr_nb", 8.85, RATE, "7.95, 10.2"),
        ("speex", 11, RATE, "With 'rate_hz: 8000' it can"),
        ("g711", None, RATE, "two laws"),
        ("opsu", None, RATE, "Did you mean 'opus'"),
    ],
)
def test_impossible_settings_are_config_errors(name, kbps, rate, message):
    with pytest.raises(ValueError, match=message):
        parse_step(codec(name, kbps)).check(rate)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"name": "opus", "quality": 2}, "takes no 'quality'"),
        ({"name": "mp3", "quality": 2, "kbps": 32}, "not both"),
        ({"name": "mp3", "quality": 10}, "quality"),
        ({"name": "opus", "kbps": 8, "rate_hz": 8}, "8000, 12000"),
    ],
)
def test_impossible_qualities_and_bands(settings, message):
    with pytest.raises(ValueError, match=message):
        parse_step({"codec": settings}).check(RATE)


def test_variable_rate_mp3_follows_its_quality_and_saves_on_silence():
    def kbps(quality, samples):
        output, record = degrade({"codec": {"name": "mp3", "quality": quality}}, samples)
        assert len(output) == len(samples) and lag(output, samples) == 0
        return record["codec_measured_kbps"]

    assert kbps(0, voice()) > kbps(5, voice()) + 5 > kbps(9, voice()) + 10
    assert kbps(0, np.pad(voice(), (0, 2 * len(voice())))) < 0.6 * kbps(0, voice())


def test_names_as_people_write_them():
    assert parse_step(codec("G.711 mu-law")) == parse_step(codec("g711_mulaw", 64))
    assert parse_step(codec("MP3", 32)).default_name() == "mp3_32kbps"
