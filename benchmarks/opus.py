"""The Opus step against a round trip through two ffmpeg processes a clip, at the same settings.

    python benchmarks/opus.py [FOLDER OF 16 kHz FLAC SPEECH]

Times are CPU seconds, child processes included, so other load on the machine matters little.
"""

import argparse
import resource
import statistics
import subprocess
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import soundfile

from spoofbench.audio import pcm
from spoofbench.audio.pcm import Pcm
from spoofbench.corpora.synthetic.corpus import SyntheticSpeech
from spoofbench.degrade.codec import Codec
from spoofbench.degrade.step import Context

RATE = 16000
FFMPEG = ["ffmpeg", "-v", "error", "-threads", "1"]
RAW = ["-f", "s16le", "-ar", str(RATE), "-ac", "1"]


def by_step(samples: Pcm, kbps: int) -> Pcm:
    step = Codec(name="opus", kbps=kbps)
    return step.apply(samples, np.random.default_rng(0), Context("clip", RATE))[0]


def by_ffmpeg(samples: Pcm, kbps: int) -> Pcm:
    opus = ["-c:a", "libopus", "-b:a", f"{kbps}k", "-vbr", "constrained", "-f", "ogg"]
    coded = subprocess.check_output([*FFMPEG, *RAW, "-i", "-", *opus, "-"], input=samples.tobytes())
    decoded = subprocess.check_output([*FFMPEG, "-f", "ogg", "-i", "-", *RAW, "-"], input=coded)
    return np.frombuffer(decoded, np.int16)


def cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def milliseconds_a_clip(method: Callable[[Pcm, int], Pcm], clips: list[Pcm], kbps: int) -> float:
    start = cpu_seconds()
    for clip in clips:
        assert len(method(clip, kbps)) == len(clip)
    return 1000 * (cpu_seconds() - start) / len(clips)


def load_speech(folder: Path | None, count: int) -> list[Pcm]:
    if folder:
        paths = sorted(folder.rglob("*.flac"))
        if not paths:
            raise SystemExit(f"{folder} holds no FLAC file.")
        spread = islice(cycle(paths[:: max(len(paths) // count, 1)]), count)
        return [soundfile.read(path, dtype="int16")[0] for path in spread]
    corpus = SyntheticSpeech(kind="synthetic")
    recordings = (corpus.load({"id": f"test{number:02d}_00"}, 600) for number in range(count))
    return [pcm.quantise(recording.samples)[0] for recording in recordings]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("speech", nargs="?", type=Path, help="default: synthetic voices")
    parser.add_argument("--clips", type=int, default=20)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--kbps", type=int, default=16)
    parser.add_argument("--seconds", type=float, nargs="+", default=[2, 3, 4, 8])
    arguments = parser.parse_args()
    speech = load_speech(arguments.speech, arguments.clips)
    for method in (by_step, by_ffmpeg):
        method(speech[0], arguments.kbps)
    print("seconds  step ms  ffmpeg ms  ratio")
    for seconds in arguments.seconds:
        clips = [np.resize(samples, round(seconds * RATE)) for samples in speech]
        rounds = [
            [milliseconds_a_clip(method, clips, arguments.kbps) for method in (by_step, by_ffmpeg)]
            for _ in range(arguments.repeats)
        ]
        step, ffmpeg = map(statistics.median, zip(*rounds, strict=True))
        print(f"{seconds:7g}  {step:7.1f}  {ffmpeg:9.1f}  {ffmpeg / step:5.1f}")


if __name__ == "__main__":
    main()
