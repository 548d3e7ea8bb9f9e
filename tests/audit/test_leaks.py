import numpy as np
import pandas as pd

from spoofbench.audit.leaks import leak_findings, weakest_leak
from spoofbench.audit.shortcuts import find_shortcuts
from spoofbench.config.benchmark import Benchmark


def test_a_leak_that_a_condition_adds_is_a_warning_with_two_speakers_too():
    clips = pd.DataFrame({"label": ["bonafide", "spoof"] * 60, "speaker": list("avbv") * 30})
    levels = np.random.default_rng(0).normal(size=len(clips))
    clean, after = (
        {"shortcuts": find_shortcuts(clips.assign(level_dbfs=each)), "baselines": []}
        for each in (levels, levels + 20 * (clips["label"] == "spoof"))
    )
    conditions = [{"condition": name, **after} for name in ("low", "lower")]
    found = clean | {"conditions": conditions, "formats": []}
    found |= {"weakest_leak_eer": None, "bonafide_speakers": 2}
    benchmark = Benchmark(name="b", corpus={"kind": "table", "path": "t.csv"})
    (warning,) = (f for f in leak_findings("test", found, benchmark) if f["kind"] == "warning")
    assert "level (0.0 % EER) after low." in warning["sentence"]
    assert "A last step 'level'" in warning["text"]


def test_sixteen_clips_are_not_said_to_show_leaks_of_under_0_percent():
    assert weakest_leak([{"target": "spoof", "chance_floor": 0.006}]) is None
