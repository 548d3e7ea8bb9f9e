"""Detectors ranked over the test splits of several benchmarks."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from spoofbench.base.progress import with_progress
from spoofbench.base.registry import SPEECH
from spoofbench.base.schema import CLEAN
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.conditions import locked_chain
from spoofbench.config.detectors import Detector
from spoofbench.config.overlap import overlap_warnings
from spoofbench.corpora.corpus import CREDIT_KEYS
from spoofbench.corpora.origins import original_kind
from spoofbench.corpora.published import Published
from spoofbench.scoring.evaluate.answers import Answers, ModelName
from spoofbench.scoring.evaluate.evaluation import Figures, with_training
from spoofbench.scoring.evaluate.evaluator import AT_DEV, Tuning
from spoofbench.scoring.evaluate.split_scorer import SplitScorer
from spoofbench.scoring.metrics.bootstrap import Figure, difference
from spoofbench.scoring.metrics.detection import eer_organisers
from spoofbench.scoring.metrics.new_attacks import eer_of
from spoofbench.scoring.metrics.operating import RATES, rates_at
from spoofbench.scoring.metrics.pooling import Pool
from spoofbench.scoring.metrics.ranks import ranks_with_new_attacks
from spoofbench.scoring.metrics.trials import Trials
from spoofbench.scoring.read.figure_tables import Row
from spoofbench.scoring.read.members import read_members
from spoofbench.store import layout

Names = tuple[str, ...]
SEPARATOR = " "


class Entry(NamedTuple):
    detector: str
    trained_on: str
    """Empty for an untrained detector, and for one that is trained anew for each benchmark."""

    @classmethod
    def of(cls, answers: Answers) -> "Entry":
        detector = answers.detector
        return cls(detector.name, "" if is_trained_anew(detector) else answers.trained_on)

    @property
    def label(self) -> str:
        return with_training(*self)


def is_trained_anew(detector: Detector) -> bool:
    return detector.trainable and not detector.train_on


def shared_conditions(benchmarks: Sequence[Benchmark]) -> list[str]:
    """The conditions that every test split has, under one name and with the same steps."""
    first, *others = (
        {c.name: locked_chain(c.chain) for c in benchmark.conditions_of("test") if not c.probe}
        for benchmark in benchmarks
    )
    return [name for name in first if all(other.get(name) == first[name] for other in others)]


def is_own_data(detector: Detector, source: Benchmark | None, tested: Benchmark) -> bool:
    """Whether the model saw any part of the tested corpus. This run trained it on `source`."""
    if source:
        corpus, parts = source.corpus_of("train"), {"where", "splits", *CREDIT_KEYS}
        if corpus.model_dump(exclude=parts) == tested.corpus.model_dump(exclude=parts):
            return True
        if issubclass(SPEECH.load(kind := original_kind(corpus)), Published):
            corpora = [*detector.training_corpora, f"{kind}:train"]
            detector = detector.model_copy(update={"training_corpora": corpora})
    return bool(overlap_warnings(detector, tested, "test"))


def _as_organisers(parts: list[Trials]) -> Figures:
    whole = Trials.merged(*parts)
    *each, pooled = (
        eer_organisers(t.scores[t.is_bonafide], t.scores[~t.is_bonafide])
        if t.ranking().has_both_classes
        else np.nan
        for t in (*parts, whole)
    )
    return {
        "average_eer_organisers": Figure(float(np.mean(each)), len(whole.scores)),
        "pooled_eer_organisers": Figure(pooled, len(whole.scores)),
    }


@dataclass
class Standings:
    """The rows of the leaderboard's files, which `rank` fills in."""

    tests: dict[str, SplitScorer]
    thresholds: Mapping[str, Mapping[ModelName, Tuning]]
    """Each model's tuning, by the benchmark whose dev split set it."""
    benchmarks: Mapping[str, Benchmark]
    """All benchmarks of the run, since a model may have been trained on any of them."""
    eer_variants: bool
    totals: list[Row] = field(default_factory=list)
    pairs: list[Row] = field(default_factory=list)
    by_benchmark: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    own_data: set[tuple[Entry, str]] = field(default_factory=set)

    def rank(self, resamples: int, seed: int) -> None:
        covered = self._covered()
        if not (entrants := Counter(covered.values())):
            return
        ranked = max(entrants, key=lambda names: (len(names), entrants[names]))
        for names in sorted(entrants, key=lambda names: names != ranked):
            entries = [entry for entry in covered if covered[entry] == names]
            clips = [read_members(layout.manifest(name, "test", CLEAN)) for name in names]
            pool = Pool(clips, resamples, seed)
            conditions = shared_conditions([self.benchmarks[name] for name in names])
            for condition in with_progress(conditions, len(conditions), "leaderboard"):
                totals = self._totals(pool, entries, names, condition)
                self._add_totals(totals, names, condition, names == ranked)
            if names == ranked:
                self.notes += self._notes_on(names, conditions, entries)
            else:
                self.notes.append(
                    f"Not ranked: {'; '.join(entry.label for entry in entries)}, with an EER on "
                    f"{', '.join(names)} only. 'scoring.leaderboard' chooses the benchmarks."
                )
        self.notes = list(dict.fromkeys(self.notes))

    def _covered(self) -> dict[Entry, Names]:
        """The benchmarks on which each entry has an EER. Removes those with none from `tests`."""
        covered = defaultdict[Entry, Names](tuple)
        for name, scorer in list(self.tests.items()):
            for answers in scorer.answers(CLEAN):
                trials = answers.trials
                if not (trials and trials.ranking().has_both_classes):
                    continue
                if answers.is_of_whole_model:
                    covered[Entry.of(answers)] += (name,)
                if scorer.benchmark.all_tasks[answers.detector.task].folds:
                    self.notes.append(
                        f"'{answers.detector.name}' has one model per fold, so it is not ranked."
                        if answers.fold
                        else f"Here the EER of '{answers.detector.name}' is of all its clips "
                        "together. Elsewhere it is the mean over folds."
                    )
            for detector in (each for each in scorer.detectors if not each.takes(CLEAN)):
                self.notes.append(
                    f"'{detector.name}' is not ranked: its 'conditions' lack '{CLEAN}'."
                )
            if not any(name in names for names in covered.values()):
                self.notes.append(f"'{name}' is left out: it has no EER to rank.")
                del self.tests[name]
        return covered

    def _notes_on(self, names: Names, shared: list[str], entries: list[Entry]) -> Iterator[str]:
        tested = (self.benchmarks[name].conditions_of("test") for name in names)
        counts = Counter(c.name for conditions in tested for c in conditions if not c.probe)
        if unlike := [name for name in counts if counts[name] == len(names) and name not in shared]:
            yield f"Left out, as their settings differ between benchmarks: {', '.join(unlike)}."
        for detector in self.tests[names[0]].detectors:
            if len(names) > 1 and is_trained_anew(detector) and (detector.name, "") in entries:
                yield (
                    f"'{detector.name}' is trained anew for each benchmark, so its figures mix "
                    "models. Give it 'train_on' to rank one model on all."
                )

    def _totals(
        self, pool: Pool, entries: list[Entry], names: Names, condition: str
    ) -> dict[Entry, Figures]:
        trials: dict[Entry, dict[int, Trials]] = {entry: {} for entry in entries}
        for position, name in enumerate(names):
            scorer = self.tests[name].only({entry.detector for entry in entries})
            units = pool.resampling(position).units
            for answers in scorer.answers(condition):
                entry = Entry.of(answers)
                if (
                    entry in trials
                    and answers.is_of_whole_model
                    and answers.trials
                    and len(answers.rows)
                ):
                    trials[entry][position] = replace(answers.trials, units=units[answers.in_clean])
                    self._add_benchmark(answers)
        totals = {}
        for entry, parts in trials.items():
            if sum(each.ranking().has_both_classes for each in parts.values()) == len(names):
                totals[entry] = pool.eers(parts)
                if self.eer_variants:
                    totals[entry] |= _as_organisers(list(parts.values()))
        return totals

    def _add_benchmark(self, answers: Answers) -> None:
        """Add the EER and the errors at each dev threshold, with the resamples of `metrics.csv`."""
        assert answers.trials
        entry, detector, name = Entry.of(answers), answers.detector, answers.clips.benchmark.name
        if is_own_data(detector, self.benchmarks.get(answers.trained_on), self.benchmarks[name]):
            self.own_data.add((entry, name))
        if answers.missing:
            self.notes.append(
                f"'{detector.name}' left clips of '{name}' unscored, so it is ranked on fewer."
            )
        if len(answers.declined):
            self.notes.append(
                f"'{detector.name}' declined clips of '{name}', so it is ranked on fewer."
            )
        drawn = answers.drawn
        eer = eer_of(answers.trials, drawn.weights, drawn.attack_weights)
        parts: list[tuple[Figures, Row]] = [({"eer": eer}, {})]
        for source, tunings in self.thresholds.items():
            if (dev := tunings.get(answers.model)) and dev.dev_eer:
                raw = answers.scale.sign * dev.dev_eer.value
                rates = rates_at(answers.trials, dev.dev_eer, drawn.weights)
                named = zip(
                    AT_DEV, (rates.get(rate, Figure(np.nan, 0)) for rate in RATES), strict=True
                )
                parts.append((dict(named), {"threshold_from": source, "threshold": raw}))
        place = {**entry._asdict(), "benchmark": name, "condition": answers.clips.condition}
        place["own_training_data"] = (entry, name) in self.own_data
        for figures, about in parts:
            for metric, figure in figures.items():
                self.by_benchmark.append(place | about | figure.as_columns() | {"metric": metric})

    def _add_totals(
        self, totals: dict[Entry, Figures], names: Names, condition: str, ranked: bool
    ) -> None:
        drawn = {self.tests[name].resampling.of_what for name in names}
        resampled = "clips" if "clips" in drawn else drawn.pop()
        for metric in next(iter(totals.values()), {}):
            figures = {entry: each[metric] for entry, each in totals.items()}
            places = (
                ranks_with_new_attacks(list(figures.values())) if ranked else [{}] * len(figures)
            )
            rank_of = dict(zip(figures, places, strict=True))
            order = sorted(
                figures, key=lambda entry: rank_of[entry].get("rank") or len(figures) + 1
            )
            where = {"condition": condition, "metric": metric, "resampled": resampled}
            for entry in order:
                marked = (name for name in names if (entry, name) in self.own_data)
                self.totals.append(
                    {
                        **entry._asdict(),
                        **where,
                        **figures[entry].as_columns(),
                        **rank_of[entry],
                        "benchmarks": len(names),
                        "benchmark_names": SEPARATOR.join(names),
                        "own_training_data": SEPARATOR.join(marked),
                    }
                )
            for better, worse in combinations(order if ranked else [], 2):
                versus = {"versus": better.detector, "versus_trained_on": better.trained_on}
                gap = difference(figures[worse], figures[better]).as_columns()
                self.pairs.append({**worse._asdict(), **versus, **where, **gap})
