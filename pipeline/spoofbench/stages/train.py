"""Train one model of a detector: for a benchmark, a fold or a held-out group."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.registry import STEPS
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.conditions import locked_chain
from spoofbench.config.detectors import Detector, Model
from spoofbench.config.features import FeatureSet
from spoofbench.config.tasks import HeldOut, Task
from spoofbench.detectors import model_folder, training_set
from spoofbench.detectors.scorer import Scorer, TrainingJob
from spoofbench.jobs.job import Job
from spoofbench.jobs.locked import lock_before_models
from spoofbench.jobs.stage import Hashes, Stage
from spoofbench.jobs.study import Study
from spoofbench.jobs.training import feature_of, scorers, shard_files, training_data, trainings
from spoofbench.shell.placeholders import TRAINING_DATA
from spoofbench.shell.watched import hashes_for
from spoofbench.store import layout, storage


class Train(Stage):
    incidental = frozenset({"detector", "splits"})

    benchmark: str
    detector: Scorer
    task: Task
    model: Model
    fold: int | None = None
    held_out: HeldOut | None = None
    group: str | None = None
    splits: list[str]
    feature: str | None = None
    seed: int
    files: Hashes = {}

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        # The checks are not inputs, so that a further test benchmark retrains nothing.
        checks: dict[tuple[str, str], list[Path]] = {}
        for detector, source, tested in trainings(study):
            _check_same_features(detector, source, tested)
            check = layout.separation(tested.name, detector.name, source.name)
            checks.setdefault((detector.name, source.name), []).append(check)
        detectors = {each.name: each for each in scorers(study)}
        for (detector_name, name), after in checks.items():
            after.extend(lock_before_models(study, name))
            yield from cls._jobs_of(
                study, detectors[detector_name], study.config.benchmark(name), after
            )

    @classmethod
    def _jobs_of(
        cls, study: Study, detector: Scorer, source: Benchmark, after: list[Path]
    ) -> Iterator[Job]:
        name, task = source.name, source.all_tasks[detector.task]
        is_given_clips = not detector.train or detector.trains_with(*TRAINING_DATA)
        if (source.held_out or task.folds) and not (is_given_clips or detector.tunes_only):
            raise SpoofbenchError(
                f"{detector.title} trains one model per fold or held-out group of '{name}', and "
                "'train' is not told which clips each may learn from. Add {manifest} to it, and "
                "train on the clips listed there."
            )
        files = detector.training_files()
        study.detector_files[detector.name] |= files
        feature = feature_of(detector, source, detector.trains_with("features", "dev_features"))
        inputs = []
        for split, condition in training_data(study, detector, source):
            inputs.append(layout.manifest(name, split, condition))
            for shard in study.splits[name][split].scan.shards:
                inputs += shard_files((name, split, condition, shard), feature)
        depends_on: list[object] = [detector.training_recipe(), detector.code_version]
        if detector.trains_with("benchmark"):
            # With the benchmark's name, a command can mix its training noise on the fly.
            inputs += layout.with_samples(*(layout.bank(name, bank) for bank in source.banks))
            # It may mix conditions too. A further test condition must not retrain it.
            for each in source.conditions:
                if "test" not in each.splits or each.name in source.for_mixer:
                    code = [step.source_digests() for step in each.chain]
                    code += (hashes_for(step, step.run) for step in each.commands)
                    code.append(STEPS.providers(step.key for step in each.chain))
                    depends_on.append([each.name, locked_chain(each.chain), *filter(None, code)])
        groups = [None, *(source.held_out.groups if source.held_out else [])]
        for group, fold in product(groups, task.model_folds):
            model_name = f"only_{group}" if group else "all"
            model_name += "" if fold is None else f".fold{fold}"
            folder = layout.model(name, detector.name, model_name)
            stage = cls(
                benchmark=name,
                detector=detector,
                task=task,
                model=Model(
                    trained_on=f"{name}:{group}" if group else name,
                    fold="" if fold is None else str(fold),
                    folder=str(folder),
                ),
                fold=fold,
                held_out=source.held_out if group else None,
                group=group,
                splits=study.split_names[name],
                feature=feature,
                seed=study.config.seed,
                files=files,
                depends_on=depends_on,
            )
            place, resources = [name, detector.name, model_name], detector.resources.as_json()
            yield stage.job(place, [folder], inputs, after, resources, repeatable=False)

    def run(self, threads: int = 1) -> None:
        benchmark, detector, task = self.benchmark, self.detector, self.task
        model, seed = self.model, self.seed
        target = model_folder.folder_of(model)
        select = partial(
            training_set.select,
            benchmark,
            detector,
            task,
            fold=self.fold,
            held_out=self.held_out,
            group=self.group,
            splits=self.splits,
        )
        with model_folder.building(target) as folder:
            clips = {part: select(part) for part in training_set.parts_of(detector)}
            counts = next(iter(clips.values())).rows["class"].value_counts()
            description = {
                "detector": detector.name,
                "task": task.name,
                "classes": task.classes,
                "trained_on": model.trained_on,
                "fold": model.fold,
                "conditions": detector.train_conditions,
                "seed": seed,
                "clips": {name: int(counts.get(name, 0)) for name in task.classes},
            }
            job = TrainingJob(
                benchmark, model, task, clips, self.feature, seed, self.files, threads
            )
            description |= detector.fit(job, folder)
            description |= model_folder.digests_of(folder)
            storage.write_json(folder / model_folder.DESCRIPTION, description)


def _check_same_features(detector: Detector, source: Benchmark, tested: Benchmark) -> None:
    if not (detector.uses("features") and detector.trains_with("features", "dev_features")):
        return

    def features_in(benchmark: Benchmark) -> FeatureSet:
        name = feature_of(detector, benchmark, needed=True)
        return next(each for each in benchmark.features if each.name == name)

    learnt, scored = features_in(source), features_in(tested)
    are_alike = (learnt.preset, learnt.parameters) == (scored.preset, scored.parameters)
    if not are_alike or source.sample_rate != tested.sample_rate:
        raise SpoofbenchError(
            f"{detector.title} would learn from the features '{learnt.name}' of '{source.name}', "
            f"and score '{scored.name}' of '{tested.name}', which have other settings. Give both "
            "benchmarks the same set and 'sample_rate', and name it in the detector's 'features'."
        )
