import numpy as np
import pandas as pd
import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.clips.splitting import _digest, split_by, stranded_attacks, with_deal
from spoofbench.store import layout, storage
from support.clips import manifest, voice
from support.generated import config_of
from support.report_pages import write_corpus
from support.runs import run_in_process

HALVES = {"train": 1, "test": 1}


def test_a_sentence_stays_in_one_split_however_it_is_written():
    texts = [form.format(n) for form in ("Line {}, said.", "LINE {} SAID") for n in range(10)]
    clips = pd.DataFrame({"id": range(20), "text": texts, "split": "test"})
    splits = split_by(clips, "text", {"train": 0.7, "test": 0.3}, 1).tolist()
    assert splits[:10] == splits[10:] and splits.count("test") == 6


@pytest.mark.parametrize("seed", range(20))
def test_dealt_speakers_stay_and_any_part_of_a_deal_gives_the_rest_again(seed):
    rng, shares = np.random.default_rng(seed), {"train": 6, "dev": 1, "test": 3}

    def deal(names, locked):
        clips = pd.DataFrame({"id": names, "speaker": names, "split": "test"})
        splits = split_by(clips, "speaker", shares, seed, locked)
        return {_digest(name, seed): split for name, split in zip(names, splits, strict=True)}

    names = [f"s{number}" for number in range(rng.integers(12, 40))]
    first = deal(names[: rng.integers(3, 12)], {})
    second = deal(names, first)
    assert first.items() < second.items()
    assert abs(list(second.values()).count("train") - 0.6 * len(names)) <= 1.5
    # Under `limit`, the lock records only the speakers that were sampled.
    sampled = {name: split for name, split in second.items() if rng.random() < 0.5}
    assert deal(names, first | sampled) == second


def test_a_single_voice_is_named_as_the_cause_and_another_column_cures_it(workdir, capsys):
    rows = [
        {"audio": voice(n, 0.5), "text": f"line {n // 2}", "label": "bonafide", "speaker": f"s{n}"}
        | ({"label": "spoof", "speaker": "john", "attack": "tts"} if n % 2 else {})
        for n in range(8)
    ]
    write_corpus(rows)
    hybrids = {"patterns": ["human+generated"], "seconds": [0.3, 0.4], "per_clip": 1}
    settings = {"classes": {"generated": "tts"}, "hybrids": hybrids}
    with pytest.raises(SpoofbenchError, match=r"no generated clip in its .*split_by: "):
        run_in_process(config_of(split_by_speaker=HALVES, **settings), ["splits"])
    run_in_process(config_of(split_by_speaker=HALVES), ["splits"])
    assert "Some split gets none of tts" in capsys.readouterr().err
    run_in_process(config_of(split_by={"column": "text", **HALVES}, **settings), ["splits"])
    for split in HALVES:
        assert set(manifest("clean", split)["class_name"]) == {"human", "generated", "hybrid"}


def test_a_split_that_lacks_an_attack_or_real_speech_is_warned_of():
    clips = pd.DataFrame(
        [("bonafide", "-", "ann", "train"), ("spoof", "vc", "ann", "train")]
        + [("spoof", "tts", name, "train") for name in ("alloy", "echo")]
        + [("spoof", "vc", "bo", "test")],
        columns=["label", "attack", "speaker", "split"],
    )
    (warning,) = stranded_attacks(clips, "speaker")
    assert "none of the bona fide clips, tts, for" in warning


def test_the_lock_records_the_own_voices_beside_a_generator(workdir):
    row = {"id": "a", "_original": "a", "split": "test", "voice": "ann", "corpus_voice": "alto"}
    storage.write_table(layout.index("b"), storage.table_from_rows([row]))
    settings = {"seed": 1, "split_by": {"column": "voice"}, "generators": {"own": {}}}
    about = {"benchmark": "b", "split": "test", "condition": "clean", "settings": settings}
    assert with_deal(about)["dealt"] == [_digest("alto", 1)]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"speaker": ["ann", "bo", "-"]}, "c have none"),
        ({"speaker": "ann"}, "names 2 splits, and the number of speakers is 1"),
        ({"speaker": [*"xyz"], "split": ["dev", "test", "test"]}, "this one has them"),
    ],
)
def test_clips_that_cannot_be_divided_are_refused(columns, message):
    with pytest.raises(SpoofbenchError, match=message):
        split_by(pd.DataFrame({"id": [*"abc"], "split": "test"} | columns), "speaker", HALVES, 1)
