import json
import shutil

import pandas as pd
import pytest

from spoofbench.base.bundle import ROOT, preset_path
from spoofbench.config.load import load_config
from support.clips import lock_text
from support.runs import run_in_process


@pytest.mark.long
def test_the_demo_regenerates_its_locks_and_its_curve_comes_from_the_data(workdir):
    shutil.copytree(ROOT / "manifests", "manifests", ignore=shutil.ignore_patterns("demo", "*hsad"))
    config = load_config(preset_path("demo"))
    run_in_process(config.as_json())
    for benchmark in config.benchmarks:
        assert lock_text(workdir, benchmark.name) == lock_text(ROOT, benchmark.name)
        splits = json.loads(lock_text(ROOT, benchmark.name))["splits"]
        # Any other entry would draw a warning on some CPU.
        assert all(entry["portable"] for split in splits.values() for entry in split.values())
    assert "Warning" not in (workdir / "results/summary.txt").read_text()
    metrics = pd.read_csv("results/demo/metrics.csv").query(
        "detector == 'lfcc_gmm' and split == 'test' and slice == 'all' and metric == 'eer'"
    )
    eer = metrics[metrics.versus.isna()].set_index("condition").value
    assert eer["clean"] < 0.1 and eer["clean"] + 0.2 < eer["snr_m5db"]
    page = (workdir / "results/report.html").read_text()
    assert "synthetic" in page
    # The first page is at its word limit, so a longer sentence can push the worst errors off it.
    assert "Not shown:" not in page
