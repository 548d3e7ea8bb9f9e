"""What is declared portable gives the samples of the first release, on any CPU."""

import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from spoofbench.audio.decode import decode
from spoofbench.audio.pcm import quantise
from spoofbench.audio.recording import INEXACT
from spoofbench.audio.resample import resample
from support.channels import voice
from support.step_cases import digests, is_portable

TESTS = Path(__file__).parent
GOLDEN = json.loads((TESTS / "golden_digests.json").read_text())
PYTHONS = {
    # No AVX or FMA: NumPy, the C library, soxr and FFmpeg all take other code paths.
    "old": ["qemu-x86_64", "-cpu", "Nehalem", sys.executable],
    "arm": [TESTS.parent / ".venv-arm/python"],
}
SOURCES = {
    **{"a.wav": "PCM_16", "float.wav": "FLOAT", "mulaw.wav": "ULAW", "a.flac": "PCM_24"},
    **{"a.mp3": None, "vorbis.ogg": "VORBIS", "opus.ogg": "OPUS"},
}
INGEST = """
import json, pathlib, sys
from spoofbench.audio import decode, pcm, resample
def ingest(path):
    recording = decode.decode(path.read_bytes(), 600)
    return pcm.quantise(resample.resample(recording.samples, 48_000, 16_000))[0].tolist()
print(json.dumps({path.name: ingest(path) for path in pathlib.Path(sys.argv[1]).iterdir()}))
"""
KERNELS = """
import json
from spoofbench import compute_features
from spoofbench.audio import flac, kernels
from support.channels import voice
clip = voice()
plain = compute_features(clip, 16_000)
with kernels.for_job():
    is_same_audio = (flac.decode(flac.encode(clip, 16_000)) == clip).all()
    difference = abs(compute_features(clip, 16_000) - plain).max()
print(json.dumps([bool(is_same_audio), float(difference)]))
"""


def portable(found):
    return {name: digest for name, digest in found.items() if is_portable(name)}


def run_on(cpu, *arguments):
    if platform.machine() != "x86_64" or not shutil.which(PYTHONS[cpu][0]):
        pytest.skip("needs QEMU on an x86-64 machine, and 'make test-portable'")
    # OpenBLAS would run the kernels that this names, though the emulated CPU lacks them.
    inherited = {name: value for name, value in os.environ.items() if name != "OPENBLAS_CORETYPE"}
    result = subprocess.run(
        [*PYTHONS[cpu], *map(str, arguments)],
        cwd=TESTS,
        env={**inherited, "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr[-3000:]
    return json.loads(result.stdout)


def test_released_samples_have_not_changed():
    """If this fails, give the changed algorithm a new version; old locks rest on these."""
    assert portable(digests()) == GOLDEN


@pytest.mark.emulated
@pytest.mark.parametrize(("cpu", "feature"), [("old", "SSE42"), ("arm", "ASIMD")])
def test_the_emulated_cpus_are_of_other_kinds(cpu, feature):
    script = "import json, numpy; print(json.dumps(numpy._core._multiarray_umath.__cpu_features__))"
    features = run_on(cpu, "-c", script)
    assert features[feature] and not features["AVX"] and not features["FMA3"]


@pytest.mark.emulated
@pytest.mark.parametrize("cpu", PYTHONS)
def test_another_cpu_gives_the_released_samples(cpu):
    assert portable(run_on(cpu, "-m", "support.step_cases")) == GOLDEN


@pytest.mark.emulated
@pytest.mark.parametrize("cpu", PYTHONS)
def test_another_cpu_gives_the_same_samples_of_real_speech(cpu, real_data):
    emulated, native = run_on(cpu, "-m", "support.step_cases", real_data), digests(real_data)
    print("Differ:", [name for name in native if emulated[name] != native[name]])
    assert portable(emulated) == portable(native)


@pytest.mark.emulated
@pytest.mark.parametrize("cpu", PYTHONS)
def test_source_files_differ_only_if_marked_inexact_and_then_by_one_level(cpu, tmp_path):
    for name, subtype in SOURCES.items():
        soundfile.write(tmp_path / name, np.tile(voice(), 2), 48_000, subtype)
    differ = set()
    for name, samples in run_on(cpu, "-c", INGEST, tmp_path).items():
        recording = decode((tmp_path / name).read_bytes(), 600)
        native = quantise(resample(recording.samples, 48_000, 16_000))[0]
        assert np.abs(native - samples).max() <= (INEXACT in recording.remarks), name
        differ |= {name} if (native != samples).any() else set()
    # Otherwise these files could not have shown a difference.
    assert differ


@pytest.mark.emulated
def test_the_kernels_agree_with_the_plain_code_on_arm():
    is_same_audio, largest_difference = run_on("arm", "-c", KERNELS)
    assert is_same_audio and 0 < largest_difference < 1e-3
