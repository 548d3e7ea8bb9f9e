"""`spoofbench init PRESET`."""

import argparse
from pathlib import Path

from spoofbench.base.bundle import preset_names, preset_path
from spoofbench.base.errors import SpoofbenchError

CONFIG = Path("config/config.yaml")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("preset", help=f"one of {', '.join(preset_names())}")
    parser.add_argument("--force", action="store_true", help=f"replace an existing {CONFIG}")


def run(arguments: argparse.Namespace) -> None:
    preset = preset_path(arguments.preset)
    if CONFIG.exists() and not arguments.force:
        raise SpoofbenchError(f"{CONFIG} exists. Move it away, or add --force to replace it.")
    CONFIG.parent.mkdir(exist_ok=True)
    CONFIG.write_bytes(preset.read_bytes())
    print(f"Wrote {CONFIG}. Edit it, then run 'spoofbench plan' and 'spoofbench run --cores 16'.")
