"""The report on detectors that give only labels, through Snakemake."""

import numpy as np
import pandas as pd
import soundfile

from spoofbench.store import layout
from support.decisions import CLIPS, NUMBER, REAL
from support.report_pages import RATE, burst
from support.runs import run_workflow


def test_two_services_that_give_only_labels_are_compared(workdir):
    rng, clips = np.random.default_rng(0), CLIPS[:80].drop(columns="split")
    for clip in clips["id"]:
        soundfile.write(f"{clip}.wav", burst(rng), RATE)
    # Only the synthetic voices have names.
    clips = clips.assign(path=clips["id"] + ".wav", speaker=clips["speaker"].mask(REAL[:80]))
    clips.to_csv("clips.csv", index=False)
    opposite = np.where(REAL[:80], "spoof", "bonafide")
    for name, errors in (("good", 4), ("poor", 32)):
        said = clips["label"].mask(NUMBER[:80] < errors, opposite)
        clips[["id"]].assign(prediction=said).to_csv(f"{name}.csv", index=False)
    benchmark = {"name": "b", "corpus": {"kind": "table", "path": "clips.csv"}}
    detectors = [{"name": n, "scores": f"{n}.csv", "output": "label"} for n in ("good", "poor")]
    run_workflow(workdir, {"benchmarks": [benchmark], "detectors": detectors})
    summary = " ".join(layout.SUMMARY.read_text().split())
    assert "By clean balanced accuracy, good beats poor on these speakers." in summary
    assert "The real clips' speakers are unknown." in summary
    assert "Balanced accuracy: detector minus detector" in layout.REPORT.read_text()
    rows = pd.read_csv(layout.metrics("b")).query("detector == 'good' and slice == 'all'")
    f1, flagged, passed = (rows.set_index("metric").loc[m] for m in ("f1:bonafide", "fpr", "fnr"))
    # F1's interval holds what it would be if as many real clips were flagged as their bound allows.
    found, false = (1 - flagged.ci_high) * flagged.n, passed.value * passed.n
    assert f1.ci_low <= 2 * found / (flagged.n + found + false) < f1.value
