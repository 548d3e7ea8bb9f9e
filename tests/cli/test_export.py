from pathlib import Path

import pytest

from spoofbench.cli import main
from spoofbench.store import layout
from support.stored_splits import store_split


@pytest.fixture(autouse=True)
def stored(workdir):
    for split, condition in (("train", "clean"), ("test", "clean"), ("test", "snr_0db")):
        store_split(workdir, ["x", "y"], split, condition)


def export(line):
    return main(["export", *line.split()])


def protocols(folder):
    return sorted(str(path.parent.relative_to(folder)) for path in Path(folder).rglob("protocol*"))


def test_the_default_is_every_test_condition_where_the_workflow_puts_them(capsys):
    assert export("asvspoof") == 0
    assert protocols("results/b/exports/asvspoof") == ["test/clean", "test/snr_0db"]
    assert "snr_0db: 2 clips" in capsys.readouterr().out


def test_one_named_condition_goes_straight_into_out(workdir, monkeypatch):
    (workdir / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert export("ASVspoof --condition clean --out here --directory ..") == 0
    assert protocols("here") == ["."]


def test_a_condition_need_not_exist_in_every_split_and_exports_add_up():
    assert export("asvspoof --split train,test --condition snr_0db --out out") == 0
    assert protocols("out") == ["test/snr_0db"]
    assert export("asvspoof --split train --out out") == 0
    assert protocols("out") == ["test/snr_0db", "train/clean"]


def test_an_earlier_export_is_replaced_whole_even_through_a_link():
    Path("real").mkdir()
    Path("out").symlink_to("real")
    assert export("csv --condition clean --out out") == 0
    assert export("csv --audio FLAC --condition clean --out out") == 0
    assert sorted(path.name for path in Path("real").glob("*/*")) == ["x.flac", "y.flac"]
    assert Path("out").is_symlink()


def test_what_a_killed_export_left_is_cleared():
    Path(".out.spoofbench-part/flac").mkdir(parents=True)
    assert export("asvspoof --condition clean --out out") == 0
    assert not list(Path().glob(".out*"))


@pytest.mark.parametrize(
    ("line", "mine", "message"),
    [
        ("csv --condition clean --out out", "out/thesis.tex", "is not an export of spoofbench"),
        ("csv --condition clean --out out", "out/manifest.parquet", "is not an export"),
        ("csv --out out", "out/test/snr_0db/thesis.tex", "is not an export"),
        ("csv --condition clean --out out", "out", "is a file"),
        ("csv --condition clean --out .", "thesis.tex", "is the current folder"),
        ("huggingface --out out", "out/README.md", "was not written by spoofbench"),
    ],
)
def test_a_users_files_stop_the_export_before_it_starts(line, mine, message, capsys):
    Path(mine).parent.mkdir(parents=True, exist_ok=True)
    Path(mine).write_text("mine")
    before = sorted(Path().rglob("*"))
    assert export(line) == 1
    assert message in capsys.readouterr().err
    assert sorted(Path().rglob("*")) == before
    assert Path(mine).read_text() == "mine"


@pytest.mark.parametrize("mine", ["out/scores.txt", "out/wav/x.npy"])
def test_files_added_to_an_export_are_not_deleted_with_it(mine, capsys):
    assert export("csv --condition clean --out out") == 0
    Path(mine).write_text("mine")
    assert export("csv --condition clean --out out") == 1
    assert "did not write" in capsys.readouterr().err
    assert Path(mine).read_text() == "mine"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("hugging_face", "Did you mean 'huggingface'?"),
        ("lhotse --audio wav", "always holds FLAC"),
        ("csv --audio mp3", "'wav' or 'flac'"),
        ("csv --columns speakr", "Did you mean 'speaker'?"),
        ("csv --all-copies", "need --blind"),
        ("csv --split eval", "'train', 'dev' or 'test'"),
        ("csv --split dev", "no built split 'dev'"),
        ("csv --condition snr_0", "Did you mean 'snr_0db'?"),
        ("csv --benchmark df", "no benchmark 'df'"),
        ("csv --directory nowhere", "holds no manifests"),
    ],
)
def test_a_wrong_name_is_explained(line, message, capsys):
    assert export(line) == 1
    assert message in capsys.readouterr().err


def test_out_takes_one_benchmark(workdir, capsys):
    store_split(workdir, ["z"], benchmark="c")
    assert export("asvspoof --out out") == 1
    assert "--benchmark with one of b, c" in capsys.readouterr().err
    assert export("asvspoof --out out --benchmark c") == 0
    assert Path("out/test/clean/flac/z.flac").is_file()


def test_deleted_audio_is_explained_before_anything_is_written(capsys):
    for shard in layout.shards_in(layout.audio_folder("b", "test", "snr_0db")):
        shard.unlink()
    assert export("csv --out out") == 1
    assert "keep_audio: true" in capsys.readouterr().err
    assert not Path("out").exists()


def test_the_home_of_an_unknown_user_is_a_folder_of_that_name():
    assert export("csv --out ~no_such_user/out") == 0
    assert Path("~no_such_user/out").is_dir()
