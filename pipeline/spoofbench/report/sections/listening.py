"""Clips to listen to, with their spectrograms, within a fixed number of bytes."""

import io
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from spoofbench.audio import flac, pcm
from spoofbench.config.benchmark import Benchmark
from spoofbench.report.blocks import Block, Sound, Sounds, Text, spread_evenly
from spoofbench.report.colours import SPECTROGRAM, ramp
from spoofbench.store import layout, storage

# The size limit of the embedded clips, for all benchmarks together, before base64 adds a third.
BUDGET_BYTES = 3_000_000
LONGEST_SECONDS, SHORTEST_SECONDS = 3.0, 1.5
# FLAC gains little on noise, and a spectrogram is about this large.
BYTES_PER_SAMPLE, SPECTROGRAM_BYTES = 1.7, 7000
WINDOW_SECONDS = 0.016
COLUMNS = 220
RANGE_DBFS = (-100.0, -20.0)


def listening(benchmark: Benchmark, split: str, budget_bytes: float) -> Iterator[Block]:
    files = (
        layout.sample(benchmark.name, split, c.name, "examples")
        for c in benchmark.conditions_of(split)
    )
    table = storage.concatenate(storage.read_table(file) for file in files if file.exists())
    if not table.num_rows:
        return
    keys = table.select(["condition", "split", "id"]).to_pylist()
    by_condition = {
        each.name: rows
        for each in benchmark.conditions
        if (rows := [row for row, key in enumerate(keys) if key["condition"] == each.name])
    }
    stored = max(map(len, by_condition.values()))
    conditions, clips, seconds = _fit(
        len(by_condition), stored, benchmark.sample_rate, budget_bytes
    )
    text = (
        f"The stored samples, up to their first {seconds:.1f} s. Spectrograms share one colour "
        f"scale, and run from 0 to {benchmark.sample_rate / 2000:g} kHz."
    )
    if conditions < len(by_condition) or clips < stored:
        text += (
            f" To keep this file small, it holds {clips} of {stored} clips in {conditions} of "
            f"{len(by_condition)} conditions."
        )
    yield Text(text)
    yield Sounds(
        {
            name: [
                sound(row, seconds) for row in table.take(by_condition[name][:clips]).to_pylist()
            ]
            for name in spread_evenly(list(by_condition), conditions)
        }
    )


def _fit(conditions: int, clips: int, sample_rate: int, budget: float) -> tuple[int, int, float]:
    """How many conditions, clips in each and seconds fit. Clips get shorter, then fewer."""
    per_second = BYTES_PER_SAMPLE * sample_rate
    affordable = int(budget / (SHORTEST_SECONDS * per_second + SPECTROGRAM_BYTES))
    clips = max(min(clips, affordable // conditions), 1)
    conditions = min(conditions, max(affordable, 1))
    seconds = (budget / (clips * conditions) - SPECTROGRAM_BYTES) / per_second
    return conditions, clips, min(max(seconds, SHORTEST_SECONDS), LONGEST_SECONDS)


def sound(row: Mapping[str, Any], seconds: float, remark: str = "") -> Sound:
    rate = row["sample_rate"]
    samples = flac.decode(row["flac"])[: round(seconds * rate)]
    title = f"{row['label']}: {row['id']}" if row["label"] else row["id"]
    return Sound(title + remark, flac.encode(samples, rate), spectrogram(samples, rate))


def spectrogram(samples: pcm.Pcm, sample_rate: int) -> bytes:
    """A JPEG with the highest frequency at the top."""
    from PIL import Image

    window = np.hanning(round(WINDOW_SECONDS * sample_rate))
    signal = np.pad(pcm.to_float(samples), (0, max(len(window) - len(samples), 0)))
    starts = np.linspace(0, len(signal) - len(window), COLUMNS).astype(int)
    frames = signal[starts[:, None] + np.arange(len(window))]
    amplitude = np.abs(np.fft.rfft(frames * window)) * 2 / window.sum()
    shades = np.interp(20 * np.log10(amplitude + 1e-9), RANGE_DBFS, (0, 1))
    picture = Image.fromarray(ramp(shades.T[::-1], SPECTROGRAM)).resize((COLUMNS, 96))
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=70, optimize=True)
    return encoded.getvalue()
