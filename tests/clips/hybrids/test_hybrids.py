import numpy as np
import pandas as pd
import pytest
import scipy.stats
import soundfile

from spoofbench.base.errors import SpoofbenchError
from support.clips import RATE, manifest, small_config, stored_audio, voice, write_wav
from support.runs import run_in_process

HALF_FADE = 80
PATTERNS = [
    "human+generated",
    {"pattern": "cloned+human+generated", "proportions": [1, 2, 1]},
    {"pattern": "human+cloned+human", "replace_seconds": [0.15, 0.3]},
]


@pytest.fixture
def corpus(workdir):
    """Each class has its own length and level, which the spliced clips must not inherit."""
    rows = []
    for number in range(180):
        kind, speaker = number % 3, number // 3 % 6
        write_wav(f"c{number}.wav", voice(number, 1.2 + kind / 2, level=600 * 3**kind))
        rows.append(
            {
                "path": f"c{number}.wav",
                "label": "spoof" if kind else "bonafide",
                "attack": ("-", "vc", "tts")[kind],
                "speaker": f"s{speaker}",
                "split": "test" if speaker else "train",
            }
        )
    table = pd.DataFrame(rows, index=[f"c{number}" for number in range(180)])
    table.to_csv("t.csv", index=False)
    return table


def build(**benchmark):
    settings = {
        "corpus": {"kind": "table", "path": "t.csv"},
        "noise": None,
        "clip": None,
        "conditions": [],
        "classes": {"cloned": "vc", "generated": "tts"},
        "hybrids": {"patterns": PATTERNS, "seconds": [0.8, 1.1], "per_clip": 0.7},
    }
    settings |= benchmark
    # Segments are then their sources times a gain, to the last bit.
    settings["hybrids"] |= {"whole_level": False, "control_speakers": "same", "ends": "quiet"}
    run_in_process(small_config(**settings), ["splits"])


def assert_segments_are_their_sources(condition, table):
    rows = manifest(condition)
    for clip_id, samples in stored_audio(condition).items():
        segments = rows.segments[clip_id]
        assert [s["start"] for s in segments] + [len(samples)] == [0] + [s["end"] for s in segments]
        for segment in segments:
            source = soundfile.read(f"{segment['source_id']}.wav", dtype="int16")[0]
            own = samples[segment["start"] : segment["end"]]
            expected = segment["gain"] * source[segment["source_offset"] :][: len(own)]
            assert np.abs(own - expected)[HALF_FADE:-HALF_FADE].max(initial=0) <= 0.5001
            assert table.attack[segment["source_id"]] == ("-", "vc", "tts")[segment["class_id"]]


def test_segments_equal_their_sources_and_only_content_tells_the_class(corpus):
    build()
    assert_segments_are_their_sources("clean", corpus)
    rows = manifest("clean")
    assert set(rows.class_name) == {"human", "cloned", "generated", "hybrid"}
    assert ((rows.label == "bonafide") == (rows.class_id == 0)).all()
    for row in rows.itertuples():
        sources = corpus.loc[[segment["source_id"] for segment in row.segments]]
        assert (set(sources.split), set(sources.speaker)) == ({"test"}, {row.speaker})
    rows["rms"] = pd.Series({key: x.std() for key, x in stored_audio("clean").items()})
    for column in ("num_samples", "joins"):
        assert (
            scipy.stats.kruskal(*(own[column] for _, own in rows.groupby("class_id"))).pvalue > 0.01
        )
    levels = 20 * np.log10(rows.groupby("class_id").rms.mean())
    assert levels.max() - levels.min() < 0.5


def test_cuts_are_quiet_and_a_replacement_keeps_the_utterance_in_place(corpus):
    build()
    rows, at_joins = manifest("clean"), []
    for clip_id, samples in stored_audio("clean").items():
        for segment in rows.segments[clip_id][1:]:
            at_joins.append(samples[segment["start"] - 160 :][:320].std() / samples.std())
    assert np.median(at_joins) < 0.2
    replaced = rows.segments[rows.pattern == "human+cloned+human"]
    assert len(replaced) > 10
    for before, stretch, after in replaced:
        assert (before["source_id"], before["gain"]) == (after["source_id"], after["gain"])
        assert after["source_offset"] - before["source_offset"] == after["start"]
        assert 0.15 * RATE <= stretch["end"] - stretch["start"] <= 0.3 * RATE


@pytest.mark.parametrize("seconds", [0.25, 2.5])
def test_segments_and_labels_follow_crops_padding_and_trimming(corpus, seconds):
    build(clip={"seconds": seconds}, conditions=[{"name": "trimmed", "trim": {}}])
    assert manifest("trimmed").trim_start.max() > 0
    for condition in ("clean", "trimmed"):
        assert_segments_are_their_sources(condition, corpus)
        rows = manifest(condition)
        fake = rows.segments.map(lambda segments: any(s["class_id"] for s in segments))
        assert (rows.label == np.where(fake, "spoof", "bonafide")).all()
        for attack, segments in zip(rows.attack, rows.segments, strict=True):
            held = {corpus.attack[s["source_id"]] for s in segments} - {"-"}
            assert set(attack.split("+")) == (held or {"-"})
        assert (rows.label != rows.source_label).any() == (seconds < 1)


def test_shards_and_row_order_change_nothing_and_a_new_clip_changes_little(corpus):
    build()
    before = manifest("clean").pcm_sha256
    corpus[::-1].to_csv("t.csv", index=False)
    build(name="shuffled", shards=3)
    assert manifest("clean", name="shuffled").pcm_sha256.equals(before)
    corpus[:-1].to_csv("t.csv", index=False)
    build(name="fewer")
    after = manifest("clean", name="fewer").pcm_sha256
    used_it = manifest("clean").segments.map(lambda own: "c179" in [s["source_id"] for s in own])
    changed = after.index[after != before[after.index]]
    assert used_it[changed].mean() > 0.8 and len(changed) < 12


def test_sources_that_are_too_short_get_a_remedy(corpus):
    with pytest.raises(SpoofbenchError, match=r"there is no \w+ clip of .* Lower 'seconds'"):
        build(hybrids={"seconds": [8, 9]})


def test_controls_can_be_left_uncut(corpus):
    hybrids = {"patterns": PATTERNS[2:], "seconds": [1, 1], "controls": ["human"]}
    build(hybrids={**hybrids, "splice_controls": False})
    assert_segments_are_their_sources("clean", corpus)
    joins = manifest("clean").groupby("label").joins.agg(set).to_dict()
    assert joins == {"bonafide": {0}, "spoof": {2}}
