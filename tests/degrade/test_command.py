"""The `command` step, with small programs that behave and misbehave."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.conditions import parse_step
from spoofbench.store import layout
from support.channels import degrade, hiss, lag, snr_db, voice
from support.clips import lock_text, make_corpus, manifest, small_config, stored_audio
from support.runs import run_in_process
from support.step_cases import COPY

pytestmark = pytest.mark.usefixtures("workdir")
SCRIPT = """
import array, csv, sys, wave
for row in csv.DictReader(open(sys.argv[1])):
    with wave.open(row["path"]) as file:
        x, rate = list(array.array("h", file.readframes(-1))), file.getframerate()
    {}
    with wave.open(f"{{sys.argv[2]}}/{{row['id']}}.WAV", "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(array.array("h", x).tobytes())
"""


def program(line, after="", **settings):
    Path("code.py").write_text(SCRIPT.format(line))
    return {
        "command": {"run": f"{sys.executable} -S code.py {{manifest}} {{out}}{after}", **settings}
    }


@pytest.mark.parametrize("delay", [0, 37, -200])
def test_a_delay_and_padding_are_removed(delay):
    step = program(f"x = [0] * {delay} + x[max(0, -({delay})):] + [0] * 500")
    output, record = degrade(step, voice())
    assert np.array_equal(output[200:], voice()[200:])
    assert (record["command_shift"], record["command_extra_samples"]) == (delay, delay + 500)


SMOOTHED_AND_LATE = "x = [0] * 480 + [sum(x[max(n - 4, 0) : n + 5]) // 9 for n in range(len(x))]"


def test_a_denoisers_delay_is_removed_whatever_it_leaves_of_the_clip():
    # The filter removes this whine, so the clip alone shows no delay.
    noise = (hiss(8000) // 8 + 8000 * np.sin(np.arange(8000) * 2 * np.pi / 9)).astype(np.int16)
    assert degrade(program(SMOOTHED_AND_LATE, version=1), noise)[1]["command_shift"] == 0
    for clip in (noise, voice()):
        assert degrade(program(SMOOTHED_AND_LATE), clip)[1]["command_shift"] == 480


def test_a_stated_delay_needs_no_probe_and_may_be_long():
    step = program("x = [0] * 6400 + x", "; cp {manifest} handed.csv", delay_ms=400)
    assert np.array_equal(degrade(step, voice())[0], voice())
    assert len(Path("handed.csv").read_text().splitlines()) == 2


def test_a_delay_that_the_probe_does_not_show_stops_the_run():
    line = "x = [0] * len(x) if row['seed'] == '0' else [0] * 320 + x"
    with pytest.raises(SpoofbenchError, match=r"'delay_ms: 20'.*'version: 1'"):
        degrade(program(line), hiss(8000))
    for settings in ({"delay_ms": 20}, {"version": 1}):
        assert np.array_equal(degrade(program(line, **settings), hiss(8000))[0], hiss(8000))


def test_a_delay_too_long_for_the_probe_stops_the_run():
    with pytest.raises(SpoofbenchError, match="'delay_ms: 150'"):
        degrade(program("x = [0] * 2400 + x"), hiss(8000))


def test_any_rate_comes_back_as_the_benchmarks():
    output, record = degrade(program("x, rate = [v for v in x for _ in 'abc'], 48000"), voice())
    assert len(output) == len(voice()) and lag(output, voice()) == 0
    assert snr_db(output, voice()) > 10 and record["command_sample_rate"] == 48000


def test_an_output_unlike_the_input_is_not_shifted_by_chance():
    output, record = degrade(program("x.reverse()"), hiss(8000))
    assert np.array_equal(output, hiss(8000)[::-1]) and record["command_shift"] == 0


def test_floats_on_the_16_bit_scale_are_not_quietly_brought_to_one_peak():
    line = (
        "import soundfile; path = f\"{sys.argv[2]}/{row['id']}.wav\"; "
        "soundfile.write(path, [float(v) for v in x], rate, 'FLOAT'); continue"
    )
    step = program(line)
    step["command"]["run"] = step["command"]["run"].replace(" -S ", " ")
    with pytest.raises(SpoofbenchError, match=r"where full scale is 1.*divide by 32768"):
        degrade(step, voice())


def test_a_program_that_moves_samples_says_so():
    assert len(degrade(program("x = x[:900]", moves_samples=True), voice())[0]) == 900


@pytest.mark.parametrize(
    ("line", "after", "message"),
    [
        ("sys.exit('no weights')", "", "exited with code 1(.|\n)*no weights"),
        ("continue", "", r"no audio for 2 of 2 clips \(the probe for its delay, spoof/x\)"),
        ("row['id'] += '_enhanced'", "", r"It wrote c\w+_enhanced.WAV"),
        ("pass", "; cd {out}; for f in *; do cp $f ${f%.*}.flac; done", "for one clip"),
        ("pass", "; for f in {out}/*; do echo text > $f; done", "for clip 'the probe.*not audio"),
        ("rate = 24000", "", "Clip 'spoof/x'.*at 24000 Hz. Check the rate"),
        ("x = [0] * len(x)", "", "Clip 'spoof/x'.*silence"),
    ],
)
def test_a_failure_stops_the_run_with_its_cause(line, after, message):
    with pytest.raises(SpoofbenchError, match=message):
        degrade(program(line, after), voice(), clip_id="spoof/x")


@pytest.mark.parametrize(
    ("run", "message"),
    [("a {manifest}", "has no {out}"), ("a {manifest} {out} {outt}", "Did you mean 'out'")],
)
def test_a_wrong_placeholder_is_a_config_error(run, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        parse_step({"command": {"run": run}})


def test_it_runs_once_a_shard_in_a_chain_and_again_when_its_script_changes():
    make_corpus(".", 8)
    noise = {"noise": {"snr_db": 20}}

    def run(line, **settings):
        step = program(line, "; cat {manifest} >> handed.csv", **settings)
        chain = [noise, step, {"command": {"run": COPY}}, {"clipping": {"fraction": 1e-9}}]
        config = small_config(shards=2, conditions=[noise, {"name": "own", "chain": chain}])
        examples = layout.sample("b", "test", "own", "examples")
        targets = ["results/b/quality.csv", str(examples), "splits"]
        config |= {"keep_audio": bool(settings), "report": {"private_audio": ["b"]}}
        return run_in_process(config, targets)

    run("x = [v // 2 for v in x]", timeout_seconds=60)
    noisy, halved = stored_audio("snr_20db"), stored_audio("own")
    assert all(np.abs(halved[clip] - noisy[clip] // 2).max() <= 1 for clip in noisy)
    handed = Path("handed.csv").read_text().splitlines()
    assert handed.count("id,path,seed") == 2 and len(handed) == 2 * 2 + 8
    rows = [line.split(",") for line in handed if not line.endswith((",seed", ",0"))]
    assert not {row[0] for row in rows} & set(noisy)
    assert sorted(int(row[2]) for row in rows) == sorted(manifest("own")["command_seed"])
    assert len({row[2] for row in rows}) == 8

    assert run("x = [v // 2 for v in x]", resources={"mem_mb": 9000}) == []
    before = json.loads(lock_text())["splits"]["test"]["own"]
    ran = run("x = [v // 4 for v in x]")
    assert sum(job.startswith("render_command") for job in ran) == 2
    after = json.loads(lock_text())["splits"]["test"]["own"]
    assert after["digest"] != before["digest"]
    assert after["settings"]["command_files"] != before["settings"]["command_files"]
    assert len(stored_audio("own")) == 8
