from pathlib import Path

import pytest
import yaml

from spoofbench.config.load import parse_config

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*/*.yaml")), ids=lambda path: path.name)
def test_an_example_config_is_valid_and_its_scripts_exist(path):
    config = parse_config(yaml.safe_load(path.read_text()))
    commands = " ".join(f"{each.command} {each.train}" for each in config.detectors)
    scripts = [word for word in commands.split() if word.endswith(".py")]
    assert scripts
    assert all((ROOT / script).is_file() for script in scripts)
