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
