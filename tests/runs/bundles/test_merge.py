import io
import json
import os
import shutil
from contextlib import chdir
from dataclasses import replace

import pandas as pd
import pyarrow.parquet as pq
import pytest

from spoofbench import load_scores
from spoofbench.base.errors import SpoofbenchError
from spoofbench.runs.bundles.description import Description
from spoofbench.runs.bundles.joint_config import Opened, joint_description
from spoofbench.store import layout
from support.bundles import forged, members, with_column
from support.runs import run_in_process

OTHER_RESULTS = ("b/audit.json", "b/work/metric_notes.json", "leaderboard.csv", "summary.txt")


def figures_in(folder):
    """Every file of figures, so that one which a merge leaves out is noticed."""
    results = folder / layout.RESULTS
    paths = [path for pattern in ("*.*", "b/*.*", "tables/*") for path in results.glob(pattern)]
    paths.append(folder / layout.metric_notes("b"))
    # The page plays no audio, and the table of detectors has no digest of a folder's name.
    unequal = (".state", "report.html", "provenance-detectors.")
    return {
        str(path.relative_to(results)): path.read_text()
        for path in paths
        if not path.name.startswith(unequal)
    }


def test_merged_bundles_give_the_files_of_a_joint_run(joint, merged):
    expected = figures_in(joint)
    assert {"b/metrics.csv", "leaderboard_pairs.csv", "cost.csv", "b/audit.json"} <= set(expected)
    assert figures_in(merged) == expected
    assert "loud" in expected["cost.csv"]
    assert (merged / layout.lock("b")).read_text() == (joint / layout.lock("b")).read_text()
    page = (merged / layout.REPORT).read_text()
    assert "loudness.py" in page
    assert "&lt;script&gt;alert" in page
    assert "<script>alert" not in page


def test_a_bundle_holds_nothing_private_and_names_its_speaker_columns(joint):
    files = members(joint / "all.zip")
    texts = []
    for name, content in files.items():
        if name.endswith(".parquet"):
            table = pq.read_table(io.BytesIO(content))
            texts += [str(table.to_pydict()), str(table.schema.metadata)]
            assert "binary" not in map(str, table.schema.types)
        else:
            texts.append(str(json.loads(content)))
    for private in ("SECRET", "hidden_place", "jane@", "'/"):
        assert not [text[:200] for text in texts if private in text]
    description = json.loads(files["bundle.json"])
    assert description["format_version"] == 1
    assert description["speaker_columns"] == {"b": ["speaker", "language", "gender"]}


def test_further_columns_travel_on_request_unless_they_hold_paths(joint, tmp_path, command):
    words = "bundle", tmp_path / "a.zip", "--directory", joint, "--column"
    assert "b: speaker, language, gender, email" in command(*words, "email")
    assert set(load_scores("b", root=tmp_path / "a.zip")["email"]) == {"jane@example.org"}
    assert "'note' of manifests/b/dev/clean.parquet holds absolute" in command(
        *words, "note", code=1
    )


def test_the_same_results_give_the_same_bytes_in_any_folder(joint, coauthor, tmp_path, command):
    command("bundle", tmp_path / "a.zip", "--directory", joint, "--detector", "given")
    assert (tmp_path / "a.zip").read_bytes() == (coauthor / "given.zip").read_bytes()


def test_scores_are_read_and_compared_from_a_bundle(joint, merged, command):
    expected = load_scores("b", root=joint).drop(columns=["email", "note"])
    for root in (joint / "all.zip", merged):
        pd.testing.assert_frame_equal(load_scores("b", root=root), expected)
    words = "--json", "--rule-out", 1
    result = json.loads(command("compare", joint, joint / "all.zip", *words).splitlines()[0])
    assert (result["settings"], result["could_miss"]) == ([], 0)
    assert [each["verdict"] for each in result["figures"]] == ["same"] * 6


def test_a_condition_that_one_bundle_lacks_is_shown_as_such(joint, coauthor, tmp_path, command):
    command("bundle", tmp_path / "a.zip", "--directory", coauthor, "--condition", "quiet")
    text = command("merge", tmp_path / "a.zip", joint / "loud.zip", "--out", tmp_path)
    sentence = "Only some bundles have white_snr_10db. a.zip does not"
    assert sentence in text
    assert sentence in (tmp_path / layout.REPORT).read_text()
    query = "metric == 'eer' and slice == 'all' and versus.isna() and split == 'test'"
    found, whole = (
        pd.read_csv(each / layout.metrics("b")).query(query).set_index(["detector", "condition"])
        for each in (tmp_path, joint)
    )
    assert found["value"].to_dict() == whole["value"].drop(("given", "white_snr_10db")).to_dict()


def setting(*path_and_value):
    *path, key, value = path_and_value

    def change(block):
        for step in path:
            block = block[step]
        block[key] = value

    return {"describe": change}


def first_cell(part, column, value):
    return {"tables": {part: with_column(column, lambda cells: [value, *cells[1:]])}}


MANIFEST, SCORES = "manifests/b/test/quiet", "loud/test/quiet"
BENCHMARK, DETECTOR = ("config", "benchmarks", 0), ("config", "detectors", 0)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (setting("config", "seed", 7), "seed is 2025 in the first and 7 in the second"),
        (setting("config", "scoring", "bootstrap", 50), "scoring.bootstrap is 40"),
        (setting(*BENCHMARK, "limit", 9), "benchmark 'b': limit is (none)"),
        (
            setting(*BENCHMARK, "conditions", 2, "chain", [{"gain": {"gain_db": -3}}]),
            "gain_db is -6",
        ),
        (first_cell(MANIFEST, "pcm_sha256", "0"), "b/test/quiet: 1 clips have other samples"),
        (first_cell(MANIFEST, "label", "spoof"), "1 clips have another label: c024"),
        (first_cell(MANIFEST, "gender", "x"), "1 clips have another 'gender': c024"),
        (setting(*DETECTOR, "higher_is", "spoof"), "two detectors named 'loud': higher_is is"),
        (setting(*DETECTOR, "provenance", "command", "x"), "named 'loud': command is"),
        (setting("detector_files", "loud", ".../loudness.py", "0"), "loudness.py is"),
        (first_cell(SCORES, "score", 0.0), "'loud', in b/test/quiet: 1 clips differ"),
    ],
)
def test_bundles_that_disagree_are_refused(joint, tmp_path, command, change, named):
    other = forged(joint / "loud.zip", tmp_path / "other.zip", **change)
    assert named in command("merge", joint / "all.zip", other, "--out", tmp_path / "out", code=1)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("attack", "is_old"), [("griffin_lim+lpc", True), ("other", False)])
def test_a_bundle_that_names_cropped_attacks_is_said_to_be_old(workdir, command, attack, is_old):
    benchmark = {
        "name": "b",
        "corpus": {"kind": "synthetic", "train_speakers": 0, "dev_speakers": 0, "test_speakers": 2},
        "vocoders": ["griffin_lim", "lpc"],
        "classes": {"cloned": ["griffin_lim"], "generated": ["lpc"]},
        "hybrids": {"per_clip": 1, "patterns": ["cloned+generated"]},
        "limit": 4,
        "conditions": [{"name": "cut", "chain": [{"first": {"seconds": 0.3}}]}],
    }
    run_in_process({"benchmarks": [benchmark]})
    command("bundle", "new.zip")
    named = with_column(
        "attack", lambda cells: [attack if c == "griffin_lim" else c for c in cells]
    )
    forged("new.zip", "old.zip", tables={"manifests/b/test/cut": named})
    for bundles in (("old.zip", "new.zip"), ("new.zip", "old.zip")):
        text = command("merge", *bundles, "--out", "out", code=1)
        assert ("old.zip is from an earlier" in text, "one table" in text) == (is_old, not is_old)
    command("merge", "old.zip", "--out", "out")


def test_a_row_that_a_later_release_shows_is_no_changed_setting(joint, tmp_path, command):
    row = setting(*DETECTOR, "provenance", "arguments", "{}")
    later = forged(joint / "loud.zip", tmp_path / "later.zip", **row)
    assert "Settings: the same" in command("compare", joint / "loud.zip", later)


def test_a_file_that_only_one_run_watched_is_no_difference_if_scores_agree(
    joint, tmp_path, command
):
    weights = setting("detector_files", "loud", "best.pt", "0")
    later = forged(joint / "loud.zip", tmp_path / "later.zip", **weights)
    command("merge", joint / "loud.zip", later, "--out", tmp_path / "out")
    # With no scores in common, nothing shows that it is one detector.
    ours = Description.read(tmp_path / "out")
    (detector,) = ours.config.detectors
    halves = []
    for split, files in (("dev", {}), ("test", ours.detector_files["loud"])):
        only = detector.model_copy(update={"splits": [split]})
        config = ours.config.model_copy(update={"detectors": [only]})
        half = replace(ours, config=config, detector_files={"loud": files})
        halves.append(Opened(tmp_path, tmp_path / split, half))
    with pytest.raises(SpoofbenchError, match="two detectors named 'loud'"):
        joint_description(halves)


@pytest.mark.slow
def test_only_an_untouched_merge_is_replaced(joint, merged, tmp_path, command):
    assert "is there already" in command("merge", joint / "all.zip", "--out", joint, code=1)
    folder = shutil.copytree(merged, tmp_path / "out")
    # One detector is in both bundles, with the same scores.
    words = "merge", joint / "loud.zip", joint / "all.zip", "--out", folder
    command(*words)
    assert figures_in(folder) == figures_in(joint)
    assert "as the merge wrote them" in command("verify", folder)
    (folder / layout.metrics("b")).write_text("mine")
    assert "metrics.csv is there already" in command(*words, code=1)
    assert "metrics.csv is not the file" in command("verify", folder, code=1)
    assert "was merged" in command("gate", folder, "--real-flagged", 0.5, code=1)


@pytest.fixture(autouse=True)
def restored_folder():
    """`verify` goes into the folder that it checks."""
    with chdir(os.curdir):
        yield


@pytest.mark.parametrize(
    "name",
    [
        *("b/metrics.csv", "tables/*.csv"),
        *(pytest.param(name, marks=pytest.mark.slow) for name in OTHER_RESULTS),
    ],
)
def test_an_edited_result_fails_verify_and_is_not_bundled(joint, tmp_path, command, name):
    folder = shutil.copytree(joint, tmp_path / "run")
    path = min((folder / layout.RESULTS).glob(name))
    path.write_bytes(path.read_bytes().replace(b"e", b"E", 1))
    text = command("verify", folder, "--cores", 1, code=1)
    assert "is not the file that its job wrote" in text
    assert (path.name if "*" not in name else "one of its tables") in text
    assert "no finished run" in command("bundle", "a.zip", "--directory", folder, code=1)


def test_a_missing_result_fails_verify(joint, tmp_path, command):
    folder = shutil.copytree(joint, tmp_path / "run")
    command("verify", folder, "--cores", 1)
    (folder / layout.metrics("b")).unlink()
    assert "metrics.csv is missing" in command("verify", folder, "--cores", 1, code=1)
    assert "metrics.csv is missing" in command("bundle", "a.zip", code=1)
