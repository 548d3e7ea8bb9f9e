import re

import pytest

from spoofbench.base.bundle import preset_path
from spoofbench.cli import main
from support.clips import make_corpus, small_config
from support.runs import run_in_process, write_config


def test_the_disk_estimate_is_near_what_a_run_writes(workdir, capsys):
    make_corpus(workdir, 40)
    config = small_config(clip={"seconds": 4}, features=["logmel"])
    write_config(workdir, config)
    assert main(["plan"]) == 0
    printed = capsys.readouterr().out
    assert "40 clips, 80 in all conditions" in printed and not (workdir / "results").exists()
    run_in_process(config, ["features"])
    written = sum(path.stat().st_size for path in workdir.glob("results/**/*") if path.is_file())
    assert float(re.search(r"Disk +(\d+) MB", printed)[1]) == pytest.approx(written / 1e6, rel=0.2)


def test_init_writes_a_preset_once_and_plan_sizes_it_offline(workdir, capsys):
    assert main(["init", "snr_bench"]) == 0
    assert main(["init", "demo"]) == 1
    assert (workdir / "config/config.yaml").read_bytes() == preset_path("snr_bench").read_bytes()
    assert main(["plan"]) == 0
    assert re.search(r"Download +4[23]\.\d GB", capsys.readouterr().out)
