from pathlib import Path

import pytest

from spoofbench.base.bundle import preset_names, preset_path
from spoofbench.cli import main
from spoofbench.config.load import DEFAULT_CONFIG, load_config
from support import graphs
from support.clips import make_corpus, voice, write_wav


def make_folder(root, *levels):
    for number, level in enumerate(levels):
        write_wav(Path(root, level, f"{number}.wav"), voice(number))


@pytest.mark.parametrize(
    ("levels", "columns"),
    [
        (["Real", "fake/tts"], ["label"]),
        (["test/bonafide", "test/spoof"], ["split", "label"]),
        (["real/test", "fake/test", "fake/train"], ["label", "split"]),
    ],
)
def test_a_folder_and_a_command_stay_as_typed(workdir, capsys, levels, columns):
    folder, command = (
        'my: "clips" #é 😀',
        "awk -F, 'NR > 1 {print $1, \"\\t\" NR}' {manifest} > {scores}",
    )
    make_folder(folder, *levels)
    assert main(["init", "--clips", folder, "--command", command, "--higher-is", "spoof"]) == 0
    assert "1 bonafide and 1 spoof" in capsys.readouterr().out
    config = load_config(DEFAULT_CONFIG)
    assert (config.benchmarks[0].corpus.path, config.benchmarks[0].corpus.columns) == (
        folder,
        columns,
    )
    assert [(each.command, each.higher_is) for each in config.detectors] == [(command, "spoof")]


def test_a_table_with_models_by_their_published_names(workdir):
    make_corpus(workdir, 4)
    checksum = graphs.linear("own.onnx", 64_600)
    assert (
        main(["init", "--clips", "data/clips.csv", "--model", "XLSR+SLS", "AASIST-L=own.onnx"]) == 0
    )
    detectors = load_config(DEFAULT_CONFIG).detectors
    assert [(each.model, each.checksum) for each in detectors] == [
        ("xlsr_sls", None),
        ("aasist_l", checksum),
    ]


@pytest.mark.parametrize("preset", sorted(set(preset_names()) - {"snr_bench_full"}))
def test_a_model_replaces_a_presets_detectors_and_nothing_else(workdir, preset):
    assert main(["init", preset, "--model", "aasist"]) == 0
    written, original = load_config(DEFAULT_CONFIG), load_config(preset_path(preset))
    assert [detector.model for detector in written.detectors] == ["aasist"]
    assert written.model_copy(update={"detectors": original.detectors}) == original


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--clips", "absent"], "does not exist"),
        (["--clips", "flat"], "must be in subfolders"),
        (["--clips", "untested"], "rename their subfolder or split to 'test'"),
        (["--clips", "odd"], "'cloned' is not a known label"),
        (["--clips", "good", "--model", "asist"], "Did you mean 'aasist'"),
        (["--clips", "good", "--model", "aasist=absent.onnx"], "absent.onnx is missing"),
        (["--clips", "good", "--command", "run {scores}"], "--higher-is"),
        (["--clips", "good", "--command", "run", "--higher-is", "spoof"], "has no {scores}"),
    ],
)
def test_a_mistake_is_named_and_spares_the_old_config(workdir, capsys, arguments, cause):
    make_folder("good", "bonafide", "spoof")
    make_folder("flat", "")
    make_folder("untested", "train/real", "train/fake", "val/real", "val/fake")
    make_folder("odd", "train/real", "train/fake", "test/real", "test/cloned")
    main(["init", "demo"])
    assert main(["init", "--force", *arguments]) == 1
    assert cause in capsys.readouterr().err
    assert DEFAULT_CONFIG.read_bytes() == preset_path("demo").read_bytes()


def test_clips_that_need_a_setting_get_a_config_to_put_it_in(workdir, capsys):
    make_folder("clips", "may/real", "may/fake")
    assert main(["init", "--clips", "clips"]) == 1
    cause, config = capsys.readouterr().err.split("config.yaml with:\n")
    assert "'columns: [month, label]'" in cause
    Path("own.yaml").write_text(config.replace('["label"]', "[month, label]"))
    clips = load_config(Path("own.yaml")).benchmarks[0].corpus.list_clips([]).clips
    assert list(clips["label"]) == ["spoof", "bonafide"]
