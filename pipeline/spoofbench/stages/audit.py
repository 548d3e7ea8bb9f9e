"""Audit one benchmark's splits. Manifests are read one at a time, and only in part."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from spoofbench.audit import overlap
from spoofbench.audit.baseline import shortcut_baselines
from spoofbench.audit.contents import BALANCE_COLUMNS, describe_split, without_copies
from spoofbench.audit.findings import list_findings
from spoofbench.audit.formats import compare_formats
from spoofbench.audit.leaks import weakest_leak
from spoofbench.audit.noise_band import narrow_noises
from spoofbench.audit.recordings import drawn_in
from spoofbench.audit.shortcuts import find_shortcuts
from spoofbench.audit.snr import SNR_COLUMNS, check_snr
from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.redaction import shown_notes
from spoofbench.base.schema import BONAFIDE, CLEAN, FORMAT_COLUMNS, RESAMPLING_UNIT, SPOOF, UNKNOWN
from spoofbench.base.settings import SPLITS
from spoofbench.clips.preparation import TOO_SHORT
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.conditions import Condition
from spoofbench.degrade.excerpt import Excerpt
from spoofbench.degrade.first import First
from spoofbench.degrade.noise import AdditiveNoise
from spoofbench.jobs import costs
from spoofbench.jobs.job import Job
from spoofbench.jobs.stage import FIGURES_VERSION, Stage
from spoofbench.jobs.study import Study
from spoofbench.scoring.read.members import known_speakers, read_columns
from spoofbench.store import layout, storage

CLIP_COLUMNS = (
    *("id", "speaker", RESAMPLING_UNIT, "joins", "one_speaker", "num_samples", "source_samples"),
    *("source_sha256", *BALANCE_COLUMNS, *FORMAT_COLUMNS),
)


class Audit(Stage):
    version = FIGURES_VERSION
    resources = {"runtime": 30}
    targets = ("report",)

    benchmark: Benchmark
    splits: list[str]
    separations: list[Path]

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        for benchmark in study.config.benchmarks:
            name = benchmark.name
            inputs = study.outputs("lock index check manifest measure separation", name)
            inputs += (file for file in study.outputs("sample", name) if file.stem == "cues")
            inputs += layout.with_samples(*(layout.bank(name, b) for b in benchmark.banks_in_use))
            inputs += (store for split in study.splits[name].values() for store in split.sources)
            separations = study.outputs("separation", name)
            stage = cls(
                benchmark=benchmark, splits=study.split_names[name], separations=separations
            )
            memory = costs.memory(study.splits[name].values(), 2000)
            yield stage.job([name], [layout.audit(name)], inputs, resources=memory)

    def run(self, threads: int = 1) -> None:
        benchmark = self.benchmark
        bank_paths = {n: layout.bank(benchmark.name, n) for n in benchmark.banks_in_use}
        banks = {name: overlap.read_bank(path) for name, path in bank_paths.items()}
        found = {}
        speakers: dict[str, overlap.Identities] = {}
        noises: dict[str, dict[str, overlap.Identities]] = {name: {} for name in banks}
        for split in (split for split in SPLITS if split in self.splits):
            task_columns = [task.column for task in benchmark.tasks]
            clips = _measured_clips(benchmark.name, split, task_columns)
            if benchmark.clip:
                clips["padded_share"] = (1 - clips["source_samples"] / clips["num_samples"]).clip(0)
            distinct = without_copies(clips)
            shortcuts = find_shortcuts(distinct)
            drawn = {name: drawn_in(benchmark, split, name) for name in banks}
            found[split] = {
                **describe_split(clips, task_columns),
                "shortcuts": shortcuts,
                "weakest_leak_eer": weakest_leak(shortcuts),
                "baselines": shortcut_baselines(distinct),
                "formats": compare_formats(clips),
                "conditions": _degraded_checks(benchmark, split, distinct),
                "shorter_than_cut": _shorter_than_cut(benchmark, split),
                "narrow_noise": narrow_noises(
                    bank_paths["noise"], drawn["noise"], benchmark.sample_rate
                )
                if "noise" in banks
                else None,
                "snr": _snr_checks(benchmark, split),
            }
            speakers[split] = known_speakers(clips)
            for name, bank in banks.items():
                used = bank[bank["id"].isin(drawn[name])].drop_duplicates("pcm_sha256")
                noises[name][split] = used.set_index("pcm_sha256")["id"]
        audit = {
            "benchmark": benchmark.name,
            "splits": found,
            "overlaps": [
                *overlap.shared_between("speakers", speakers),
                *overlap.shared_recordings(benchmark, [s for s in found if found[s]["clips"]]),
                *(entry for name in banks for entry in overlap.shared_between(name, noises[name])),
            ],
            "banks": {
                name: {
                    **overlap.describe_bank(bank),
                    "notes": storage.read_about(bank_paths[name]).get("notes", []),
                }
                for name, bank in banks.items()
            },
            "heard": [
                entry for path in self.separations for entry in storage.read_json(path)["heard"]
            ],
            **_exclusions(benchmark.name),
        }
        storage.write_json(
            layout.audit(benchmark.name),
            shown_notes({**audit, "findings": list_findings(audit, benchmark)}),
        )


def _measured_clips(benchmark: str, split: str, further_columns: list[str]) -> pd.DataFrame:
    clips = read_columns(
        layout.manifest(benchmark, split, CLEAN), {*CLIP_COLUMNS, *further_columns}
    )
    folder = layout.measurements(benchmark, split, "any").parent
    tables = [storage.read_table(shard) for shard in layout.shards_in(folder)]
    measured = pa.concat_tables(tables).to_pandas() if tables else pd.DataFrame({"id": []})
    rows = pd.Index(measured["id"]).get_indexer(clips["id"])
    if (rows < 0).any():
        raise SpoofbenchError(
            f"{folder} has no measurements of {examples(clips['id'][rows < 0])}. "
            "Delete that folder and run the workflow again."
        )
    return clips.assign(**measured.drop(columns="id").iloc[rows].reset_index(drop=True))


def _degraded_checks(benchmark: Benchmark, split: str, clips: pd.DataFrame) -> list[dict[str, Any]]:
    """Check whether the cues predict the label, on each degraded condition's sample."""
    names = [each.name for each in benchmark.conditions_of(split) if each.is_audited]
    labelled = clips.filter(["id", "label", "attack", "speaker", RESAMPLING_UNIT])
    checks = []
    for name in names:
        measured = storage.read_table(layout.sample(benchmark.name, split, name, "cues"))
        if len(sample := labelled.merge(measured.to_pandas(), on="id")):
            checks.append(
                {
                    "condition": name,
                    "shortcuts": find_shortcuts(sample, len(names)),
                    "baselines": shortcut_baselines(sample, len(names)),
                }
            )
    return checks


def _shorter_than_cut(benchmark: Benchmark, split: str) -> dict[str, int]:
    """By condition, how many clips are shorter than the length that the condition cuts to."""
    counts = {}
    for condition in benchmark.conditions_of(split):
        if cuts := [step.seconds for step in condition.chain if isinstance(step, Excerpt | First)]:
            manifest = layout.manifest(benchmark.name, split, condition.name)
            lengths = read_columns(manifest, {"num_samples"})["num_samples"]
            counts[condition.name] = int((lengths < round(min(cuts) * benchmark.sample_rate)).sum())
    return {name: count for name, count in counts.items() if count}


def _by_active_speech(condition: Condition) -> bool:
    """Whether the first noise step, which fills the unsuffixed SNR columns, uses active speech."""
    levels = [step.level for step in condition.chain if isinstance(step, AdditiveNoise)]
    return levels[:1] == ["active"]


def _snr_checks(benchmark: Benchmark, split: str) -> list[dict[str, Any]]:
    checks = []
    for condition in benchmark.conditions_of(split):
        manifest = layout.manifest(benchmark.name, split, condition.name)
        if condition.is_audited and set(SNR_COLUMNS) <= set(storage.column_names(manifest)):
            clips = read_columns(manifest, {"id", "label", *SNR_COLUMNS})
            if check := check_snr(clips, _by_active_speech(condition)):
                checks.append({"condition": condition.name, **check})
    return checks


def _too_short(benchmark: str, excluded: list[dict[str, str]]) -> dict[str, int]:
    """How many clips `prepare` left out, of bona fide speech and of each attack."""
    short = [clip for clip in excluded if clip["reason"].startswith(TOO_SHORT)]
    if not short:
        return {}
    index = read_columns(layout.index(benchmark), {"id", "split", "label", "attack"})
    clips = index.merge(pd.DataFrame(short), on=["id", "split"])
    labels = clips["label"].map({BONAFIDE: "bona fide", SPOOF: SPOOF}).fillna("unlabelled")
    names = clips["attack"].where((labels == SPOOF) & (clips["attack"] != UNKNOWN), labels)
    return names.value_counts().sort_index().to_dict()


def _exclusions(benchmark: str) -> dict[str, Any]:
    stored = storage.read_json(layout.exclusions(benchmark))
    by_split = Counter(clip["split"] for clip in stored["excluded"])
    return {
        "excluded": {
            "count": by_split.total(),
            "by_split": by_split,
            "too_short": _too_short(benchmark, stored["excluded"]),
            "clips": stored["excluded"],
        },
        "notes": stored["notes"],
    }
