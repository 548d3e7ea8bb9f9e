import gzip
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

from spoofbench.base import seeds
from spoofbench.base.registry import FORMATS
from spoofbench.cli import main
from spoofbench.export.dealing import one_per_recording
from spoofbench.scoring.metrics.detection import eer
from spoofbench.store import layout, storage
from support.report_pages import burst, write_corpus
from support.runs import run_in_process
from support.stored_splits import SEGMENTS, label_of, samples_of, store_split

IDS = [f"source_{number:02d}" for number in range(40)]
CONDITIONS = ("clean", "snr_5db")


@pytest.fixture
def built(workdir):
    for condition in CONDITIONS:
        more = {"speaker": lambda i: f"talker_{i[-1]}", "segments": SEGMENTS, "text": "said, aloud"}
        store_split(workdir, IDS, condition=condition, benchmark="hidden_corpus", **more)
    write_audit()


def write_audit(*findings, chance_floor=0.2, conditions=CONDITIONS[1:]):
    listed = [
        {"kind": "warning", **dict(zip(("topic", "text", "split"), each, strict=False))}
        for each in findings
    ]
    searched = [{"condition": name} for name in conditions]
    floors = {"train": 0, "test": chance_floor}
    splits = {
        s: {"shortcuts": [{"target": "spoof", "chance_floor": floors[s]}], "conditions": searched}
        for s in floors
    }
    storage.write_json(layout.audit("hidden_corpus"), {"findings": listed, "splits": splits})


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
    return b"\n".join(parts).replace(b"spoofbench", b"")


@pytest.mark.parametrize("name", list(FORMATS))
def test_no_byte_gives_a_clip_away(built, name):
    export(f"{name} --out out --blind key.csv")
    key, found = pd.read_csv("key.csv"), everything_in("out")
    hidden = "source_\\d|bonafide|spoof|talker|aloud|hidden_corpus|snr_5db|segments|[ \"',]A07"
    assert not re.findall(f"{hidden}|{Path.cwd()}|{key['secret'][0]}".encode(), found)
    assert len(key) == 40
    assert all(clip_id.encode() in found for clip_id in key["id"])


def test_the_key_is_never_readable_by_others(built, monkeypatch):
    modes, replace = {}, Path.replace

    def noting_mode(partial, target):
        modes[target.name] = partial.stat().st_mode
        return replace(partial, target)

    monkeypatch.setattr(Path, "replace", noting_mode)
    export()
    (record,) = Path("results/hidden_corpus/work/blind").iterdir()
    assert modes["key.csv"] & 0o077 == modes[record.name] & 0o077 == 0


def test_the_key_explains_every_file_and_the_order_nothing(built):
    export("csv --out out --blind key.csv --all-copies")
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


def test_each_recording_goes_out_once_and_conditions_share_each_class(built):
    export()
    key = pd.read_csv("key.csv")
    assert sorted(key["source_id"]) == IDS
    counts = pd.crosstab(key["label"], key["condition"])
    assert (counts["clean"] - counts["snr_5db"]).abs().max() <= 1
    assert "text" not in key
    for row in key.itertuples():
        samples = soundfile.read(f"out/wav/{row.id}.wav", dtype="int16")[0]
        assert np.array_equal(samples, samples_of(row.source_id, row.condition))
        assert row.label == label_of(row.source_id)


def test_the_order_of_the_ids_says_nothing_of_label_or_condition():
    rng, count = np.random.default_rng(0), 4000
    real = pd.DataFrame({"source_id": map(str, range(count)), "label": "bonafide", "attack": "-"})
    fake = real.assign(source_id=real["source_id"] + "_lpc", label="spoof", attack="lpc")
    copies = {
        "label": pd.concat([real, fake]).assign(condition="clean"),
        "condition": pd.concat(real.assign(condition=name) for name in CONDITIONS),
    }
    for column, clips in copies.items():
        clips = clips.assign(id=rng.random(2 * count), split="test", _audio=clips["source_id"])
        values = one_per_recording(clips, rng).sort_values("id")[column].to_numpy()
        assert np.mean(values[1:] != values[:-1]) == pytest.approx(0.5, abs=0.03)


def test_a_key_gives_its_own_copies_again_and_no_further_condition(built, monkeypatch):
    export()
    export("csv --out clean --blind clean.csv --condition clean")
    monkeypatch.setattr(seeds, "generator", lambda _: np.random.default_rng(0))
    export("csv --out again --blind key.csv")
    assert Path("again/clips.csv").read_bytes() == Path("out/clips.csv").read_bytes()
    export("csv --out both --blind clean.csv", code=1)


def count_pairs(folder):
    """Of clips that have the same length, or whose loudness rises and falls together."""
    clips = [soundfile.read(path)[0] for path in Path(folder).glob("wav/*")]
    envelopes = [np.log(clip[:6400].reshape(-1, 320).std(axis=1)) for clip in clips]
    alike = np.corrcoef(envelopes) > 0.9
    lengths = np.array(list(map(len, clips)))
    return [np.triu(same, 1).sum() for same in (alike, lengths == lengths[:, None])]


def test_no_clip_pairs_with_a_noisy_vocoded_or_repeated_copy(workdir):
    rng = np.random.default_rng(0)
    loudness = np.repeat(10 ** rng.uniform(-2, -0.8, (12, 40)), 320, axis=1)
    sounds = [
        (each * rng.normal(size=each.size))[: 8000 + 50 * n] for n, each in enumerate(loudness)
    ]
    corpus = write_corpus([{"audio": each, "label": "bonafide"} for each in [*sounds, sounds[0]]])
    conditions = [{"noise": {"source": "white", "snr_db": 20}}]
    benchmark = {"name": "b", "corpus": corpus, "vocoders": ["lpc"], "conditions": conditions}
    run_in_process({"benchmarks": [benchmark]}, ["splits"])
    export("csv --out all --blind all.csv --allow-unaudited --all-copies")
    assert min(count_pairs("all")) >= 26
    export("csv --out out --blind key.csv --allow-unaudited")
    assert count_pairs("out") == [0, 0]
    # The repeated recording can give either class.
    assert pd.read_csv("key.csv")["label"].value_counts().tolist() in ([6, 6], [7, 5])


def test_a_condition_is_never_left_without_a_class(workdir, capsys):
    for condition in CONDITIONS:
        store_split(workdir, ["x"], condition=condition)
    export("csv --out out --blind key.csv --allow-unaudited", code=1)
    assert "for 2 conditions" in capsys.readouterr().err


def test_a_set_that_leaks_or_is_unaudited_goes_out_only_by_name(built, capsys):
    write_audit(("shortcut", "In test, level tells.", "test"))
    export("csv --out out --blind key.csv --allow-unaudited", code=1)
    assert "In test, level tells." in capsys.readouterr().err
    assert not [*Path().glob("out"), *Path().glob("key.csv")]
    export("csv --out leaky --blind key.csv --allow-leaks")
    layout.audit("hidden_corpus").unlink()
    export("csv --out out --blind key.csv --allow-leaks", code=1)
    export("csv --out unaudited --blind key.csv --allow-unaudited")
    write_audit(conditions=[])
    export(code=1)
    assert "has not searched 'snr_5db'" in capsys.readouterr().err
    write_audit(("shortcut", "In test, level tells.", "test"), conditions=[])
    export("csv --out out --blind key.csv --allow-leaks", code=1)
    assert "has not searched 'snr_5db'" in capsys.readouterr().err
    write_audit(chance_floor=0)
    export(code=1)
    export("csv --out small --blind key.csv --allow-unaudited")
    assert "to hand out" not in capsys.readouterr().out
    write_audit(("shortcut", "Level tells.", "train"), ("excluded", "1 clip(s) were excluded."))
    export()
    assert "to hand out" in capsys.readouterr().out


def test_each_split_that_goes_out_must_be_large_enough_to_audit(built, workdir, capsys):
    store_split(workdir, [f"train_{each}" for each in IDS], "train", benchmark="hidden_corpus")
    export("csv --out out --blind key.csv --split train test", code=1)
    assert "The train split of 'hidden_corpus' has too few" in capsys.readouterr().err
    export("csv --out out --blind key.csv --split train test --condition snr_5db")


def test_the_audits_own_findings_stop_it_and_so_does_an_old_audit(workdir, capsys):
    rng = np.random.default_rng(0)
    levels = {"bonafide": 0.1, "spoof": 0.01}
    rows = [{"audio": burst(rng, level=levels[n]), "label": n} for n in levels for _ in range(20)]
    benchmark = {"name": "b", "corpus": write_corpus(rows)}
    run_in_process({"benchmarks": [benchmark]}, [str(layout.audit("b"))])
    export(code=1)
    assert "a detector could tell the label" in capsys.readouterr().err
    run_in_process({"benchmarks": [benchmark | {"clip": {"seconds": 0.3}}]}, ["splits"])
    export("csv --out out --blind key.csv --allow-leaks", code=1)
    assert "absent or out of date" in capsys.readouterr().err


def test_ids_come_from_the_key_alone(built):
    export()
    before = Path("key.csv").read_bytes()
    export("asvspoof --out again --blind key.csv")
    export("csv --out other --blind other.csv")
    first, again, other = (
        {p.stem for p in Path(f).glob("*/x*")} for f in ("out", "again", "other")
    )
    assert first == again
    assert len(first | other) == 80
    assert Path("key.csv").read_bytes() == before


def test_a_key_with_a_text_of_several_lines_can_be_read(workdir):
    store_split(workdir, IDS, text="one\ntwo, three")
    for folder in ("out", "again"):
        export(f"csv --out {folder} --blind key.csv --allow-unaudited --columns text")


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


def test_a_blind_key_with_two_speakers_gives_a_plain_keys_interval(workdir, capsys):
    numbers = np.arange(400)
    plain = pd.DataFrame({"id": [f"c{n}" for n in numbers], "speaker": numbers // 200})
    plain["label"] = np.where(numbers % 2, "spoof", "bonafide")
    scores = np.random.default_rng(0).normal(-4.0 * (numbers % 2))
    plain[["id"]].assign(score=scores).to_csv("team.csv", index=False)
    ends = []
    for key in (plain, plain.assign(source_id=plain["id"], condition="clean", benchmark="b")):
        key.to_csv("key.csv", index=False)
        words = "score --key key.csv --scores team.csv --higher-is bonafide --json"
        assert main(words.split()) == 0
        ends.append(json.loads(capsys.readouterr().out)["intervals"]["eer"])
    assert ends[0] == ends[1] and ends[0][1] > 0.2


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
    export("asvspoof --out out --blind key.csv --all-copies --allow-unaudited")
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
