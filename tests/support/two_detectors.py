"""A small corpus and config, with one detector that is a command and one of imported scores."""

import sys
from pathlib import Path

import numpy as np

from support.report_pages import burst, write_corpus

# Louder noise takes more bytes.
LOUDNESS = """import csv, os, sys
with open(sys.argv[2], "w") as out:
    for row in csv.DictReader(open(sys.argv[1])):
        print(row["id"], os.path.getsize(row["path"]), file=out)
"""
HOSTILE_ATTACK = "=<script>alert(1)</script>"


def write_inputs(folder):
    rng, rows = np.random.default_rng(0), []
    for number in range(72):
        is_real, speaker = number % 2 == 0, number // 6
        row = {"label": "real" if is_real else "fake", "speaker": f"s{speaker}"}
        row["attack"] = "-" if is_real else ("tts", HOSTILE_ATTACK)[number // 2 % 2]
        row |= {"split": "dev" if speaker < 4 else "test", "gender": "fm"[speaker % 2]}
        row |= {"email": "jane@example.org", "note": f"{folder}/notes/{number}.txt"}
        rows.append(
            row | {"audio": burst(rng, 0.6, level=rng.uniform(0.03, 0.07) + 0.02 * is_real)}
        )
    write_corpus(rows)
    Path("loudness.py").write_text(LOUDNESS)
    for split, numbers in (("dev", range(24)), ("test", range(24, 72))):
        for condition in ("clean", "white_snr_10db", "quiet"):
            scores = {n: rng.normal(2 * (n % 2)) for n in numbers}
            lines = (f"c{number:03d} {score}\n" for number, score in scores.items())
            Path(f"{split}-{condition}.txt").write_text("".join(lines))


def config_of(folder, *names):
    command = f"{sys.executable} {folder}/loudness.py {{manifest}} {{scores}} --key SECRET"
    detectors = [
        {"name": "loud", "command": command, "higher_is": "bonafide"},
        {"name": "given", "scores": f"{folder}/{{split}}-{{condition}}.txt", "higher_is": "spoof"},
    ]
    benchmark = {
        "name": "b",
        "corpus": {"kind": "table", "path": f"{folder}/clips.csv"},
        "shards": 2,
        "groups": ["gender"],
        "conditions": [
            {"noise": {"source": "white", "snr_db": 10}},
            {"name": "quiet", "gain": {"gain_db": -6}},
        ],
    }
    return {
        "benchmarks": [benchmark],
        "detectors": [each for each in detectors if each["name"] in names],
        "scoring": {
            "bootstrap": 40,
            "quality_clips": 4,
            "operating_point": {"real_flagged": 0.1},
            "require": {"fakes_passed": 0.5},
        },
        "report": {"figures": False},
    }
