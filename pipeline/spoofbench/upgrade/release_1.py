"""Taking over what release 1 built, so that its audio, models and scores are not made again.

Its stamps hold a recipe of another form, and the time at which the job ended. A job is taken over
if that recipe is in a saved plan, the user's files are as they were, and nothing that it was made
from is newer. It then gets the stamp that it would have under that plan's config.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import FORMAT_COLUMNS
from spoofbench.base.settings import path_of
from spoofbench.detectors.score_shard import with_samples
from spoofbench.engine.stamps import Stamp, content_of, read_stamp, write_stamp
from spoofbench.jobs.job import Job, Plan
from spoofbench.jobs.stage import settings_of
from spoofbench.shell.placeholders import SCORE_PATH, fill_path
from spoofbench.stages.detect import Detect
from spoofbench.stages.features import Features
from spoofbench.stages.index import WHERE_RULES
from spoofbench.store import layout, shards, storage
from spoofbench.store.contents import files_under, seal_of
from spoofbench.store.digests import SamplesDigest, table_digest
from spoofbench.upgrade.old_plans import STAMPS_OF_1, OldPlan
from spoofbench.upgrade.user_files import old_fingerprint, size_and_time

# The stages after these are cheap, so they just run again.
TAKEN_OVER = (
    *("download", "unpack", "index", "ingest", "check", "bank", "donors", "splice", "render"),
    *("features", "manifest", "train", "detect", "import_scores"),
)
UNREAD_KEYS = ("benchmarks", "splits", "resources", "timeout_seconds", "threshold", "higher_is")
TRAINING_KEYS = ("builtin", "train", "train_conditions", "classes", "conda", "container")


def take_over(old: OldPlan, plan: Plan) -> None:
    # For each file that is taken over: its content digest, and when that content last changed.
    contents: dict[str, str | None] = {}
    changed: dict[str, int] = {}
    for job in plan.jobs.values():
        read = job.reads if job.stage in ("donors", "splice") else job.inputs
        if job.stage not in TAKEN_OVER or not all(file in changed for file in read):
            continue
        newest = max((changed[file] for file in job.inputs), default=0)
        ended = newest if job.stage == "donors" else _end_time(old, job.name)
        if ended is None or ended < newest:
            continue
        # A damaged file is rebuilt like any other that has no stamp.
        with suppress(SpoofbenchError):
            stamp = read_stamp(job.name) or _new_stamp(job, old, plan, contents)
            if stamp and stamp.recipe in (job.recipe, ""):
                contents |= stamp.wrote
                # Regenerating a temporary file does not change its content.
                is_derived = job.stage in ("render", "features", "manifest")
                changed |= dict.fromkeys(job.outputs, newest if is_derived else ended)


def _end_time(old: OldPlan, name: str) -> int | None:
    """When the job ended. None unless it finished with the recipe that this plan gives it."""
    if name not in old.jobs or not (path := STAMPS_OF_1 / f"{name}.txt").exists():
        return None
    recipe, _, ended = path.read_text().partition(" ")
    return int(ended) if recipe == old.jobs[name]["recipe"] and ended.strip().isdigit() else None


def _new_stamp(job: Job, old: OldPlan, plan: Plan, contents: dict[str, str | None]) -> Stamp | None:
    settings = settings_of(job)
    if job.stage == "donors":
        settings.run()
    is_current = job.stage == "donors" or (
        _has_same_user_files(job, old, plan) and _is_as_built_today(job, settings)
    )
    if not (is_current or job.stage in ("ingest", "bank")):
        return None
    if job.stage == "ingest":
        _add_formats(Path(job.outputs[0]))
    if job.stage == "import_scores":
        settings.bind(storage.read_table(layout.manifest(*settings.part), ["id", "pcm_sha256"]))
        return None
    if job.stage == "detect":
        _bind_scores(Path(job.outputs[0]), _records(settings))
    stamp = Stamp(
        # Audio that may have changed is decoded again. If it is the same, later jobs stay valid.
        job.recipe if is_current else "",
        {file: contents[file] for file in job.inputs},
        {file: _content(job, settings, file) for file in job.outputs},
        {file: seal_of(Path(file)) for file in job.outputs},
    )
    write_stamp(job.name, stamp)
    return stamp


def _has_same_user_files(job: Job, old: OldPlan, plan: Plan) -> bool:
    """Compare release 1's recipe with one computed from the files' present fingerprints."""
    then = old.jobs[job.name]
    if (depends_on := _old_dependencies(job, then["settings"])) is None:
        return True
    read = then["settled"] + then["inputs"] if "detector" in then["settings"] else []
    recipes = [old.jobs[plan.producers[file].name]["recipe"] for file in read]
    return seeds.digest(job.stage, depends_on, recipes)[:32] == then["recipe"]


def _old_dependencies(job: Job, old: dict[str, Any]) -> list[Any] | None:
    """What release 1 hashed for a job that reads a user's files."""
    if "detector" in old:
        return _of_detector(job.stage, old)
    if not job.settings.get("fingerprint"):
        return None
    fingerprint = old_fingerprint(job, old)
    decoding = {key: old[key] for key in ("sample_rate", "resampler")}
    if job.stage == "bank":
        return [decoding, _without(old["corpus"], "path"), fingerprint]
    vocoders = dict.fromkeys(job.settings["depends_on"][1] or {}, 1)
    decoding |= {"vocoders": vocoders} if vocoders else {}
    seed = old["seed"] if vocoders else None
    return [decoding, old["strict_clip"], seed, old["shard"], fingerprint]


def _of_detector(stage: str, old: dict[str, Any]) -> list[Any]:
    detector = old["detector"]
    trees = [files_under(path_of(name)).items() for name in detector["inputs"]]
    files = [seeds.digest([(n, size_and_time(str(path))) for n, path in tree]) for tree in trees]
    if stage == "train":
        return [_without(old, "detector"), {key: detector[key] for key in TRAINING_KEYS}, files]
    shared = _without(old, "detector", "shard", *SCORE_PATH)
    if stage == "detect":
        return [shared, _without(detector, *UNREAD_KEYS), files]
    paths = (fill_path(detector[key], old) for key in ("scores", "frames") if detector[key])
    scores = [size_and_time(str(path_of(path))) for path in paths]
    return [shared, _without(detector, *UNREAD_KEYS), scores, files]


def _without(settings: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in keys}


def _is_as_built_today(job: Job, settings: Any) -> bool:
    """Release 1 could keep stale labels, so an index or a manifest is rebuilt and compared."""
    may_differ = job.stage == "index" and (
        settings.fingerprints or WHERE_RULES in settings.depends_on
    )
    if not (job.stage == "manifest" or may_differ):
        return True
    built, stored = settings.build()[0], storage.read_table(Path(job.outputs[0]))
    if not set(stored.column_names) <= set(built.column_names):
        return False
    return table_digest(built.select(stored.column_names)) == table_digest(stored)


def _records(settings: Detect | Features) -> Path:
    return layout.records(*settings.part, settings.shard)


def _add_formats(store: Path) -> None:
    """Release 1 did not note the format of the source files."""
    if store.exists() and FORMAT_COLUMNS[0] not in (rows := storage.read_table(store)).column_names:
        for name in FORMAT_COLUMNS:
            rows = rows.append_column(name, pa.nulls(len(rows)))
        storage.write_table(store, rows, _without(storage.read_about(store), "format_version"))


def _bind_scores(shard: Path, records: Path) -> None:
    if shard.exists() and "pcm_sha256" not in (scores := storage.read_table(shard)).column_names:
        about = _without(storage.read_about(shard), "format_version")
        storage.write_table(shard, with_samples(scores, storage.read_table(records)), about)


def _content(job: Job, settings: Any, file: str) -> str | None:
    """The content digest that the file would have if it were written today."""
    if job.stage == "features":
        return _of_samples(_records(settings), settings.describe())
    if job.stage == "render" and file == job.outputs[0]:
        return _of_samples(Path(job.outputs[1]), shards.audio_about(settings.renderer.sample_rate))
    if job.stage == "manifest":
        return table_digest(storage.read_table(Path(file)))
    return content_of(file) if Path(file).exists() else None


def _of_samples(records: Path, about: dict[str, Any]) -> str:
    digest = SamplesDigest(about)
    for row in storage.iter_rows(storage.read_table(records)):
        digest.add(row["id"], row["pcm_sha256"])
    return str(digest)
