"""A bundle comes from someone else."""

import io
import json
from zipfile import ZIP_BZIP2, ZIP_DEFLATED

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from spoofbench import SpoofbenchError, load_scores
from spoofbench.runs.bundles import archive
from spoofbench.runs.bundles.description import Description
from spoofbench.store import storage
from support.bundles import forged, members, with_column, write_zip

SCORES = "results/b/scores/loud/test/clean/00000-of-00001.parquet"


@pytest.fixture
def good(joint):
    return joint / "loud.zip"


@pytest.fixture
def refused(tmp_path, command, monkeypatch):
    """The message, where nothing was left on disk."""
    monkeypatch.chdir(tmp_path)

    def refused(bundle):
        text = command("merge", bundle, "--out", tmp_path / "a" / "out", code=1)
        assert {path for path in tmp_path.rglob("*") if path.is_file()} <= {bundle}
        return text

    return refused


@pytest.mark.parametrize(
    "name", ["../../../escaped", "{tmp}/escaped", "Snakefile", "results/x.json"]
)
def test_a_file_that_the_config_does_not_call_for_is_refused(good, tmp_path, refused, name):
    bundle = forged(good, tmp_path / "x.zip", files={name.format(tmp=tmp_path): b"x"})
    assert "is no part of it" in refused(bundle)


def test_names_cannot_lead_out_of_the_folder(good, tmp_path, refused):
    def rename(description):
        description["config"]["detectors"][0]["name"] = "../../../../x"

    assert "cannot name a folder" in refused(forged(good, tmp_path / "x.zip", rename))


@pytest.mark.parametrize(
    "block",
    [{"command": "touch ran {scores}"}, {"python": "a.py:load"}, {"scores": "x"}, {"hf": "a/b"}],
)
def test_a_detector_that_could_run_is_refused(good, tmp_path, refused, block):
    def replace(description):
        description["config"]["detectors"] = [{"name": "loud", "higher_is": "bonafide", **block}]

    assert "cannot be used" in refused(forged(good, tmp_path / "x.zip", replace))


def test_settings_run_no_code_and_read_nothing_of_the_reader(good, tmp_path, command, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("MY_TOKEN", "of-the-reader")
    (tmp_path / "canary.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")

    def plant(description):
        benchmark = description["config"]["benchmarks"][0]
        benchmark["corpus"]["path"], benchmark["asv_scores"] = "${MY_TOKEN}", None
        benchmark["conditions"][2]["chain"] = [
            {"command": {"run": f"touch {tmp_path}/ran {{manifest}} {{out}}"}},
            {"audiomentations": {"name": "canary:Transform"}},
        ]
        description["config"]["detectors"][0]["provenance"]["command"] = "<img src=x onerror=y>"

    command("merge", forged(good, tmp_path / "x.zip", plant), "--out", "out")
    assert not (tmp_path / "ran").exists()
    assert "of-the-reader" not in (tmp_path / "out/bundle.json").read_text()
    assert "&lt;img src=x" in (tmp_path / "out/results/report.html").read_text()
    assert Description.read(tmp_path / "out").config.report.audio_examples == 0


def test_damage_is_named(good, tmp_path, refused):
    files, path = members(good), tmp_path / "x.zip"
    path.write_bytes(good.read_bytes()[:-200])
    assert "no whole zip file" in refused(path)
    assert "has no bundle.json" in refused(write_zip(path, {"a.txt": "a"}))
    assert f"lacks {SCORES}" in refused(
        write_zip(path, {n: files[n] for n in files if n != SCORES})
    )
    assert f"{SCORES} changed after" in refused(write_zip(path, files | {SCORES: b"x"}))
    assert f"{SCORES} is damaged" in refused(forged(good, path, files={SCORES: b"x"}))
    assert "Upgrade" in refused(forged(good, path, lambda each: each.update(format_version=2)))
    assert "does not hold what" in refused(forged(good, path, lambda each: each.update(splits={})))
    audit = {"results/b/audit.json": json.dumps({"format_version": 1}).encode()}
    assert "does not hold what" in refused(forged(good, path, files=audit))
    flipped = {"manifests/b/test/clean": with_column("label", lambda cells: cells[::-1])}
    assert "other clips than its digest" in refused(forged(good, path, tables=flipped))
    with pytest.raises(SpoofbenchError, match="changed after"):
        load_scores("b", root=write_zip(path, files | {SCORES: b"x"}))


def test_a_message_holds_no_control_characters(good, tmp_path, refused):
    text = refused(forged(good, tmp_path / "x.zip", files={"\x1b[2Jx": b""}))
    assert "\\x1b[2Jx is no part" in text


def test_the_size_limits_hold(good, tmp_path, refused, monkeypatch):
    files, path = members(good), tmp_path / "x.zip"
    swollen = files | {SCORES: bytes(30_000_000)}
    assert "100 times" in refused(write_zip(path, swollen, compression=ZIP_DEFLATED))
    assert "unusual way" in refused(write_zip(path, files, compression=ZIP_BZIP2))
    # 10 GB of text, in a few kilobytes.
    ids = pa.DictionaryArray.from_arrays([0] * 10_000, ["x" * 1_000_000])
    for column in (ids, pa.ListArray.from_arrays([0, len(ids)], ids)):
        written, table = io.BytesIO(), pa.table({"id": column})
        with pq.ParquetWriter(written, table.schema, store_schema=False) as writer:
            writer.write_table(table)
            writer.add_key_value_metadata({storage.METADATA_KEY: '{"format_version": 1}'})
        assert "decodes to more" in refused(forged(good, path, files={SCORES: written.getvalue()}))
    monkeypatch.setattr(archive, "MAX_BUNDLE_BYTES", 1000)
    assert "The limit is 1,000" in refused(write_zip(path, files))
