import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.load import parse_config
from spoofbench.store import layout, storage
from spoofbench.store.lock_sources import accept_in_next_run
from support.clips import lock_text, manifest
from support.generated import OWN, config_of, tiny_voice, write_spoken_corpus
from support.report_pages import Page
from support.runs import make_plan, run_in_process, run_workflow
from support.server import serving

WORLD = {"name": "vc", "builtin": "world"}
VOICE = "en_US-tiny-low"


def hashes(split="test"):
    return manifest("clean", split)["pcm_sha256"].to_dict()


def generated(jobs):
    return {job.split("/")[2] for job in jobs if job.startswith("generate/")}


@pytest.mark.long
def test_four_classes_reach_a_report_through_snakemake(workdir):
    write_spoken_corpus(12, speakers=4)
    config = config_of(
        OWN | {"voice": "robot"},
        WORLD,
        split_by_speaker={"train": 1, "test": 1},
        prepare="fair",
        classes={"cloned": "vc", "generated": "own"},
        hybrids={"seconds": [0.3, 0.35], "per_clip": 0.5, "control_speakers": "matched"},
        conditions=[{"lowpass": {"cutoff_hz": 3000}}],
    )
    config["benchmarks"][0]["corpus"] |= {"title": "Our <b> set", "citation": "Doe, 2026"}
    run_workflow(workdir, config | {"scoring": {"quality_clips": 0}})
    assert set(manifest("clean")["class_name"]) == {"human", "cloned", "generated", "hybrid"}
    text = Page(layout.REPORT).text
    for words in ("'Our <b> set' (Doe, 2026)", "WORLD conversion", "recipe 'fair', version 2"):
        assert words in text
    assert "Doe" not in lock_text()


def test_a_command_is_handed_texts_and_its_spoofs_stay_with_their_sources(workdir):
    table = write_spoken_corpus()
    run_in_process(config_of(OWN), ["splits"])
    handed = pd.read_csv("handed.csv")
    assert list(handed.columns) == ["id", "path", "speaker", "text", "seed"]
    assert sorted(zip(handed.text, handed.speaker, strict=True)) == sorted(
        zip(table.text, table.speaker, strict=True)
    )
    clips = manifest("clean")
    spoof = clips.loc["c3_own"]
    assert (spoof.label, spoof.attack, spoof.speaker) == ("spoof", "own", "s0")
    assert spoof.num_samples == round(220 * len(table.text[3]) * 16_000 / 22_050)
    formats = clips[["label", "source_sample_rate", "source_channels", "source_codec"]]
    assert set(formats.itertuples(index=False)) == {
        ("bonafide", 16_000, 1, "pcm_s16le"),
        ("spoof", 22_050, 1, "pcm_s16le"),
    }

    whole = hashes()
    run_in_process(
        config_of(OWN, shards=2, split_by={"column": "text", "train": 1, "test": 1}), ["splits"]
    )
    assert hashes("train") | hashes() == whole
    for ids in (hashes("train"), hashes()):
        assert len(ids) == 6 and all(name.removesuffix("_own") in ids for name in ids)


def test_only_what_a_generator_is_handed_runs_it_again(workdir):
    table = write_spoken_corpus(4)
    run_in_process(config_of(OWN), ["splits"])
    assert generated(run_in_process(config_of(OWN, WORLD, prepare=["level"]), ["splits"])) == {"vc"}
    config, before = config_of(OWN), Path("tts.py").read_text()
    assert not generated(run_in_process(config, ["splits"]))
    old = hashes()
    table.loc[1, "text"] = "Other words"
    table.to_csv("clips.csv", index=False)
    with pytest.raises(SpoofbenchError, match=r"other texts or speakers\. .* among: c1_own\."):
        run_in_process(config, ["splits"])
    accept_in_next_run("b")
    assert not generated(run_in_process(config, ["splits"]))
    assert [name for name in old if old[name] != hashes()[name]] == ["c1_own"]
    Path("tts.py").write_text(before.replace("220 *", "230 *"))
    assert generated(run_in_process(config, ["splits"])) == {"own"}


def test_bad_output_is_named_or_left_out_on_the_record(workdir):
    table = write_spoken_corpus(4)
    faults = {"missing": "wrote no audio", "empty": "is empty", "silent": "is silent"}
    for word, cause in faults.items():
        table.loc[2, "text"] = word
        table.to_csv("clips.csv", index=False)
        with pytest.raises(SpoofbenchError, match=cause) as error:
            run_in_process(config_of(OWN), ["splits"])
        assert "Generator 'own'" in str(error.value) and "c2_own" in str(error.value)
    table.loc[:2, "text"] = list(faults)
    table.to_csv("clips.csv", index=False)
    run_in_process(config_of(OWN, on_error="skip"), ["splits"])
    excluded = storage.read_json(layout.exclusions("b"))["excluded"]
    for clip, cause in zip(excluded, faults.values(), strict=True):
        assert cause in clip["reason"]
    assert set(hashes()) == {"c0", "c1", "c2", "c3", "c3_own"}


def test_world_takes_another_speaker_of_the_split_whatever_the_shards(workdir):
    write_spoken_corpus(8, speakers=4)
    split = {"split_by_speaker": {"train": 1, "test": 1}}
    run_in_process(config_of(WORLD, **split), ["splits"])
    clips, before = manifest("clean"), hashes()
    spoofs = clips[clips.label == "spoof"]
    assert (spoofs.voice != spoofs.speaker).all() and set(spoofs.voice) == set(clips.speaker)
    run_in_process(config_of(WORLD, shards=3, **split), ["splits"])
    assert hashes() == before


@pytest.mark.parametrize(
    ("generator", "edit", "message"),
    [
        ({"name": "a", "piper": VOICE}, lambda t: t.drop(columns="text"), "a 'text' column"),
        ({"name": "a", "piper": VOICE}, lambda t: t.assign(text="..."), "nothing to say for c0"),
        (WORLD, lambda t: t.assign(speaker="one"), "the test split names 1"),
    ],
)
def test_a_corpus_that_lacks_what_a_generator_needs(workdir, generator, edit, message):
    edit(write_spoken_corpus(2)).to_csv("clips.csv", index=False)
    with pytest.raises(SpoofbenchError, match=message):
        run_in_process(config_of(generator), ["splits"])


@pytest.mark.parametrize(
    ("generator", "message"),
    [
        ({}, "give one of"),
        ({"piper": VOICE, "builtin": "world"}, "give one of"),
        ({"piper": "john"}, "no name of a Piper voice"),
        ({"piper": VOICE, "conda": "x"}, "'conda' is for a 'command'"),
        ({"command": "tts {manifest}"}, "has no {out}"),
        ({"name": "LPC", "builtin": "world"}, "are named lpc"),
    ],
)
def test_a_wrong_generator(generator, message):
    with pytest.raises(SpoofbenchError, match=message):
        parse_config(config_of({"name": "a", **generator}, vocoders=["lpc"]))


def test_a_piper_voice_is_fetched_seeded_and_pinned(workdir, monkeypatch):
    pytest.importorskip("piper", reason="the extra 'piper' is not installed")
    table = write_spoken_corpus(4)
    place = f"rhasspy/piper-voices/resolve/main/en/en_US/tiny/low/{VOICE}"
    with serving({place + suffix: data for suffix, data in tiny_voice().items()}) as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        with pytest.raises(SpoofbenchError, match="Check the voice's name"):
            run_in_process(config_of({"name": "tts", "piper": "en_US-other-low"}), ["splits"])
        run_in_process(config_of({"name": "tts", "piper": VOICE}), ["splits"])
    first = hashes()
    assert len(set(first.values())) == 8
    pinned = json.loads(lock_text())["splits"]["test"]["clean"]["made_from"]["voices"]
    assert set(pinned) == {f"{VOICE}.onnx", f"{VOICE}.onnx.json"}

    # The same voice from a folder, with the clips in other company and on two threads.
    shutil.copytree(f"resources/piper/{VOICE}.main", "voices")
    table[::-1].to_csv("clips.csv", index=False)
    config = config_of({"name": "tts", "piper": VOICE, "voices": "voices"}, shards=2)
    run_in_process(config, ["splits"], threads=2)
    assert hashes() == first
    Path(f"voices/{VOICE}.onnx").write_bytes(tiny_voice(0.01)[".onnx"])
    with pytest.raises(SpoofbenchError, match=f"voice file {VOICE}.onnx has sha256"):
        run_in_process(config, ["splits"])


def test_a_sentence_that_needs_more_memory_than_is_declared_is_refused(workdir):
    pytest.importorskip("piper", reason="the extra 'piper' is not installed")
    write_spoken_corpus(2).assign(text=["short", "and on " * 400]).to_csv("clips.csv", index=False)
    for suffix, data in tiny_voice().items():
        Path(f"v{suffix}").write_bytes(data)
    generator = {"name": "a", "piper": "v.onnx"}
    with pytest.raises(SpoofbenchError, match=r"'and on and.* 2,799 phonemes.*mem_mb: 4700"):
        run_in_process(config_of(generator, on_error="skip"), ["splits"])
    run_in_process(config_of(generator | {"resources": {"mem_mb": 4700}}), ["splits"])
    assert len(hashes()) == 4


def test_two_voices_need_two_names(workdir):
    pytest.importorskip("piper", reason="the extra 'piper' is not installed")
    write_spoken_corpus(2)
    for file in ("a/model.onnx", "a/model.onnx.json", "b/model.onnx", "b/model.onnx.json"):
        Path(file).parent.mkdir(exist_ok=True)
        Path(file).write_text(file)
    first = {"name": "a", "piper": "a/model.onnx"}
    make_plan(parse_config(config_of(first, first | {"name": "b", "speaker_id": 1})))
    with pytest.raises(SpoofbenchError, match=r"a/model\.onnx and b/model\.onnx have one name"):
        make_plan(parse_config(config_of(first, {"name": "b", "piper": "b/model.onnx"})))


def test_a_downloaded_voice_that_is_damaged_or_gone_has_a_remedy(workdir, monkeypatch):
    pytest.importorskip("piper", reason="the extra 'piper' is not installed")
    write_spoken_corpus(2)
    config = config_of({"name": "tts", "piper": VOICE})
    place = f"rhasspy/piper-voices/resolve/main/en/en_US/tiny/low/{VOICE}"
    with serving({place + suffix: data for suffix, data in tiny_voice().items()}) as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        run_in_process(config, ["download"])
    model = Path(f"resources/piper/{VOICE}.main/{VOICE}.onnx")
    remedy = rf"{model} is missing or damaged\. Delete {model.parent} and .*verified\.json"
    for damage in (lambda: model.write_bytes(tiny_voice(0.01)[".onnx"]), model.unlink):
        damage()
        with pytest.raises(SpoofbenchError, match=remedy):
            run_in_process(config, ["splits"])


def test_skip_leaves_out_the_spoofs_of_a_split_that_has_no_texts(workdir):
    pytest.importorskip("piper", reason="the extra 'piper' is not installed")
    write_spoken_corpus(2).assign(text=["", "-"]).to_csv("clips.csv", index=False)
    for suffix, data in tiny_voice().items():
        Path(f"v{suffix}").write_bytes(data)
    run_in_process(config_of({"name": "a", "piper": "v.onnx"}, on_error="skip"), ["splits"])
    excluded = storage.read_json(layout.exclusions("b"))["excluded"]
    assert [clip["reason"] for clip in excluded] == ["generator 'a': its 'text' holds no word"] * 2
