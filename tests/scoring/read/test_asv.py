import pandas as pd
import pytest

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
