import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from spoofbench.cli import main
from spoofbench.scoring.metrics.detection import eer

RNG, REAL = np.random.default_rng(0), np.arange(400) % 2 == 0
CLIPS = pd.DataFrame(
    {
        "id": [f"c{n}" for n in range(400)],
        "label": np.where(REAL, "bonafide", "spoof"),
        "speaker": np.arange(400) // 20,
        "attack": np.where(REAL, "-", RNG.choice(["A1", "A2"], 400)),
        "good": RNG.normal(3.0 * REAL),
        "bad": RNG.normal(0.5 * REAL),
    }
).assign(negated=lambda clips: -clips["good"])


@pytest.fixture
def score(workdir, capsys):
    CLIPS.iloc[:, :4].to_csv("key.csv", index=False)
    CLIPS.to_csv("all.csv", index=False)
    for seed, name in enumerate(("good", "bad", "negated")):
        Path(name).mkdir()
        for path in (f"{name}.txt", f"{name}/scores.txt"):
            shuffled = CLIPS[["id", name]].sample(frac=1, random_state=seed)
            shuffled.to_csv(path, index=False, header=False)

    def score(words, code=0):
        assert main(["score", "--key", "key.csv", *words.split()]) == code
        out, error = capsys.readouterr()
        return error if code else json.loads(out) if "--json" in words else out

    return score


def direct(name, clips=CLIPS):
    return eer(*(clips[name][clips["label"] == label] for label in ("bonafide", "spoof")))


def test_each_system_has_its_own_figures_and_each_pair_a_difference(score):
    result = score(
        "--scores good.txt bad.txt --scores negated.txt --higher-is bonafide bonafide spoof "
        "--by attack --json"
    )
    assert result["systems"]["bad"] == score(
        "--scores bad.txt --higher-is bonafide --by attack --json"
    )
    pairs = {(pair["system"], pair["versus"]): pair for pair in result["differences"]}
    assert list(pairs) == [("bad", "good"), ("negated", "good"), ("negated", "bad")]
    assert pairs["bad", "good"]["eer"] == pytest.approx(direct("bad") - direct("good"))
    assert pairs["bad", "good"]["intervals"]["eer"][0] > 0
    # Only a paired interval of two equal systems has no width.
    assert pairs["negated", "good"]["intervals"]["eer"] == [0, 0]
    facing = CLIPS[CLIPS["attack"] != "A2"]
    assert pairs["bad", "good"]["by"]["attack"]["A1"]["eer"] == pytest.approx(
        direct("bad", facing) - direct("good", facing)
    )
    assert [[*rank.values()] for rank in result["ranks"].values()] == [
        [1, 1, 2],
        [3, 3, 3],
        [1, 1, 2],
    ]


def test_a_win_among_few_speakers_is_said_to_hold_only_for_them(score):
    words = "--scores good.txt bad.txt --higher-is bonafide"
    assert "only for the speakers of these clips" not in score(words)
    CLIPS.iloc[:, :4].assign(speaker=np.arange(400) // 100).to_csv("key.csv", index=False)
    assert "only for the speakers of these clips" in score(words)


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("good/scores.txt bad/scores.txt", ["good", "bad"]),
        ("all.csv all.csv --score-column good bad", ["all.csv:good", "all.csv:bad"]),
        ("good.txt bad.txt --name ours theirs", ["ours", "theirs"]),
    ],
)
def test_systems_are_told_apart(score, words, names):
    rows = [line.split() for line in score(f"--scores {words} --higher-is bonafide").splitlines()]
    assert [row[:2] for row in rows[3:5]] == [
        [name, f"{100 * direct(column):.2f}"]
        for name, column in zip(names, ("good", "bad"), strict=True)
    ]
    assert (rows[7][:3], rows[7][-1]) == ([names[1], "minus", names[0]], names[0])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("good.txt good.txt", "Two systems are named good.txt"),
        ("good.txt bad.txt negated.txt --threshold 0 -1", "--threshold has 2 values for 3"),
        ("good.txt short.txt", "short.txt cannot be scored.\n  missing ids: 399"),
        ("good.txt " * 101, "the limit is 100"),
    ],
)
def test_faults_are_named(score, words, message):
    Path("short.txt").write_text("c0 1\n")
    assert message in score(f"--scores {words} --higher-is bonafide", code=1)


def test_two_published_systems_get_a_paired_interval(real_data, capsys):
    folder = real_data / "scores" / "asvspoof2019_la"
    key, *files = (
        str(folder / name)
        for name in ("ASVspoof2019.LA.cm.eval.trl.txt", "rawgat_st_mul.txt", "ocsoftmax.txt")
    )
    main(["score", "--key", key, "--scores", *files, "--higher-is", "bonafide", "spoof", "--json"])
    (pair,) = json.loads(capsys.readouterr().out)["differences"]
    assert [round(100 * v, 2) for v in (pair["eer"], *pair["intervals"]["eer"])] == [
        1.12,
        0.58,
        1.54,
    ]
