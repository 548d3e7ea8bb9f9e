"""Upgrading the folders of releases 1 and 2. No other package knows their state files.

Each release saved its plans, and each plan holds its config with every default filled in. That
config is planned again, and a finished job gets the stamp that it would have under the new plan.
So only work whose settings have changed is redone. `store.lock_format` upgrades the locks.
"""

import shutil
from collections.abc import Iterator
from contextlib import suppress

from spoofbench.base.errors import SpoofbenchError, notify
from spoofbench.config.load import parse_config
from spoofbench.engine.saved_plans import publish, save_plan
from spoofbench.jobs.job import Plan
from spoofbench.upgrade import old_plans
from spoofbench.upgrade.old_plans import OldPlan


def is_needed() -> bool:
    return old_plans.PLANS.exists()


def upgrade() -> None:
    if not is_needed():
        return
    from spoofbench.upgrade import old_scores, release_1, release_2

    # The later release goes first, since its stamps take precedence over the earlier one's.
    for old in sorted(old_plans.read_all(), key=lambda old: -old.release):
        for plan in _planned_again(old):
            (release_1 if old.release == 1 else release_2).take_over(old, plan)
            old_scores.keep_scores(plan)
            publish(save_plan(plan), old.latest_for)
    release_2.upgrade_manifests()
    for path in (old_plans.LATEST_OF_2, old_plans.STAMPS_OF_1, old_plans.PLANS):
        shutil.rmtree(path, ignore_errors=True)
    old_plans.LATEST_OF_1.unlink(missing_ok=True)


def _planned_again(old: OldPlan) -> Iterator[Plan]:
    """Plan the old config again. If this release refuses a detector, the others keep their work."""
    from spoofbench.jobs.study import Study

    try:
        yield Study(parse_config(old.config)).plan
    except SpoofbenchError as error:
        notify(f"Part of what an earlier config built here will be rebuilt if needed: {error}")
        for detectors in ([], *([each] for each in old.config["detectors"])):
            with suppress(SpoofbenchError):
                yield Study(parse_config({**old.config, "detectors": detectors})).plan
