import pandas as pd
import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.scoring.read.asv import read_asv_scores


@pytest.mark.parametrize("untransmitted", ["-", "none"], ids=["official key", "manifest"])
def test_the_trials_without_a_transmission_are_kept(tmp_path, untransmitted):
    kinds = ["bonafide target", "bonafide nontarget", "A07 spoof"]
    rows = [f"{channel} {kind}" for channel in ("none -", "alaw ita_tx") for kind in kinds]
    key = (f"S T{n} {row} notrim eval\n" for n, row in enumerate(rows))
    (tmp_path / "trial_metadata.txt").write_text("".join(key))
    scores = (f"S T{n} {score}\n" for n, score in enumerate([2, 0, 3, 2, 0, -1]))
    (tmp_path / "score.txt").write_text("".join(scores))
    clips = pd.DataFrame({"codec": ["none", "alaw"], "transmission": [untransmitted, "ita_tx"]})
    asv = read_asv_scores(tmp_path / "score.txt").of_clips(clips)
    assert asv.point().spoof_false_accept == 1 / 2
    assert asv.point({"transmission": untransmitted}).spoof_false_accept == 1
    assert asv.point({"transmission": "ita_tx"}).spoof_false_accept == 0
    assert asv.point({"gender": "f"}) is None and asv.costs({"codec": "opus"}) == {}


TRIALS = "bonafide target 3\nbonafide nontarget -3\nA07 spoof 1\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (TRIALS + "A07 spoof nan\n", "line 4: the ASV score is NaN"),
        (TRIALS + "- bonafide 2\n", "not bonafide"),
        (TRIALS.replace("nontarget", "target"), "has no nontarget trials"),
    ],
)
def test_a_file_that_gives_no_operating_point_is_refused(tmp_path, text, message):
    (tmp_path / "asv.txt").write_text(text)
    with pytest.raises(SpoofbenchError, match=message):
        read_asv_scores(tmp_path / "asv.txt")


def test_2019s_trials_do_not_serve_2021s_clips_though_their_attacks_are_the_same(tmp_path):
    (path := tmp_path / "asv.txt").write_text(TRIALS)
    clips = pd.DataFrame({"label": ["spoof"], "attack": "A07", "transmission": "ita_tx"})
    with pytest.raises(SpoofbenchError, match="2019's ASV scores, and the clips are of 2021"):
        read_asv_scores(path).check_fits(clips, path)
