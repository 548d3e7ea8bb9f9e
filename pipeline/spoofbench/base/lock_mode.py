"""Requests a locked run through an environment variable, which works with plain Snakemake too."""

import os

LOCKED_VARIABLE = "SPOOFBENCH_LOCKED"


def is_locked_on_request() -> bool:
    return os.environ.get(LOCKED_VARIABLE, "") not in ("", "0")
