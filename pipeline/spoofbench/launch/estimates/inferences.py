"""What the detectors will cost: their inferences and model loads, and how long those take here."""

import time
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spoofbench.audio.pcm import pcm_sha256, quantise
from spoofbench.corpora.synthetic.voice import Speaker, utterance
from spoofbench.detectors.shard import Shard
from spoofbench.engine.batches import Batch
from spoofbench.engine.due import PlanStatus
from spoofbench.engine.runner import run_batch
from spoofbench.jobs.job import Job, Plan
from spoofbench.jobs.split import Split
from spoofbench.jobs.stage import settings_of
from spoofbench.shell.scratch import scratch_folder
from spoofbench.store import shards

# The trial takes more clips until their time can be separated from the model's load time.
TRIAL_COUNTS = (4, 16, 64, 256)
ENOUGH_SECONDS = 2.0


@dataclass(frozen=True)
class Workload:
    """The work of one detector on one benchmark."""

    jobs: list[Job]
    inferences: int
    loads: int
    largest_load: int
    """The most inferences that one submission makes."""


@dataclass(frozen=True)
class Timing:
    load_seconds: float
    seconds_per_clip: float
    clips: int

    def total(self, work: Workload) -> float:
        return work.loads * self.load_seconds + work.inferences * self.seconds_per_clip

    def longest_job(self, work: Workload) -> float:
        return self.load_seconds + work.largest_load * self.seconds_per_clip


def workload(status: PlanStatus, splits: dict[str, Split], jobs: list[Job]) -> Workload:
    """The work that is left of these jobs. A shard that is not rendered yet counts in full."""
    due = {job.name for job in status.due(job.outputs[0] for job in jobs)}
    by_load: dict[str, float] = {}
    counted: set[str] = set()
    for job in (job for job in jobs if job.name in due):
        split, load = splits[job.settings["split"]], job.together or job.name
        count = split.stored_clips / len(split.scan.shards) * len(job.settings["models"])
        if job.settings["detector"]["keep_scores"] and _has_current_inputs(status, job):
            unscored = set(settings_of(job).unscored_keys(split.benchmark.sample_rate)) - counted
            count = len(unscored)
            counted |= unscored
        if count:
            by_load[load] = by_load.get(load, 0) + count
    models = len(jobs[0].settings["models"]) if jobs else 0
    counts = by_load.values()
    return Workload(jobs, round(sum(counts)), len(counts) * models, round(max(counts, default=0)))


def _has_current_inputs(status: PlanStatus, job: Job) -> bool:
    """Whether the job's shard records and models are up to date. The audio may be deleted."""
    reads = [file for file in job.reads if status.plan.producers[file].stage != "lock"]
    files = [file for file in reads if file not in status.plan.temporary]
    producers = (status.plan.producers[file] for file in reads)
    return all(map(status.exists, files)) and not any(map(status.why_outdated, producers))


def time_detector(plan: Plan, job: Job, split: Split) -> Timing | None:
    """Time the job's detector on synthetic speech. None if the detector is not trained yet."""
    status, settings = PlanStatus(plan), settings_of(job)
    if not all(status.exists(model.folder) for model in settings.models if model.folder):
        return None
    receipts = [file for file in job.reads if plan.producers[file].stage == "fetch_model"]
    for download in status.due(receipts):
        run_batch(Batch.of([download], status))
    settings = settings.model_copy(update={"models": settings.models[-1:]})

    def seconds_for(count: int) -> float:
        with scratch_folder() as folder:
            shard = _trial_shard(plan, job, folder, split, count)
            started = time.perf_counter()
            list(settings.score([shard], settings.detector.resources.threads))
            return time.perf_counter() - started

    return fit_timing(seconds_for)


def fit_timing(seconds_for: Callable[[int], float]) -> Timing:
    # The first call also pays for imports and a cold disk.
    one = min(seconds_for(1), seconds_for(1))
    for count in TRIAL_COUNTS:
        if (more := seconds_for(1 + count) - one) > max(ENOUGH_SECONDS, one):
            break
    per_clip = max(more, 0) / count
    return Timing(max(one - per_clip, 0), per_clip, 1 + count)


def _trial_shard(plan: Plan, job: Job, folder: Path, split: Split, count: int) -> Shard:
    rng, sample_rate = np.random.default_rng(0), split.benchmark.sample_rate
    speech = quantise(utterance(Speaker.draw(rng), rng))[0]
    speech = np.resize(speech, max(round(split.clip_seconds * sample_rate), 1))
    digests = {}
    audio = Path(job.inputs[0])
    feature_jobs = [plan.producers[f] for f in job.inputs if plan.producers[f].stage == "features"]
    with chdir(folder):
        with shards.audio_writer(audio, sample_rate) as add:
            for number in range(count):
                clip_id, samples = f"trial{number}", np.roll(speech, number)
                digests[clip_id] = pcm_sha256(samples)
                add(clip_id, samples, digests[clip_id])
        for feature_job in feature_jobs:
            settings_of(feature_job).run()
    return Shard(digests, folder / audio, *(folder / each.outputs[0] for each in feature_jobs))
