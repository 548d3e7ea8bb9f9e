"""`spoofbench stage JOB`: what every rule calls."""

import argparse

from spoofbench.engine import startup
from spoofbench.engine.warm import run_warm


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", help="such as render/demo/test/snr_10db/00000-of-00001")
    parser.add_argument("--threads", type=int, default=1)


def run(arguments: argparse.Namespace) -> int | None:
    lean = arguments.job.split("/")[0] in startup.LEAN_STAGES
    if lean and (code := run_warm(arguments.job)) is not None:
        return code
    startup.prepare(arguments.threads, lean)
    from spoofbench.engine.runner import run_named

    run_named(arguments.job, arguments.threads)
    return None
