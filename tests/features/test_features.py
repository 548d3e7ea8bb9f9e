import librosa
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.signal
import soundfile

from spoofbench.audio import kernels
from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.load import parse_config
from spoofbench.features.feature import Feature
from spoofbench.features.kaldi import AST, LOGMEL, FilterBank
from spoofbench.features.slaney import LIBROSA
from support import golden_inputs
from support.clips import make_corpus, small_config, stored_audio, voice, write_wav
from support.runs import run_in_process


def stored_features(name, condition="clean"):
    table = pq.read_table(f"results/b/features/{name}/test/{condition}")
    return table, {row["id"]: np.array(row["features"]) for row in table.to_pylist()}


def by_the_definition(samples, window):
    rows = []
    for start in range(0, len(samples) - 399, 160):
        frame = samples[start : start + 400] / 32768
        frame = frame - frame.mean()
        frame = frame - 0.97 * np.append(frame[0], frame[:-1])
        rows.append(np.abs(np.fft.rfft(frame * window(400), 512)) ** 2 @ FilterBank().filters)
    return np.log(np.maximum(rows, 1.1920929e-07))


@pytest.fixture(params=["plain", "compiled"])
def either_code(request, monkeypatch):
    monkeypatch.setattr(
        kernels, "SAMPLES_WORTH_LOADING", 0 if request.param == "compiled" else 1e12
    )
    with kernels.for_job(0):
        yield


def test_stored_logmel_matches_the_reference(workdir, real_data, either_code):
    (workdir / "t.csv").write_text(f"path\n{real_data}/librispeech/367/367-130732-0001.flac\n")
    config = small_config(
        corpus={"kind": "table", "path": "t.csv"},
        noise=None,
        conditions=[],
        clip={"seconds": 2, "crop": "start"},
        features=["logmel"],
    )
    run_in_process(config, ["features"])
    reference = np.load(real_data / "features/367-130732-0001.first2s.logmel.npy")
    assert np.abs(stored_features("logmel")[1]["367-130732-0001"] - reference).max() < 2e-3


def test_long_clips_with_an_offset_follow_the_definition(either_code):
    samples = voice(0, 6.013) + np.int16(900)
    assert np.abs(LOGMEL.compute(samples) - by_the_definition(samples, np.hamming)).max() < 2e-3
    normalised = (by_the_definition(samples, np.hanning) + 4.2677393) / (2 * 4.5689974)
    assert np.abs(AST.compute(samples) - normalised).max() < 1e-3


def test_a_clip_shorter_than_a_frame_is_repeated(either_code):
    samples = voice(0)[:100]
    assert np.array_equal(LOGMEL.compute(samples), LOGMEL.compute(np.tile(samples, 4)))


def test_the_librosa_preset_equals_librosa():
    samples = voice(0)
    power = librosa.feature.melspectrogram(
        y=samples / 32768, sr=16_000, n_fft=512, win_length=400, hop_length=160, n_mels=128
    )
    assert np.abs(LIBROSA.compute(samples) - librosa.power_to_db(power).T).max() < 2e-3


def test_shards_hold_whole_utterances_in_either_precision(workdir):
    make_corpus(workdir)
    half = {"name": "half", "preset": "logmel", "dtype": "float16"}
    run_in_process(small_config(clip=None, shards=20, features=["logmel", half]), ["features"])
    for name, dtype in (("logmel", pa.float32()), ("half", pa.float16())):
        table, features = stored_features(name, "snr_10db")
        assert table.schema.field("features").type.value_type.value_type == dtype
        assert table["num_frames"].to_pylist() == [len(array) for array in features.values()]
        for clip_id, samples in stored_audio("snr_10db").items():
            assert np.abs(features[clip_id] - by_the_definition(samples, np.hamming)).max() < 0.01
    files = (pq.read_metadata(path) for path in workdir.glob("results/b/features/half/*/*/*"))
    filled = next(file for file in files if file.num_rows)
    assert "BYTE_STREAM_SPLIT" in filled.row_group(0).column(2).encodings


def test_audiomnist_inputs_equal_the_published_recipe(workdir):
    write_wav("a.wav", voice(0, 2.0001), 48_000)
    (workdir / "t.csv").write_text("path\na.wav\n")
    config = small_config(
        corpus={"kind": "table", "path": "t.csv"},
        noise=None,
        conditions=[],
        sample_rate=8000,
        resampler="fourier",
        clip={"seconds": 1, "crop": "error", "pad": "zeros_random"},
        features=["audiomnist_waveform", "audiomnist_spectrogram"],
    )
    run_in_process(config, ["features"])
    original = soundfile.read("a.wav", dtype="int16")[0].astype(np.float32)
    resampled = librosa.resample(original, orig_sr=48_000, target_sr=8000, res_type="scipy")
    offset = -pq.read_table("manifests/b/test/clean.parquet")["crop_offset"][0].as_py()
    padded = stored_audio("clean")["a"].astype(np.float32)
    assert np.abs(padded[offset : offset + len(resampled)] - resampled).max() < 0.51
    spectrum = scipy.signal.stft(padded, 8000, nperseg=455, noverlap=420, window="hann")[2]
    expected = librosa.amplitude_to_db(np.abs(spectrum[0:227, 2:-1]), ref=np.max)
    assert pytest.approx(expected, abs=0.01) == stored_features("audiomnist_spectrogram")[1]["a"].T
    waveform = stored_features("audiomnist_waveform")[1]["a"][:, 0]
    assert waveform == pytest.approx(padded / (np.percentile(padded, 95) + 0.001), rel=1e-5)


@pytest.mark.parametrize(
    ("rate", "parameters", "shape", "first", "middle", "mean"),
    [
        (
            16_000,
            {},
            (23, 128),
            [-12.0277, -7.3041, -3.4198, 1.7603, 1.18],
            [-9.6457, -4.5839, -3.5454, 1.5985, 1.1895],
            -3.6652,
        ),
        (
            16_000,
            {
                "bins": 40,
                "window_shape": "povey",
                "window_ms": 32,
                "hop_ms": 16,
                "range_hz": [100, 7000],
            },
            (14, 40),
            [-10.3507, -5.5884, 1.6853, 0.8266, 2.0718],
            [-9.1708, -4.6785, 1.6864, 0.7033, 2.2111],
            -1.3566,
        ),
        (
            8000,
            {"bins": 24, "window_shape": "hann", "range_hz": [20, 4000]},
            (48, 24),
            [-8.9196, -4.125, 0.1449, 0.0683, 1.0678],
            [-10.3754, -3.9243, 0.1437, 0.4709, 0.8317],
            -1.0252,
        ),
    ],
)
def test_logmel_gives_the_values_of_lhotse_1_33(
    workdir, either_code, rate, parameters, shape, first, middle, mean
):
    write_wav("real/a.wav", golden_inputs.buzz(), rate)
    config = small_config(
        corpus={"kind": "folder", "path": "real", "columns": []},
        noise=None,
        conditions=[],
        clip=None,
        sample_rate=rate,
        features=[{"name": "logmel", **parameters}],
    )
    run_in_process(config, ["features"])
    values = stored_features("logmel")[1]["a"]
    assert values.shape == shape and values.mean() == pytest.approx(mean, abs=1e-3)
    chosen = values[[0, shape[0] // 2]][:, np.linspace(0, shape[1] - 1, 5).astype(int)]
    assert chosen == pytest.approx(np.array([first, middle]), abs=2e-3)


@pytest.mark.parametrize(
    ("feature", "message"),
    [
        ({"name": "ast", "bins": 40}, "only 'logmel' takes bins"),
        ({"name": "logmel", "range_hz": [20, 9000]}, "past half the sample rate"),
        ({"name": "logmel", "range_hz": [900, 20]}, "lowest, highest"),
    ],
)
def test_impossible_parameters_are_refused(feature, message):
    with pytest.raises(SpoofbenchError, match=message):
        parse_config(small_config(features=[feature]))


@pytest.mark.parametrize(
    ("values", "message"),
    [(np.zeros((3, 5)), r"shape \(3, 5\), and declares 2 bins"), ([[0, 1e5]], "Use float32")],
)
def test_values_that_a_shard_cannot_hold_are_refused(values, message):
    feature = Feature("own", lambda samples: values, bins=2, frames_per_second=100)
    with pytest.raises(SpoofbenchError, match=message):
        feature.frames(voice(0), "float16")
