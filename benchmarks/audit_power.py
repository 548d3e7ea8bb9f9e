"""The audit's false alarm rate, and what it finds of cues that are planted in real speech.

usage: python benchmarks/audit_power.py MANY_SPEAKERS FEW_SPEAKERS

Each is a folder of LibriSpeech files: the first with one utterance per speaker, the second with
several. The first 3 s of each file are used.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from spoofbench.audio import pcm
from spoofbench.audio.pcm import Floats
from spoofbench.audit.cues import EVERY_CUE
from spoofbench.audit.measuring import measure
from spoofbench.audit.shortcuts import find_shortcuts

RATE, PERMUTATIONS = 16_000, 500
REPORTED = ("leak", "differs")
rng = np.random.default_rng(0)


def tone(signal: Floats, hertz: float, level_db: float) -> Floats:
    wave = np.sin(2 * np.pi * hertz * np.arange(len(signal)) / RATE)
    return signal + signal.std() * 10 ** (level_db / 20) * np.sqrt(2) * wave


def hiss(signal: Floats, level_db: float) -> Floats:
    return signal + rng.normal(0, signal.std() * 10 ** (level_db / 20), len(signal))


def dropouts(signal: Floats, milliseconds: float) -> Floats:
    return signal * (np.arange(len(signal)) % (RATE // 2) >= milliseconds * RATE / 1000)


PLANTED: dict[str, tuple[Callable[[Floats, float], Floats], tuple[float, ...]]] = {
    "gain, dB": (lambda x, db: x * 10 ** (db / 20), (-6, -3, -1)),
    "50 Hz hum, dB": (lambda x, db: tone(x, 50, db), (-20, -30, -40)),
    "white noise, dB": (hiss, (-30, -40, -50)),
    "clipping, share of the peak": (
        lambda x, share: x.clip(-share * abs(x).max(), share * abs(x).max()),
        (0.5, 0.7, 0.9),
    ),
    "dropouts, ms": (dropouts, (20, 5, 0.5)),
    "zeros at the end, ms": (lambda x, ms: np.pad(x[: -16 * ms], (0, 16 * ms)), (10, 2)),
    "fade-in, ms": (lambda x, ms: x * (np.arange(len(x)) / (16 * ms)).clip(0, 1), (50, 10)),
    # No cue was written for these.
    "bits": (lambda x, bits: np.rint(x * 2 ** (bits - 1)) / 2 ** (bits - 1), (8, 10, 12)),
    "5 kHz tone, dB": (lambda x, db: tone(x, 5000, db), (-20, -30, -40)),
    "echo after 0.1 s, gain": (lambda x, gain: x + gain * np.roll(x, RATE // 10), (0.5, 0.2, 0.05)),
}


def read(folder: str) -> tuple[list[Floats], pd.Series]:
    files = sorted(Path(folder).rglob("*.flac"))
    speakers = pd.Series([file.stem.split("-")[0] for file in files])
    return [soundfile.read(file, 3 * RATE)[0] for file in files], speakers


def cues_of(signals: list[Floats]) -> pd.DataFrame:
    return pd.DataFrame([measure(pcm.quantise(signal)[0], RATE) for signal in signals])


def drawn_labels(speakers: pd.Series) -> np.ndarray:
    codes, names = pd.factorize(speakers)
    return np.where(rng.permutation(len(names))[codes] % 2, "spoof", "bonafide")


def alarms(clips: pd.DataFrame, drawn_by: pd.Series) -> str:
    found = (
        find_shortcuts(clips.assign(label=drawn_labels(drawn_by))) for _ in range(PERMUTATIONS)
    )
    count = sum(any(entry["verdict"] in REPORTED for entry in each) for each in found)
    return f"{count} of {PERMUTATIONS}"


def main(many: str, few: str) -> None:
    signals, speakers = read(few)
    clips = cues_of(signals).assign(speaker=speakers)
    print("Few speakers, labels by clip:", alarms(clips, clips.index.to_series()))
    print("Few speakers, labels by speaker:", alarms(clips, speakers))
    print("The same, with speakers unnamed:", alarms(clips.drop(columns="speaker"), speakers))
    signals, speakers = read(many)
    print("Many speakers:", alarms(cues_of(signals).assign(speaker=speakers), speakers))
    labels = drawn_labels(speakers)
    for name, (plant, strengths) in PLANTED.items():
        for strength in strengths:
            pairs = zip(signals, labels, strict=True)
            planted = [plant(x, strength) if label == "spoof" else x for x, label in pairs]
            found = find_shortcuts(cues_of(planted).assign(label=labels))
            best = min(found, key=lambda entry: entry["eer"])
            verdicts = sorted({entry["verdict"] for entry in found} & set(REPORTED))
            cue = EVERY_CUE[best["cue"]].name
            print(f"{name} {strength:g}: {verdicts or 'missed'}, {cue} {100 * best['eer']:.0f} %")


if __name__ == "__main__":
    main(*sys.argv[1:])
