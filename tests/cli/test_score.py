"""The figures that `spoofbench score` gives."""

import numpy as np
import pytest

from spoofbench.scoring.evaluate.evaluator import Evaluator
from spoofbench.scoring.metrics.detection import eer
from support.trials import DF_ROW, SCORES, key_of


def test_the_reference_values(score, real_data):
    folder = real_data / "scores" / "asvspoof2019_la"
    key = folder / "ASVspoof2019.LA.cm.eval.trl.txt"
    asv = ["--asv-scores", folder / "ASVspoof2019.LA.asv.eval.gi.trl.scores.txt"]
    result = score(key, folder / "rawgat_st_mul.txt", *asv, "--by", "attack")
    expected = {"roc_auc": 0.998954, "min_tdcf_2019": 0.033539, "min_tdcf_2021": 0.094168}
    expected |= {"min_dcf": 0.029893, "act_dcf": 0.044395, "cllr": 0.066252}
    assert {name: round(result[name], 6) for name in expected} == expected
    assert round(result["eer"], 8) == round(result["eer_organisers"], 8) == 0.01060135
    assert (result["n_bonafide"], result["n_spoof"]) == (7355, 63882)
    assert " ".join(f"{each['eer'] * 100:.2f}" for each in result["by"]["attack"].values()) == (
        "0.34 0.53 0.08 0.39 0.29 0.34 0.30 0.29 0.27 0.81 1.75 3.09 0.71"
    )
    point = [-5.680051, 0.0245810, 0.0246047, 0.7606525]
    assert list(result["asv"].values()) == pytest.approx(point, abs=1e-7)
    for higher_is, value, warnings in (("spoof", 0.02177987, 0), ("bonafide", 0.97822013, 1)):
        result = score(key, folder / "ocsoftmax.txt", "--bootstrap", 0, higher_is=higher_is)
        assert (round(result["eer"], 8), len(result["warnings"])) == (value, warnings)


def test_attacks_face_all_bona_fide_and_codecs_filter_both_classes(score):
    result = score(key_of(DF_ROW), SCORES, "--by", "attack", "--by", "compr")
    assert result["by"]["attack"]["A08"]["eer"] == eer([3, 5, 6], [2, 4])
    assert result["by"]["codec"]["mp3"]["eer"] == eer([3], [0, 4])
    assert result["by"]["codec"]["aac"]["eer"] is None
    assert result["table"]["cells"]["A08"]["mp3"]["eer"] == 1
    text = score(key_of(DF_ROW), SCORES, "--by", "attack,codec", as_json=False)
    assert ["A08", "n/a", "100.00", "n/a", "41.67"] in map(str.split, text.splitlines())


def test_a_table_with_too_many_cells_is_refused_before_any_figure(score, monkeypatch):
    monkeypatch.setattr(Evaluator, "figures", lambda *_: pytest.fail("a figure was computed"))
    rows = (f"c{n},{'spoof' if n % 2 else 'bonafide'},a{n},b{n}\n" for n in range(142))
    key, scores = "id,label,a,b\n" + "".join(rows), "".join(f"c{n} {n / 7}\n" for n in range(142))
    assert "'a' by 'b' has 20,164 cells" in score(key, scores, "--by", "a", "b", fails=True)


def test_the_accuracy_of_an_attack_is_its_own_recall(score):
    result = score(key_of(DF_ROW), SCORES, "--by", "attack", "codec", "--threshold", 1.5)
    assert [each["accuracy"] for each in result["by"]["attack"].values()] == [1, 0]
    assert result["by"]["codec"]["mp3"]["accuracy"] == 2 / 3
    assert result["table"]["cells"]["A08"]["mp3"]["accuracy"] == 0
    crossed = score(key_of(DF_ROW), SCORES, "--by", "codec", "attack", "--threshold", 1.5)
    assert crossed["table"]["cells"]["mp3"]["A08"]["accuracy"] == 0


def test_a_keys_speaker_id_is_resampled_as_the_speaker(score, real_data):
    folder = real_data / "scores" / "asvspoof2019_la"
    rows = (folder / "ASVspoof2019.LA.cm.eval.trl.txt").read_text()
    result = score(f"speaker_id utt room system_id label\n{rows}", folder / "rawgat_st_mul.txt")
    assert [round(100 * end, 2) for end in result["intervals"]["eer"]] == [0.72, 1.54]


def test_a_key_that_names_few_of_its_speakers_gets_a_warning(score):
    key = key_of("{0},{1},", "id,label,speaker\n").replace("DF_1,bonafide,", "DF_1,bonafide,Ann")
    assert any(text.startswith("2 clips name no speaker") for text in score(key)["warnings"])


def test_2021_asv_scores_are_aligned_with_the_key_beside_them(score, workdir):
    kinds = ["target"] * 4 + ["nontarget"] * 4 + ["spoof"] * 3
    values = [1, 4, 5, 6, -1, 0, 0.5, 2, 0, 3, 9]
    subsets = ["eval"] * 10 + ["progress"]
    (workdir / "ASV" / "system").mkdir(parents=True)
    path, asv_key = workdir / "ASV/system/score.txt", workdir / "ASV/trial_metadata.txt"
    path.write_text("".join(f"S T{n} {value}\n" for n, value in enumerate(values)))
    assert "trial_metadata.txt" in score(key_of(DF_ROW), SCORES, "--asv-scores", path, fails=True)
    rows = [f"S T{n} none - A0{7 + n % 2} {kinds[n]} notrim {subsets[n]}\n" for n in range(11)]
    asv_key.write_text("".join(rows))
    result = score(key_of(DF_ROW), SCORES, "--asv-scores", path)
    # At the ASV threshold 1 no target is missed, and 1 of 4 nontargets and 1 of 2 spoofs pass.
    floor, spoofed = 10 * 0.0095 / 4, 10 * 0.05 / 2
    assert result["min_tdcf_2021"] == pytest.approx((floor + spoofed / 4) / (floor + spoofed))
    asv_key.write_text("".join(reversed(rows)))
    assert "same order" in score(key_of(DF_ROW), SCORES, "--asv-scores", path, fails=True)


def test_intervals_follow_the_seed_and_not_the_order_of_rows(score):
    rng = np.random.default_rng(0)
    rows = [f"S{n % 9} c{n} - - {'spoof' if n % 2 else 'bonafide'}\n" for n in range(200)]
    scores = "".join(f"c{n} {rng.normal() - n % 2}\n" for n in range(200))
    first = score("".join(rows), scores)
    assert first["resampled"] == "speakers"
    assert first["intervals"]["eer"][0] < first["eer"] < first["intervals"]["eer"][1]
    assert score("".join(reversed(rows)), scores) == first
    assert score("".join(rows), scores, "--seed", 1)["intervals"] != first["intervals"]


def test_the_t_dcf_takes_the_asv_trials_of_the_keys_attacks(score, workdir):
    genuine = ["bonafide target 3", "bonafide target -4", "bonafide nontarget -3"]
    spoofs = ["A07 spoof 4", "A08 spoof -9", *["A09 spoof -9"] * 8]
    (workdir / "asv").write_text("\n".join([*genuine, *spoofs]))
    result = score(key_of(DF_ROW), SCORES, "--asv-scores", workdir / "asv")
    assert result["asv"]["spoof_false_accept"] == 1 / 2
