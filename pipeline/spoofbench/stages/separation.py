"""Stop if a detector's models would be tested on recordings that they learn from."""

from collections.abc import Iterator
from functools import cache
from math import ceil
from typing import Any

import pandas as pd

from spoofbench.audit import recordings
from spoofbench.audit.findings import BANK_NAMES, heard_text
from spoofbench.base.errors import SpoofbenchError, examples, notify
from spoofbench.base.schema import CLEAN
from spoofbench.clips.listed_values import check_listed_values, listed_values
from spoofbench.clips.membership import in_fold
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.conditions import locked_chain
from spoofbench.config.detectors import Detector
from spoofbench.config.overlap import KEEP_BANKS_APART, check_noise_is_unheard
from spoofbench.detectors import training_set
from spoofbench.detectors.training_set import LabelledClips
from spoofbench.jobs import costs
from spoofbench.jobs.job import Job
from spoofbench.jobs.stage import Stage
from spoofbench.jobs.study import Study
from spoofbench.jobs.training import training_data, trainings
from spoofbench.scoring.read.members import read_columns
from spoofbench.store import layout, storage
from spoofbench.store.bank import TEST_POOL

# A user cannot fix a published corpus, so this share of a split may repeat its training data.
MOST_PUBLISHED_SHARE = 0.01


class Separation(Stage):
    version = 3
    incidental = frozenset({"detector", "source", "tested"})
    resources = {"runtime": 60}
    targets = ("scores",)

    detector: Detector
    source: Benchmark
    """The benchmark that the models learn from."""
    source_splits: list[str]
    tested: Benchmark
    tested_splits: list[str]

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        for detector, source, tested in trainings(study):
            splits = [split for split in study.splits[tested.name] if split in detector.splits]
            heard = training_data(study, detector, source)
            if "test" in splits:
                check_noise_is_unheard(detector, source, tested, study.splits)
            inputs = [layout.manifest(source.name, *part) for part in heard]
            for benchmark, used in ((source, dict(heard)), (tested, splits)):
                name = benchmark.name
                inputs += [
                    layout.index(name),
                    *(layout.bank(name, bank) for bank in benchmark.banks),
                ]
                for split in used:
                    inputs += [
                        layout.manifest(name, split, CLEAN),
                        *study.splits[name][split].sources,
                    ]
            stage = cls(
                detector=detector,
                source=source,
                source_splits=study.split_names[source.name],
                tested=tested,
                tested_splits=splits,
                # The other settings of the benchmarks act through the files that the job reads.
                depends_on=[
                    detector.model_dump(include={"train", "train_conditions"}),
                    [each.all_tasks[detector.task].as_json() for each in (source, tested)],
                    [
                        locked_chain(each.chain)
                        for each in tested.conditions_of("test")
                        if each.needs
                    ],
                    *listed_values(source),
                ],
            )
            held = (s for s in study.every_split if s.benchmark.name in (source.name, tested.name))
            memory = costs.memory(held, 3000, table_copies=3)
            yield stage.job(stage.place, [layout.separation(*stage.place)], inputs, (), memory)

    @property
    def place(self) -> tuple[str, str, str]:
        return self.tested.name, self.detector.name, self.source.name

    def run(self, threads: int = 1) -> None:
        output = layout.separation(*self.place)
        output.unlink(missing_ok=True)
        # A published corpus is not listed again when only its tasks or groups change.
        if columns := {column for _, column, _ in listed_values(self.source)}:
            clips = read_columns(layout.index(self.source.name), {"label", *columns})
            check_listed_values(self.source, clips)
        check, repeats = _Comparison(self), []
        # Held-out groups need no check: their models learn from a subset of the full model's data.
        for fold in check.task.model_folds:
            for part in check.heard_parts(fold):
                for split in self.tested_splits:
                    repeats += check.speech(part, split, fold)
                if "test" in self.tested_splits:
                    for bank in sorted({*check.source.banks} & {*check.tested.banks_in_use}):
                        check.bank(part, bank)
        for entry in repeats:
            notify(f"Warning: {self.tested.name}: {heard_text(entry)}")
        storage.write_json(output, {"heard": repeats})


def _pairs(same: pd.Series) -> str:
    return examples(
        name if name == other else f"{name} (as {other})" for name, other in same.items()
    )


class _Comparison:
    def __init__(self, settings: Separation) -> None:
        self.settings, self.detector = settings, settings.detector
        self.source, self.tested = settings.source, settings.tested
        self.task = self.source.all_tasks[self.detector.task]
        self.is_within = self.source.name == self.tested.name
        benchmarks = {each.name: each for each in (self.source, self.tested)}
        self._recordings = cache(
            lambda name, *rest: recordings.speech_recordings(benchmarks[name], *rest)
        )

    def heard_parts(self, fold: int | None) -> Iterator[LabelledClips]:
        name, splits = self.source.name, self.settings.source_splits
        for part in training_set.parts_of(self.detector):
            yield training_set.select(
                name, self.detector, self.task, part, fold, None, None, splits
            )

    def speech(self, part: LabelledClips, split: str, fold: int | None) -> list[dict[str, Any]]:
        """Stop if test speech is in training. A few repeats in published corpora are returned."""
        source, tested = self.source, self.tested
        is_last = split == self.settings.tested_splits[-1]
        # Figures on `train`, or on the `dev` split that tuned the model, are not test results.
        if split == part.split != "test" and (self.is_within or not is_last):
            return []
        hash_files = self._must_hash(part.split, split)
        heard = self._recordings(source.name, part.split, hash_files)
        # Babble is drawn from the whole split, also by the training mixer.
        may_mix = part.split == "train" and self.detector.trains_with("benchmark")
        if not (may_mix or "talkers" in self._needs(part)):
            heard = heard.loc[recordings.sources_of(source, part.split, part.rows["id"])]
        scored = self._recordings(tested.name, split, hash_files)
        scored = scored.loc[recordings.sources_of(tested, split, self._tested_ids(split, fold))]
        same = recordings.same_recordings(scored, heard)
        if same.empty:
            return []
        count, total = scored["original"][same.index].nunique(), scored["original"].nunique()
        of_fold = "" if fold is None else f"fold {fold} of "
        entry = {
            "detector": self.detector.name,
            "learns_from": f"{of_fold}the {part.split} split of '{source.name}'",
            "split": split,
            "count": count,
            "of": total,
            "examples": _pairs(same),
        }
        if self._is_published(part.split, split) and count <= ceil(MOST_PUBLISHED_SHARE * total):
            return [entry]
        raise SpoofbenchError(
            f"{self.detector.title} would be tested on speech that it has heard. {count:,} of the "
            f"{total:,} recordings in the {split} split of '{tested.name}' are in "
            f"{entry['learns_from']}, which it learns from: {entry['examples']}. "
            f"{self._remedy(fold)}"
        )

    def _must_hash(self, heard_split: str, split: str) -> bool:
        """Whether one file could have other samples on each side, and also another path."""
        sides = (self.source, heard_split), (self.tested, split)
        decodings = {recordings.decoding_of(each, each.corpus_of(at)) for each, at in sides}
        if not self.is_within and len(decodings) > 1:
            return True
        first, second = (each.corpus_of(at) for each, at in sides)
        cuts = (self._recordings(each.name, at, False)["cut"].ne("").any() for each, at in sides)
        return first != second and first.user_owned and second.user_owned and any(cuts)

    def _tested_ids(self, split: str, fold: int | None) -> pd.Series:
        task = self.tested.all_tasks[self.detector.task]
        manifest = layout.manifest(self.tested.name, split, CLEAN)
        clips = read_columns(manifest, {"id", task.fold_column})
        if fold is not None and fold < task.fold_count and split == "test":
            clips = clips[in_fold(clips, task, fold, "test")]
        return clips["id"]

    def _needs(self, part: LabelledClips) -> set[str]:
        conditions = self.source.conditions_of(part.split)
        heard = (each for each in conditions if each.name in self.detector.train_conditions)
        return {need for condition in heard for need in condition.needs}

    def _is_published(self, heard_split: str, split: str) -> bool:
        """Whether both sides are published corpora, in their publishers' splits."""
        return not any(
            benchmark.corpus_of(name).user_owned
            or (benchmark.split_shares and benchmark.corpus_of(name) is benchmark.corpus)
            for benchmark, name in ((self.source, heard_split), (self.tested, split))
        )

    def _remedy(self, fold: int | None) -> str:
        if not self.is_within:
            return (
                f"Remove them from one corpus, or leave '{self.tested.name}' out of the detector's "
                f"'benchmarks' or '{self.source.name}' out of its 'train_on'."
            )
        if fold is not None and self.source.hybrids:
            return "Hybrids take segments from every fold. Use 'split_by_speaker', not 'folds'."
        if fold is not None:
            return (
                f"Give a recording and its copies one value of '{self.task.fold_column}', or "
                "choose a 'fold_column' that does."
            )
        return "Keep each recording in one split: remove the others, or filter them with 'where'."

    def bank(self, part: LabelledClips, bank: str) -> None:
        source, tested = self.source, self.tested
        ids = recordings.drawn_by(part.rows, bank) if bank in self._needs(part) else set()
        if self.detector.trains_with("benchmark"):
            stored = read_columns(layout.bank(source.name, bank), {"id", "pool"})
            ids |= set(stored["id"][stored["pool"] != TEST_POOL])
        if not ids:
            return
        decodings = {recordings.decoding_of(each, each.banks[bank]) for each in (source, tested)}
        hash_files = len(decodings) > 1
        heard = recordings.bank_recordings(source, bank, ids, hash_files)
        drawn = recordings.drawable_in_test(tested, bank)
        scored = recordings.bank_recordings(tested, bank, drawn, hash_files)
        if len(same := recordings.same_recordings(scored, heard)):
            raise SpoofbenchError(
                f"{self.detector.title} would be tested on {BANK_NAMES[bank]} recordings that it "
                f"has heard. {len(same):,} of the {len(scored):,} in the test split of "
                f"'{tested.name}' reach its training on '{source.name}': {_pairs(same)}. "
                f"{KEEP_BANKS_APART}"
            )
