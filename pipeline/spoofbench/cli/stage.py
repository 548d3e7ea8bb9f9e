"""`spoofbench stage`: what every rule calls."""

import argparse
import os
from pathlib import Path

from spoofbench.base.errors import SpoofbenchError, notify, report_errors, suggest
from spoofbench.base.threads import thread_variables
from spoofbench.store import layout


def add_arguments(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("job", nargs="?", help="such as render/demo/test/snr_10db/00000-of-00001")
    what.add_argument("--batch", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--threads", type=int, default=1)


def run(arguments: argparse.Namespace) -> int:
    # This must come before numpy is imported.
    os.environ.update(thread_variables(arguments.threads))
    from spoofbench.engine.batches import Batch
    from spoofbench.engine.due import PlanStatus
    from spoofbench.engine.runner import run_batch
    from spoofbench.engine.saved_plans import started_plan

    if arguments.batch:
        batch = Batch.load(arguments.batch)
    else:
        plan, name = started_plan(), arguments.job
        if name not in plan.jobs:
            raise SpoofbenchError(f"There is no job '{name}'. {suggest(name, plan.jobs)}")
        batch = Batch.of([plan.jobs[name]], PlanStatus(plan, forced=[name]))
    code = report_errors(lambda: run_batch(batch, arguments.threads))
    if code and arguments.batch:
        notify(f"(from {layout.log(batch.name)})")
    return code
