"""Adding the scores of releases 1 and 2 to the kept scores.

Those releases gave a command the corpus's ids, in their order. Where that could reveal no label,
the scores are also valid for today's opaque ids. Elsewhere they may be wrong, and are made again.
"""

from contextlib import suppress
from functools import cache

import pandas as pd

from spoofbench.base.errors import SpoofbenchError, notify
from spoofbench.base.schema import BONAFIDE, CLEAN
from spoofbench.engine.due import PlanStatus
from spoofbench.jobs.job import Plan
from spoofbench.jobs.stage import settings_of
from spoofbench.stages.detect import Detect
from spoofbench.store import layout, storage


def ids_tell_labels(clips: pd.DataFrame) -> bool:
    """Whether sorting by id groups the labels, or a word in the ids does, as in `x_spoof`."""
    clips = clips.sort_values("id")
    is_real = (clips["label"] == BONAFIDE).to_numpy(bool)
    changes_by_chance = 2 * is_real.mean() * (~is_real).sum()
    if (is_real[1:] != is_real[:-1]).sum() < changes_by_chance / 2:
        return True
    words = clips["id"].str.replace(r"\d+", "", regex=True)
    are_apart = set(words[is_real]).isdisjoint(words[~is_real])
    return bool(changes_by_chance and are_apart and words.nunique() <= len(words) / 2)


def keep_scores(plan: Plan) -> None:
    @cache
    def may_be_wrong(detector: str, benchmark: str, split: str) -> bool:
        clips = storage.read_table(layout.manifest(benchmark, split, CLEAN), ["id", "label"])
        if tell := ids_tell_labels(clips.to_pandas()):
            notify(
                f"An earlier release handed '{detector}' ids that tell the labels of {benchmark}/"
                f"{split}. Those scores count only with 'corpus_ids: true'."
            )
        return tell

    status = PlanStatus(plan)
    for job in (job for job in plan.of_stage("detect") if not status.why_outdated(job)):
        # A damaged or deleted shard is scored again.
        with suppress(SpoofbenchError):
            stage: Detect = settings_of(job)
            stage.keep_stored_scores()
            if stage.detector.sees_ids and not may_be_wrong(stage.detector.name, *stage.part[:2]):
                _with_opaque_ids(stage).keep_stored_scores()


def _with_opaque_ids(stage: Detect) -> Detect:
    detector = stage.detector.model_copy(update={"corpus_ids": False})
    depends_on = [detector.scoring_recipe(), stage.depends_on[1]]
    return stage.model_copy(update={"detector": detector, "depends_on": depends_on})
