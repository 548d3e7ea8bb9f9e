"""All the figures of one benchmark, from its score shards."""

from collections.abc import Iterator
from concurrent.futures.process import BrokenProcessPool

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.progress import with_progress
from spoofbench.base.threads import process_pool
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.detectors import Detector
from spoofbench.config.scoring import Scoring
from spoofbench.scoring.evaluate import comparisons
from spoofbench.scoring.evaluate.condition import score_condition
from spoofbench.scoring.evaluate.evaluation import CLIPS_RESAMPLED, FEW_SPEAKERS, Evaluation, Note
from spoofbench.scoring.evaluate.notes import copies_warning
from spoofbench.scoring.evaluate.over_conditions import over_conditions
from spoofbench.scoring.evaluate.probes import probe_figures
from spoofbench.scoring.evaluate.profile import robustness
from spoofbench.scoring.evaluate.split_scorer import SplitScorer, check_columns, scorers_by_split
from spoofbench.scoring.evaluate.tuning import notes_on_tuning, tuned
from spoofbench.scoring.read.quality import mean_stoi
from spoofbench.scoring.read.stored import import_note

# Below this many scores, starting a process takes longer than its work.
FEWEST_SCORES_FOR_PROCESSES = 300_000
# The pool has no more processes than fit in this many bytes.
MEMORY_FOR_PROCESSES = 3.2e9
BYTES_PER_PROCESS, BYTES_PER_CLIP, BYTES_PER_LOCALISED_CLIP = 200e6, 600, 30_000

Job = tuple[SplitScorer, str]


def evaluate_benchmark(
    benchmark: Benchmark,
    detectors: list[Detector],
    splits: list[str],
    scoring: Scoring,
    seed: int,
    threads: int,
) -> Evaluation:
    check_columns(benchmark, splits)
    scorers = tuned(scorers_by_split(benchmark, detectors, splits, scoring, seed))
    jobs = [
        (scorer, condition.name)
        for scorer in map(SplitScorer.with_asv, scorers.values())
        for condition in benchmark.conditions_of(scorer.split)
    ]
    results = Evaluation()
    for part in with_progress(_results_of(jobs, threads), len(jobs), f"{benchmark.name} metrics"):
        results.figures |= part.figures
        results.notes += part.notes
    measured = dict(results.figures)
    results.add(comparisons.versus_clean(measured))
    # A probe tests the detector and is no real channel, so the summaries leave probes out.
    probes = {each.name for each in benchmark.conditions if each.probe}
    channels = {place: named for place, named in measured.items() if place.condition not in probes}
    stoi = mean_stoi(benchmark.name)
    summary = robustness(
        channels, benchmark.conditions, stoi, scoring.eer_level, scoring.breaking_rise
    )
    for split, scorer in scorers.items():
        results.add(probe_figures(scorer))
        part = over_conditions(scorer, channels, stoi.get(split, {}))
        summary.add(part.figures)
        summary.notes += part.notes
    names = [each.name for each in detectors]
    results.add(comparisons.between_detectors(measured, names))
    results.add(summary.figures)
    results.add(comparisons.between_detectors(summary.figures, names))
    results.copies = {split: scorer.copies for split, scorer in scorers.items() if scorer.copies}
    results.resampled = {split: scorer.resampling.of_what for split, scorer in scorers.items()}
    results.notes += [*summary.notes, *_notes_on_method(list(scorers.values()), detectors)]
    return results


def localises(detectors: list[Detector]) -> bool:
    return any(each.uses("frames") or each.frames for each in detectors)


def process_bytes(clips: int, detectors: list[Detector]) -> float:
    """The memory that one process needs to score a condition."""
    per_clip = BYTES_PER_LOCALISED_CLIP if localises(detectors) else BYTES_PER_CLIP
    return BYTES_PER_PROCESS + clips * per_clip


def _process_count(jobs: list[Job], threads: int) -> int:
    scorers = [job[0] for job in jobs]
    detectors = [detector for scorer in scorers for detector in scorer.detectors]
    scores = sum(len(scorer.ids) * len(scorer.detectors) for scorer in scorers)
    if scores * (20 if localises(detectors) else 1) < FEWEST_SCORES_FOR_PROCESSES:
        return 1
    needed = process_bytes(max(len(scorer.ids) for scorer in scorers), detectors)
    return max(1, min(threads, len(jobs), int(MEMORY_FOR_PROCESSES / needed)))


def _results_of(jobs: list[Job], threads: int) -> Iterator[Evaluation]:
    if (processes := _process_count(jobs, threads)) == 1:
        yield from (score_condition(*job) for job in jobs)
        return
    with process_pool(processes) as pool:
        try:
            yield from pool.map(score_condition, *zip(*jobs, strict=True))
        except BrokenProcessPool:
            raise SpoofbenchError(
                "A scoring process was killed, probably for lack of memory. "
                "Give the metrics job more, or fewer threads."
            ) from None


def _notes_on_method(scorers: list[SplitScorer], detectors: list[Detector]) -> Iterator[Note]:
    for detector in detectors:
        for scorer in (each for each in scorers if detector in each.detectors):
            if scorer.resampling.of_what == "clips":
                text = f"{FEW_SPEAKERS} Error rates allow for the speakers that are known."
                yield Note(detector.name, "info", text, scorer.split, CLIPS_RESAMPLED)
            if scorer.copies:
                yield Note(
                    detector.name, "warning", copies_warning(scorer.copies), scorer.split, "copies"
                )
            yield from _notes_on_absence(scorer, detector)
    if scorers:
        # All splits share their tunings.
        yield from notes_on_tuning(scorers[0].tunings)


def _notes_on_absence(scorer: SplitScorer, detector: Detector) -> Iterator[Note]:
    benchmark, split = scorer.benchmark, scorer.split
    names = [each.name for each in benchmark.conditions_of(split)]
    if left_out := [name for name in names if not detector.takes(name)]:
        text = f"Its 'conditions' leave out {examples(left_out)}, so it has no figures there."
        yield Note(detector.name, "info", text, split)
    for name in filter(detector.takes, names):
        if why := import_note(benchmark.name, detector.name, split, name, "absent"):
            text = "It has no scores for a whole condition, so its figures there are empty."
            yield Note(detector.name, "warning", text, f"{split}/{name}", "absent", why.rstrip("."))
