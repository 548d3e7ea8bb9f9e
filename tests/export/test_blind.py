import gzip
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

from spoofbench.base.registry import FORMATS
from spoofbench.cli import main
from spoofbench.scoring.metrics.detection import eer
from support.runs import run_in_process
from support.stored_splits import SEGMENTS, label_of, samples_of, store_split

IDS = [f"source_{number:02d}" for number in range(40)]
CONDITIONS = ("clean", "snr_5db")


@pytest.fixture
def built(workdir):
    for condition in CONDITIONS:
        more = {"speaker": lambda i: f"talker_{i[-1]}", "segments": SEGMENTS, "text": "said, aloud"}
        store_split(workdir, IDS, condition=condition, benchmark="hidden_corpus", **more)


def export(words="csv --out out --blind key.csv", code=0):
    assert main(["export", *words.split()]) == code


def everything_in(folder):
    """Every name and every byte. The name of the tool is no label."""
    paths = list(Path(folder).rglob("*"))
    parts = [str(path.relative_to(folder)).encode() for path in paths]
    for path in filter(Path.is_file, paths):
        parts.append(
            gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        )
    return b"\n".join(parts).replace(str(Path.cwd()).encode(), b"").replace(b"spoofbench", b"")


@pytest.mark.parametrize("name", list(FORMATS))
def test_no_byte_gives_a_clip_away(built, name):
    export(f"{name} --out out --blind key.csv")
    key, found = pd.read_csv("key.csv"), everything_in("out")
    hidden = "source_\\d|bonafide|spoof|talker|aloud|hidden_corpus|snr_5db|segments|[ \"',]A07"
    assert not re.findall(f"{hidden}|{key['secret'][0]}".encode(), found)
    assert len(key) == 80
    assert all(clip_id.encode() in found for clip_id in key["id"])


def test_the_key_explains_every_file_and_the_order_nothing(built):
    export()
    key, listed = pd.read_csv("key.csv").set_index("id"), pd.read_csv("out/clips.csv")
    assert key.index.is_unique
    assert sorted(zip(key["source_id"], key["condition"], strict=True)) == [
        (clip_id, condition) for clip_id in IDS for condition in CONDITIONS
    ]
    for clip_id, path in zip(listed["id"], listed["path"], strict=True):
        source, condition, label = key.loc[clip_id, ["source_id", "condition", "label"]]
        samples = soundfile.read(f"out/{path}", dtype="int16")[0]
        assert np.array_equal(samples, samples_of(source, condition))
        assert label == label_of(source)
    assert listed["id"].is_monotonic_increasing
    assert Path("key.csv").stat().st_mode & 0o077 == 0


def test_ids_come_from_the_key_alone(built):
    export()
    before = Path("key.csv").read_bytes()
    export("asvspoof --out again --blind key.csv")
    export("csv --out other --blind other.csv")
    first, again, other = (
        {p.stem for p in Path(f).glob("*/x*")} for f in ("out", "again", "other")
    )
    assert first == again
    assert len(first | other) == 160
    assert Path("key.csv").read_bytes() == before


def test_a_submission_is_scored_by_condition(built, capsys):
    export()
    key = pd.read_csv("key.csv")
    real, noisy = key["label"] == "bonafide", key["condition"] != "clean"
    key["score"] = np.random.default_rng(0).normal(real * np.where(noisy, 0.5, 2))
    pd.DataFrame({"file": "wav/" + key["id"] + ".wav", "score": key["score"]}).to_csv("team.csv")
    capsys.readouterr()
    words = [
        "score",
        "--key",
        "key.csv",
        "--scores",
        "team.csv",
        "--higher-is",
        "bonafide",
        "--by",
        "attack",
    ]
    assert main([*words, "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    direct = [eer(key["score"][at & real], key["score"][at & ~real]) for at in (~noisy, noisy)]
    assert [result["by"]["condition"][name]["eer"] for name in CONDITIONS] == pytest.approx(direct)
    assert result["versus_clean"]["snr_5db"]["eer"] == pytest.approx(direct[1] - direct[0])
    assert (result["resampled"], result["table"]["rows"]) == ("speakers", "condition")
    key.drop(columns=["speaker", "secret", "score"]).to_csv("key.csv", index=False)
    assert main(words) == 0
    assert "95 % over source clips" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--out new --blind new/key.csv", "would be handed out"),
        ("--out new --blind out/clips.csv", "is no key of a blind export"),
        ("--out new --blind key.csv --condition clean", "is the key of other clips"),
        ("--out out --blind new.csv", "is not empty"),
    ],
)
def test_nothing_is_overwritten_or_exposed(built, capsys, words, message):
    export()
    before = everything_in(".")
    export(f"csv {words}", code=1)
    assert message in capsys.readouterr().err
    assert everything_in(".") == before


def test_real_deepfakes_end_to_end(workdir, real_data, capsys):
    corpus = {"kind": "table", "path": str(real_data / "asvspoof2021_df" / "clips.csv")}
    conditions = [{"noise": {"source": "white", "snr_db": 10}}]
    run_in_process(
        {"benchmarks": [{"name": "df", "corpus": corpus, "conditions": conditions}]}, ["splits"]
    )
    export("asvspoof --out out --blind key.csv")
    assert not re.findall(rb"DF_E_|bonafide|spoof|overflow", everything_in("out"))
    shutil.rmtree("results")
    with Path("team.txt").open("w") as submission:
        for path in Path("out/flac").iterdir():
            print(path.stem, len(soundfile.read(path)[0]), file=submission)
    capsys.readouterr()
    assert (
        main(
            [
                "score",
                "--key",
                "key.csv",
                "--scores",
                "team.txt",
                "--higher-is",
                "bonafide",
                "--json",
            ]
        )
        == 0
    )
    clips = pd.read_csv(corpus["path"]).groupby("label")["decoded_samples"]
    expected = eer(clips.get_group("bonafide"), clips.get_group("spoof"))
    found = json.loads(capsys.readouterr().out)["by"]["condition"]
    assert [each["eer"] for each in found.values()] == pytest.approx([expected] * 2)
