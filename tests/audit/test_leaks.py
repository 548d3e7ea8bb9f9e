import numpy as np
import pandas as pd

from spoofbench.audit.formats import compare_formats
from spoofbench.audit.leaks import leak_findings, weakest_leak
from spoofbench.audit.shortcuts import find_shortcuts
from spoofbench.config.benchmark import Benchmark


def test_a_leak_that_a_condition_adds_is_a_warning_with_two_speakers_too():
    clips = pd.DataFrame({"label": ["bonafide", "spoof"] * 60, "speaker": list("avbv") * 30})
    levels = np.random.default_rng(0).normal(size=len(clips))
    clean, after = (
        {"shortcuts": find_shortcuts(clips.assign(level_dbfs=each)), "baselines": []}
        for each in (levels, levels + 20 * (clips["label"] == "spoof"))
    )
    conditions = [{"condition": name, **after} for name in ("low", "lower")]
    found = clean | {"conditions": conditions, "formats": []}
    found |= {"weakest_leak_eer": None, "bonafide_speakers": 2, "balance": {}}
    benchmark = Benchmark(name="b", corpus={"kind": "table", "path": "t.csv"})
    (warning,) = (f for f in leak_findings("test", found, benchmark) if f["kind"] == "warning")
    assert "level (0.0 % EER) after low." in warning["sentence"]
    assert "A last step 'level'" in warning["text"]


def test_sixteen_clips_are_not_said_to_show_leaks_of_under_0_percent():
    assert weakest_leak([{"target": "spoof", "chance_floor": 0.006}]) is None


def six_attacks(sizes=(30,) * 6):
    attacks = np.repeat(["-", *"ABCDEF"], [100, *sizes])
    clips = pd.DataFrame({"attack": attacks, "speaker": np.arange(len(attacks)) % 25})
    levels = np.random.default_rng(0).normal(size=len(clips))
    return clips.assign(label=np.where(attacks == "-", "bonafide", "spoof"), level_dbfs=levels)


def texts_of(clips, degraded=None, searched=None):
    shortcuts = find_shortcuts(clips if searched is None else searched)
    found = {"shortcuts": shortcuts, "weakest_leak_eer": weakest_leak(shortcuts), "baselines": []}
    found |= {"formats": compare_formats(clips), "bonafide_speakers": 25, "conditions": []}
    found["balance"] = {"attack": clips["attack"].value_counts().to_dict()}
    if degraded is not None:
        found["conditions"] = [
            {"condition": "low", "shortcuts": find_shortcuts(degraded), "baselines": []}
        ]
    benchmark = Benchmark(name="b", corpus={"kind": "table", "path": "t.csv"})
    return {each["topic"]: each["text"] for each in leak_findings("test", found, benchmark)}


def louder(clips, attack):
    return clips.assign(level_dbfs=clips["level_dbfs"] + 20 * (clips["attack"] == attack))


def test_a_leak_of_one_attack_in_six_is_reported_once():
    clips = louder(six_attacks(), "C")
    assert list(texts_of(six_attacks())) == ["reach"]
    texts = texts_of(clips, degraded=clips)
    assert list(texts) == ["shortcut", "reach"]
    assert "the label (0.0 % EER for attack 'C') from level alone" in texts["shortcut"]
    added = texts_of(six_attacks(), degraded=clips)["condition_shortcut"]
    assert "after low (0.0 % EER for attack 'C')" in added


def test_the_reach_names_the_attacks_that_could_show_no_leak():
    clips = six_attacks([200, 30, 30, 30, 3, 1])
    reach = texts_of(clips)["reach"]
    assert "In 4 attack(s) alone, it would report any leak under 32 to 39 % EER." in reach
    assert "even a perfect leak that marks only one of E, F." in reach
    # A stored audit may have searched only the pooled attacks.
    pooled = texts_of(clips, searched=clips.drop(columns="attack"))["reach"]
    assert "only one of A, B, C, D, E and 1 more." in pooled


def test_a_small_attack_in_a_format_of_its_own_is_reported():
    clips = six_attacks((8, 60, 60, 60, 60, 60))
    marked = np.where(clips["attack"] == "A", "mp3", "flac")
    text = texts_of(clips.assign(source_codec=marked))["format"]
    assert "spoof flac (300 clips), mp3 (8 clips)" in text
    assert "No bona fide clip has that of the attack(s) 'A'" in text
    scattered = np.random.default_rng(0).permutation(marked)
    assert "format" not in texts_of(clips.assign(source_codec=scattered))
