"""Finding the spoofbench config of a Snakemake run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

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
    if "benchmarks" not in given:
        return load_config(path, overrides)
    content, name = dict(given), "The config"
    # Snakemake reads the speaker 007 as 7, so what came from a file is read again by our rules.
    for path in map(Path, [*declared, *typed]):
        for key, value in as_snakemake_reads(path).items():
            if key in given and given[key] == value:
                content[key], name = read_yaml(path).get(key, value), str(path)
    return parse_config(content, name)
