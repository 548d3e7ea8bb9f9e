import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from spoofbench.audit.baseline import shortcut_baselines
from spoofbench.audit.cues import CUES
from spoofbench.audit.shortcuts import find_shortcuts


def clips_of(values, is_spoof, speakers="-"):
    cues = pd.DataFrame(values, columns=list(CUES)[: values.shape[1]])
    return cues.assign(label=np.where(is_spoof, "spoof", "bonafide"), speaker=speakers)


def test_cues_that_tell_only_together():
    values = np.random.default_rng(0).normal(size=(600, 2))
    clips = clips_of(values, values[:, 0] * values[:, 1] > 0)
    assert {entry["verdict"] for entry in find_shortcuts(clips)} == {"none"}
    (found,) = shortcut_baselines(clips)
    assert found["verdict"] == "leak" and found["eer"] < 0.1


def test_it_nears_the_best_possible_eer_even_for_one_synthetic_voice():
    is_spoof = np.arange(4000) % 4 == 0
    values = np.random.default_rng(0).normal(size=(4000, 4)) + 0.7 * is_spoof[:, None]
    speakers = np.where(is_spoof, "voice", np.arange(4000) % 41)
    (found,) = shortcut_baselines(clips_of(values, is_spoof, speakers))
    assert found["eer"] == pytest.approx(norm.cdf(-0.7), abs=0.04)
    assert found["interval"][0] < found["eer"] < found["interval"][1]


def test_knowing_the_speakers_does_not_count():
    rng, speakers = np.random.default_rng(0), np.arange(600) % 60
    values = rng.normal(size=(60, 3))[speakers] + rng.normal(0, 0.01, (600, 3))
    (unnamed,) = shortcut_baselines(clips_of(values, speakers % 2))
    (named,) = shortcut_baselines(clips_of(values, speakers % 2, speakers.astype(str)))
    assert (unnamed["folds_by"], named["folds_by"]) == ("clip", "speaker")
    assert unnamed["eer"] < 0.05 and named["eer"] > 0.3
    assert named["verdict"] != "leak"


@pytest.mark.slow
def test_useless_cues_seldom_pass_the_chance_floor():
    rng, is_spoof = np.random.default_rng(0), np.arange(90) % 3 > 0
    found = [
        shortcut_baselines(clips_of(rng.normal(size=(90, 6)), is_spoof))[0] for _ in range(200)
    ]
    assert sum(entry["verdict"] == "leak" for entry in found) <= 5
