"""The contract that every published corpus keeps."""

import re
import subprocess
import sys

import pandas as pd
import pytest
from pydantic import ValidationError

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.registry import BANKS, SPEECH, Registry
from spoofbench.corpora.locations import LOCATION_COLUMNS, read_bytes
from spoofbench.corpora.published import Published
from spoofbench.store import layout
from support.miniatures import MINIATURES, asvspoof2019_la, asvspoof2021_df, speechfake
from support.miniatures_packing import corpus_of, listing_of, tar_of, write_files, zip_of
from support.runs import run_in_process
from support.server import serving

pytestmark = pytest.mark.usefixtures("workdir")
BY_FOLDER = {"audiomnist", "dfadd", "fake_or_real", "libritts_clones", "sonar"}
WITH_PROTOCOL = sorted(set(MINIATURES) - BY_FOLDER - set(BANKS))

EVERY_KIND = Registry("kind", {**SPEECH.built_in, **BANKS.built_in})


def test_every_adapter_has_a_miniature():
    kinds = EVERY_KIND
    assert set(MINIATURES) == {k for k in kinds if issubclass(kinds.load(k), Published)}


@pytest.mark.parametrize("kind", MINIATURES)
def test_download_archives_and_unpacked_copy_give_the_same_clips(kind, workdir):
    mini = MINIATURES[kind]()
    with serving() as server:
        blocks = [mini.on_disk(workdir / "a b$"), mini.on_disk(workdir / "other" / "place")]
        if mini.published:
            blocks.append(mini.served(server))
            blocks.append(mini.block(path=write_files(workdir / "archives", mini.published)))
        if kind in BY_FOLDER:
            blocks = [block | {"max_missing": 5000} for block in blocks]
        listings = [listing_of(block) for block in blocks]
    first = corpus_of(blocks[0])
    for block, listing in zip(blocks, listings, strict=True):
        rows = listing.clips.to_dict("records")
        assert {row["id"]: read_bytes(row) for row in rows} == mini.audio
        assert len(rows) == len(mini.rows)
        for row in rows:
            assert mini.rows[row["id"]].items() <= row.items()
            assert not row["_file"].startswith("/")
        described, reference = (
            each.clips.drop(columns=list(LOCATION_COLUMNS)) for each in (listing, listings[0])
        )
        pd.testing.assert_frame_equal(described, reference)
        assert all(dtype == "str" for dtype in described.dtypes)
        assert not described.isna().any(axis=None)
        assert listing.notes == listings[0].notes
        assert corpus_of(block).identity() == first.identity()
        assert corpus_of(block).checksums() == first.checksums()
    assert set(listings[0].clips.get("split", [])) == set(first.expected_clips())
    assert corpus_of(first.as_json()) == first


@pytest.mark.parametrize("kind", WITH_PROTOCOL)
def test_missing_audio_is_an_error_unless_allowed(kind, workdir):
    mini = MINIATURES[kind]()
    lost = sorted(mini.audio)[1]
    mini.unpacked = {name: data for name, data in mini.unpacked.items() if data != mini.audio[lost]}
    with pytest.raises(SpoofbenchError, match=f"1 of the .* no audio: {lost}.*max_missing: 1"):
        listing_of(mini.on_disk(workdir / "copy", max_missing=0))
    listing = listing_of(mini.on_disk(workdir / "copy", max_missing=1))
    assert set(listing.clips["id"]) == set(mini.audio) - {lost}
    assert any(f"left out: {lost}." in note for note in listing.notes)


def test_settings_import_nothing_heavy_and_touch_no_disk(workdir):
    script = f"""
import sys
from spoofbench.config.corpora import BANKS, SPEECH, parse_corpus
for kind in {list(MINIATURES)}:
    corpus = parse_corpus(dict(kind=kind, path="absent"), BANKS if kind in BANKS else SPEECH)
    assert corpus.sources()
    corpus.expected_clips()
print(sorted({{"pandas", "pyarrow", "requests", "av", "libarchive"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
    assert not list(workdir.iterdir())


def test_extras_are_counted_and_clutter_is_not(workdir):
    mini = asvspoof2019_la()
    mini.unpacked["LA/ASVspoof2019_LA_dev/flac/._LA_D_1000000.flac"] = b"resource fork"
    notes = listing_of(mini.on_disk(workdir / "copy")).notes
    assert any("1 audio files, such as LA_D_A1000000, are in no" in note for note in notes)


def test_counts_are_compared_unless_the_config_describes_a_miniature(workdir):
    block = asvspoof2019_la().on_disk(workdir / "copy", splits="train")
    assert not any("Warning" in note for note in listing_of(block).notes)
    (note,) = listing_of(block | {"downloads": {}}).notes
    assert "train bonafide 4 (published: 2,580), train spoof 8 (published: 22,800)." in note


def test_the_real_eval_protocol_has_the_published_counts(workdir, real_data):
    protocol = real_data / "scores/asvspoof2019_la/ASVspoof2019.LA.cm.eval.trl.txt"
    rows = protocol.read_bytes().splitlines(keepends=True)
    one_clip = f"ASVspoof2019_LA_eval/flac/{rows[0].split()[1].decode()}.flac"
    block = {"kind": "asvspoof2019_la", "path": "LA", "splits": "test", "max_missing": len(rows)}
    for kept, warned in ((rows, False), (rows[:-1], True)):
        write_files(workdir / "LA", {protocol.name: b"".join(kept), one_clip: b""})
        assert any("Warning" in note for note in listing_of(block).notes) == warned


def test_path_may_be_the_top_folder_a_link_or_the_archive_itself(workdir):
    mini = asvspoof2019_la()
    write_files(workdir / "data", mini.unpacked)
    (workdir / "data/LA/loop").symlink_to(workdir / "data")
    (workdir / "linked").symlink_to(workdir / "data/LA")
    (workdir / "renamed.zip").write_bytes(mini.published["LA.zip"])
    write_files(workdir / "wget", {"2019/LA.zip?sequence=3": mini.published["LA.zip"]})
    for path in ("data/LA", "linked", "renamed.zip", "wget"):
        assert set(listing_of(mini.block(path=path)).clips["id"]) == set(mini.audio)


def test_a_link_gives_a_renamed_folder_its_published_name(workdir):
    mini = asvspoof2019_la()
    block = mini.on_disk(workdir / "data")
    (workdir / "data/LA/ASVspoof2019_LA_dev").rename("data/Dev")
    (workdir / "data/LA/ASVspoof2019_LA_dev").symlink_to("../Dev")
    (workdir / "data/again").symlink_to("LA")
    assert set(listing_of(block).clips["id"]) == set(mini.audio)


def test_two_copies_under_one_path_are_refused(workdir):
    mini = asvspoof2019_la()
    mini.on_disk(workdir / "data/plain")
    mini.on_disk(workdir / "data/trimmed")
    with pytest.raises(SpoofbenchError, match=r"more than one .*data/plain.*data/trimmed"):
        listing_of(mini.block(path="data"))


def test_two_archives_that_no_checksum_tells_apart_are_refused(workdir):
    for release in ("release1", "release2"):
        write_files(workdir / "data" / release, {"label.zip": zip_of({})})
    with pytest.raises(SpoofbenchError, match=r"more than one label.zip.*release1.*release2"):
        listing_of({"kind": "codecfake", "path": "data"})


def test_a_wrong_path_or_archive_is_named(workdir):
    mini = asvspoof2019_la()
    with pytest.raises(SpoofbenchError, match="the path data does not exist"):
        listing_of(mini.block(path="data"))
    write_files(workdir / "data", {"LA.zip": mini.published["LA.zip"][:-100]})
    with pytest.raises(SpoofbenchError, match=r"data/LA.zip has checksum md5:\w+, not md5:"):
        listing_of(mini.block(path="data"))


def test_what_a_copy_lacks_is_downloaded_only_on_request(workdir):
    mini = asvspoof2021_df()
    write_files(workdir / "copy", {n: d for n, d in mini.unpacked.items() if "keys" not in n})
    with serving() as server:
        with pytest.raises(SpoofbenchError, match=r"neither DF-keys-full.*download_missing"):
            listing_of(mini.served(server, path="copy"))
        assert not server.requests
        listing = listing_of(mini.served(server, path="copy", download_missing=True))
        assert server.requests == [("DF-keys-full.tar.gz", 0)]
    assert set(listing.clips["id"]) == set(mini.audio)


@pytest.mark.parametrize(
    ("kind", "lost", "fetched"),
    [
        ("asvspoof2021_df", "DF_E_20000(0[6-9]|[12])", r"part0[123]"),
        ("asvspoof2021_df", "DF_E_2000012", "part02"),
        ("asvspoof2019_la", "_eval/flac", "LA.zip"),
        ("asvspoof2019_la", "cm.dev", "LA.zip"),
        ("asvspoof5", "D_0000000001", "flac_D"),
        ("asvspoof5", "dev.track_1", "protocols"),
        ("speechfake", "Real/(LibriTTS|Aishell3)/", "LibriTTS|Aishell3"),
        ("speechfake", "BD/OpenVoice", "^BD"),
        ("codecfake", "C2/F", "^C2"),
        ("librispeech", "60-198-0001.flac", "dev-clean-2"),
        ("had", "HAD_test_00000001", "HAD.zip"),
        ("had", "^$", "^$"),
    ],
)
def test_download_missing_fetches_the_archives_that_a_copy_has_only_in_part(
    kind, lost, fetched, workdir
):
    mini = MINIATURES[kind]()
    kept = {name: data for name, data in mini.unpacked.items() if not re.search(lost, name)}
    with serving() as server:
        block = mini.served(server, path=write_files(workdir / "copy", kept), download_missing=True)
        rows = listing_of(block).clips.to_dict("records")
    assert {row["id"]: read_bytes(row) for row in rows} == mini.audio
    wanted = [name for name in mini.published if re.search(fetched, name)]
    assert sorted(name for name, _ in server.requests) == sorted(wanted)


def test_download_missing_counts_when_it_is_set_later_and_for_a_second_benchmark(workdir):
    mini = asvspoof2019_la()
    write_files(workdir / "copy", {n: d for n, d in mini.unpacked.items() if "_train/" not in n})
    with serving() as server:
        first = {"name": "a", "corpus": mini.served(server, path="copy", splits="test")}
        run_in_process({"benchmarks": [first]}, ["download"])
        assert not server.requests
        corpus = first["corpus"] | {"splits": "train", "download_missing": True}
        run_in_process({"benchmarks": [first, {"name": "b", "corpus": corpus}]}, ["download"])
    assert server.requests == [("LA.zip", 0)]


def test_a_checksum_that_is_pinned_later_costs_no_second_download():
    mini = MINIATURES["add2022_track3"]()
    with serving() as server:
        listing_of(mini.served(server, downloads={}))
        server.requests.clear()
        assert len(listing_of(mini.served(server)).clips) == len(mini.rows)
    assert not server.requests


@pytest.mark.parametrize(
    ("kind", "settings", "names"),
    [
        ("asvspoof5", {"splits": "dev"}, "ASVspoof5_protocols flac_D_aa flac_D_ab flac_D_ac"),
        (
            "partialspoof",
            {"splits": "test"},
            "database_eval database_protocols database_segment_labels_v1",
        ),
        ("librispeech", {"splits": "test"}, "dev-clean-2"),
        ("librispeech", {"parts": {"dev": "test-other"}}, "test-other"),
        ("speechfake", {"parts": ["MD", "Aishell"]}, "metadata MD MD MD Aishell"),
    ],
)
def test_only_needed_archives_are_sources(kind, settings, names):
    sources = corpus_of({"kind": kind, **settings}).sources()
    assert [source.name.split(".")[0] for source in sources] == names.split()


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        ("had", {"downloads": {"had.zip": {}}}, "no file 'had.zip'.*HAD.zip"),
        ("had", {"downloads": {"HAD.zip": {"checksum": "md5:12"}}}, "is no checksum"),
        ("had", {"mirror": "/data/had"}, "set 'path'"),
        ("asvspoof2021_df", {"splits": "train"}, "no train split"),
        ("add2023", {}, "zenodo.org/records/12176530"),
        ("ms_snsd", {"downloads": {"MS-SNSD": {"checksum": "0" * 32}}}, "Set 'commit'"),
        ("librispeech", {"parts": {"dev": "dev-clean", "test": "dev-clean-2"}}, "used twice"),
        ("librispeech", {"parts": {"test": "test_clean"}}, "Did you mean 'test-clean'"),
        ("speechfake", {"parts": "BD-UT"}, "no part 'BD-UT'"),
    ],
)
def test_wrong_settings_are_explained(kind, settings, message):
    with pytest.raises(ValidationError, match=message):
        corpus_of({"kind": kind, **settings})


def test_a_download_and_an_unpacked_copy_give_one_lock(workdir, monkeypatch):
    mini, locks = asvspoof2021_df(), []
    with serving() as server:
        for place, corpus in {"a": mini.served(server), "b": mini.on_disk(workdir / "c")}.items():
            (workdir / place).mkdir()
            monkeypatch.chdir(workdir / place)
            config = {"benchmarks": [{"name": "df", "corpus": corpus, "shards": 1}]}
            run_in_process(config, ["splits"])
            locks.append(layout.lock("df").read_text())
    assert locks[0] == locks[1]
    assert corpus_of(corpus).checksums()["DF-keys-full.tar.gz"] in locks[0]


def test_a_packed_archive_may_be_deleted(workdir):
    with serving() as server:
        benchmark = {"name": "df", "corpus": asvspoof2021_df().served(server), "shards": 1}
        run_in_process({"benchmarks": [benchmark]}, ["splits"])
        for archive in list(workdir.glob("resources/*/*/*.tar.gz")):
            archive.unlink()
        ran = run_in_process({"benchmarks": [benchmark | {"shards": 2}]}, ["splits"])
    assert any(job.startswith("ingest") for job in ran)
    assert len(server.requests) == 5


@pytest.mark.parametrize(
    ("kind", "archive"),
    [
        ("asvspoof2021_df", "DF-keys-full.tar.gz"),
        ("asvspoof2021_la", "LA-keys-full.tar.gz"),
        ("asvspoof5", "ASVspoof5_protocols.tar.gz"),
        ("partialspoof", "database_segment_labels_v1.2.tar.gz"),
        ("speechfake", "metadata.zip"),
    ],
)
def test_a_bad_protocol_stops_the_run_before_any_audio_is_fetched(kind, archive):
    mini = MINIATURES[kind]()
    texts = {name: b"one two\n" for name in mini.unpacked if not name.endswith(("wav", "flac"))}
    mini.published[archive] = (zip_of if archive.endswith("zip") else tar_of)(texts)
    if kind == "partialspoof":
        labels = {name: data for name, data in texts.items() if name.endswith("npy")}
        mini.published[archive] = tar_of(labels)
    with serving() as server, pytest.raises(SpoofbenchError, match=r"fields|header|frame labels"):
        run_in_process({"benchmarks": [{"name": "b", "corpus": mini.served(server)}]}, ["download"])
    assert {name for name, _ in server.requests} <= {archive, "database_protocols.tar.gz"}


def test_a_part_that_the_protocol_needs_is_named_before_the_others_are_fetched():
    with serving() as server, pytest.raises(SpoofbenchError, match="in LibriTTS, which 'parts'"):
        corpus = speechfake().served(server, parts=["BD", "VCTK-Corpus", "Aishell", "Aishell3"])
        run_in_process({"benchmarks": [{"name": "b", "corpus": corpus}]}, ["download"])
    assert server.requests == [("metadata.zip", 0)]
