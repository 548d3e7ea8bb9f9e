"""Timing a whole process, and the audio that the benchmarks run on."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

RATE = 16_000
SPOOFBENCH = [sys.executable, "-m", "spoofbench"]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    """Of the largest single process."""

    def __str__(self) -> str:
        return f"{self.seconds:7.1f} s {self.cpu_seconds:7.1f} CPU s {self.peak_mb:6.0f} MB"


def measure(command: list, folder: Path) -> Cost:
    folder.mkdir(parents=True, exist_ok=True)
    log = folder / "benchmark.log"
    # What an earlier command left unwritten must not be charged to this one.
    os.sync()
    started = time.perf_counter()
    with log.open("w") as output:
        process = subprocess.Popen(
            list(map(str, command)), cwd=folder, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed:\n{log.read_text()[-3000:]}")
    seconds = time.perf_counter() - started
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def cut_speech(data: Path, folder: Path, count: int) -> None:
    """`count` different three-second clips of real speech."""
    files = sorted((data / "librispeech").rglob("*.flac"))
    speech = np.concatenate([soundfile.read(file, dtype="int16")[0] for file in files])
    for number, start in enumerate(np.linspace(0, len(speech) - 3 * RATE, count, dtype=int)):
        path = folder / ("bonafide", "spoof")[number % 2] / f"{number:06d}.flac"
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, speech[start : start + 3 * RATE], RATE)


def resample_noise(data: Path, folder: Path) -> None:
    """At 16 kHz, so that no contestant is charged for resampling."""
    for file in sorted((data / "noise").rglob("*.ogg")):
        noise, rate = soundfile.read(file, always_2d=True)
        path = folder / file.parent.name / f"{file.stem}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, np.clip(soxr.resample(noise.mean(axis=1), rate, RATE), -1, 1), RATE)
