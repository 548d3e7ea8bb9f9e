"""Codecs that PyAV's build lacks, through the system's FFmpeg, many clips per process."""

import shutil
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from spoofbench.audio import pcm
from spoofbench.audio.pcm import Floats
from spoofbench.degrade.codecs.coder import Decoded
from spoofbench.shell.scratch import scratch_folder

INSTALL = "On Debian or Ubuntu, run 'apt install ffmpeg libavcodec-extra'."
# Silence after the clip, to push its end through the codec's delay.
SPARE_SECONDS = 0.1
RAW = ("-f", "s16le", "-ac", "1")


def _ffmpeg(*arguments: object, folder: Path | None = None) -> str:
    if not (program := shutil.which("ffmpeg")):
        raise ValueError(f"it needs the program ffmpeg, which is not on PATH. {INSTALL}")
    done = subprocess.run(
        [Path(program).absolute(), "-nostdin", "-loglevel", "error", *map(str, arguments)],
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode:
        raise ValueError(f"{program} exited with code {done.returncode}: {done.stderr[-500:]}")
    return done.stdout


@cache
def _listed(what: str) -> list[str]:
    return _ffmpeg(f"-{what}").split()


@dataclass(frozen=True)
class SystemCodec:
    encoder: str
    decoder: str
    container: str
    delay: Callable[[int, float], int]
    """Returns the codec's delay in samples, given a sample rate and kbit/s."""
    decodes_alone: bool = False
    """Decode each clip in its own process: decoders in one process share a random generator."""

    def version(self) -> str:
        """FFmpeg's version. Raises ValueError if it lacks this codec."""
        for name, what in ((self.encoder, "encoders"), (self.decoder, "decoders")):
            if name not in _listed(what):
                raise ValueError(f"{shutil.which('ffmpeg')} was built without {name}. {INSTALL}")
        return _listed("version")[2]

    def round_trips(self, signals: Sequence[Floats], rate: int, kbps: float) -> list[Decoded]:
        """Encode and decode several clips. Each is a stream with its own encoder and decoder."""
        with scratch_folder() as folder:
            names = [str(number) for number in range(len(signals))]
            for name, signal in zip(names, signals, strict=True):
                padded = np.pad(pcm.quantise(signal)[0], (0, round(SPARE_SECONDS * rate)))
                (folder / f"{name}.in").write_bytes(padded.astype("<i2").tobytes())
            _ffmpeg(*self._encoding(names, rate, kbps), folder=folder)
            for together in [[name] for name in names] if self.decodes_alone else [names]:
                _ffmpeg(*self._decoding(together, rate), folder=folder)
            return [self._read(folder / name, rate, self.delay(rate, kbps)) for name in names]

    def _encoding(self, names: list[str], rate: int, kbps: float) -> list[object]:
        # Codec2 names its modes by their bit rate, except for "700C".
        bits = round(kbps * 1000)
        mode = ("-mode", "700C" if bits == 700 else bits)
        setting = mode if self.container == "codec2" else ("-b:a", bits)
        inputs: list[object] = []
        outputs: list[object] = []
        for stream, name in enumerate(names):
            inputs += [*RAW, "-ar", rate, "-i", f"{name}.in"]
            outputs += ["-map", stream, "-c:a", self.encoder, *setting]
            outputs += ["-f", self.container, f"{name}.coded"]
        return ["-filter_threads", 1, *inputs, *outputs]

    def _decoding(self, names: list[str], rate: int) -> list[object]:
        inputs: list[object] = []
        outputs: list[object] = []
        for stream, name in enumerate(names):
            inputs += ["-c:a", self.decoder, "-i", f"{name}.coded"]
            outputs += ["-map", stream, *RAW, "-ar", rate, f"{name}.out"]
            outputs += ["-map", stream, "-c:a", "copy", "-f", "data", f"{name}.payload"]
        return ["-filter_threads", 1, *inputs, *outputs]

    def _read(self, stem: Path, rate: int, delay: int) -> Decoded:
        samples = np.fromfile(stem.with_suffix(".out"), "<i2")
        kbps = 8 * stem.with_suffix(".payload").stat().st_size * rate / 1000 / max(len(samples), 1)
        return Decoded(pcm.to_float(samples[delay:]), rate, kbps)
