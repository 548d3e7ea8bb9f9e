"""Damage in the middle of a file, where no seal looks."""

import hashlib
from pathlib import Path

import numpy as np
import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.cli import main
from spoofbench.report import page
from spoofbench.report.blocks import Plot, Section, Table
from spoofbench.store import layout, storage
from spoofbench.store.bank import Bank
from spoofbench.store.contents import REMEMBERED_BYTES, report_files, seal_of, sha256_of
from spoofbench.store.pcm_store import BLOCK_SAMPLES, RUNNING_CRCS, running_crcs, write_store
from spoofbench.store.planned import LATEST, PLANS
from spoofbench.store.verification import check_store
from support.clips import make_corpus, manifest, small_config, voice
from support.runs import run_in_process, run_workflow

SHARD = "00000-of-00001"


def overwrite(path, start, count):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(b"\x7f" * count)


@pytest.mark.parametrize("has_crcs", [True, False])
def test_any_part_of_a_bank_is_right_or_refused(workdir, has_crcs):
    table, samples = Path("bank.parquet"), voice(0, 1.1)
    crcs = {RUNNING_CRCS: running_crcs(samples)} if has_crcs else {}
    write_store(table, [({"id": name, **crcs}, samples) for name in "ab"])
    bank, size = Bank(table, "test"), len(samples)
    for offset, count in [(0, 1), (0, size), (BLOCK_SAMPLES,) * 2, (4095, 2), (size - 9, 9)]:
        assert np.array_equal(bank.read(bank.rows[1], offset, count), samples[offset:][:count])
    overwrite(layout.samples_file(table), 2 * (size + 9000), 2)
    for reader in (bank, Bank(table, "test")):
        with pytest.raises(SpoofbenchError, match=r"bank\.pcm is damaged at 'b'"):
            reader.read(reader.rows[1], 8990, 20)


def test_a_damaged_bank_stops_the_first_run_and_clearing_cures_it(workdir, monkeypatch):
    make_corpus(workdir, 4)
    config, bank = small_config(), layout.bank("b", "noise")
    run_in_process(config, [str(bank)])
    overwrite(layout.samples_file(bank), 0, 220_000)
    with pytest.raises(SpoofbenchError, match=r"noise\.pcm is damaged"):
        run_in_process(config, ["splits"])
    assert main(["verify", "--clear", "--cores", "1"]) == 1
    run_in_process(config, ["splits"])
    assert main(["verify", "--cores", "1"]) == 0
    make_corpus(workdir / "sound", 4)
    monkeypatch.chdir("sound")
    run_in_process(config, ["splits"])
    assert manifest("snr_10db").pcm_sha256.equals(manifest("snr_10db", root=workdir).pcm_sha256)


@pytest.mark.parametrize("is_old", [True, False])
def test_clearing_a_bank_that_was_read_unchecked_has_it_mixed_again(workdir, is_old):
    make_corpus(workdir, 4)
    run_in_process(small_config(), ["splits"])
    if is_old:
        bank = layout.bank("b", "noise")
        table = storage.read_table(bank).drop_columns(RUNNING_CRCS)
        storage.write_table(bank, table, storage.read_about(bank))
    overwrite(layout.samples_file(layout.bank("b", "noise")), 1000, 2)
    assert main(["verify", "--clear", "--cores", "1"]) == 1
    rendered = [job for job in run_in_process(small_config(), ["splits"]) if "render" in job]
    assert rendered == ([f"render/b/test/snr_10db/{SHARD}"] if is_old else [])


def test_shards_without_a_manifest_are_checked_and_cured(workdir):
    make_corpus(workdir, 4)
    config = small_config(features=["logmel"])
    paths = [
        layout.audio("b", "test", "clean", SHARD),
        layout.features("b", "logmel", "test", "clean", SHARD),
    ]
    run_in_process(config, map(str, paths))
    whole = [path.read_bytes() for path in paths]
    for path in paths:
        storage.check_whole(path)
        overwrite(path, path.stat().st_size // 3, 100)
        with pytest.raises(SpoofbenchError, match="is damaged"):
            storage.check_whole(path)
    assert main(["verify", "--clear", "--cores", "1"]) == 1
    run_in_process(config, map(str, paths))
    assert [path.read_bytes() for path in paths] == whole


def test_the_reports_seal_covers_its_own_tables_and_figures(workdir):
    figure = Plot(["plot"], "P", lambda canvas: canvas.add_subplot(), (2, 2))
    page.write_page("T", [Section("S", [Table(["t"], "T", ["a"], [["x"]]), figure])], {}, True)
    seals = [seal_of(layout.REPORT)]
    Path("results/tables/mine.tex").touch()
    assert seal_of(workdir / layout.REPORT) == seals[0]
    Path("results/tables/s-t.tex").write_text("edited")
    seals.append(seal_of(layout.REPORT))
    Path("results/figures/s-plot.pdf").unlink()
    assert len({*seals, seal_of(layout.REPORT)}) == 3


def test_a_run_restores_edited_and_deleted_tables(workdir):
    make_corpus(workdir, 4)
    config = small_config(conditions=["clean"]) | {"report": {"audio_examples": 0}}
    run_in_process(config)
    written = {path: path.read_bytes() for path in report_files()}
    next(path for path in written if path.suffix == ".tex").write_text("edited")
    next(path for path in written if path.suffix == ".csv").unlink()
    assert run_workflow(workdir, config).jobs == ["report"]
    assert {path: path.read_bytes() for path in written} == written
    assert run_in_process(config) == []


def test_a_damaged_plan_is_named_and_a_run_writes_it_again(workdir, capsys):
    make_corpus(workdir, 4)
    run_in_process(small_config(), ["splits"])
    plan = PLANS / (LATEST / "b").read_text()
    plan.write_bytes(plan.read_bytes()[:100])
    assert main(["verify", "--cores", "1"]) == 1
    assert f"{plan} is damaged" in capsys.readouterr().err
    plan.unlink()
    assert run_in_process(small_config(), ["splits"]) == [] and plan.exists()
    assert main(["verify", "--cores", "1"]) == 0


def test_verify_judges_figures_by_the_last_config(workdir, capsys):
    make_corpus(workdir, 2)
    for name in ("old", "new"):
        config = small_config(name=name, conditions=["clean"], noise=None)
        run_in_process(config | {"report": {"audio_examples": 0, "figures": False}})
    layout.failures("new").write_text("of a detector that the config no longer has")
    assert main(["verify", "--cores", "1"]) == 0
    notes = capsys.readouterr().out.splitlines()[:-1]
    assert notes == ["results/new/failures.csv is left from an earlier config."]


def test_a_lock_that_names_no_release_is_refused_in_a_sentence(workdir):
    make_corpus(workdir, 4)
    run_in_process(small_config(), ["splits"])
    lock = layout.lock("b")
    lock.write_text(lock.read_text().replace('"checked_by"', '"other"'))
    with pytest.raises(SpoofbenchError, match="not a whole lock: 'checked_by' is missing"):
        run_in_process(small_config(), ["splits"])


def test_a_large_file_is_hashed_also_where_its_digest_cannot_be_remembered(workdir):
    Path("model").write_bytes(content := bytes(REMEMBERED_BYTES + 1))
    # This stands for a read-only folder, in which root could still write.
    layout.REMEMBERED_DIGESTS.parent.touch()
    assert sha256_of(Path("model")) == hashlib.sha256(content).hexdigest()


def test_a_digest_is_remembered_only_in_the_folder_of_a_run(workdir):
    Path("model").write_bytes(bytes(REMEMBERED_BYTES + 1))
    digest = sha256_of(Path("model"))
    assert list(Path().iterdir()) == [Path("model")]
    layout.REMEMBERED_DIGESTS.parent.mkdir()
    sha256_of(Path("model"))
    assert [each.read_text() for each in layout.REMEMBERED_DIGESTS.iterdir()] == [digest]


def test_a_store_without_clips_is_not_damaged(workdir):
    write_store(table := Path("empty.parquet"), [])
    assert not check_store(table).problems
