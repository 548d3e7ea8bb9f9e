"""Name all clips that could not be ingested and stop, or record that they are excluded."""

from collections.abc import Iterator
from pathlib import Path

from spoofbench.audio.recording import INEXACT
from spoofbench.base.errors import SpoofbenchError, examples, notify
from spoofbench.clips.ingestion import OFFSET, announce, list_failures, warnings_of
from spoofbench.clips.preparation import TOO_SHORT
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.prepare import SourceRates
from spoofbench.corpora.locations import NO_SUCH_FILE
from spoofbench.degrade.noise import AdditiveNoise
from spoofbench.jobs import costs
from spoofbench.jobs.job import Job
from spoofbench.jobs.locked import planned_entries
from spoofbench.jobs.scan import source_rates
from spoofbench.jobs.stage import Stage
from spoofbench.jobs.study import Study
from spoofbench.store import layout, storage
from spoofbench.store.index import read_index
from spoofbench.store.lock_sources import EntrySettings, LockedSources

OTHER_ROOT = "\nIf a table's paths start from another folder, name it as the corpus's 'root'."


def _unprobed_rates(benchmark: Benchmark) -> SourceRates | None:
    """A published corpus has no files to probe at planning. If it is vocoded, its rates matter."""
    if benchmark.prepare or not benchmark.vocoders:
        return None
    rate = benchmark.sample_rate
    return SourceRates(found=[], target=rate, has_generators=False, has_vocoders=True)


class Check(Stage):
    incidental = frozenset({"entries"})

    benchmark: str
    sources: dict[str, list[Path]]
    skip: bool
    chosen_for: SourceRates | None
    """The sample rates that the default `prepare` was chosen for. None if none was chosen."""
    own_splits: list[str]
    """The splits that come from the user's own corpus."""
    mixes_noise: bool
    """Whether a condition has noise as its first step."""
    is_scored: bool = False
    """Without a detector no figure can be wrong, so doubtful clips only get a warning."""
    entries: EntrySettings = {}

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        for benchmark in study.config.benchmarks:
            name, splits = benchmark.name, study.splits[benchmark.name].values()
            first_steps = (each.chain[0] for each in benchmark.conditions if each.chain)
            stage = cls(
                benchmark=name,
                sources={split.name: split.sources for split in splits},
                skip=benchmark.on_error == "skip",
                chosen_for=source_rates(benchmark, (split.scan for split in splits))
                or _unprobed_rates(benchmark),
                own_splits=[split.name for split in splits if split.corpus.user_owned],
                mixes_noise=any(isinstance(step, AdditiveNoise) for step in first_steps),
                is_scored=bool(study.config.detectors_of(benchmark)),
                entries=planned_entries(study, name),
            )
            stores = (store for split in splits for store in split.sources)
            inputs, memory = [layout.index(name), *stores], costs.memory(splits, 1000)
            yield stage.job([name], [layout.exclusions(name)], inputs, resources=memory)

    def run(self, threads: int = 1) -> None:
        benchmark = self.benchmark
        failures = []
        remarked: dict[str, list[str]] = {}
        for split, tables in self.sources.items():
            for about in map(storage.read_about, tables):
                failures += [{**failure, "split": split} for failure in about["failures"]]
                for remark, ids in about.get("remarks", {}).items():
                    remarked.setdefault(remark, []).extend(ids)
        lost = any(failure["reason"] == NO_SUCH_FILE for failure in failures)
        root = OTHER_ROOT if lost else ""
        failures.sort(key=lambda failure: (failure["split"], failure["id"]))
        faults = [failure for failure in failures if not failure["reason"].startswith(TOO_SHORT)]
        index = layout.index(benchmark)
        none_left = failures and len(failures) == len(storage.read_table(index, ["id"]))
        if faults and (none_left or not self.skip):
            remedy = " or remove them, or set 'on_error: skip' to leave them out on the record"
            raise SpoofbenchError(
                f"Benchmark '{benchmark}' cannot use {len(faults):,} clips:{list_failures(faults)}"
                f"{root}\nRepair{' them, as no clip is left' if none_left else remedy}."
            )
        if faults:
            notify(f"{benchmark}: leaving out {len(faults):,} clips:{list_failures(faults)}{root}")
        is_own_default = self.chosen_for and self.own_splits
        if self.is_scored and is_own_default and self.mixes_noise and OFFSET in remarked:
            raise SpoofbenchError(
                f"Benchmark '{benchmark}': in {examples(sorted(remarked[OFFSET]))}, a constant "
                "offset (DC) holds so much of the power that the SNR would be off by over 1 dB. "
                "Add 'prepare: [remove_offset]', or 'prepare: none' to count the offset as speech."
            )
        warnings = warnings_of(remarked, "corpus")
        if not self.skip and (pairs := self._with_both_labels()):
            cause = f"the same recording as bona fide and as spoof: {examples(pairs)}"
            if self.is_scored:
                raise SpoofbenchError(
                    f"Benchmark '{benchmark}' has {cause}. Remove or relabel one of each, or set "
                    "'on_error: skip' to keep both, with a warning."
                )
            warnings.append(f"Warning: it has {cause}. Remove or relabel one before scoring.")
        if short := len(failures) - len(faults):
            remedy = "Shorten the excerpt with a lower N in 'prepare: {recipe: fair, seconds: N}'"
            if none_left:
                raise SpoofbenchError(f"Every clip of '{benchmark}' is {TOO_SHORT}. {remedy}.")
            warnings.append(
                f"Warning: {short:,} clip(s) are {TOO_SHORT}, and are left out; the audit lists "
                f"them. {remedy}, to keep more."
            )
        announce(benchmark, warnings)
        excluded = [
            {key: failure[key] for key in ("id", "split", "reason")} for failure in failures
        ]
        notes = storage.read_about(layout.index(benchmark))["notes"] + warnings
        if self.chosen_for:
            notes += self._check_rates(self.chosen_for)
        locked = LockedSources(benchmark, self.entries)
        locked.stop_on(locked.other_speech(), INEXACT in remarked)
        storage.write_json(layout.exclusions(benchmark), {"excluded": excluded, "notes": notes})

    def _check_rates(self, probed: SourceRates) -> list[str]:
        """The planner read only some files' rates. Returns a note if `prepare` does anything."""
        stores = (storage.read_table(path) for paths in self.sources.values() for path in paths)
        found = {
            r for store in stores if len(store) for r in store["source_sample_rate"].to_pylist()
        }
        # Stores of format 1 may lack the rate, and the probe has seen their files.
        actual = probed.model_copy(update={"found": sorted(found - {None} or probed.found)})
        rates = actual.described
        if (chosen := actual.default_prepare()) != probed.default_prepare():
            raise SpoofbenchError(
                f"Benchmark '{self.benchmark}' has {rates}, and the trace of resampling could "
                f"tell a clip's class. Add '{actual.as_written()}' to it, or 'prepare: none' to "
                "leave the audio as it is."
            )
        if not (chosen.recipe or chosen.steps):
            return []
        cause = "generators" if actual.has_generators else rates
        note = (
            f"It has {cause}, so it gets '{actual.as_written()}', which keeps the way that clips "
            "were made from telling their class. 'prepare: none' leaves the audio as it is."
        )
        announce(self.benchmark, [note])
        return [note]

    def _with_both_labels(self) -> list[str]:
        """Pairs of ids that have the same samples and opposite labels."""
        labels: dict[str, dict[str, str]] = {}
        for split in self.own_splits:
            index = read_index(self.benchmark, split, columns=["id", "label", "_original"])
            rows = storage.iter_rows(index)
            label_of = {row["id"]: row["label"] for row in rows if row["id"] == row["_original"]}
            for store in self.sources[split]:
                for row in storage.iter_rows(storage.read_table(store)):
                    if label := label_of.get(row["id"]):
                        samples = row.get("source_sha256") or row["pcm_sha256"]
                        labels.setdefault(samples, {})[label] = row["id"]
        return [" and ".join(ids.values()) for ids in labels.values() if len(ids) > 1]
