import pytest

from spoofbench.config.load import parse_config
from spoofbench.jobs.study import Study
from spoofbench.stages import index
from spoofbench.store import layout, storage
from support.clips import voice, write_wav
from support.runs import run_in_process


def test_a_file_that_is_added_later_and_ignored_is_named(workdir):
    write_wav("clips/bonafide/a.wav", voice(0, 0.1))
    config = {"benchmarks": [{"name": "b", "corpus": {"kind": "folder", "path": "clips"}}]}
    run_in_process(config, [str(layout.index("b"))])
    (workdir / "clips/bonafide/b.xyz").touch()
    run_in_process(config, [str(layout.index("b"))])
    assert "bonafide/b.xyz" in storage.read_about(layout.index("b"))["notes"][0]


@pytest.mark.parametrize(("where", "listings"), [({"resynthesis": "melgan"}, 2), ({}, 1)])
def test_a_published_corpus_is_listed_again_if_its_filter_has_new_rules(
    workdir, monkeypatch, where, listings
):
    corpus = {"kind": "librisevoc", "path": "copy", "where": where}
    config, recipes = parse_config({"benchmarks": [{"name": "b", "corpus": corpus}]}), set()
    for rules in (1, 2):
        monkeypatch.setattr(index, "WHERE_RULES", rules)
        recipes.add(Study(config).jobs("index")[0].recipe)
    assert len(recipes) == listings
