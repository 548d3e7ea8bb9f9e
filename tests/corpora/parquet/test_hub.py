"""Parquet from a stand-in for the Hugging Face hub, on loopback."""

import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.cli.plan_check import check_addresses
from spoofbench.config.load import parse_config
from spoofbench.corpora.download import hub as hub_settings
from support.clips import locked_digests, manifest
from support.miniatures import in_the_wild
from support.miniatures_packing import corpus_of, write_files
from support.parquet_sets import (
    LABELS,
    REVISION,
    leaderboard_rows,
    leaderboard_set,
    on_hub,
    parquet_of,
)
from support.runs import run_in_process
from support.server import serving

TOKEN = "hf_made_up_for_this_test"
FILES = f"datasets/owner/set/resolve/{REVISION}"
LISTING = f"api/datasets/owner/set/revision/{REVISION}"
FIRST, SECOND = (f"{FILES}/data/test-0000{n}-of-00002.parquet" for n in (0, 1))


@pytest.fixture
def hub(monkeypatch, workdir):
    with serving() as server:
        monkeypatch.setenv("HF_ENDPOINT", f"{server.url}/")
        monkeypatch.delenv("HF_TOKEN", raising=False)
        yield server


def run(corpus, target="splits", name="b"):
    return run_in_process({"benchmarks": [{"name": name, "corpus": corpus, "shards": 2}]}, [target])


def test_a_repository_gives_the_samples_of_its_folder_and_is_fetched_once(hub, workdir):
    corpus = on_hub(hub, leaderboard_set())
    run(corpus)
    assert [name for name, _ in hub.requests] == [LISTING, f"{FILES}/README.md", FIRST, SECOND]
    folder = write_files(workdir / "copy", leaderboard_set())
    run({"kind": "parquet", "path": folder, "labels": LABELS}, name="local")
    assert locked_digests() == locked_digests(name="local")
    assert run(corpus) == []
    assert len(hub.requests) == 4
    assert not list(workdir.rglob("*.pack"))


def test_only_the_chosen_splits_are_fetched(hub):
    files = {
        f"data/{split}-00000-of-00001.parquet": parquet_of(leaderboard_rows(numbers))
        for split, numbers in {"train": [0, 1], "validation": [2, 3]}.items()
    }
    with pytest.raises(SpoofbenchError, match="owner/set has no test split, only dev, train"):
        run(on_hub(hub, files))
    run(on_hub(hub, files, splits="dev"))
    assert list(manifest("clean", "dev")["id"]) == ["U2", "U3"]
    assert not any("train" in name for name, _ in hub.requests)


def test_a_missing_mapping_stops_the_download_after_one_file(hub):
    with pytest.raises(SpoofbenchError, match="not a known label"):
        run(on_hub(hub, leaderboard_set(), labels={}), "download")
    assert hub.requests[-1] == (FIRST, 0)
    run(on_hub(hub, leaderboard_set()), "download")
    assert hub.requests.count((FIRST, 0)) == 1


def test_a_file_with_another_hash_is_refused(hub):
    corpus = on_hub(hub, leaderboard_set())
    hub.files[SECOND] = hub.files[FIRST]
    with pytest.raises(SpoofbenchError, match=r"(?s)test-00001-of-00002.*checksum sha256:\w+, not"):
        run(corpus, "download")


@pytest.mark.parametrize(
    ("before", "after"),
    [(b'"sha256": "', b'"sha256": "../'), (b'"sha": "a', b'"sha": "b'), (b"siblings", b"error")],
)
def test_a_bad_listing_is_refused_and_not_kept(before, after, hub):
    corpus = on_hub(hub, leaderboard_set())
    hub.files[LISTING] = hub.files[LISTING].replace(before, after)
    with pytest.raises(SpoofbenchError, match="does not give each file's hash"):
        run(corpus, "download")
    assert run(on_hub(hub, leaderboard_set()), "download")


def test_a_gated_set_says_how_to_get_access(hub, monkeypatch, capsys):
    corpus = on_hub(hub, leaderboard_set())
    hub.faults[FIRST] = [401, 403]
    page = "Log in at https://huggingface.co/datasets/owner/set, accept its terms"
    with pytest.raises(SpoofbenchError, match=f"HTTP 401.*{page}.*set HF_TOKEN"):
        run(corpus, "download")
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    with pytest.raises(SpoofbenchError, match=f"HTTP 403.*{page}.*HF_TOKEN is a valid") as error:
        run(corpus, "download")
    assert TOKEN not in str(error.value)
    hub.faults[f"{FILES}/.gitattributes"] = [401]
    with pytest.raises(SpoofbenchError, match="No address gives"):
        check_addresses(parse_config({"benchmarks": [{"name": "b", "corpus": corpus}]}))
    assert page in capsys.readouterr().out


def test_the_token_goes_to_the_hub_alone(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", f"{TOKEN}\n")
    corpus = on_hub(hub, leaderboard_set())
    with serving(hub.files) as other:
        hub.elsewhere, hub.faults[FIRST] = other.url, ["redirect"]
        run(corpus, "download")
        run(in_the_wild().served(other), "download")
    assert len(other.requests) == 2
    assert not other.credentials
    assert hub.credentials == {name: f"Bearer {TOKEN}" for name, _ in hub.requests}
    assert not hub_settings.credentials(f"{hub.url}0/datasets")


def test_a_named_corpus_on_the_hub_comes_from_the_endpoint_too(hub):
    mini = in_the_wild()
    block = mini.block()
    address = corpus_of(block).sources()[0].urls[0]
    # Without its second address, which is not the hub's.
    block["downloads"]["release_in_the_wild.zip"]["url"] = address
    assert hub_settings.at_endpoint(address).startswith(f"{hub.url}/datasets/")
    name = address.removeprefix("https://huggingface.co/")
    hub.files[name] = mini.published["release_in_the_wild.zip"]
    run(block, "download")
    assert hub.requests == [(name, 0)]
