"""What `plan` tells of a published corpus, before anything is downloaded."""

from spoofbench.cli import main
from spoofbench.config.load import parse_config
from spoofbench.launch.estimates.estimate import download_bytes
from support.miniatures_packing import write_files
from support.runs import write_config


def sizes(**corpus):
    return download_bytes(
        parse_config({"benchmarks": [{"name": "b", "corpus": corpus}]}).benchmarks
    )


def test_a_split_with_one_class_is_named(workdir, capsys):
    write_config(workdir, {"benchmarks": [{"name": "b", "corpus": {"kind": "had"}}]})
    assert main(["plan", "--configfile", str(next(workdir.rglob("*.yaml")))]) == 0
    said = [line.strip() for line in capsys.readouterr().out.splitlines() if "has only" in line]
    assert said == ["The test split has only spoof clips, so it gives no EER per clip."]


def test_partialspoofs_labels_count_at_their_unpacked_size():
    fetched, packed, _ = sizes(kind="partialspoof")
    assert packed - fetched == 7_000_000_000 - 76_600_000


def test_an_archive_that_may_have_to_complete_a_copy_is_counted(workdir):
    path = write_files(workdir, {"ASVspoof2019_LA_eval/flac/LA_E_1.flac": b""})
    assert sizes(kind="asvspoof2019_la", path=path)[0] == 0
    assert sizes(kind="asvspoof2019_la", path=path, download_missing=True)[0] == 7_640_952_520
