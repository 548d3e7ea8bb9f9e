"""The process that writes the report of `evaluate`.

The report's libraries take as long to load as it takes to write. This process loads them while
the child process plans and computes the metrics, when a core would be idle.
"""

from concurrent.futures import BrokenExecutor, Executor
from importlib import import_module

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.garbage import collect_garbage_seldom
from spoofbench.engine.batches import Batch
from spoofbench.engine.runner import run_batch
from spoofbench.jobs.job import Plan
from spoofbench.report import drawing


class Reporter:
    def __init__(self, pool: Executor) -> None:
        """`pool` has one process, which starts to load the libraries at once."""
        self.pool = pool
        pool.submit(_load)

    def expect(self, plan: Plan) -> None:
        if plan.config["report"]["figures"]:
            self.pool.submit(drawing.load)

    def write(self, batch: Batch) -> None:
        try:
            self.pool.submit(run_batch, batch).result()
        except BrokenExecutor:
            raise SpoofbenchError(
                "The report's process was killed, probably for lack of memory. Call again."
            ) from None


def _load() -> None:
    collect_garbage_seldom()
    for module in ("spoofbench.stages.report", "spoofbench.report.compose", "scipy.special"):
        import_module(module)
