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

RATE, PERMUTATIONS, ATTACKS, PLANTINGS = 16_000, 500, 6, 100
REPORTED = ("leak", "differs")
rng = np.random.default_rng(0)


def tone(signal: Floats, hertz: float, level_db: float) -> Floats:
    wave = np.sin(2 * np.pi * hertz * np.arange(len(signal)) / RATE)
    return signal + signal.std() * 10 ** (level_db / 20) * np.sqrt(2) * wave


def hiss(signal: Floats, level_db: float) -> Floats:
    return signal + rng.normal(0, signal.std() * 10 ** (level_db / 20), len(signal))


def dropouts(signal: Floats, milliseconds: float) -> Floats:
    return signal * (np.arange(len(signal)) % (RATE // 2) >= milliseconds * RATE / 1000)


def band_limit(signal: Floats, hertz: float) -> Floats:
    kept = np.fft.rfftfreq(len(signal), 1 / RATE) <= hertz
    return np.fft.irfft(np.fft.rfft(signal) * kept, len(signal))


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
    "one peak": (lambda x, peak: x * peak / abs(x).max(), (0.95, 0.45)),
    "band limit, Hz": (band_limit, (4000, 7000)),
    # No cue was written for these.
    "bits": (lambda x, bits: np.rint(x * 2 ** (bits - 1)) / 2 ** (bits - 1), (8, 10, 12)),
    "5 kHz tone, dB": (lambda x, db: tone(x, 5000, db), (-20, -30, -40)),
    "echo after 0.1 s, gain": (lambda x, gain: x + gain * np.roll(x, RATE // 10), (0.5, 0.2, 0.05)),
}
IN_ONE_ATTACK = [
    ("dropouts, ms", 20),
    ("band limit, Hz", 4000),
    ("one peak", 0.95),
    ("one peak", 0.45),
    ("gain, dB", -6),
    ("gain, dB", -3),
]


def read(folder: str) -> tuple[list[Floats], pd.Series]:
    files = sorted(Path(folder).rglob("*.flac"))
    speakers = pd.Series([file.stem.split("-")[0] for file in files])
    return [soundfile.read(file, 3 * RATE)[0] for file in files], speakers


def cues_of(signals: list[Floats]) -> pd.DataFrame:
    return pd.DataFrame([measure(pcm.quantise(signal)[0], RATE) for signal in signals])


def drawn_labels(speakers: pd.Series) -> np.ndarray:
    codes, names = pd.factorize(speakers)
    return np.where(rng.permutation(len(names))[codes] % 2, "spoof", "bonafide")


def drawn_attacks(drawn_by: pd.Series, attacks: int) -> dict[str, np.ndarray]:
    """Labels, and attacks of equal size that are drawn by clip."""
    labels = drawn_labels(drawn_by)
    names = np.full(len(labels), "-")
    spoofs = np.flatnonzero(labels == "spoof")
    names[spoofs] = (rng.permutation(len(spoofs)) if attacks > 1 else 0) % attacks
    return {"label": labels, "attack": names}


def alarms(clips: pd.DataFrame, drawn_by: pd.Series, attacks: int = 1) -> str:
    drawn = (drawn_attacks(drawn_by, attacks) for _ in range(PERMUTATIONS))
    found = (find_shortcuts(clips.assign(**each)) for each in drawn)
    count = sum(any(entry["verdict"] in REPORTED for entry in each) for each in found)
    return f"{count} of {PERMUTATIONS}"


def caught(plain: pd.DataFrame, planted: pd.DataFrame, speakers: pd.Series) -> str:
    """How often a cue that marks one attack gives a warning, and how often with attacks pooled."""
    counts = np.zeros(2, int)
    for _ in range(PLANTINGS):
        drawn = drawn_attacks(speakers, ATTACKS)
        clips = plain.mask(pd.Series(drawn["attack"] == "0"), planted, axis=0).assign(**drawn)
        for place, each in enumerate((clips, clips.drop(columns="attack"))):
            counts[place] += any(entry["verdict"] == "leak" for entry in find_shortcuts(each))
    return f"{counts[0]} of {PLANTINGS} ({counts[1]} if pooled)"


def one_attack_in_six(many: str, few: str) -> None:
    signals, speakers = read(few)
    clips = cues_of(signals).assign(speaker=speakers)
    print("Six attacks, few speakers, by clip:", alarms(clips, clips.index.to_series(), ATTACKS))
    print("Six attacks, few speakers, by speaker:", alarms(clips, speakers, ATTACKS))
    signals, speakers = read(many)
    plain = cues_of(signals)
    print("Six attacks, many speakers:", alarms(plain.assign(speaker=speakers), speakers, ATTACKS))
    for name, strength in IN_ONE_ATTACK:
        planted = cues_of([PLANTED[name][0](signal, strength) for signal in signals])
        print(f"In one attack, {name} {strength:g}:", caught(plain, planted, speakers))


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
    one_attack_in_six(*sys.argv[1:])
