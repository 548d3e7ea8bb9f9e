"""RIRS_NOISES, ESC-50 and DEMAND: what belongs together stays on one side of the division."""

import io

import pandas as pd
import pytest
import soundfile

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.load import parse_config
from spoofbench.store import layout
from spoofbench.store.pcm_store import read_samples
from support import miniatures_arena as miniatures
from support.clips import make_corpus, manifest, small_config
from support.miniatures_packing import corpus_of, listing_of
from support.runs import run_in_process


def banks(workdir, **benchmark):
    make_corpus(workdir, 4)
    run_in_process(small_config(**benchmark), ["splits"])
    names = (name for name in ("noise", "impulse_responses") if name in benchmark)
    return [pd.read_parquet(layout.bank("b", name)) for name in names]


def test_rirs_noises_gives_noise_or_first_channels_by_its_key(workdir):
    mini = miniatures.rirs_noises()
    block = mini.on_disk(workdir / "copy")
    noise, rooms = banks(workdir, noise=block, impulse_responses=block, conditions=["reverb"])
    assert set(noise["id"]) == set(mini.audio)
    pools = {}
    for row in rooms.to_dict("records"):
        name = row["id"].rpartition("/")[2]
        category, room = miniatures.RESPONSES[name]
        assert row["category"] == category
        assert pools.setdefault(room, row["pool"]) == row["pool"]
        both = soundfile.read(io.BytesIO(miniatures.array_response(name)), dtype="int16")[0]
        stored = read_samples(layout.bank("b", "impulse_responses"), row)
        assert stored.tolist() == both[:, 0].tolist()
    assert len(rooms) == len(miniatures.RESPONSES)
    assert sorted(pools.values()) == ["test"] * 3 + ["train"] * 3
    assert set(manifest("reverb")["reverb_id"]) <= set(rooms["id"][rooms["pool"] == "test"])

    every = listing_of(block | {"use": "impulse_responses", "simulated": True}).clips
    simulated = every[~every["id"].isin(rooms["id"])]
    assert list(simulated["category"]) == ["largeroom", "mediumroom", "smallroom"]
    assert simulated["group"].is_unique
    with pytest.raises(SpoofbenchError, match="'use: noise' does not fit"):
        parse_config(small_config(impulse_responses=block | {"use": "noise"}))


def test_esc50_is_divided_by_fold_or_else_by_source(workdir):
    block = miniatures.esc50().on_disk(workdir / "copy")
    noise = listing_of(block | {"test_folds": [2, 1]}).clips
    assert set(noise["fold"] + noise["pool"]) == {"1test", "2test", "5train"}
    (noise,) = banks(workdir, noise=block | {"divide": "hash", "where": {"esc10": "yes"}})
    assert set(noise["category"]) == {"dog"}
    by_source = noise.groupby(noise["id"].str.split("-").str[1])["pool"].agg(set)
    assert by_source.tolist() == [{"test"}, {"train"}, {"test"}]


def test_demand_is_divided_by_environment(workdir):
    block = miniatures.demand().on_disk(workdir / "copy")
    (noise,) = banks(workdir, noise=block | {"channel": 1})
    tested = "DKITCHEN DWASHING NPARK OHALLWAY OOFFICE PRESTO SCAFE STRAFFIC TCAR"
    assert list(noise["id"][noise["pool"] == "test"]) == [f"{n}/ch02" for n in tested.split()]
    assert len(noise) == 18
    chosen = corpus_of(block | {"environments": ["tbus", "SCAFE"]}).sources()
    assert [source.name for source in chosen] == ["SCAFE_48k.zip", "TBUS_16k.zip"]
