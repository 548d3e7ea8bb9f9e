"""Each cure that the audit names is applied as it is written, and must remove its leak."""

import re

import numpy as np
import pytest
import soundfile
import yaml

from spoofbench.audit.cures import cure_for_format
from spoofbench.store import layout, storage
from support.clips import manifest, voice
from support.generated import config_of
from support.report_pages import burst, write_corpus
from support.runs import run_in_process


def warnings(**settings):
    run_in_process(
        config_of(**settings) | {"scoring": {"quality_clips": 0}}, [str(layout.audit("b"))]
    )
    findings = storage.read_json(layout.audit("b"))["findings"]
    return [each["text"] for each in findings if each["kind"] == "warning"]


def prescribed(text):
    """The first setting that a finding quotes, as keys of a benchmark."""
    setting, block = re.search(r"'(\w+: .*?)'(?: under '(\w+)')?", text).groups()
    return {block: yaml.safe_load(setting)} if block else yaml.safe_load(setting)


def with_hum(audio):
    return audio + 0.02 * np.sin(2 * np.pi * 50 * np.arange(len(audio)) / 16_000)


def write_classes(spoof, count=19):
    rng = np.random.default_rng(0)
    rows = [{"audio": burst(rng, cutoff=8000), "label": "bonafide"} for _ in range(count)]
    write_corpus(rows + [{"audio": spoof(rng), "label": "spoof"} for _ in range(count)])


@pytest.mark.parametrize(
    ("cue", "spoof"),
    [
        ("level", lambda rng: burst(rng, level=0.01, cutoff=8000)),
        ("bandwidth", lambda rng: burst(rng, cutoff=3800)),
        ("constant offset", lambda rng: burst(rng, cutoff=8000) + 0.0015),
        ("energy at 40-60 Hz", lambda rng: with_hum(burst(rng, cutoff=8000))),
    ],
)
def test_a_cue_goes_with_its_cure(workdir, cue, spoof):
    write_classes(spoof)
    (text,) = (each for each in warnings() if f"from {cue} alone" in each)
    assert not [each for each in warnings(**prescribed(text)) if cue in each]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cue", "change"),
    [
        ("waveform skew", lambda audio: audio + 3 * audio**2),
        ("digital silence", lambda audio: audio * (np.arange(len(audio)) % 4000 > 900)),
        (
            "faint noise floor",
            lambda audio: audio * np.resize([1e-3] * 900 + [1] * 3100, len(audio)),
        ),
    ],
)
def test_a_cue_of_the_waveform_goes_with_its_cure(workdir, cue, change):
    write_classes(lambda rng: change(burst(rng, cutoff=8000, lead=0, trail=0)))
    (text,) = (each for each in warnings() if f"from {cue} alone" in each)
    assert not [each for each in warnings(**prescribed(text)) if f"from {cue} alone" in each]


def test_padding_of_one_class_is_a_cue(workdir):
    write_classes(lambda rng: burst(rng, seconds=0.3, cutoff=8000))
    assert any("from padding alone" in text for text in warnings(clip={"seconds": 0.4}))
    assert warnings(clip={"seconds": 0.4}, prepare={"recipe": "fair", "seconds": 0.1}) == []


def test_formats_that_differ_by_class(workdir):
    write_classes(burst, count=3)
    for number in (3, 4, 5):
        stereo = np.random.default_rng(number).normal(0, 0.1, (9000, 1)).repeat(2, axis=1)
        soundfile.write(f"clips/c00{number}.wav", stereo, 22_050, "ULAW")
    rate, channels, codec = warnings(prepare="none")
    assert "sample rate: bona fide 16000 (3 clips); spoof 22050 (3 clips)" in rate
    assert "bona fide pcm_s16le (3 clips); spoof pcm_mulaw (3 clips)" in codec
    corpus = {"kind": "table", "path": "clips.csv", **prescribed(channels)}
    assert warnings(corpus=corpus, **prescribed(rate)) == [codec]


def test_a_condition_that_makes_a_leak(workdir):
    """At one level, the class with more of its power below the cutoff comes out louder."""
    write_classes(lambda rng: np.convolve(burst(rng, cutoff=8000), [0.6, 0.4]))
    lowpass = {"lowpass": {"cutoff_hz": 2000}}
    *of_clean, text = warnings(prepare="level", conditions=[lowpass])
    assert "level gives the label away after lowpass_2000hz" in text and "step 'level'" in text
    assert warnings(prepare="level", conditions=[{"chain": [lowpass, "level"]}]) == of_clean


def test_a_change_of_speaker_in_hybrids_alone(workdir):
    rows = [
        {"audio": voice(n, 0.6), "label": "bonafide", "speaker": f"s{n % 12}"}
        | ({"label": "spoof", "speaker": f"voice{n % 4}", "attack": "tts"} if n % 2 else {})
        for n in range(72)
    ]
    write_corpus(rows)
    hybrids = {"patterns": ["human+generated", "generated+human"], "seconds": [0.3, 0.4]}
    hybrids["control_speakers"] = "same"
    settings = {"classes": {"generated": "tts"}, "prepare": "fair"}
    (text,) = (t for t in warnings(hybrids=hybrids, **settings) if "speaker alone" in t)
    assert "the class 'hybrid' (0.0 % EER)" in text

    clips = manifest("clean")
    by_human = clips["pattern"].str.contains("human")
    assert clips["resampling_unit"][by_human].str.startswith("s").all()
    assert clips["resampling_unit"][~by_human].is_unique

    cured = warnings(hybrids=hybrids | prescribed(text)["hybrids"], **settings)
    assert not manifest("clean")["one_speaker"].any()
    assert not [text for text in cured if re.search("speaker|level|silence|duration", text)]


def test_the_baseline_stands_beside_the_detectors(workdir):
    write_classes(lambda rng: burst(rng, level=0.01), count=20)
    command = "tail -n +2 {manifest} | cut -d, -f1 | nl | awk '{print $2, $1 % 3}' > {scores}"
    detector = {"name": "mine", "command": command, "higher_is": "spoof"}
    run_in_process(config_of() | {"detectors": [detector], "scoring": {"bootstrap": 20}})
    ending = " ".join(layout.SUMMARY.read_text().split())
    assert "not shown to beat the shortcut baseline (0.0 % EER)" in ending


@pytest.mark.parametrize(("codec", "is_heard"), [("flac", False), ("pcm_u8", True)])
def test_eight_bit_files_are_not_said_to_leave_no_trace(codec, is_heard):
    counts = {"bonafide": {"pcm_s16le": 20}, "spoof": {codec: 20}}
    assert cure_for_format({"column": "source_codec", "counts": counts}, None)[0] == is_heard
