"""`spoofbench init`: a config from a preset, or from a user's clips and detectors."""

import argparse
import json
import re
import textwrap
from collections.abc import Mapping
from typing import Any

from spoofbench.base.bundle import preset_names, preset_path
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import LABELS
from spoofbench.base.settings import path_of
from spoofbench.config import own_clips
from spoofbench.config.load import DEFAULT_CONFIG as CONFIG
from spoofbench.config.load import load_config
from spoofbench.config.models import MODELS, model_name
from spoofbench.config.unused import stop_if_unused
from spoofbench.shell.scratch import scratch_folder
from spoofbench.store.contents import sha256_of
from spoofbench.store.gitignore import write_gitignores

OWN_CLIPS = """\
# Written by 'spoofbench init'. docs/config-keys.md lists every key.
seed: 2025

benchmarks:
  - name: {name}
    corpus: {corpus}
    # limit: {{per_class: 1000}}      # a sample; 'spoofbench plan' says how exact its EER will be
    # noise: {{kind: folder, path: data/noise, divide: auto}}    # then remove 'source: pink'
    conditions:
{conditions}
detectors:
  # - {{name: aasist, model: aasist}}    # 'spoofbench models' lists the published ones
"""
# The key, and the indented, commented or empty lines under it.
_DETECTORS = re.compile(r"^detectors:.*\n(?:(?:[ -].*)?\n)*", re.MULTILINE)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data = parser.add_mutually_exclusive_group(required=True)
    data.add_argument("preset", nargs="?", help=f"one of {', '.join(preset_names())}")
    data.add_argument(
        "--clips",
        metavar="FOLDER_OR_TABLE",
        help="a folder with bonafide/ and spoof/, or a table of paths and labels",
    )
    parser.add_argument(
        "--model",
        metavar="NAME[=FILE]",
        action="extend",
        nargs="+",
        default=[],
        help=f"of {', '.join(MODELS)}; with FILE, a copy on disk in place of the download",
    )
    # `command` is the name of the subcommand.
    parser.add_argument(
        "--command",
        dest="own_command",
        metavar="COMMAND",
        help="your own detector, such as 'python score.py {manifest} {scores}'",
    )
    parser.add_argument("--higher-is", choices=LABELS, help="what the command's higher scores mean")
    parser.add_argument("--force", action="store_true", help=f"replace an existing {CONFIG}")


def run(arguments: argparse.Namespace) -> None:
    preset = None if arguments.preset is None else preset_path(arguments.preset)
    if CONFIG.exists() and not arguments.force:
        raise SpoofbenchError(f"{CONFIG} exists. Move it away, or add --force to replace it.")
    detectors = [*map(_model, arguments.model), *_command(arguments)]
    text = preset.read_text(encoding="utf-8") if preset else _own_clips(arguments.clips)
    if detectors:
        block = "".join(f"  - {_flow(detector)}\n" for detector in detectors)
        text = f"{_DETECTORS.sub('', text).rstrip()}\n\ndetectors:\n{block}"
    if detectors or not preset:
        _check(text)
    CONFIG.parent.mkdir(exist_ok=True)
    CONFIG.write_text(text, encoding="utf-8")
    write_gitignores()
    first = "Edit it, then run" if preset and not detectors else "Run"
    print(f"Wrote {CONFIG}. {first} 'spoofbench plan' for the cost, and 'spoofbench run'.")


def _flow(block: Mapping[str, Any]) -> str:
    """One line of YAML. A JSON value is YAML too, and keeps whatever was typed as text."""
    values = {key: json.dumps(value, ensure_ascii=False) for key, value in block.items()}
    return "{" + ", ".join(f"{key}: {value}" for key, value in values.items()) + "}"


def _own_clips(typed: str) -> str:
    path = path_of(typed)
    if not (typed and path.exists()):
        raise SpoofbenchError(f"--clips: '{typed}' does not exist. Name a folder or a table.")
    name, block = json.dumps(own_clips.benchmark_name(path)), own_clips.block_of(typed)
    try:
        counts = own_clips.count_test_clips(block)
    except SpoofbenchError as error:
        raise SpoofbenchError(
            f"{error}\nNothing was written. To give the corpus a setting, start {CONFIG} with:\n"
            f"benchmarks:\n  - name: {name}\n    corpus: {_flow(block)}"
        ) from None
    print(f"{typed}: " + " and ".join(f"{counts[n]:,} {n}" for n in LABELS) + " test clips.")
    conditions = textwrap.indent(own_clips.CONDITIONS, " " * 6)
    return OWN_CLIPS.format(name=name, corpus=_flow(block), conditions=conditions)


def _model(typed: str) -> dict[str, str]:
    written, _, file = typed.partition("=")
    try:
        name = model_name(written)
    except ValueError as error:
        raise SpoofbenchError(f"--model: {error}") from None
    block = {"name": name, "model": name, **({"file": file} if file else {})}
    if file and (path := path_of(file)).is_file():
        checksum = f"sha256:{sha256_of(path)}"
        if checksum != MODELS[name].source.checksum:
            print(f"{file} is not the pinned export of {name}. The report will say so.")
            block["checksum"] = checksum
    return block


def _command(arguments: argparse.Namespace) -> list[dict[str, str]]:
    command, higher_is = arguments.own_command, arguments.higher_is
    if (command is None) != (higher_is is None):
        raise SpoofbenchError(
            "Give --command and --higher-is together. The latter is 'bonafide' or 'spoof', and has "
            "no default, because the field uses both."
        )
    return [] if command is None else [{"name": "mine", "command": command, "higher_is": higher_is}]


def _check(text: str) -> None:
    """Plan the config, so that one which cannot run never replaces one that can."""
    from spoofbench.jobs.study import Study

    with scratch_folder() as folder:
        (draft := folder / CONFIG.name).write_text(text, encoding="utf-8")
        try:
            study = Study(load_config(draft))
            stop_if_unused(study.config, study.split_names)
            _ = study.plan
        except SpoofbenchError as error:
            raise SpoofbenchError(str(error).replace(str(draft), "The new config")) from None
