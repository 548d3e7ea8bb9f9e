"""What happens before the first job of a run."""

from spoofbench import upgrade
from spoofbench.base.errors import notify
from spoofbench.config.root import Config
from spoofbench.config.units import stop_if_in_wrong_units
from spoofbench.config.unused import stop_if_unused
from spoofbench.engine.saved_plans import save_plan
from spoofbench.jobs.job import Plan
from spoofbench.jobs.locked import stop_unless_as_locked
from spoofbench.jobs.moved_defaults import stop_if_defaults_moved
from spoofbench.jobs.moved_rates import stop_if_rates_moved
from spoofbench.jobs.study import Study
from spoofbench.store import layout
from spoofbench.store.gitignore import write_gitignores


def checked_study(config: Config) -> Study:
    """The config's `Study`. Stops if the config must not be run in this folder."""
    study = Study(config)
    stop_if_unused(study.config, study.split_names)
    stop_if_in_wrong_units(study.config)
    stop_if_defaults_moved(study)
    stop_if_rates_moved(study)
    stop_unless_as_locked(study)
    return study


def plan_run(config: Config) -> Plan:
    """Plan the config. This writes no result and saves no plan, so a dry run can call it."""
    study = checked_study(config)
    if upgrade.is_needed():
        notify(
            "An earlier release made this folder. A run first takes over its finished work, and "
            "so does less than a dry run lists."
        )
    return study.plan


def start_run(plan: Plan) -> str:
    """Prepare the folder and save the plan. Returns the name of the saved plan."""
    write_gitignores()
    layout.REMEMBERED_DIGESTS.mkdir(parents=True, exist_ok=True)
    upgrade.upgrade()
    return save_plan(plan)
