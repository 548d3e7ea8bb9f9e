import io
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import scipy.signal
import soundfile

from spoofbench.audio.decode import decode
from spoofbench.audio.pcm import quantise
from spoofbench.audio.resample import resample
from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.load import parse_config
from spoofbench.corpora import locations
from spoofbench.degrade.audiomentations import Audiomentations
from spoofbench.jobs.study import Study
from spoofbench.stages import ingest
from spoofbench.store import layout, storage
from spoofbench.store.pcm_store import read_samples
from support.clips import RATE, make_corpus, small_config, voice, write_wav
from support.miniatures import in_the_wild
from support.runs import run_in_process

STORE = layout.sources("b", "test", "00000-of-00001")


@pytest.mark.parametrize("threads", [1, 2])
def test_a_lossy_file_is_decoded_once_whatever_the_order_of_ids(workdir, monkeypatch, threads):
    for seed, name in enumerate("abc"):
        write_wav(f"{name}.mp3", voice(seed, 4))
    Path("c.mp3").write_bytes(b"no audio")
    rows = [f"{at}{name},{name}.mp3,spoof,{at},{at + 1}\n" for at in range(3) for name in "abc"]
    Path("clips.csv").write_text("id,path,label,start,end\n" + "".join(rows))
    decoded = []
    monkeypatch.setattr(locations, "decode", lambda *given: decoded.append(1) or decode(*given))
    corpus = {"kind": "table", "path": "clips.csv", "cut": ["start", "end"]}
    config = {"benchmarks": [{"name": "b", "corpus": corpus, "prepare": []}]}
    run_in_process(config, [str(STORE)], threads)
    # A pool decodes in other processes.
    assert len(decoded) == (3 if threads == 1 else 0)
    stored = storage.read_table(STORE).to_pylist()
    assert [row["id"] for row in stored] == ["0a", "0b", "1a", "1b", "2a", "2b"]
    assert [each["id"] for each in storage.read_about(STORE)["failures"]] == ["0c", "1c", "2c"]
    for row in stored:
        whole = decode(Path(f"{row['id'][1]}.mp3").read_bytes(), 10).samples
        expected, _ = quantise(whole[int(row["id"][0]) * RATE :][:RATE])
        assert np.array_equal(read_samples(STORE, row), expected)


def test_one_process_gets_all_the_stretches_of_a_file():
    cuts = [{"_file": name, "_cut": f"{at} 99"} for at in range(40) for name in "ab"]
    rows = locations.in_decoding_order([*cuts, *[{"_file": "whole"}] * 32])
    assert list(map(len, ingest._tasks(rows))) == [16, 16, 40, 40]


def test_decoding_holds_a_recording_once():
    file = io.BytesIO()
    soundfile.write(file, voice(0, 20), RATE, format="MP3")
    size = decode(file.getvalue(), 60).samples.nbytes
    tracemalloc.start()
    try:
        decode(file.getvalue(), 60)
        assert tracemalloc.get_traced_memory()[1] < 1.5 * size
    finally:
        tracemalloc.stop()


def test_the_fourier_resampler_stays_within_the_memory_that_ingest_adds_for_it(workdir):
    lengths = [480_013 + 6 * step for step in range(8)]
    for length in lengths:
        write_wav(f"clips/spoof/{length}.wav", np.zeros(length, np.int16), 48_000)

    def declared(resampler):
        benchmark = {"name": "b", "corpus": {"kind": "folder", "path": "clips"}}
        config = parse_config({"benchmarks": [benchmark | {"resampler": resampler}]})
        return Study(config).jobs("ingest")[0].resources["mem_mb"]

    script = f"""
import numpy, psutil, scipy.signal
from spoofbench.audio.resample import resample
before = psutil.Process().memory_info().rss
for length in {lengths}:
    resample(numpy.ones(length), 48_000, 16_000, "fourier")
print((psutil.Process().memory_info().rss - before) / 1e6)
"""
    kept_mb = float(subprocess.check_output([sys.executable, "-c", script]))
    # SciPy's FFT keeps over 200 MB of tables after these.
    assert kept_mb < declared("fourier") - declared("soxr") == 100


@pytest.mark.parametrize("length", [1, 2, 999, 1000, 1002])
@pytest.mark.parametrize("rates", [(48_000, 16_000), (8000, 16_000), (16_001, 16_000)])
def test_the_fourier_resampler_is_scipys(length, rates):
    signal = np.random.default_rng(0).normal(size=length)
    expected = scipy.signal.resample(signal, -(-length * rates[1] // rates[0]))
    assert resample(signal, *rates, "fourier") == pytest.approx(expected, abs=1e-13)


@pytest.mark.parametrize("resampler", ["soxr", "polyphase", "fourier"])
def test_a_resampled_tone_keeps_its_pitch_and_phase(resampler):
    before, after = (np.sin(2 * np.pi * 440 * np.arange(rate) / rate) for rate in (44_100, 16_000))
    found = resample(before, 44_100, 16_000, resampler)
    assert found[500:-500] == pytest.approx(after[500:-500], abs=2e-3)


def test_an_id_with_a_line_break_stops_the_run_before_any_work(workdir):
    make_corpus(workdir, 2).assign(id=["a", "c\n03"]).to_csv("data/clips.csv", index=False)
    with pytest.raises(SpoofbenchError, match=r"line break.*'c\\n03'"):
        run_in_process(small_config(), ["splits"])
    assert not layout.work("b").exists()


def test_an_edit_of_a_transform_in_prepare_decodes_again(workdir, monkeypatch):
    make_corpus(".", 2)
    monkeypatch.setattr(Audiomentations, "source_digests", lambda _: digests)
    config = parse_config(small_config(prepare=[{"audiomentations": {"name": "own:Echo"}}]))
    recipes = set()
    for edit in "ab":
        digests = {"own:Echo": edit}
        recipes.add(Study(config).jobs("ingest")[0].recipe)
    assert len(recipes) == 2


def test_another_copy_of_a_published_corpus_is_decoded_again(workdir):
    mini = in_the_wild()
    damaged, whole = (mini.on_disk(workdir / name) for name in ("damaged", "whole"))
    min(workdir.glob("damaged/**/*.wav")).write_bytes(b"")
    for corpus, failures in ((damaged, 1), (whole, 0)):
        benchmark = {"name": "b", "corpus": corpus, "shards": 1, "on_error": "skip"}
        run_in_process({"benchmarks": [benchmark]}, [str(STORE)])
        assert len(storage.read_about(STORE)["failures"]) == failures


@pytest.mark.parametrize(("kind", "decodings"), [("dfadd", 2), ("in_the_wild", 1)])
def test_another_mirror_is_decoded_again_unless_checksums_cover_it(workdir, kind, decodings):
    corpora = ({"kind": kind, "mirror": f"http://127.0.0.1/{name}"} for name in "ab")
    configs = (parse_config({"benchmarks": [{"name": "b", "corpus": each}]}) for each in corpora)
    assert len({Study(config).jobs("ingest")[0].recipe for config in configs}) == decodings
