import gzip
import hashlib
import random
import re
import subprocess
import sys
import threading
import time
from itertools import accumulate
from pathlib import Path
from types import SimpleNamespace

import pytest

from spoofbench.base import progress
from spoofbench.base.errors import SpoofbenchError
from spoofbench.corpora.corpus import Source
from spoofbench.corpora.download import transfer
from spoofbench.corpora.download.checksums import checksum_of, parse_checksum
from spoofbench.corpora.download.fetch import fetch
from support.server import serving

DATA = gzip.compress(random.Random(0).randbytes(2_000_000), 0)
MD5 = f"md5:{hashlib.md5(DATA).hexdigest()}"
HALF = len(DATA) // 2
TARGET, PARTIAL, REJECTED = Path("a.gz"), Path("a.gz.part"), Path("a.rejected")


@pytest.fixture
def server(workdir):
    with serving({"a": DATA, "b": DATA, "wrong": DATA[::-1]}) as server:
        yield server


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=waited.append))
    return waited


def get(server, *names, checksum=MD5):
    urls = tuple(f"{server.url}/{name}" for name in names or ["a"])
    fetch(Source("a.gz", urls, checksum), TARGET, REJECTED)
    assert TARGET.read_bytes() == DATA
    assert not PARTIAL.exists()
    return [start for _, start in server.requests]


@pytest.mark.parametrize(
    ("faults", "starts"),
    [
        ([], [0]),
        (["drop"], [0, HALF]),
        (["drop", "ignore_range"], [0, HALF]),
        (["drop", "short_range"], [0, HALF, HALF + 10]),
        (["drop", "wrong_range"], [0, HALF, 0]),
        (["drop", "redirect"], [0, HALF, HALF]),
        (["label_gzip"], [0]),
    ],
)
def test_a_download_resumes_or_restarts(server, faults, starts):
    server.faults["a"] = faults
    assert get(server) == starts


def test_drops_do_not_count_as_failures_while_bytes_arrive(server, waits):
    server.faults["a"] = ["drop"] * 10
    get(server)
    assert waits == [2] * 10


def test_a_busy_server_is_given_longer_each_time(server, waits):
    server.faults["a"] = [503, 429, 503, 500]
    get(server)
    assert waits == [2, 7, 8, 16]


def test_the_hubs_rate_limit_is_waited_out(server, waits):
    server.faults["a"] = ["rate_limit"]
    get(server)
    assert waits == [215]


@pytest.mark.parametrize(
    ("seconds_per_block", "faults", "requests"),
    [
        ([5, 5, 125, *[125] * 20], [], 2),
        ([5, 5, *[12] * 20], [], 1),
        ([125] * 20, [], 1),
        ([5, 5, 125, *[125] * 20], ["ignore_range"], 1),
    ],
    ids=["collapses", "dips", "always slow", "cannot resume"],
)
def test_a_connection_is_renewed_if_its_rate_collapses(
    server, monkeypatch, seconds_per_block, faults, requests
):
    monkeypatch.setattr(transfer, "monotonic", accumulate([0, *seconds_per_block]).__next__)
    server.faults["a"] = faults
    assert get(server) == [0, 4 * transfer.BLOCK_BYTES][:requests]


def test_a_silent_server_times_out(server, monkeypatch):
    monkeypatch.setattr(transfer, "TIMEOUT_SECONDS", (5, 0.3))
    server.faults["a"] = ["stall"]
    assert get(server)[-1] > 0


@pytest.mark.parametrize("first", ["absent", "wrong"])
def test_the_next_mirror_is_tried(server, first):
    assert get(server, first, "a") == [0, 0]


def test_a_web_page_is_refused_and_costs_no_downloaded_bytes(server):
    server.faults["a"] = ["drop", "page"]
    assert get(server, "a", "b") == [0, HALF, HALF]


def test_the_error_gives_each_address_its_reason_and_no_password(server):
    server.faults |= {"a": [503] * 6, "b": ["page"]}
    base = server.url.replace("//", "//me:secret@")
    urls = tuple(f"{base}/{name}" for name in ("a", "b", "absent", "wrong"))
    with pytest.raises(SpoofbenchError) as error:
        fetch(Source("a.gz", urls, MD5), TARGET)
    reasons = ["503 Service Unavailable, 6 times", "web page", "HTTP 404", f"not {MD5}"]
    for reason, line in zip(reasons, str(error.value).splitlines()[1:-1], strict=True):
        assert reason in line
    assert "secret" not in str(error.value)
    assert not list(Path().iterdir())


def test_a_corrected_checksum_needs_no_second_download(server):
    with pytest.raises(SpoofbenchError, match=f"have checksum {MD5}"):
        get(server, checksum="md5:" + "0" * 32)
    assert not TARGET.exists()
    assert get(server) == [0]


@pytest.mark.parametrize(
    ("file", "content", "starts"),
    [
        (TARGET, DATA, []),
        (TARGET, DATA[:-1], [0]),
        (PARTIAL, DATA, [len(DATA)]),
        (PARTIAL, b"stale", [5, 0]),
    ],
    ids=["verified", "cut off", "whole part", "stale part"],
)
def test_what_is_on_disk_is_used_only_if_it_verifies(server, file, content, starts):
    file.write_bytes(content)
    assert get(server) == starts


def test_a_killed_download_resumes(server):
    server.faults["a"] = ["stall"]
    script = (
        "from pathlib import Path; from spoofbench.corpora.download.fetch import Source, fetch;"
        f"fetch(Source('a', ('{server.url}/a',), '{MD5}'), Path('{TARGET}'))"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as process:
        while not transfer.size_of(PARTIAL) and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert not TARGET.exists()
    kept = PARTIAL.stat().st_size
    assert get(server) == [0, kept]


def test_proxy_variables_are_honoured(server, monkeypatch):
    with serving({"a": DATA}) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert get(server) == []
        assert proxy.requests == [("a", 0)]


def test_a_long_download_shows_progress(server, monkeypatch, capsys):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    get(server)
    assert "a.gz: 1 of 2 MB, at " in capsys.readouterr().err


def test_progress_is_plain_lines_and_starts_no_thread(monkeypatch, capsys):
    threads = threading.active_count()
    assert list(progress.with_progress("ab", 2, "quick")) == ["a", "b"]
    assert not capsys.readouterr().err
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    for _ in progress.with_progress("ab", 2, "{slow}"):
        assert threading.active_count() == threads
    lines = capsys.readouterr().err.split("\n")
    assert re.fullmatch(r"\{slow\}: 1 of 2, about \d\d:\d\d left", lines[1])


def test_checksums_are_understood_as_people_paste_them():
    assert parse_checksum(" " + "AB" * 16) == "md5:" + "ab" * 16
    assert parse_checksum("SHA-256: " + "0" * 64) == "sha256:" + "0" * 64
    with pytest.raises(ValueError, match="length of md5, not of sha256"):
        parse_checksum("sha256:" + "0" * 32)


def test_the_blob_hash_is_gits(tmp_path):
    (tmp_path / "f").write_bytes(b"hello world\n")
    by_git_hash_object = "gitblob:3b18e512dba79e4c8300dd08aeb37f8e728b8dad"
    assert checksum_of(tmp_path / "f", "gitblob:") == by_git_hash_object


@pytest.mark.parametrize("states_its_length", [True, False])
def test_a_download_stops_well_past_its_known_size(server, monkeypatch, states_its_length):
    if not states_its_length:
        monkeypatch.setattr(transfer, "_length", lambda response: 0)
    urls = (f"{server.url}/a",)
    with pytest.raises(SpoofbenchError, match="far more than the file's 100,000 bytes"):
        fetch(Source("a.gz", urls, MD5, 100_000), TARGET, REJECTED)
    assert not list(Path().glob("a.*"))
    assert fetch(Source("a.gz", urls, MD5, 1_500_000), TARGET, REJECTED) == MD5


@pytest.mark.parametrize("states_its_length", [True, False])
@pytest.mark.parametrize("faults", [[], ["drop"]])
def test_a_download_of_unknown_size_stops_before_the_disk_is_full(
    server, monkeypatch, states_its_length, faults
):
    def usage(_):
        return SimpleNamespace(free=disk_bytes - transfer.size_of(PARTIAL))

    monkeypatch.setattr("shutil.disk_usage", usage)
    if not states_its_length:
        monkeypatch.setattr(transfer, "_length", lambda response: 0)
    disk_bytes, server.faults["a"] = 2_000_000, faults
    with pytest.raises(SpoofbenchError, match=r"over 1,800,000 bytes, .* nearly fill the disk"):
        get(server)
    assert not TARGET.exists() and transfer.size_of(PARTIAL) <= HALF
    disk_bytes = 2_300_000
    get(server)


@pytest.mark.parametrize("free", [10**15, 0], ids=["vast", "not reported"])
def test_a_download_of_unknown_size_has_a_limit_on_any_disk(server, monkeypatch, free):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=free))
    monkeypatch.setattr(transfer, "_length", lambda response: 0)
    monkeypatch.setattr(transfer, "MAX_UNSIZED_BYTES", 1_000_000)
    with pytest.raises(SpoofbenchError, match="over 1,000,000 bytes, the limit"):
        get(server)
    assert not list(Path().iterdir())


def test_a_download_of_unknown_size_counts_what_another_one_takes_meanwhile(server, monkeypatch):
    def usage(_):
        return SimpleNamespace(free=3_000_000 - 2 * transfer.size_of(PARTIAL))

    monkeypatch.setattr("shutil.disk_usage", usage)
    monkeypatch.setattr(transfer, "BLOCKS_PER_MEASUREMENT", 2)
    with pytest.raises(SpoofbenchError, match="nearly fill the disk"):
        get(server)


def test_the_free_space_is_not_measured_for_every_block(server, monkeypatch):
    asked = []
    monkeypatch.setattr("shutil.disk_usage", lambda _: asked.append(1) or SimpleNamespace(free=0))
    get(server)
    assert len(asked) == 2


def test_the_error_does_not_show_the_secret_of_a_signed_address(server):
    with pytest.raises(SpoofbenchError, match=r"download=1&X-Amz-Signature=\.\.\.: HTTP 404"):
        get(server, "absent?download=1&X-Amz-Signature=secret")
