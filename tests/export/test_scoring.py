"""One list out, one file back."""

import random
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

from spoofbench.base.errors import SpoofbenchError
from spoofbench.cli import main
from spoofbench.config.load import parse_config
from spoofbench.scoring.read.stored import read_scores
from spoofbench.store import layout, storage
from support.clips import stored_audio
from support.runs import make_plan, run_in_process, run_workflow, spoofbench

# It takes a command's manifest, or an export's list.
SCRIPT = """
import sys
import numpy as np, soundfile
with open(sys.argv[1]) as clips, open(sys.argv[2], "w") as scores:
    for line in clips.read().splitlines():
        name, path = line.split(",")[0], line.split(",")[-1]
        if path != "path":
            samples = soundfile.read(path)[0]
            print(name, np.diff(samples).std() / samples.std(), file=scores)
"""
WHITE = {"noise": {"source": "white", "snr_db": [20, -5]}}
MIXED = {"mixed": {"source": "white", "share": 0.5}}
THEIRS = {"name": "theirs", "scores": "back.txt", "higher_is": "bonafide"}


def config(*detectors, conditions=(WHITE,), seed=1, **benchmark):
    corpus = {"kind": "table", "path": "clips.csv"}
    benchmark = {"name": "b", "corpus": corpus, "conditions": list(conditions), **benchmark}
    return {
        "seed": seed,
        "benchmarks": [{"shards": 1, "clip": {"seconds": 0.3}, **benchmark}],
        "detectors": list(detectors),
        "scoring": {"bootstrap": 20},
    }


def write_clips(folder):
    rows = []
    for number in range(24):
        label, split = ("bonafide", "spoof")[number % 2], "dev" if number < 8 else "test"
        noise = np.random.default_rng(number).normal(0, 0.05, 4800)
        samples = np.convolve(noise, [1, 0.5 + 0.02 * (number % 2)], "same")
        (folder / label).mkdir(exist_ok=True)
        soundfile.write(folder / label / f"clip{number}.wav", samples, 16_000)
        rows.append((f"{label}/clip{number}.wav", label, split))
    pd.DataFrame(rows, columns=["path", "label", "split"]).to_csv(folder / "clips.csv", index=False)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    write_clips(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        run_in_process(config(), ["splits"])
        export("--out sent")
    return folder


@pytest.fixture
def sent(exported, workdir):
    shutil.copytree(exported, workdir, dirs_exist_ok=True)
    Path("back.txt").write_text(answer("sent"))


def export(words, code=0):
    assert main(["export", "scoring", *words.split()]) == code


def listed(folder):
    return Path(folder, "list.txt").read_text().splitlines()


def score_of(samples):
    return float(np.abs(samples.astype(float)).sum())


def answer(folder, line="{path} {score}\n", paths=None):
    paths = paths or listed(folder)
    random.Random(0).shuffle(paths)
    scores = (score_of(soundfile.read(Path(folder, path), dtype="int16")[0]) for path in paths)
    return "".join(
        line.format(path=path, name=Path(path).stem, score=score)
        for path, score in zip(paths, scores, strict=True)
    )


def imported(settings):
    run_in_process(settings, ["scores"])


def about(condition, split="test"):
    return storage.read_about(layout.scores("b", "theirs", split, condition, layout.IMPORTED))


def assert_right_scores(*conditions, split="test"):
    for condition in conditions:
        scores = read_scores("b", "theirs", split, condition).set_index("id")["score"]
        audio = stored_audio(condition, split)
        assert scores.to_dict() == {name: score_of(samples) for name, samples in audio.items()}


@pytest.mark.long
def test_an_export_scored_elsewhere_gives_the_figures_of_the_command(tmp_path):
    here, elsewhere = tmp_path / "here", tmp_path / "elsewhere"
    here.mkdir()
    write_clips(here)
    (here / "score.py").write_text(SCRIPT)
    command = f"{shlex.quote(sys.executable)} score.py {{manifest}} {{scores}}"
    ours = {"name": "ours", "command": command, "higher_is": "bonafide"}
    settings = config(ours, THEIRS, conditions=[WHITE, MIXED])
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(here)
        run_in_process(settings, ["splits"])
    spoofbench(here, "export", "scoring", "--out", elsewhere)
    script = [sys.executable, here / "score.py", "list.txt", here / "back.txt"]
    subprocess.run(script, cwd=elsewhere, check=True)
    run_workflow(here, settings)

    table = pd.read_csv(here / layout.metrics("b"), dtype=str, keep_default_na=False)
    table = table[~table["versus"].str.contains("ours|theirs")]
    first, second = (
        table[table["detector"] == name].drop(columns="detector").reset_index(drop=True)
        for name in ("ours", "theirs")
    )
    pd.testing.assert_frame_equal(first, second)
    eers = first.query("metric == 'eer' and split == 'test' and versus == '' and slice == 'all'")
    assert len(eers) == 4 and eers["value"].nunique() > 1


def test_it_holds_every_condition_and_no_label(sent):
    paths = listed("sent")
    assert len(paths) == 8 + 3 * 16 and paths == sorted(paths)
    assert all(re.fullmatch(r"wav/s[0-9a-f]{24}\.wav", path) for path in paths)
    files = [path for path in Path("sent").rglob("*") if path.is_file()]
    assert len(files) == len(paths) + 3
    held = b"".join(path.read_bytes() for path in files if path.name != "README.md")
    assert not re.search(rb"bonafide|spoof|clip\d|snr|clean", held)
    assert paths[-1] in Path("sent/README.md").read_text()


@pytest.mark.parametrize(
    ("header", "line", "encoding"),
    [
        ("", "{name}\t{score}\n", "utf-16"),
        ("file,score\n", "/mnt/their disk/{path},{score}\n", "utf-8"),
        ("Results\n\nID;Score\r\n", "D:\\job\\{name}.wav;{score}\r\n", "utf-8-sig"),
    ],
)
def test_the_answer_may_name_clips_in_any_way(sent, header, line, encoding):
    Path("back.txt").write_text(header + answer("sent", line), encoding=encoding)
    imported(config(THEIRS))
    assert_right_scores("clean", "white_snr_20db", "white_snr_m5db")
    assert_right_scores("clean", split="dev")


def test_the_answer_may_be_parquet(sent):
    pd.read_csv("back.txt", sep=" ", names=["path", "score"]).to_parquet("back.parquet")
    imported(config(THEIRS | {"scores": "back.parquet"}))
    assert_right_scores("clean", "white_snr_m5db")


def test_the_answer_may_have_frame_scores(sent):
    Path("frames.txt").write_text(answer("sent", "{path} 0 {score} 1\n"))
    imported(config(THEIRS | {"frames": "frames.txt", "frame_ms": 100}))
    scores = read_scores("b", "theirs", "test", "white_snr_20db")
    assert np.allclose(np.stack(scores["frame_scores"])[:, 1], scores["score"])
    assert_right_scores("white_snr_20db")


def test_scores_of_other_audio_are_refused(sent):
    with pytest.raises(SpoofbenchError, match=r"back\.txt scores other audio.* 32 names"):
        imported(config(THEIRS, seed=2))


def test_a_detector_may_take_less_than_was_sent(sent):
    imported(config(THEIRS | {"splits": ["test"], "conditions": ["white_snr_20db"]}))
    assert_right_scores("white_snr_20db")
    assert len(list(Path("results/b/scores").rglob("*.parquet"))) == 1


def test_a_missing_line_stops_the_run_and_can_be_sent_again(sent):
    lost, *others = answer("sent").splitlines(keepends=True)
    Path("back.txt").write_text("".join(others))
    with pytest.raises(SpoofbenchError, match=r"missing ids: 1 of .*--after back\.txt"):
        imported(config(THEIRS))
    export("--after back.txt --out again")
    assert listed("again") == [lost.split()[0]]


def test_a_grown_config_has_an_empty_condition_until_its_new_clips_come_back(sent, capsys):
    grown = config(THEIRS, conditions=[WHITE, MIXED], on_error="skip")
    imported(grown)
    # The clips that `mixed` left clean have scores, and must not stand for the condition.
    assert "no line for this condition" in about("white_mixed")["absent"]
    assert read_scores("b", "theirs", "test", "white_mixed").empty

    export("--after sent --out more")
    noisy = pd.read_parquet(layout.manifest("b", "test", "white_mixed"))["snr_db"].notna()
    assert 0 < len(listed("more")) == noisy.sum() < 16
    first, second = ("path,score\n" + answer(f, "{path},{score}\n") for f in ("sent", "more"))
    Path("back.txt").write_text(first + second)
    imported(grown)
    assert_right_scores("clean", "white_mixed")
    assert "absent" not in about("white_mixed")

    Path("all").mkdir()
    Path("all/first.csv").write_text(first)
    Path("all/second.csv").write_text(second)
    from_folder = grown | {"detectors": [THEIRS | {"scores": "all"}]}
    imported(from_folder)
    assert_right_scores("white_snr_20db", "white_mixed")
    export("--after all --out nothing")
    assert "No clip is new" in capsys.readouterr().out and not Path("nothing").exists()
    Path("all/third.csv").write_text(f"{listed('more')[0]},1.5\n")
    with pytest.raises(SpoofbenchError, match="different scores to 1 clips"):
        imported(from_folder)


def test_a_plain_file_for_several_conditions_is_refused_by_the_plan(sent):
    Path("back.txt").write_text("bonafide/clip0 1\n")
    with pytest.raises(SpoofbenchError, match=r"to 3 conditions.*export scoring"):
        make_plan(parse_config(config(THEIRS)))


@pytest.mark.parametrize("copies", [["--all-copies"], []])
def test_a_blind_export_comes_back_the_same_way(sent, copies):
    words = ["export", "asvspoof", "--out", "blind", "--blind", "key.csv", "--allow-unaudited"]
    assert main([*words, *copies]) == 0
    paths = [f"flac/{name}.flac" for name in pd.read_csv("key.csv")["id"]]
    Path("back.txt").write_text(answer("blind", "{name} {score}\n", paths))
    imported(config(THEIRS))
    assert "absent" in about("clean", "dev")
    for condition, rows in pd.read_csv("key.csv").groupby("condition"):
        scores, audio = read_scores("b", "theirs", "test", condition), stored_audio(condition)
        assert sorted(scores["id"]) == sorted(rows["source_id"])
        assert list(scores["score"]) == [score_of(audio[name]) for name in scores["id"]]
        assert ("partial" in about(condition)) == (not copies)
    with pytest.raises(SpoofbenchError, match="scores other audio"):
        imported(config(THEIRS, seed=2))
    shutil.rmtree(layout.work("b") / "blind")
    with pytest.raises(SpoofbenchError, match="not on record"):
        imported(config(THEIRS))


def test_the_answers_to_a_blind_export_of_each_split_go_in_one_folder(sent):
    Path("answers").mkdir()
    for split in ("dev", "test"):
        words = f"export csv --split {split} --condition clean --out {split} --blind {split}.csv"
        assert main([*words.split(), "--allow-unaudited"]) == 0
        paths = list(pd.read_csv(f"{split}/clips.csv")["path"])
        Path("answers", split).write_text(answer(split, paths=paths))
    imported(config(THEIRS | {"scores": "answers"}))
    for split in ("dev", "test"):
        assert_right_scores("clean", split=split)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "--out"),
        ("--out sent --after sent", "Name a new folder"),
        ("--out new --after clips.csv", "names no clip"),
        ("--out new --after nowhere", "cannot be read"),
        ("--out new --blind key.csv", "Remove --blind"),
        ("--out bonafide", "is not empty"),
    ],
)
def test_wrong_options_are_explained(sent, capsys, words, message):
    export(words, code=1)
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("column", "message"), [("condition", "says 'white_snr_20db'"), ("pcm_sha256", "other samples")]
)
def test_a_column_of_the_export_shows_that_a_file_is_of_other_audio(sent, column, message):
    def bring_back(condition):
        clips = pd.read_parquet(layout.manifest("b", "test", condition))
        clips[["id", column]].assign(score=range(len(clips))).to_csv("back.txt", index=False)
        imported(config(THEIRS | {"splits": ["test"], "conditions": ["clean"]}))

    with pytest.raises(SpoofbenchError, match=message):
        bring_back("white_snr_20db")
    bring_back("clean")


def test_a_condition_without_its_file_is_empty_unless_all_are(sent):
    settings = config(THEIRS | {"scores": "{condition}.txt", "splits": ["test"]})
    with pytest.raises(SpoofbenchError, match=r"\.txt does not exist"):
        imported(settings)
    audio = stored_audio("clean")
    Path("clean.txt").write_text("".join(f"{n} {score_of(audio[n])}\n" for n in audio))
    imported(settings)
    assert_right_scores("clean")
    assert about("white_snr_20db")["absent"] == "white_snr_20db.txt does not exist."


@pytest.mark.slow
def test_the_report_names_a_condition_without_scores_and_takes_a_blind_export(sent):
    words = (
        "export csv --out blind --blind key.csv --allow-unaudited --condition clean white_snr_20db"
    )
    assert main(words.split()) == 0
    key = pd.read_csv("key.csv")
    Path("team.txt").write_text(answer("blind", paths=[f"wav/{name}.wav" for name in key["id"]]))
    team = THEIRS | {"name": "team", "scores": "team.txt"}
    run_in_process(config(THEIRS, team, conditions=[WHITE, MIXED]))
    table = pd.read_csv(layout.metrics("b"), keep_default_na=False)
    eers = table.query("metric == 'eer' and split == 'test' and versus == '' and value != ''")
    counts = eers.query("slice == 'all'").set_index(["detector", "condition"])["n"].astype(int)
    assert counts["team"].to_dict() == key["condition"].value_counts().to_dict()
    assert counts["theirs"].to_dict() == dict.fromkeys(
        ["clean", "white_snr_20db", "white_snr_m5db"], 16
    )
    page = layout.REPORT.read_text(encoding="utf-8")
    assert "back.txt has no line for this condition" in page and "blind export held 8 of" in page
    run_in_process(config(team, conditions=[WHITE, MIXED]))
    summary = " ".join(layout.SUMMARY.read_text(encoding="utf-8").split())
    # The exact upper bound for no error in 4 clips is 1 - 0.025 ** (1 / 4).
    assert "4 fakes that were scored cannot show that an error rate is under 60.2 %" in summary
