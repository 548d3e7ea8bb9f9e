"""The conditions of an SNR sweep are rendered together, and must come out as they do alone."""

import shutil
from contextlib import chdir
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.load import parse_config
from spoofbench.degrade.chain import apply_sweep
from spoofbench.degrade.noise import Noise
from spoofbench.degrade.step import Context
from spoofbench.engine import packing
from spoofbench.store import layout
from support.clips import make_corpus, small_config, voice
from support.runs import make_plan, run_in_process

CONDITIONS = [
    {"noise": {"snr_db": [60, 20, 10, 0, -10, -30]}},
    {"noise": {"snr_db": [5, 15], "level": "active"}},
    {"noise": {"source": ["pink", "babble"], "snr_db": [0, 10], "talkers": 2}},
    {"name": "twice", "chain": [{"noise": {"snr_db": 10}}, {"noise": {"snr_db": 20}}]},
]
CONFIG = small_config(conditions=CONDITIONS, features=["logmel"])


def stored():
    files = [*Path("results/b/audio").rglob("*.parquet"), *Path("manifests").rglob("*.parquet")]
    files += Path("results/b/features").rglob("*.parquet")
    files += layout.sample("b", "test", "clean", "cues").parents[1].rglob("*.parquet")
    return {file: pq.read_table(file) for file in files}


@pytest.mark.parametrize("stage", ["render", "sample"])
def test_only_conditions_that_differ_in_their_snr_share_a_call(workdir, stage):
    make_corpus(workdir)
    calls = packing.joined_calls(list(make_plan(parse_config(CONFIG)).of_stage(stage)))
    assert sorted(map(len, calls)) == [1, 1, 1, 2, 2, 2, 5]


def test_a_sweep_stores_what_its_conditions_store_alone(workdir, monkeypatch):
    found = []
    for most in (packing.MOST_CALLS_JOINED, 1):
        monkeypatch.setattr(packing, "MOST_CALLS_JOINED", most)
        (folder := workdir / str(most)).mkdir()
        with chdir(folder):
            make_corpus(".")
            run_in_process(CONFIG, ["features", "all"])
            found.append(stored())
    assert len(found[0]) == 6 * 14 and found[0] == found[1]


def test_lost_audio_and_lost_features_of_one_sweep_come_back(workdir):
    make_corpus(workdir)
    run_in_process(CONFIG, ["features"])
    before, shard = stored(), layout.shard_name(0, 1)
    layout.audio("b", "test", "snr_20db", shard).unlink()
    shutil.rmtree(layout.features("b", "logmel", "test", "snr_0db", shard).parent)
    run_in_process(CONFIG, ["features"])
    assert stored() == before


def test_a_failure_names_the_clip():
    chains = [[Noise(source="white", snr_db=snr_db)] for snr_db in (0, 10)]
    with pytest.raises(SpoofbenchError, match="Clip 'c', step 'noise': silence has no SNR"):
        list(apply_sweep(chains, 0 * voice(0), 1, Context("c", 16_000)))
