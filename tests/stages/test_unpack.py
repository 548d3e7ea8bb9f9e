import os
import random
import shutil
import subprocess
import sys
import tarfile
import tracemalloc
import zipfile
from functools import partial
from pathlib import Path

import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.corpora.archives import member_index as index
from spoofbench.corpora.locations import read_bytes
from spoofbench.stages.unpack import Unpack
from spoofbench.store import layout, storage
from support.miniatures import asvspoof2021_df
from support.miniatures_packing import (
    Miniature,
    corpus_of,
    download_settings,
    listing_of,
    split_zip_of,
    tar_of,
    write_files,
    zip_of,
)
from support.server import serving

pytestmark = pytest.mark.usefixtures("workdir")
FILES = {
    "a/one.wav": random.Random(1).randbytes(70_000),
    f"a/{'long' * 40}/zwei é.wav": random.Random(2).randbytes(71_680),
    "empty.txt": b"",
}
PACKERS = {
    "tar": partial(tar_of, mode="w"),
    "tar.gz": tar_of,
    "zip": zip_of,
    "stored zip": partial(zip_of, method=zipfile.ZIP_STORED),
    "nested zip": lambda members: zip_of({"inner.zip": zip_of(members)}),
}


def verified(block, files):
    """Put the files at a corpus's path, and give a function that unpacks the last."""
    corpus = corpus_of(block | {"path": write_files(Path("copy"), files)})
    for name in files:
        download_settings(corpus, name).run()

    def members():
        Unpack(**dict(download_settings(corpus, name))).run()
        table = storage.read_table(layout.members(corpus.resource(corpus.source(name))))
        return {row["name"]: row for row in table.to_pylist()}

    return members


def archive(data):
    """With its checksum set, as if the publisher had served these very bytes."""
    return verified(Miniature("had", {"HAD.zip": data}).block(), {"HAD.zip": data})


def split_archive(parts):
    """MD has no published checksums."""
    return verified({"kind": "speechfake"}, parts)


def contents(members):
    return {name: read_bytes(row) for name, row in members().items()}


@pytest.mark.parametrize("form", PACKERS)
def test_members_are_read_back_and_only_streams_are_packed(form):
    assert contents(archive(PACKERS[form](FILES))) == FILES
    assert len(list(Path().rglob("*.pack"))) == (form in ("tar.gz", "nested zip"))


def test_a_split_zip_is_read_back():
    assert contents(split_archive(split_zip_of("MD", FILES, 3))) == FILES


@pytest.mark.skipif(not shutil.which("zip"), reason="needs Info-ZIP")
@pytest.mark.parametrize("options", [[], ["-fz"], ["-0"]])
def test_info_zips_own_split_zips_are_read(options, workdir):
    write_files(workdir / "files", FILES)
    subprocess.run(["zip", "-qr", *options, "-s", "64k", "../MD.zip", "."], cwd="files", check=True)
    parts = {name: Path(name).read_bytes() for name in ("MD.z01", "MD.z02", "MD.zip")}
    assert contents(split_archive(parts)) == FILES


@pytest.mark.parametrize("form", PACKERS)
@pytest.mark.parametrize("kept", [0, 3, 70_656, 70_700, 100_000])
def test_a_truncated_archive_is_named(form, kept):
    with pytest.raises(SpoofbenchError, match=r"copy/HAD\.zip is cut off"):
        archive(PACKERS[form](FILES)[:kept])()
    assert [path.suffix for path in Path("resources/had").iterdir()] == [".json"]


def flip(data, position):
    return data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :]


@pytest.mark.parametrize("form", ["tar.gz", "zip", "stored zip"])
def test_without_a_checksum_the_crcs_find_a_flipped_bit(form):
    files = {"DF-keys-stage-1.tar.gz": flip(PACKERS[form](FILES), 30_000)}
    with pytest.raises(SpoofbenchError, match="CRC"):
        verified({"kind": "asvspoof2021_df", "keys": "stage1"}, files)()


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("part", ["MD.z01", "MD.z02", "MD.zip"])
@pytest.mark.parametrize("damage", [lambda data: flip(data, 9_000), lambda data: data[:-1_000]])
def test_a_damaged_part_of_a_split_zip_is_noticed(part, damage, method):
    parts = split_zip_of("MD", FILES, 3, method)
    with pytest.raises(SpoofbenchError, match=r"MD\.zip is cut off, damaged"):
        split_archive(parts | {part: damage(parts[part])})()


def test_a_garbled_header_is_named():
    whole = bytearray(zip_of(FILES))
    version_needed = whole.index(b"PK\x01\x02") + 6
    whole[version_needed] = 200
    with pytest.raises(SpoofbenchError, match=r"HAD\.zip is cut off, damaged"):
        archive(bytes(whole))()
    parts = split_zip_of("MD", FILES, 3)
    garbled = {name: data.replace("i é".encode(), b"i \xc3)") for name, data in parts.items()}
    with pytest.raises(SpoofbenchError, match=r"MD\.zip is cut off, damaged.*name"):
        split_archive(garbled)()


def test_an_archive_cut_after_it_was_verified_is_named():
    members = archive(zip_of(FILES))
    os.truncate("copy/HAD.zip", 100)
    with pytest.raises(SpoofbenchError, match=r"gone or cut off.*Delete resources/had/"):
        members()


def test_a_deleted_pack_is_named():
    with serving() as server:
        block = asvspoof2021_df().served(server)
        listing_of(block)
    corpus = corpus_of(block)
    next(Path("resources").rglob("*part01*.pack")).unlink()
    with pytest.raises(SpoofbenchError, match=r"part01.*\.pack is gone"):
        corpus.list_clips([layout.members(corpus.resource(each)) for each in corpus.sources()])


@pytest.mark.parametrize("form", [*PACKERS, "split zip"])
def test_names_that_lead_outside_are_ignored(form, workdir, capsys):
    files = FILES | {"../x.wav": b"x", f"{workdir}/x.wav": b"x", "a/._one.wav": b"x"}
    split = form == "split zip"
    members = (
        split_archive(split_zip_of("MD", files, 3)) if split else archive(PACKERS[form](files))
    )
    assert contents(members) == FILES
    assert not list(workdir.rglob("*.wav"))
    assert not (workdir.parent / "x.wav").exists()
    assert "ignored 2 members" in capsys.readouterr().err


@pytest.mark.parametrize("form", ["tar", "tar.gz"])
def test_links_are_never_followed_out_of_the_archive(form, workdir, monkeypatch):
    monkeypatch.setattr(index, "BATCH_ROWS", 2)
    (workdir / "private").write_text("private")
    links = {
        "soft.wav": (tarfile.SYMTYPE, str(workdir / "private")),
        "hard.wav": (tarfile.LNKTYPE, str(workdir / "private")),
        "same.wav": (tarfile.LNKTYPE, "a/one.wav"),
    }
    found = contents(archive(PACKERS[form](FILES | links)))
    assert found == FILES | {"same.wav": FILES["a/one.wav"]}


@pytest.mark.parametrize("form", ["tar.gz", "zip", "nested zip", "split zip"])
def test_expansion_past_the_limit_is_refused(form):
    bomb = {"zeros.wav": bytes(20_000_000)}
    split = form == "split zip"
    members = split_archive(split_zip_of("MD", bomb, 3)) if split else archive(PACKERS[form](bomb))
    with pytest.raises(SpoofbenchError, match="limit of 100 times"):
        members()
    assert not list(Path().rglob("*.pack*"))


def test_a_zip_in_another_method_is_refused():
    with pytest.raises(SpoofbenchError, match="other means than deflate"):
        archive(zip_of(FILES, zipfile.ZIP_BZIP2))()


@pytest.mark.parametrize("form", ["tar.gz", "nested zip"])
def test_a_large_member_is_streamed(form):
    members = archive(PACKERS[form]({"large.wav": random.Random(0).randbytes(16_000_000)}))
    tracemalloc.start()
    try:
        assert list(members()) == ["large.wav"]
        assert tracemalloc.get_traced_memory()[1] < 8_000_000
    finally:
        tracemalloc.stop()


def test_a_missing_libarchive_is_explained_before_any_download():
    with serving() as server:
        block = {"kind": "speechfake", "mirror": server.url}
        script = (
            "from spoofbench.stages.download import Download\n"
            f"Download(resource='r', corpus={block}, bank=False, source='BD.z01').run()"
        )
        environment = os.environ | {"LIBARCHIVE": "/absent/libarchive.so"}
        done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert b"apt install libarchive13" in done.stderr
    assert b"7z x BD.zip" in done.stderr
    assert not server.requests
