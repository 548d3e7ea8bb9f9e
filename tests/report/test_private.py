"""Nothing private reaches the files that people pass on, unless the config names it."""

import contextlib
import gzip
import hashlib
import shutil
import sys
from copy import deepcopy

import numpy as np
import pyarrow.parquet as pq
import pytest

from spoofbench import SpoofbenchError
from spoofbench.base.redaction import shown_command, shown_notes, shown_setting
from spoofbench.base.registry import FORMATS
from spoofbench.cli import main
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.load import parse_config
from spoofbench.config.report import Report
from spoofbench.jobs.stage import settings_of
from spoofbench.runs.changed_settings import changed_settings
from spoofbench.store import layout, storage
from support.report_pages import Page, burst, write_corpus
from support.runs import make_plan, run_in_process, run_workflow

COPY = """import csv, shutil, sys
for row in csv.DictReader(open(sys.argv[1])):
    shutil.copy(row["path"], f"{sys.argv[2]}/{row['id']}.wav")
"""
SCORE = """import csv, os, sys
with open(sys.argv[2], "w") as out:
    for row in csv.DictReader(open(sys.argv[1])):
        print(row["id"], os.path.getsize(row["path"]), file=out)
"""
PRIVATE = ("SECRET", "hidden place", "jane@example.org")


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("python score.py {manifest} --api-key SECRET", "python score.py "),
        ("KEY=SECRET '/home/j d/bin/python' /home/j/x.py SECRET", "python x.py "),
        ("curl -u SECRET.sh https://h/SECRET.py --key=SECRET.py", "curl "),
        ("# SECRET\n./run.sh SECRET", "run.sh "),
        ("KEY=$(echo SECRET x) python x.py", ""),
        ("KEY='SECRET x", ""),
        ("cat <<END\nSECRET's\nEND", "cat "),
    ],
)
def test_a_command_shows_its_program_and_a_digest(command, names):
    digest = hashlib.sha256(command.encode()).hexdigest()[:12]
    assert shown_command(command) == f"{names}(sha256:{digest})"


@pytest.mark.parametrize(
    ("value", "start"),
    [
        ("/home/SECRET/model.onnx", ".../model.onnx ("),
        ("~/SECRET/env", ".../env ("),
        ("https://host.example/SECRET/a.zip?token=SECRET", "https://host.example/... ("),
        ("docker://SECRET:SECRET/#@host.example/image", "docker://... ("),
        ("models/a.onnx", "models/a.onnx"),
    ],
)
def test_paths_and_addresses_are_cut_at_any_depth(value, start):
    shown = shown_setting("corpus", {"mirror": [value]})["mirror"][0]
    assert shown.startswith(start)
    assert "SECRET" not in shown


@pytest.mark.parametrize("block", ["arguments", "headers", "fields"])
def test_a_changed_argument_or_header_is_named_but_not_shown(block):
    def detectors(text):
        return {"d": {block: {"code": text, "more": [{"of": [text]}], "layers": 3}}}

    for before in ({}, detectors("SECRET1")):
        found = list(changed_settings(before, detectors("SECRET2")))
        assert found and all(each["a"] != each["b"] for each in found)
        assert "SECRET" not in str(found)


def test_a_note_keeps_its_words_and_loses_its_folders(tmp_path):
    (folder := tmp_path / "Jane Doe" / "clips").mkdir(parents=True)
    note = f"{folder}/a.wav is in test/clean at 16 kbit/s; see https://u:p@host.example/x?y"
    assert shown_notes([note]) == [".../a.wav is in test/clean at 16 kbit/s; see https://..."]


@pytest.mark.parametrize(
    ("blocks", "plays"),
    [
        ({}, True),
        ({"corpus": {"kind": "table", "path": "clips.csv"}}, False),
        ({"corpus": {"kind": "parquet", "repo": "my/set", "revision": "0" * 40}}, False),
        ({"corpus": {"kind": "in_the_wild"}}, False),
        ({"train_corpus": {"kind": "folder", "path": "clips"}}, False),
        (
            {"noise": {"kind": "folder", "path": "n"}, "conditions": [{"noise": {"snr_db": 0}}]},
            False,
        ),
        ({"noise": {"kind": "musan"}, "conditions": [{"noise": {"snr_db": 0}}]}, True),
    ],
)
def test_only_public_audio_plays_unasked(blocks, plays):
    benchmark = Benchmark.model_validate({"name": "b", "corpus": "asvspoof2019_la", **blocks})
    assert Report().plays(benchmark) == Report(private_audio=["other"]).plays(benchmark) == plays
    assert Report(private_audio=["b"]).plays(benchmark)
    assert not Report(private_audio=["b"], audio_examples=0).plays(benchmark)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private") / "hidden place"
    folder.mkdir()
    with contextlib.chdir(folder):
        rng = np.random.default_rng(0)
        rows = [{"audio": burst(rng), "label": label} for label in ["bonafide", "spoof"] * 3]
        corpus = write_corpus([{**row, "email": "jane@example.org"} for row in rows])
    (folder / "copy_clips.py").write_text(COPY)
    (folder / "score.py").write_text(SCORE)
    copy = f"{sys.executable} '{folder}/copy_clips.py' {{manifest}} {{out}} --key SECRET"
    score = f"{sys.executable} '{folder}/score.py' {{manifest}} {{scores}} --key SECRET"
    benchmark = {
        "name": "b",
        "corpus": {**corpus, "path": str(folder / "clips.csv")},
        "shards": 1,
        "generators": [{"name": "tts", "command": copy}],
        "prepare": "none",
        "conditions": [{"name": "enhanced", "command": {"run": copy}}],
    }
    config = {
        "benchmarks": [benchmark],
        "detectors": [{"name": "mine", "command": score, "higher_is": "spoof"}],
        "exports": [{"format": name, "conditions": "enhanced"} for name in FORMATS],
        "scoring": {"bootstrap": 0, "quality_clips": 0},
    }
    # Snakemake is slower, so it runs only the generator, the step and one export.
    run_workflow(folder, config | {"exports": config["exports"][:1]}, "export")
    with contextlib.chdir(folder):
        run_in_process(config)
    return folder, config


@pytest.fixture
def config(run, workdir, monkeypatch):
    """In a copy of the run."""
    monkeypatch.chdir(shutil.copytree(run[0], workdir / "copy"))
    return deepcopy(run[1])


def text_of(path):
    if path.suffix == ".parquet":
        return str(pq.read_table(path).to_pylist())
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).decode(errors="replace")


def test_no_result_export_or_log_holds_a_private_word(run):
    patterns = ["*.*", "tables/*", "b/*.*", "b/exports/**/*"]
    files = [path for pattern in patterns for path in (run[0] / "results").glob(pattern)]
    files += [*run[0].glob("logs/commands/**/*"), *run[0].glob("logs/b/**/*")]
    texts = {path: text_of(path) for path in files if path.is_file()}
    # Kaldi's and Lhotse's lists name the export's own audio files in full.
    own_audio = str(run[0] / "results/b/exports")
    texts = {path: text.replace(own_audio, "") for path, text in texts.items()}
    assert [(path, word) for path in texts for word in PRIVATE if word in texts[path]] == []
    assert sum(path.name == "manifest.parquet" for path in texts) == len(list(FORMATS))
    for script in ("copy_clips.py (sha256:", "score.py (sha256:"):
        assert script in texts[run[0] / layout.REPORT]
        assert any(script in text for path, text in texts.items() if path.suffix == ".log")


def test_own_speech_is_neither_embedded_nor_rendered_for_the_report(run):
    page = Page(run[0] / layout.REPORT)
    assert not {"audio", "img"} & set(page.tags)
    assert "report: {private_audio: [b]}" in page.text
    examples = run[0].glob("results/b/work/samples/test/*/examples.parquet")
    assert [pq.read_table(path).num_rows for path in examples] == [0, 0]
    assert pq.read_table(run[0] / layout.failure_audio("b")).num_rows == 0


def test_what_the_config_names_goes_out(config):
    with pytest.raises(SpoofbenchError, match=r"'report\.private_audio' names 'bb'"):
        run_in_process(config | {"report": {"private_audio": "bb"}})
    config["exports"] = [{"format": "huggingface", "conditions": "enhanced", "columns": "email"}]
    run_in_process(config | {"report": {"private_audio": "b"}})
    assert "audio" in Page(layout.REPORT).tags
    files = list(layout.export("b", "huggingface", "test", "enhanced").rglob("*.parquet"))
    assert ["jane@example.org" in text_of(path) for path in files] == [True, True]


def test_compare_says_what_changed_without_showing_it(run, config, capsys):
    config["detectors"][0]["command"] += "2"
    config["detectors"].append({**config["detectors"][0], "name": "added"})
    run_in_process(config, ["scores"])
    capsys.readouterr()
    for words in ([], ["--json"]):
        assert main(["compare", str(run[0]), ".", "--bootstrap", "0", *words]) == 0
        shown = capsys.readouterr().out
        assert "detectors.mine.command" in shown
        assert not [word for word in PRIVATE if word in shown]


def test_samples_that_differ_from_the_locks_are_in_both_summaries(config):
    run_in_process(config, ["splits"])
    warning = "test/enhanced has other samples than the lock records."
    storage.write_json(layout.lock_checked("b"), {"warnings": [warning]})
    plan = make_plan(parse_config(config))
    assert str(layout.lock_checked("b")) in plan.jobs["report"].inputs
    settings_of(plan.jobs["report"]).run()
    assert f"Warning (b): {warning}" in layout.SUMMARY.read_text()
    assert Page(layout.REPORT).text.count(warning) == 1
