import hashlib
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.shell import watched
from spoofbench.shell.watched import hashes_for, stop_if_files_change
from spoofbench.store import layout
from support.clips import make_corpus, small_config
from support.detector_runs import command_detector
from support.runs import run_in_process

pytestmark = pytest.mark.usefixtures("workdir")


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def hashes(command, **settings):
    return hashes_for(command_detector("x {scores}", **settings), command, with_weights=True)


def run(command, meanwhile=dict):
    """Plan and run it, as a job does. `meanwhile` is what the user does during the job."""
    with stop_if_files_change(command_detector("x {scores}"), command, hashes(command)):
        subprocess.run(["bash", "-c", command], check=True)
        meanwhile()


MODEL = "model/infer.py model/w.pt"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("x --model=ckpt", "ckpt/w.pt ckpt/sub/v.pt"),
        ("cd model && python infer.py w.pt > out.txt", MODEL),
        ("bash -c 'cd model; python infer.py | tee out.txt'", MODEL),
        ("sh run.sh", "run.sh ckpt/w.pt"),
        ("x logs/v0/best.ckpt results/step-5", "logs/v0/best.ckpt results/step-5/w.bin"),
        ("x results/b/models/d results/b/metrics.csv", "results/b/models/d/w.pt"),
        ("x results logs manifests manifests/b.lock.json env cache / /tmp", ""),
        ("cd . && . env/activate\n. env/activate; ckpt; PATH=ckpt x", "env/activate"),
        (f"x {'long' * 999} ~nobody-here '' 'open", ""),
    ],
    ids=lambda text: text[:30],
)
def test_what_a_command_names(command, expected):
    names = f"""{MODEL} model/out.txt model/run.log model/venv/pyvenv.cfg model/.git/HEAD ckpt/w.pt
        ckpt/sub/v.pt ckpt/__pycache__/a.pyc logs/v0/best.ckpt results/step-5/w.bin env/activate
        results/b/work/index results/b/metrics.csv results/b/models/d/w.pt manifests/b.lock.json
        env/pyvenv.cfg cache/CACHEDIR.TAG cache/a"""
    write(dict.fromkeys(names.split(), "") | {"run.sh": "# ckpt\nx \\\n ckpt/w.pt\n"})
    Path("ckpt/sub/loop").symlink_to("..")
    assert set(hashes(command)) == set(expected.split())


PACKAGE = "src/pkg/__init__.py src/pkg/main.py src/pkg/layers/__init__.py src/pkg/layers/conv.py"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("python app/score.py", "app/score.py app/net.py app/deep.py app/late.py lib/extra.py"),
        ("PYTHONPATH=.:src python -m pkg.main", f"{PACKAGE} src/pkg/maths.py"),
        ("python -m tool", "tool/__main__.py tool/part.py"),
        ("./newer", "./newer tool/part.py"),
    ],
)
def test_imports_are_followed(command, expected):
    write(dict.fromkeys([*expected.split(), *PACKAGE.split(), "app/unused.py"], ""))
    write(
        {
            "app/score.py": "import sys, numpy, net\nsys.path.insert(0, 'lib')\nimport extra",
            "app/net.py": "def build():\n    from deep import block",
            "app/deep.py": "import net, importlib\nimportlib.import_module('late')",
            "src/pkg/main.py": "from .layers import conv",
            "src/pkg/layers/conv.py": "from ..maths import *",
            "tool/__main__.py": "from . import part",
            "newer": "#!/usr/bin/env python\nfrom tool import (\n part,\n)\nsyntax of ? tomorrow",
        }
    )
    assert set(hashes(command)) == set(expected.split())


def test_listed_inputs_keep_their_entries():
    write({"ckpt/w.pt": "1", "score.py": "import net", "net.py": ""})
    found = hashes("python score.py ./ckpt", inputs=["ckpt", "./net.py"])
    assert set(found) == {"ckpt", "./net.py", "score.py"}
    assert found["score.py"] == hashlib.sha256(b"import net").hexdigest()


@pytest.mark.parametrize(("folder", "cause"), [(".", "own results"), ("data", "over 2 files")])
def test_a_folder_that_cannot_be_watched_needs_inputs(monkeypatch, folder, cause):
    monkeypatch.setattr(watched, "MOST_FILES", 2)
    write(dict.fromkeys(["data/a", "data/b", "data/c"], ""))
    with pytest.raises(SpoofbenchError, match=f"{cause}.*'inputs'"):
        hashes(f"x --model {folder}")
    assert set(hashes(f"x --model {folder}", inputs=["data/a"])) == {"data/a"}


@pytest.mark.parametrize("named", ["ckpt/w.txt", "ckpt", "links"])
def test_a_file_that_is_edited_during_a_job_stops_it_and_stays_watched(named):
    write({"ckpt/w.txt": "1"})
    Path("links").mkdir()
    Path("links/w.txt").symlink_to("../ckpt/w.txt")
    with pytest.raises(SpoofbenchError, match=r"w\.txt changed after the run began"):
        run(f": {named}", lambda: write({"ckpt/w.txt": "22"}))
    assert list(hashes(f": {named}").values()) == [hashlib.sha256(b"22").hexdigest()]


def test_what_a_command_writes_is_not_watched_and_its_weights_still_are():
    script = "mkdir -p $1; touch $1/$RANDOM; echo >> $2; echo >> $3/calls"
    write({"model/w.pt": "1", "job": script})
    command = "bash job cache notes.txt model"
    for _ in range(3):
        run(command)
        assert set(hashes(command)) == {"job", "model/w.pt"}


def test_downloaded_weights_are_watched_once_the_user_replaces_them():
    write({"job": "[ -e $1 ] || { mkdir $1; echo 1 > $1/w.pt; }"})
    for _ in range(2):
        run("bash job ckpt")
        assert set(hashes("bash job ckpt")) == {"job"}
    write({"ckpt/w.pt": "tuned"})
    assert set(hashes("bash job ckpt")) == {"job", "ckpt/w.pt"}


def test_new_weights_and_a_new_module_give_new_scores(workdir):
    make_corpus(workdir, 4)
    script = """import csv, sys, net
for row in csv.DictReader(open(sys.argv[1])):
    print(row["id"], net.FACTOR * int(open(sys.argv[2] + "/w").read()))"""
    write({"score.py": script, "net.py": "FACTOR = 1", "ckpt/w": "2"})
    command = "python3 -B score.py {manifest} ckpt > {scores}"
    detector = {"name": "d", "command": command, "higher_is": "spoof"}
    config = small_config(conditions=["clean"]) | {"detectors": [detector]}

    def scores():
        return set(pd.read_parquet(layout.scores_folder("b", "d", "test", "clean"))["score"])

    run_in_process(config, ["scores"])
    assert scores() == {2} and not run_in_process(config, ["scores"])
    write({"ckpt/w": "3"})
    run_in_process(config, ["scores"])
    assert scores() == {3}
    write({"net.py": "FACTOR = int(open('best.pt').read())", "best.pt": "5"})
    run_in_process(config, ["scores"])
    assert scores() == {15}
    write({"best.pt": "7"})
    run_in_process(config, ["scores"])
    assert scores() == {21}


@pytest.mark.parametrize(
    "code",
    [
        "torch.load('app/ckpt/best.pt')",
        "parser.add_argument('--model', default='ckpt/best.pt')",
        "def load(weights='app/ckpt/best.pt'): pass",
        "load(Path(__file__).parent / 'ckpt' / 'best.pt')",
        "FOLDER = join(dirname(__file__), 'ckpt'); load(f'{FOLDER}/best.pt')",
    ],
)
def test_weights_that_an_imported_module_names_are_watched(code):
    write({"app/score.py": "import net", "app/net.py": code})
    write({"app/ckpt/best.pt": "1", "app/ckpt/last.pt": "2"})
    assert set(hashes("python app/score.py")) == {"app/score.py", "app/net.py", "app/ckpt/best.pt"}


def test_weights_that_a_generator_names_do_not_replace_its_stored_spoofs(workdir):
    make_corpus(workdir, 4)
    script = """import csv, shutil, sys
WEIGHTS = "voice.pt"
for row in csv.DictReader(open(sys.argv[1])):
    shutil.copy(row["path"], f"{sys.argv[2]}/{row['id']}.wav")"""
    write({"tts.py": script})
    generator = {"name": "own", "command": "python3 tts.py {manifest} {out}"}
    config = small_config(conditions=[], prepare="none", generators=[generator])
    run_in_process(config, ["splits"])
    # An earlier release did not see the file, and a clone may not have downloaded it yet.
    write({"voice.pt": "1"})
    assert not run_in_process(config, ["splits"])


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("pickle.load(open('score_cache.pkl', 'rb'))", "score_cache.pkl"),
        ("np.load(Path('.cache') / 'a.npy')", ".cache/a.npy"),
        ("np.load('tagged/sub/a.npy')", "tagged/sub/a.npy"),
        ("np.save('scores.npy', Net('w.pt')(x))", "scores.npy"),
        ("torch.save(net.state_dict(), Path(__file__).parent / 'last.ckpt')", "last.ckpt"),
        ("with open(os.path.join('out', 'a.pkl'), 'wb') as file: pass", "out/a.pkl"),
    ],
)
def test_a_cache_or_an_output_of_an_earlier_run_is_not_taken_for_weights(code, name):
    write({name: "1", "w.pt": "2", "tagged/CACHEDIR.TAG": "", "pyvenv.cfg": ""})
    write({"score.py": code if "w.pt" in code else f"{code}\nsave(net, 'w.pt'); load('w.pt')"})
    assert set(hashes("python score.py")) == {"score.py", "w.pt"}


def test_a_cache_that_a_script_writes_is_not_taken_for_weights():
    write({"score.py": "open('seen.npy', 'a').write('1')"})
    for _ in range(3):
        run("python3 score.py")
        assert set(hashes("python3 score.py")) == {"score.py"}


def test_text_that_only_ends_like_weights_is_no_error():
    write({"score.py": f"a = '{'x' * 5000}.pt', '\\0.pt', '~nobody-here/a.pt', '.pt', '*.pt'"})
    run("python3 score.py")
    assert set(hashes("python3 score.py")) == {"score.py"}
