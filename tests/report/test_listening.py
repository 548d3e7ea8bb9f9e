import io

import numpy as np
import pyarrow as pa
import pytest
from PIL import Image

from spoofbench.audio import flac
from spoofbench.config.benchmark import Benchmark
from spoofbench.report.sections.listening import BUDGET_BYTES, listening, spectrogram
from spoofbench.store import layout, storage


def test_a_tone_is_drawn_at_its_height():
    tone = (8000 * np.sin(2 * np.pi * 6000 * np.arange(16_000) / 16_000)).astype(np.int16)
    picture = np.array(Image.open(io.BytesIO(spectrogram(tone, 16_000))).convert("L"))
    assert picture.mean(axis=1).argmax() / len(picture) == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize(("conditions", "rate"), [(20, 16_000), (200, 16_000), (20, 96_000)])
def test_examples_keep_to_their_budget_and_to_the_stored_samples(workdir, conditions, rate):
    sweep = {"noise": {"source": "white", "snr_db": [step / 4 for step in range(conditions - 1)]}}
    corpus = {"kind": "table", "path": "clips.csv"}
    benchmark = Benchmark(name="b", corpus=corpus, sample_rate=rate, conditions=[sweep])
    samples = np.random.default_rng(0).integers(-32768, 32767, 3 * rate, dtype=np.int16)
    clip = {"split": "test", "label": None, "sample_rate": rate, "flac": flac.encode(samples, rate)}
    rows = [{"id": i, "condition": c.name, **clip} for i in "ab" for c in benchmark.conditions]
    for condition in benchmark.conditions:
        stored = pa.Table.from_pylist([row for row in rows if row["condition"] == condition.name])
        storage.write_table(layout.sample("b", "test", condition.name, "examples"), stored)

    text, sounds = listening(benchmark, "test", BUDGET_BYTES)
    shown = [sound for each in sounds.by_condition.values() for sound in each]
    assert sum(len(sound.flac) + len(sound.spectrogram) for sound in shown) < 1.2 * BUDGET_BYTES
    assert ("To keep this file small" in text.text) == (len(shown) < len(rows))
    assert (len(shown) == len(rows)) == ((conditions, rate) == (20, 16_000))
    heard = flac.decode(shown[-1].flac)
    assert len(heard) >= 1.5 * rate
    assert np.array_equal(heard, samples[: len(heard)])
    # A benchmark's share is this small where another has a hundred times as many conditions.
    _, sounds = listening(benchmark, "test", BUDGET_BYTES / 100)
    assert list(sounds.by_condition) == ["clean"]
