"""One run with three benchmarks and made-up scores."""

from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
import soundfile
from sklearn.metrics import roc_curve

from support.report_pages import RATE, burst
from support.runs import run_in_process, run_workflow

SIZES = {"one": 96, "two": 48, "three": 72}
# Listed from the harshest, which is not the order in which clips flip.
CONDITIONS = {"clean": 0, "white_snr_0db": 2, "white_snr_20db": 1}
GAPS = {"strong": 4, "weak": 1, "negated": 4, "partial": 2}


def make_scores():
    """Noise lowers the scores of bona fide clips, and each benchmark has an offset."""
    rng, parts = np.random.default_rng(0), []
    for offset, (benchmark, size) in enumerate(SIZES.items()):
        numbers = np.arange(size + 12 * (benchmark == "one"))
        real = numbers % 2 == 0
        clips = pd.DataFrame({"id": [f"{benchmark}{n:03d}" for n in numbers], "real": real})
        clips["speaker"] = [f"{benchmark}{n // 6}" for n in numbers]
        clips["split"] = np.where(numbers < size, "test", "dev")
        clean = {name: rng.normal(offset + gap * real) for name, gap in GAPS.items()}
        for condition, fall in CONDITIONS.items():
            scores = {n: rng.normal(s - fall * real, 0.1) for n, s in clean.items()}
            scores["negated"] = -scores["strong"]
            parts.append(clips.assign(benchmark=benchmark, condition=condition, **scores))
    return pd.concat(parts, ignore_index=True)


SCORES = make_scores()
TEST = SCORES[SCORES["split"] == "test"]
CONFIG = {
    "benchmarks": [
        {
            "name": name,
            "corpus": {"kind": "table", "path": f"{name}.csv"},
            "conditions": [{"noise": {"source": "white", "snr_db": [0, 20]}}],
            "slices": [],
        }
        for name in SIZES
    ],
    "detectors": [
        {
            "name": name,
            "scores": f"given/{name}-{{benchmark}}-{{split}}-{{condition}}",
            "higher_is": "spoof" if name == "negated" else "bonafide",
            "training_corpora": ["two:train"] * (name == "weak"),
            "benchmarks": ["two"] if name == "partial" else None,
        }
        for name in GAPS
    ],
    "scoring": {"bootstrap": 200, "quality_clips": 0, "eer_variants": True},
    "report": {"private_audio": ["one"], "tables": "all"},
}


def write_scores(folder, scores):
    (folder / "given").mkdir(exist_ok=True)
    for place, part in scores.groupby(["benchmark", "split", "condition"]):
        for name in GAPS:
            part[["id", name]].to_csv(folder / "given" / "-".join([name, *place]), index=False)


def in_process(folder, config, target):
    with chdir(folder):
        run_in_process(config, [target])


RUNNERS = [in_process, pytest.param(run_workflow, marks=pytest.mark.slow)]


def finished_run(folder, runner):
    rng = np.random.default_rng(0)
    for name, clips in SCORES[SCORES["condition"] == "clean"].groupby("benchmark"):
        for clip_id in clips["id"]:
            soundfile.write(folder / f"{clip_id}.wav", burst(rng, 0.2), RATE, "PCM_16")
        clips = clips.assign(
            label=np.where(clips["real"], "real", "fake"), path=clips["id"] + ".wav"
        )
        clips[["path", "label", "speaker", "split"]].to_csv(folder / f"{name}.csv", index=False)
    write_scores(folder, SCORES)
    runner(folder, CONFIG, "report")
    return folder


def direct_eer(clips, name="strong"):
    accepted, passed, _ = roc_curve(clips["real"], clips[name], drop_intermediate=False)
    at = np.argmin(np.abs(1 - passed - accepted))
    return (accepted[at] + 1 - passed[at]) / 2


def read(run, path, query):
    return pd.read_csv(run / path).query(query)
