"""Finding the spoofbench config of a Snakemake run."""

from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

from snakemake.utils import update_config

from spoofbench.config.load import choose_config, load_config, parse_config, read_yaml
from spoofbench.config.root import Config
from spoofbench.launch.adapter.internals import as_snakemake_reads


def config_of(
    given: Mapping[str, Any], declared: list[Path], typed: list[Path], overrides: Mapping[str, Any]
) -> Config:
    """`given` is Snakemake's `config`: from `--configfile`, `configfile:` or a module's `config:`.

    If it has no `benchmarks`, it is for the user's own rules, and ours is loaded from its file.
    """
    path = choose_config(typed)
    if "benchmarks" not in given or given == overrides:
        return load_config(path, overrides)
    content, name = dict(given), "The config"
    # Snakemake reads the speaker 007 as 7, so what came from a file is read again by our rules.
    for path in map(Path, [*declared, *typed]):
        for key, value in as_snakemake_reads(path).items():
            if key in given and given[key] == value:
                content[key], name = read_yaml(path).get(key, value), str(path)
    # Snakemake merges a block of `--config` into the file's. It skips a module's own `config:`.
    update_config(merged := deepcopy(dict(given)), overrides)
    return parse_config(content, name, overrides if merged == given else None)
