import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.cli.plan_check import check_addresses
from spoofbench.config.load import parse_config
from support.miniatures import asvspoof2021_df, ms_snsd
from support.miniatures_packing import assert_stays_on_loopback, write_files
from support.server import serving

PARTS = [f"ASVspoof2021_DF_eval_part0{n}.tar.gz" for n in range(4)]


def check(**blocks):
    config = parse_config({"benchmarks": [{"name": "b", **blocks}]})
    for corpus in (*config.benchmarks[0].corpora, *config.benchmarks[0].banks.values()):
        assert_stays_on_loopback(corpus)
    check_addresses(config)


def test_dead_and_gated_addresses_are_named_and_nothing_is_stored(workdir, capsys):
    mini = asvspoof2021_df()
    with serving() as server:
        corpus, noise = mini.served(server), ms_snsd().served(server)
        corpus["downloads"][PARTS[3]]["url"] = [f"{server.url}/old", f"{server.url}/{PARTS[3]}"]
        check(corpus=corpus, noise=noise)
        shown = capsys.readouterr().out
        assert f"{PARTS[0]}  ok: {len(mini.published[PARTS[0]]):,} bytes, where about 8,6" in shown
        assert "/old  dead: HTTP 404" in shown
        server.faults |= {PARTS[0]: [401], PARTS[1]: ["page"], PARTS[2]: [503]}
        server.faults["MS-SNSD/tree.json"] = [403]
        with pytest.raises(SpoofbenchError, match="GITHUB_TOKEN") as error:
            check(corpus=corpus, noise=noise)
    assert f"gives {', '.join(PARTS[:3])}, The listing of MS-SNSD." in str(error.value)
    shown = capsys.readouterr().out
    for part, state in zip(PARTS, ["gated: HTTP 401", "gated or moved", "busy", "ok"], strict=True):
        assert f"{part}  {state}" in shown
    assert not list(workdir.iterdir())


def test_what_a_copy_holds_is_not_asked_for(workdir):
    mini = asvspoof2021_df()
    write_files(workdir / "copy", {part: mini.published[part] for part in PARTS})
    with serving() as server:
        check(corpus=mini.served(server, path="copy"))
        check(corpus=mini.served(server, path="copy", download_missing=True))
    assert server.requests == [("DF-keys-full.tar.gz", 0)]
