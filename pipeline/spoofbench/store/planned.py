"""Where a folder keeps the plans of its runs."""

import json
from pathlib import Path
from typing import Any

from spoofbench.base.errors import SpoofbenchError
from spoofbench.store import layout

PLANS = layout.STATE / "planned"
# Each folder has one file per benchmark, which names a plan, as a run's folder may serve several
# configs. A plan is "started" when its run starts, and "latest" once that run has written a result.
# Until then the results on disk are still those of the plan before.
STARTED, LATEST = PLANS / "started", PLANS / "latest"


def read_planned(pointer: Path) -> dict[str, Any] | None:
    """The plan that a file in `STARTED` or `LATEST` names."""
    try:
        plan = pointer.parents[1] / pointer.read_text(errors="replace")
        return json.loads(plan.read_text())
    except FileNotFoundError:
        return None
    except ValueError:
        raise SpoofbenchError(f"{plan} is damaged. Delete it, and run the workflow.") from None
