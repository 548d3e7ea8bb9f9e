"""All of `hf:` that needs no torch. tests/examples/test_hub_classifier.py has the rest."""

import json
from hashlib import sha256
from pathlib import Path

import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.cli import main
from spoofbench.config.detectors import Detector
from spoofbench.detectors.callables import hub_classifier
from spoofbench.scoring.read.stored import read_scores
from support.hums import write_clips
from support.runs import run_in_process, write_config
from support.server import serving

CONFIG = {
    "id2label": {"0": "FAKE", "1": "Real"},
    "architectures": ["ASTForAudioClassification"],
}
FIRST, SECOND = "a" * 40, "b" * 40
# It stands in for transformers, and scores every clip with the number in the weights' file.
LOADER = """
def load(folder, **_):
    open("loads", "a").write("x")
    return lambda *_: float(open(f"{folder}/model.safetensors").read())
"""


def files_of(weights="0.25", **config):
    return {
        "config.json": json.dumps(CONFIG | config).encode(),
        "preprocessor_config.json": b'{"sampling_rate": 8000}',
        "model.safetensors": weights.encode(),
        "pytorch_model.bin": b"the same weights",
        "modeling.py": b"",
    }


def in_folder(files, **keys):
    Path("saved").mkdir()
    for name, content in files.items():
        Path("saved", name).write_bytes(content)
    return Detector(name="d", hf="saved", **keys)


def publish(hub, commit, files):
    tree = [
        {"type": "file", "path": name, "lfs": {"oid": sha256(data).hexdigest(), "size": len(data)}}
        for name, data in files.items()
    ]
    hub.files["api/models/org/net/revision/main"] = json.dumps({"sha": commit}).encode()
    hub.files[f"api/models/org/net/tree/{commit}"] = json.dumps(tree).encode()
    hub.files |= {f"org/net/resolve/{commit}/{name}": data for name, data in files.items()}


@pytest.fixture
def hub(workdir, monkeypatch):
    write_clips(workdir / "clips", 1)
    (workdir / "loader.py").write_text(LOADER)
    monkeypatch.setattr(hub_classifier, "__file__", str(workdir / "loader.py"))
    with serving() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        yield server


def config_with(**keys):
    benchmark = {"name": "b", "corpus": {"kind": "folder", "path": "clips", "columns": ["label"]}}
    return {"benchmarks": [benchmark], "detectors": [{"name": "d", "hf": "org/net", **keys}]}


def scores_with(**keys):
    jobs = run_in_process(config_with(**keys), ["scores"])
    return set(read_scores("b", "d", "test", "clean")["score"]), jobs


@pytest.mark.slow
def test_the_first_use_pins_the_revision(hub):
    publish(hub, FIRST, files_of("0.25"))
    assert scores_with()[0] == {0.25}
    assert not [name for name, _ in hub.requests if name.endswith((".bin", ".py"))]
    publish(hub, SECOND, files_of("0.75"))
    assert scores_with() == ({0.25}, [])

    # As in a fresh clone, the pin alone decides.
    (detector := Detector(name="d", hf="org/net")).receipts[0].unlink()
    assert detector.described()["revision"] == FIRST
    assert scores_with(window=4000)[0] == {0.25}
    assert scores_with(revision=FIRST)[0] == {0.25} and Path("loads").read_text() == "xx"

    assert scores_with(revision=SECOND)[0] == {0.75}
    pin = Path("config/org--net.pin.yaml")
    pin.write_text(pin.read_text().replace(FIRST, SECOND))
    assert scores_with()[0] == {0.75} and detector.described()["revision"] == SECOND


def test_a_pin_names_one_commit_outside_its_comments(workdir):
    repository = Detector(name="d", hf="org/net").repository
    repository.pin.parent.mkdir(exist_ok=True)
    repository.pin.write_text(f"# revision: {FIRST}\nrevision: {SECOND}\n")
    assert repository.pinned_commit() == SECOND
    repository.pin.write_text(f"<<<<<<< HEAD\nrevision: {FIRST}\n=======\nrevision: {SECOND}\n")
    with pytest.raises(SpoofbenchError, match="must name one commit"):
        repository.pinned_commit()


def test_plan_names_the_download_and_asks_for_its_size_only_when_told(hub, capsys):
    publish(hub, FIRST, files_of("0.25"))
    write_config(Path(), config_with())
    assert main(["plan"]) == 0 and not hub.requests
    assert "org/net of unknown size" in capsys.readouterr().out
    assert main(["plan", "--check"]) == 0 and not Path("config/org--net.pin.yaml").exists()
    assert "model.safetensors  ok: 4 bytes" in (shown := capsys.readouterr().out)
    assert ".bin" not in shown
    del hub.files[f"org/net/resolve/{FIRST}/model.safetensors"]
    assert main(["plan", "--check"]) == 1 and "HF_TOKEN" in capsys.readouterr().err


def test_unclear_labels_stop_the_run_before_the_weights_are_fetched(hub):
    publish(hub, FIRST, files_of(id2label=None))
    with pytest.raises(SpoofbenchError, match=r'labels: {"LABEL_0": ..., "LABEL_1": ...}'):
        scores_with()
    assert not [name for name, _ in hub.requests if name.endswith(".safetensors")]
    assert scores_with(labels={"LABEL_0": "real", "LABEL_1": "spoof"})[0] == {0.25}


def test_a_folder_gives_its_labels_rate_and_files(workdir):
    labels = {str(place): "tts" if place else "Bona-Fide" for place in (10, *range(10))}
    detector = in_folder(files_of(id2label=labels), labels={"tts": "fake"})
    names = ["config.json", "preprocessor_config.json", "model.safetensors"]
    assert list(detector.weight_files()) == [f"saved/{name}" for name in names]
    assert detector.loader(workdir)[2]["groups"] == [[0], list(range(1, 11))]
    assert (detector.rate_taken(), detector.threshold) == (8000, 0.5)


@pytest.mark.parametrize(
    ("config", "keys", "message"),
    [
        ({"auto_map": {"AutoConfig": "modeling.Own"}}, {}, "set 'trust_remote_code: true'"),
        ({"architectures": ["Wav2Vec2ForCTC"]}, {}, "no weights for a classifier's head"),
        ({"problem_type": "regression"}, {}, "does not choose among two or more labels"),
        ({}, {"labels": {"fake": "spoof"}}, "no label 'fake'. Its labels are FAKE, Real"),
        ({}, {"labels": {"Real": "spoof"}}, "none of its labels .* means bonafide"),
        ({}, {"revision": "v2"}, "is a folder here"),
        ({"id2label": {"real": 0, "fake": 1}}, {}, "'id2label' must map each output's number"),
    ],
)
def test_a_checkpoint_that_cannot_be_read_one_way_is_refused(workdir, config, keys, message):
    with pytest.raises(SpoofbenchError, match=message):
        in_folder(files_of(**config), **keys).weight_files()


@pytest.mark.parametrize(
    ("extractor", "seconds"),
    [
        ({"feature_extractor_type": "ASTFeatureExtractor", "max_length": 512}, 5.12),
        ({"feature_extractor_type": "WhisperFeatureExtractor", "chunk_length": 30}, 30),
    ],
)
def test_windows_that_the_feature_extractor_would_cut_are_refused(workdir, extractor, seconds):
    files = files_of() | {"preprocessor_config.json": json.dumps(extractor).encode()}
    assert in_folder(files, windows={"seconds": seconds, "pool": "min"}).weight_files()
    longer = Detector(name="d", hf="saved", windows={"seconds": seconds + 1, "pool": "min"})
    with pytest.raises(SpoofbenchError, match=f"it hears {seconds} s"):
        longer.weight_files()


def test_a_checkpoint_with_no_sample_rate_is_refused(workdir):
    detector = in_folder(files_of() | {"preprocessor_config.json": b'{"sampling_rate": null}'})
    with pytest.raises(SpoofbenchError, match="'sampling_rate' is None"):
        detector.rate_taken()


def test_a_sample_rate_may_be_a_quoted_number(workdir):
    files = files_of() | {"preprocessor_config.json": b'{"sampling_rate": "8000"}'}
    assert in_folder(files).rate_taken() == 8000


def test_its_polarity_is_its_own():
    with pytest.raises(ValueError, match="probability of bona fide"):
        Detector(name="d", hf="org/net", higher_is="spoof")
