"""The preset `fair`, on real speech in LibriSpeech's layout, with tiny voices and no AASIST."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

from spoofbench.base.bundle import preset_path
from spoofbench.store import layout, storage
from support.clips import manifest
from support.generated import tiny_voice
from support.runs import run_in_process


def write_librispeech(real_data, utterances):
    """Two speakers a part. Returns each clip's text."""
    table = pd.read_csv(real_data / "transcripts.csv")
    texts = {}
    for number, (_, rows) in enumerate(list(table.groupby("speaker"))[:4]):
        for row in rows[rows["text"].str.len().between(50, 110)].head(utterances).itertuples():
            clip = Path(row.path).stem
            speaker, chapter, _ = clip.split("-")
            part = ("train-clean-5", "dev-clean-2")[number % 2]
            folder = Path("LibriSpeech", part, speaker, chapter)
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(real_data / row.path, folder)
            texts[clip] = row.text.upper()
            with (folder / f"{speaker}-{chapter}.trans.txt").open("a") as transcript:
                print(clip, texts[clip], file=transcript)
    return texts


@pytest.mark.slow
def test_it_runs_to_a_report(workdir, real_data):
    pytest.importorskip("piper", reason="the extra 'piper' is not installed")
    texts = write_librispeech(real_data, 2)
    config = yaml.safe_load(preset_path("fair").read_text())
    for benchmark in config["benchmarks"]:
        benchmark["corpus"]["path"] = "LibriSpeech"
        for generator in (each for each in benchmark["generators"] if "piper" in each):
            generator["voices"] = "."
            for suffix, data in tiny_voice(samples=500).items():
                Path(generator["piper"] + suffix).write_bytes(data)
    run_in_process(config | {"detectors": config["detectors"][1:], "scoring": {"bootstrap": 20}})

    clips = manifest("clean", name="fair")
    assert set(clips["attack"]) == {"-", "john", "ljspeech", "converted"}
    assert all(texts[row.id.split("_")[0]] == row.text for row in clips.itertuples())
    cues = storage.read_json(layout.audit("fair"))["splits"]["test"]["shortcuts"]
    constant = {entry["cue"] for entry in cues if entry["verdict"] == "constant"}
    assert constant >= {"duration_s", "leading_silence_s", "trailing_silence_s", "level_dbfs"}
    assert "accuracy" in set(pd.read_csv(layout.metrics("fair_four_classes"))["metric"])
