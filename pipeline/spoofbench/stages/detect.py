"""Score shards with each model of a detector. No manifest is read, so no label can leak."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import pyarrow as pa

from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError, notify
from spoofbench.config.detectors import Model
from spoofbench.config.tasks import Task
from spoofbench.detectors import score_shard, timing
from spoofbench.detectors.once import ScoreKeeper
from spoofbench.detectors.onnx.weights import resource_of
from spoofbench.detectors.scorer import Scorer, ScoringJob
from spoofbench.detectors.shard import Shard
from spoofbench.jobs.job import Job
from spoofbench.jobs.locked import lock_before_models
from spoofbench.jobs.scoring import scored_splits, scoring_resources, shard_seconds
from spoofbench.jobs.split import Split
from spoofbench.jobs.stage import Hashes, OfCondition
from spoofbench.jobs.study import Study
from spoofbench.jobs.training import feature_of, scorers, shard_files, sources_of
from spoofbench.store import layout, storage
from spoofbench.store.contents import seal_of
from spoofbench.store.kept_scores import KeptScores

SO_FAR_KEPT = "The scores that it gave so far are kept. If they are wrong, add '--forcerun detect'."
ANSWERS_KEPT = "Any scores that it gave so far are kept, and will not be asked for again."


class Detect(OfCondition):
    incidental = frozenset({"detector", "weights", "input_format"})
    targets = ("scores",)

    shard: str
    detector: Scorer
    task: Task
    models: list[Model]
    allow_missing: bool = False
    feature: str | None = None
    files: Hashes = {}
    weights: Hashes = {}
    """A user's ONNX files. `depends_on` has their content, so that moving them rescores nothing."""
    input_format: Any = None
    """What decides the detector's input besides the samples: their rate, and the features."""

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        for detector in scorers(study):
            files, weights = detector.user_files(), detector.weight_files()
            study.detector_files[detector.name] |= files | weights
            depends_on = [detector.scoring_recipe(), detector.identity(weights)]
            if not detector.keep_scores:
                # A score may then depend on which clips are scored together.
                depends_on.append(detector.model_dump(include={"batch_size", "load_once"}))
            splits = list(scored_splits(study, detector))
            for split in splits:
                benchmark = split.benchmark
                sources = sources_of(study, detector, benchmark)
                trained = (
                    j for each in sources for j in study.jobs("train", each.name, detector.name)
                )
                feature = feature_of(detector, benchmark, detector.uses("features"))
                stage = cls(
                    benchmark=benchmark.name,
                    split=split.name,
                    condition="",
                    shard="",
                    detector=detector,
                    task=benchmark.all_tasks[detector.task],
                    models=[job.settings["model"] for job in trained] or [Model()],
                    allow_missing=benchmark.on_error == "skip",
                    feature=feature,
                    files=files,
                    weights=weights,
                    depends_on=depends_on,
                    input_format=_input_format(study, split, feature),
                )
                after = study.outputs("separation", benchmark.name, detector.name)
                after += lock_before_models(study, benchmark.name)
                if detector.download:
                    after.append(layout.receipt(resource_of(detector.download)))
                resources = scoring_resources(
                    detector, [s for s in splits if s.benchmark is benchmark]
                )
                seconds = shard_seconds(detector, split)
                conditions = filter(detector.takes, split.renderers)
                for condition, shard in product(conditions, split.scan.shards):
                    placed = stage.model_copy(update={"condition": condition, "shard": shard})
                    yield placed._job(after, resources, seconds)

    def _job(self, after: list[Path], resources: dict[str, Any], seconds: float) -> Job:
        place, detector = (*self.part, self.shard), self.detector
        folders = [Path(model.folder) for model in self.models if model.folder]
        # The split is left out, so that a development split costs no further model load.
        load = f"detect {self.benchmark} {detector.name} {layout.shard_number(self.shard)}"
        return self.job(
            # The rule `call_service` matches this ending.
            [*self.place[:-1], f"{self.shard}@service"] if detector.is_service else self.place,
            [layout.scores(*self.place)],
            [*shard_files(place, self.feature), *folders, *detector.receipts],
            [layout.records(*place), *after],
            resources,
            repeatable=False,
            loads_model=True,
            model=detector.name,
            together=load if detector.loads_once else "",
            one_call=load if detector.loads_once else "",
            seconds=seconds,
            takes_idle_cores=detector.shares_clips_among_threads and not detector.wants_gpu,
        )

    @property
    def place(self) -> tuple[str, str, str, str, str]:
        return self.benchmark, self.detector.name, self.split, self.condition, self.shard

    @property
    def _times_file(self) -> Path:
        return timing.folder_of(*self.place[:-1]) / f"{self.shard}.parquet"

    @classmethod
    def run_together(cls, jobs: Sequence["Detect"], threads: int) -> Iterator[None]:
        """Score conditions of one shard with one model load. Yields as each one is stored."""
        lead, records = jobs[0], [job._records() for job in jobs]
        shards = [job._shard(clips) for job, clips in zip(jobs, records, strict=True)]
        filled, failure = [shard for shard in shards if shard.ids], None
        if lead.detector.keep_scores:
            keeper = lead._keeper()
            try:
                keeper.score_the_rest(filled, lead._scoring_job(threads))
            except SpoofbenchError as error:
                failure = error
                if lead.detector.is_service:
                    failure = SpoofbenchError(f"{error}\n{ANSWERS_KEPT}")
                elif keeper.added:
                    failure = SpoofbenchError(f"{error}\n{SO_FAR_KEPT}")
            scored = keeper.read(filled)
        else:
            scored = lead.score(filled, threads)
        for job, clips, shard in zip(jobs, records, shards, strict=True):
            tables = next(scored) if len(clips) else []
            # The conditions that were complete before a failure are still stored.
            if failure and (job is jobs[-1] or any(len(each) < len(clips) for each in tables)):
                raise failure
            timing.write_times(job._times_file, tables, clips, shard)
            named = list(map(score_shard.of_model, map(timing.without_times, tables), job.models))
            score_shard.write(layout.scores(*job.place), job.detector, job.task, named, clips)
            yield

    def forget(self, run: str) -> None:
        stores = [store for store in self._keeper().stores.values() if store.round != run]
        if stores and self.detector.is_service:
            notify(f"{self.detector.title} reuses its stored answers. To ask again, set 'version'.")
        for store in stores:
            store.start_round(run)

    def keep_stored_scores(self) -> None:
        """Add this job's stored scores to the kept scores, which earlier releases did not have."""
        keeper, shard = self._keeper(), self._shard(self._records())
        stored = storage.read_table(layout.scores(*self.place))
        for model in self.models:
            own = score_shard.only_of(stored, model)
            keeper.add(seeds.digest(self.place)[:16], model, shard, own)

    def unscored_keys(self, sample_rate: int) -> list[str]:
        """A key for each clip and model with no kept score. The shard must have been rendered."""
        keeper, shard = self._keeper(), self._shard(self._records())
        lacking = keeper.lacking(set(keeper.keys(shard).values()))
        return [
            f"{model.folder} {key}"
            for model, keys in lacking.items()
            for key in keys - self.detector.answered(keys, sample_rate)
        ]

    def _keeper(self) -> ScoreKeeper:
        decisive = [self.version, self.depends_on, self.files, self.input_format]
        decisive += map(seal_of, self.detector.receipts)
        stores = {}
        for model in self.models:
            learnt = model.folder and seal_of(Path(model.folder))
            identity = seeds.digest(decisive, self.task.as_json(), learnt)[:16]
            stores[model] = KeptScores(self.detector.name, identity)
        return ScoreKeeper(self.detector, stores)

    def _records(self) -> pa.Table:
        return storage.read_table(layout.records(*self.part, self.shard))

    def _shard(self, clips: pa.Table) -> Shard:
        (benchmark, split, condition), feature = self.part, self.feature
        return Shard(
            {clip["id"]: clip["pcm_sha256"] for clip in storage.iter_rows(clips)},
            layout.audio(*self.part, self.shard),
            layout.features(benchmark, feature, split, condition, self.shard) if feature else None,
        )

    def _scoring_job(self, threads: int) -> ScoringJob:
        files = self.files | self.weights
        return ScoringJob(
            *self.part, self.shard, self.task, self.models, self.allow_missing, files, threads
        )

    def score(self, shards: Sequence[Shard], threads: int) -> Iterator[list[pa.Table]]:
        """Score the shards again, without reading or adding to the kept scores."""
        return self.detector.score(shards, self._scoring_job(threads))


def _input_format(study: Study, split: Split, feature: str | None) -> list[Any]:
    jobs = study.jobs("features", split.benchmark.name, feature) if feature else []
    described = [[job.settings["feature_set"], job.settings["depends_on"]] for job in jobs[:1]]
    return [split.benchmark.sample_rate, *described]
