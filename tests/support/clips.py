"""Small corpora on disk, and reading a run's files as a user would: with pyarrow and soundfile."""

import io
import json
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import soundfile

from spoofbench.audio.pcm import pcm_sha256
from spoofbench.store import shards

RATE = 16_000


def voice(seed, seconds=1.0, level=3000.0):
    """Bursts of a harmonic tone, with pauses between them."""
    return _voice(seed, seconds, level).copy()


@lru_cache(maxsize=1000)
def _voice(seed, seconds, level):
    rng = np.random.default_rng(seed)
    time = np.arange(round(seconds * RATE)) / RATE
    pitch = rng.uniform(100, 250)
    tone = sum(np.sin(2 * np.pi * pitch * k * time) / k for k in range(1, 12))
    bursts = np.maximum(np.sin(2 * np.pi * rng.uniform(2, 4) * time + rng.uniform(0, 6)), 0.01)
    return np.rint(level * bursts * (tone + rng.normal(0, 0.1, len(time)))).astype(np.int16)


def write_wav(path, samples, rate=RATE, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    # Given a path, soundfile waits for the disk after every file.
    file, kind = io.BytesIO(), Path(path).suffix[1:]
    soundfile.write(file, samples, rate, **{"format": kind, **options})
    Path(path).write_bytes(file.getvalue())


def make_corpus(folder, count=12):
    """data/clips.csv and data/noise under `folder`. Returns the table."""
    data = Path(folder) / "data"
    rows = []
    for number in range(count):
        write_wav(data / f"c{number:02d}.wav", voice(number, 0.6 + 0.1 * (number % 8)))
        spoof = number % 2
        rows.append(
            {
                "path": f"c{number:02d}.wav",
                "label": "spoof" if spoof else "bonafide",
                "speaker": f"s{number // 2 % 4}",
                "attack": f"A{number % 4}" if spoof else "-",
            }
        )
    for number in range(4):
        noise = np.random.default_rng(100 + number).normal(0, 0.05, 2 * RATE)
        write_wav(data / "noise" / ("hum", "hiss")[number % 2] / f"n{number}.wav", noise)
    table = pd.DataFrame(rows)
    table.to_csv(data / "clips.csv", index=False)
    return table


def small_config(**benchmark):
    """Its bank of noise may go unused by `conditions`."""
    return {
        "seed": 1,
        "benchmarks": [
            {
                "name": "b",
                "corpus": {"kind": "table", "path": "data/clips.csv"},
                "noise": {"kind": "folder", "path": "data/noise"},
                "clip": {"seconds": 0.8},
                "conditions": [{"noise": {"snr_db": 10}}],
                "for_mixer": ["noise"] if benchmark.get("noise", True) else [],
                **benchmark,
            }
        ],
    }


def manifest(condition, split="test", root=".", name="b"):
    path = Path(root, "manifests", name, split, f"{condition}.parquet")
    return pd.read_parquet(path).set_index("id", drop=False)


def stored_audio(condition, split="test", root=".", name="b"):
    rows = pq.read_table(Path(root, "results", name, "audio", split, condition)).to_pylist()
    return {
        row["id"]: soundfile.read(io.BytesIO(row["audio"]["bytes"]), dtype="int16")[0]
        for row in rows
    }


def lock_text(root=".", name="b"):
    return Path(root, "manifests", f"{name}.lock.json").read_text()


def locked_digests(root=".", name="b"):
    splits = json.loads(lock_text(root, name))["splits"]
    return {(s, c): entry["digest"] for s, own in splits.items() for c, entry in own.items()}


def snr_db(clean, noisy, gain):
    speech = gain * clean.astype(float)
    return 10 * np.log10(np.sum(speech**2) / np.sum((noisy - speech) ** 2))


def write_shard(path, clips, rate):
    """An audio shard of (id, samples) pairs. Returns what its records would hold."""
    hashes = {clip_id: pcm_sha256(samples) for clip_id, samples in clips}
    with shards.audio_writer(path, rate) as add:
        for clip_id, samples in clips:
            add(clip_id, samples, hashes[clip_id])
    return hashes
