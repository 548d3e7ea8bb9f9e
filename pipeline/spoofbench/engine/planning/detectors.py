"""Jobs that train detectors and score shards."""

from itertools import product
from pathlib import Path

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import CLEAN
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.detectors import Detector, Model
from spoofbench.config.placeholders import DEV_DATA
from spoofbench.config.root import Config
from spoofbench.engine.planning.builder import Builder
from spoofbench.engine.planning.scan import SplitScan, file_fingerprint, tree_fingerprint
from spoofbench.store import layout

Scans = dict[str, dict[str, SplitScan]]
TRAINING_KEYS = ("builtin", "train", "train_conditions", "classes", "conda", "container")


class DetectorPlanner:
    def __init__(self, builder: Builder, config: Config, scans: Scans, detector: Detector) -> None:
        self.builder, self.config, self.scans, self.detector = builder, config, scans, detector
        if missing := [name for name in detector.inputs if not Path(name).expanduser().exists()]:
            raise SpoofbenchError(
                f"Detector '{detector.name}' lists the input {examples(missing)}, which does not "
                f"exist. Check the path; a relative one starts from {Path.cwd()}."
            )
        self.own_files = [tree_fingerprint(Path(name).expanduser()) for name in detector.inputs]
        self.resources = detector.resources.as_json()

    def plan(self, benchmark: Benchmark) -> list[Path]:
        """Returns the score shards."""
        scans = self.scans[benchmark.name]
        splits = [split for split in scans if split in self.detector.splits]
        if not splits:
            raise SpoofbenchError(
                f"Detector '{self.detector.name}' scores {examples(self.detector.splits)}, but "
                f"benchmark '{benchmark.name}' has only {examples(scans)}. Set its 'splits'."
            )
        models = [Model()]
        if self.detector.trainable:
            trained_on = map(self.config.benchmark, self.detector.train_on or [benchmark.name])
            models = [model for source in trained_on for model in self._plan_training(source)]
        outputs = []
        for split in splits:
            for condition in benchmark.conditions_of(split):
                key = {"benchmark": benchmark.name, "split": split, "condition": condition.name}
                if self.detector.scores:
                    outputs.append(self._plan_import(benchmark, key))
                else:
                    outputs += self._plan_scoring(benchmark, key, models)
        self.builder.want("scores", *outputs)
        return outputs

    def _feature(self, benchmark: Benchmark, needed: bool) -> str | None:
        if not needed:
            return None
        if not benchmark.features:
            raise SpoofbenchError(
                f"Detector '{self.detector.name}' reads {{features}}, and benchmark "
                f"'{benchmark.name}' has none. Add 'features: [logmel]'."
            )
        return self.detector.features or benchmark.features[0].name

    def _shard_files(self, key: dict[str, str], feature: str | None) -> list[Path]:
        return [
            layout.audio(**key),
            *([layout.features(feature=feature, **key)] if feature else []),
        ]

    def _plan_scoring(
        self, benchmark: Benchmark, place: dict[str, str], models: list[Model]
    ) -> list[Path]:
        feature = self._feature(benchmark, self.detector.uses("features"))
        shared = {
            "task": benchmark.all_tasks[self.detector.task].as_json(),
            "models": [model.as_json() for model in models],
            "feature": feature,
            "allow_missing": benchmark.on_error == "skip",
        }
        detector, reading = self.detector.as_json(), self.detector.reading_settings()
        folders = [Path(model.folder) for model in models if model.folder]
        outputs = []
        for shard in self.scans[benchmark.name][place["split"]].shards:
            key = {**place, "shard": shard}
            outputs.append(layout.scores(detector=self.detector.name, **key))
            self.builder.add(
                "detect",
                {**key, "detector": self.detector.name},
                {**key, **shared, "detector": detector},
                outputs[-1:],
                inputs=[*self._shard_files(key, feature), *folders],
                depends_on=[shared, reading, self.own_files],
                resources=self.resources,
            )
        return outputs

    def _plan_import(self, benchmark: Benchmark, key: dict[str, str]) -> Path:
        detector = self.detector
        shared = {
            "task": benchmark.all_tasks[detector.task],
            "allow_missing": benchmark.on_error == "skip",
        }
        fingerprints = []
        for template in filter(None, (detector.scores, detector.frames)):
            for name, value in key.items():
                template = template.replace(f"{{{name}}}", value)
            fingerprints.append(file_fingerprint(str(Path(template).expanduser())))
        output = layout.scores(detector=detector.name, shard=layout.IMPORTED, **key)
        self.builder.add(
            "import_scores",
            {**key, "detector": detector.name},
            {**key, **shared, "detector": detector},
            [output],
            inputs=[layout.manifest(**key)],
            depends_on=[shared, detector.reading_settings(), fingerprints, self.own_files],
        )
        return output

    def _plan_training(self, benchmark: Benchmark) -> list[Model]:
        detector, name = self.detector, benchmark.name
        if detector.task not in benchmark.all_tasks:
            raise SpoofbenchError(
                f"Detector '{detector.name}' trains on '{name}', which has no task "
                f"'{detector.task}'. Add the task there, or change 'train_on'."
            )
        task = benchmark.all_tasks[detector.task]
        feature = self._feature(benchmark, detector.trains_with("features", "dev_features"))
        inputs = self._training_files(benchmark, "test" if task.folds else "train", feature)
        groups = [None, *(benchmark.held_out.groups if benchmark.held_out else [])]
        folds: list[int | None] = list(range(task.fold_count)) or [None]
        models = []
        for group, fold in product(groups, folds):
            model_name = f"only_{group}" if group else "all"
            model_name += "" if fold is None else f".fold{fold}"
            folder = layout.model(name, detector.name, model_name)
            model = Model(
                trained_on=f"{name}:{group}" if group else name,
                fold="" if fold is None else str(fold),
                folder=str(folder),
            )
            settings = {
                "benchmark": name,
                "task": task,
                "model": model,
                "fold": fold,
                "held_out": benchmark.held_out if group else None,
                "group": group,
                "splits": list(self.scans[name]),
                "feature": feature,
                "seed": self.config.seed,
            }
            training = {key: detector.as_json()[key] for key in TRAINING_KEYS}
            self.builder.add(
                "train",
                {"benchmark": name, "detector": detector.name, "model": model_name},
                {**settings, "detector": detector},
                [folder],
                inputs=inputs,
                depends_on=[settings, training, self.own_files],
                resources=self.resources,
                regenerated=[] if self.config.keep_audio else inputs,
            )
            models.append(model)
        return models

    def _training_data(self, benchmark: Benchmark, split: str) -> list[tuple[str, str]]:
        """Pairs of split and condition."""
        detector, scans = self.detector, self.scans[benchmark.name]
        wanted = []
        if split == "train" and "dev" in scans and detector.trains_with(*DEV_DATA):
            tuned = [condition.name for condition in benchmark.conditions_of("dev")]
            wanted = [("dev", n) for n in tuned if n in (CLEAN, *detector.train_conditions)]
        if wanted and detector.tunes_only:
            return wanted
        if split not in scans:
            raise SpoofbenchError(
                f"Detector '{detector.name}' must be trained, but benchmark '{benchmark.name}' has "
                f"no {split} split. Give it one with a 'split' column, 'split_by_speaker' or "
                "'train_corpus', or name another benchmark in the detector's 'train_on'."
            )
        built = [condition.name for condition in benchmark.conditions_of(split)]
        if absent := [name for name in detector.train_conditions if name not in built]:
            raise SpoofbenchError(
                f"Detector '{detector.name}' trains on {examples(absent)}, which the {split} split "
                f"of '{benchmark.name}' lacks. Add 'splits: [train, test]' to that condition."
            )
        return wanted + [(split, condition) for condition in detector.train_conditions]

    def _training_files(self, benchmark: Benchmark, split: str, feature: str | None) -> list[Path]:
        detector, scans = self.detector, self.scans[benchmark.name]
        files = []
        for own_split, condition in self._training_data(benchmark, split):
            place = {"benchmark": benchmark.name, "split": own_split, "condition": condition}
            files.append(layout.manifest(**place))
            for shard in scans[own_split].shards:
                files += self._shard_files({**place, "shard": shard}, feature)
        if detector.trains_with("benchmark"):
            # With the benchmark's name, a command can mix its training noise on the fly.
            files += [layout.bank(benchmark.name, bank) for bank in benchmark.banks]
        return files
