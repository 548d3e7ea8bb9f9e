import pytest

from spoofbench.base.bundle import preset_names, preset_path
from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.load import choose_config, load_config, parse_config
from support.clips import small_config

MINIMAL = "benchmarks:\n  - name: b\n    corpus: {kind: table, path: t.csv}\n"


def load(folder, text):
    (folder / "c.yaml").write_text(text)
    return load_config(folder / "c.yaml")


def test_a_block_whose_lines_are_all_commented_out_has_its_defaults(tmp_path):
    commented = f"{MINIMAL}scoring:\n  # bootstrap: 0\nreport:\n"
    assert load(tmp_path, commented) == load(tmp_path, MINIMAL)


@pytest.mark.parametrize("preset", preset_names())
def test_presets_load_and_round_trip(preset):
    config = load_config(preset_path(preset))
    assert parse_config(config.as_json()).as_json() == config.as_json()


def test_the_config_is_chosen_and_never_merged(workdir):
    assert choose_config() == preset_path("demo")
    (workdir / "config").mkdir()
    (workdir / "config/config.yaml").touch()
    assert str(choose_config()) == "config/config.yaml"
    assert choose_config([workdir / "x"]) == workdir / "x"
    with pytest.raises(SpoofbenchError, match="never merged"):
        choose_config([workdir / "x", workdir / "y"])


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("sed: 3", "unknown key 'sed'. Did you mean 'seed'"),
        ("    clip: {second: 2}", r"benchmarks\[0\].clip: unknown key 'second'"),
        ("    conditions: [{lowpas: {cutoff_hz: 4000}}]", "Did you mean 'lowpass'"),
        ("    conditions: [{noise: {snr: 5}}]", "Did you mean 'snr_db'"),
        ("    conditions: [{noise: {snr_db: 5}}]", "which the benchmark lacks"),
        ("    clip: {seconds: 601}", "less than or equal to 600"),
        ("    sample_rate: 65537", "FLAC cannot hold the 'sample_rate' 65537"),
        ("    features: [log_mel]", "Did you mean 'logmel'"),
        ("    name: c", "line 4: the key 'name' is given twice"),
        ("    corpus: x", "given twice. Keep one"),
        ("---\nseed: 1", "line 4: expected a single document"),
        (
            "    limit: 0",
            r"valid:\s+benchmarks\[0\].limit: Input should be greater than 0, not 0.$",
        ),
        ("    limit: {test: {perclass: 5}}", r"valid:\s+\S+limit: unknown key 'perclass'.*\?$"),
        ("    limit: true", r"benchmarks\[0\]: 'limit' takes a number, not true or false"),
        ("limit: {test: {per_class: true}}", "'limit' takes a number"),
        ("    conditions: [{noise: {source: white, snr_db: [5, false]}}]", "'snr_db' takes a"),
        ("detectors: [{name: d, model: aasist, threshold: true}]", "'threshold' takes a number"),
        ("    slices: [true]", "Put quotes round true"),
        ("seed: !!int 0x10", "line 4: '0x10' does not fit its tag !!int. Remove the tag"),
        ("keep_audio: !!bool maybe", "line 4: 'maybe' does not fit its tag !!bool"),
        ("    clip: &a {seconds: *a}", "line 4: found unconstructable recursive node"),
        ("\tshards: 2", "line 4.*not tabs"),
        ("detectors: [{name: d, command: 'x {manifest} {scores}'}]", "higher_is"),
        ("detectors: [{name: ../d, builtin: lfcc_gmm}]", "cannot name a folder"),
        ("detectors: [{name: d, builtin: lfcc_gmm, benchmarks: c}]", "no benchmark is named 'c'"),
    ],
)
def test_mistakes_are_explained(tmp_path, extra, message):
    with pytest.raises(SpoofbenchError, match=message):
        load(tmp_path, f"{MINIMAL}{extra}\n")


def test_words_that_yaml_would_change_stay_as_typed(tmp_path):
    config = load(tmp_path, MINIMAL + "    tasks: [{column: x, classes: [no, 010, 1e5, 7, 1_2]}]\n")
    assert config.benchmarks[0].tasks[0].classes == ["no", "010", "1e5", "7", "1_2"]


def test_a_number_keeps_its_spelling_where_text_is_wanted(tmp_path):
    typed = "    slices: [1.10, 19_198]\n    sample_rate: 16_000\n    clip: {seconds: 1.10}\n"
    (benchmark,) = load(tmp_path, MINIMAL + typed).benchmarks
    assert benchmark.slices == ["1.10", "19_198"]
    assert repr((benchmark.sample_rate, benchmark.clip.seconds)) == "(16000, 1.1)"


def test_a_block_may_replace_the_keys_that_it_merges(tmp_path):
    own = "    clip: &own {<<: {seconds: 2}, seconds: 3}\n"
    assert load(tmp_path, MINIMAL + own + "clip: {<<: *own, pad: zeros}").clip.seconds == 3


def names(*conditions):
    config = parse_config(small_config(conditions=list(conditions)))
    return [condition.name for condition in config.benchmarks[0].conditions]


def test_lists_make_one_condition_a_value():
    opus = {"codec": {"name": "opus", "kbps": [16, 24]}}
    assert names(
        {"noise": {"snr_db": [10, -5, 2.5]}},
        {"lowpass": {"cutoff_hz": 4000}},
        opus,
        {"name": "call", "chain": [{"noise": {"snr_db": 10}}, opus]},
        "clean",
        "mixed",
    ) == [
        *("clean", "snr_10db", "snr_m5db", "snr_2p5db", "lowpass_4000hz", "opus_16kbps"),
        *("opus_24kbps", "call_opus_16kbps", "call_opus_24kbps", "mixed"),
    ]


def test_repeated_names_and_too_many_conditions_are_refused():
    with pytest.raises(SpoofbenchError, match="two conditions are named snr_5db"):
        names({"noise": {"snr_db": [5, 5.0]}})
    with pytest.raises(SpoofbenchError, match="limit of 200"):
        names({"chain": [{"noise": {"snr_db": list(range(40))}}] * 6})
