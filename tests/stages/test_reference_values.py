"""The workflow's figures for two published detectors, against an independent computation."""

from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
import soundfile

from spoofbench.store import layout
from support.cross_scores import EXPECTED, SOURCES
from support.decisions import (
    Results,
    from_shards,
)
from support.report_pages import RATE
from support.runs import run_workflow


@pytest.mark.parametrize("route", ["shards", pytest.param("snakemake", marks=pytest.mark.slow)])
def test_the_reference_values(route, real_data, workdir):
    folder = real_data / "scores" / "cross"
    clips = pd.read_csv(folder / "key.csv").assign(split="test")
    for name in EXPECTED:
        lines = pd.read_csv(folder / f"{name}.txt", sep=" ", names=["id", name])
        clips = clips.merge(lines, on="id")
    dev = clips.query("source == 'librispeech_clean'").assign(split="dev")
    clips = pd.concat([clips, dev.assign(speaker="dev_" + dev["speaker"])], ignore_index=True)
    clips["id"] = [f"c{number:05d}" for number in clips.index]
    scoring = {"operating_point": {"real_flagged": 0.01}, "bootstrap": 20, "quality_clips": 0}
    settings = {"cross": ["source", "attack"]}
    if route == "shards":
        scores = {(n, s, "clean"): {"score": clips[n]} for n in EXPECTED for s in ("dev", "test")}
        detectors = [{"name": name, "output": "llr"} for name in EXPECTED]
        found = from_shards(clips, scores, detectors, scoring, **settings)
    else:
        found = _through_snakemake(workdir, clips, scoring, settings)
    for name, expected in EXPECTED.items():

        def value(metric, *place, name=name):
            return round(found.row(metric, name, "clean", *place).value, 6)

        assert value("eer") == expected["eer"]
        assert value("threshold", "operating_point", "dev_rate") == expected["threshold"]
        cross = (
            value("mean_eer", "cross"),
            value("worst_eer", "cross"),
            value("eer", "cross:vctk", "A10"),
        )
        assert list(cross) == expected["cross"]
        flagged = [
            found.row("real_flagged", name, "clean", "source", each).errors for each in SOURCES
        ]
        assert (flagged, found.row("fakes_passed", name).errors) == (
            expected["flagged"],
            expected["passed"],
        )
        worst = found.row("worst_fakes_passed", name, "clean", "worst", "attack")
        assert (worst.which, worst.errors) == expected["worst_attack"]
        assert [value("bpcer_at_apcer_10"), value("bpcer_at_apcer_5")] == expected["bpcer"]
        assert [value("cllr"), value("min_cllr")] == expected["cllr"][::2]


def _through_snakemake(folder, clips, scoring, settings):
    """The audio is a stand-in, since the scores are given."""
    rng = np.random.default_rng(0)
    with chdir(folder):
        for clip in clips["id"]:
            soundfile.write(f"{clip}.wav", rng.normal(0, 0.1, 800), RATE)
        table = clips.drop(columns=list(EXPECTED)).assign(path=clips["id"] + ".wav")
        table.to_csv("clips.csv", index=False)
        for split, rows in clips.groupby("split"):
            for name in EXPECTED:
                rows[["id", name]].to_csv(f"{name}-{split}.txt", sep=" ", header=False, index=False)
    benchmark = {"name": "b", "corpus": {"kind": "table", "path": "clips.csv"}, **settings}
    detectors = [
        {"name": name, "scores": f"{name}-{{split}}.txt", "higher_is": "bonafide", "output": "llr"}
        for name in EXPECTED
    ]
    config = {"benchmarks": [benchmark], "detectors": detectors, "scoring": scoring}
    run_workflow(folder, config, str(layout.metrics("b")))
    return Results(folder)
