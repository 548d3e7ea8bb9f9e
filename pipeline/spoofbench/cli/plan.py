"""`spoofbench plan`."""

import argparse
import os
import shutil
from collections import Counter
from pathlib import Path

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.progress import duration
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.detectors import Detector
from spoofbench.config.load import choose_config, load_config
from spoofbench.detectors.kinds.service import Service
from spoofbench.engine.due import PlanStatus
from spoofbench.jobs.job import Plan
from spoofbench.jobs.scoring import windows_per_clip
from spoofbench.jobs.split import Split
from spoofbench.jobs.training import scorers
from spoofbench.launch.estimates.estimate import (
    download_bytes,
    estimate,
    export_bytes,
    hub_checkpoints,
    waiting_bytes,
)
from spoofbench.launch.estimates.inferences import Workload, time_detector, workload
from spoofbench.launch.estimates.precision import MIXED_SOURCES, ONE_SOURCE, expected_interval
from spoofbench.launch.start import checked_study

JOB_START_SECONDS = 0.5
EXAMPLE_EERS = (0.01, 0.05, 0.2)
FEW_CLIPS = 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--configfile", type=Path, help="default: config/config.yaml, or the demo")
    parser.add_argument("-d", "--directory", type=Path, default=Path(), help="the run's folder")
    parser.add_argument(
        "-c",
        "--cores",
        type=int,
        default=os.cpu_count() or 1,
        help="of the run, or its jobs at once on a cluster; default: this machine's",
    )
    parser.add_argument(
        "--time",
        action="store_true",
        help="run each detector on a few clips to estimate its hours; downloads its model, "
        "but calls no service",
    )
    parser.add_argument(
        "--check",
        action="store_true",
        help="ask each address for its size, and name dead or gated ones",
    )


def _size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.0f} MB"


def run(arguments: argparse.Namespace) -> int:
    given = [arguments.configfile.resolve()] if arguments.configfile else []
    os.chdir(arguments.directory)
    study = checked_study(load_config(choose_config(given)))
    config, plan = study.config, study.plan
    jobs, failed, status = len(plan.jobs), False, PlanStatus(plan)
    models = list(dict.fromkeys(source for each in config.detectors if (source := each.download)))
    fetched, packed, unknown = download_bytes(config.benchmarks)
    fetched += sum(source.size_bytes for source in models)
    unknown += (each.name for each in hub_checkpoints(config))
    disk, cpu_seconds = fetched + packed, jobs * JOB_START_SECONDS
    calls = Counter[str]()
    for benchmark in config.benchmarks:
        splits = study.splits[benchmark.name]
        cost = estimate(benchmark, splits.values(), config.keep_audio)
        cost.disk += Counter(exports=export_bytes(study, benchmark))
        if not config.keep_audio:
            waiting = waiting_bytes(study, benchmark, arguments.cores)
            cost.disk[f"temporary audio on {arguments.cores} cores"] = waiting
        parts = ", ".join(f"{name} {_size(count)}" for name, count in cost.disk.items())
        print(f"{benchmark.name}: {cost.clips:,} clips, {cost.rendered:,} in all conditions")
        print(f"  {parts}")
        _show_precision(benchmark, splits)
        for detector in config.detectors_of(benchmark):
            work = workload(status, splits, study.jobs("detect", benchmark.name, detector.name))
            count = windows_per_clip(detector, [*splits.values()][-1])
            if isinstance(detector, Service):
                calls[detector.name] += work.inferences * count
                _show_calls(detector, work.inferences * count, calls[detector.name])
            elif work.jobs:
                loads = _counted(work.loads, "model load")
                unit = "inferences"
                if detector.windows:
                    unit = f"clips of about {_counted(count, 'window')} each"
                print(f"  {detector.name}: {work.inferences:,} {unit}, {loads}", flush=True)
                if arguments.time:
                    failed |= not _show_time(plan, splits, detector, work)
        disk += cost.disk.total()
        cpu_seconds += cost.cpu_seconds
    free = shutil.disk_usage(".").free
    unsized = f", and {examples(unknown)} of unknown size" if unknown else ""
    hours = cpu_seconds / 3600
    print("\nEstimates for a first run, without the detectors' own time:")
    print(f"  Download  {_size(fetched)}{unsized}")
    print(f"  Disk      {_size(disk)}, of {_size(free)} free here")
    print(f"  CPU       {hours:,.{1 if hours >= 1 else 2}f} hours in {jobs:,} jobs")
    if disk > free:
        print("\nThat does not fit. 'keep_audio: false', float16 features or a 'limit' take less.")
    can_be_timed = any(not each.is_service for each in scorers(study))
    if can_be_timed and not arguments.time:
        print("\n'spoofbench plan --time' estimates the detectors' hours.")
    if arguments.check:
        from spoofbench.cli.plan_check import check_addresses

        check_addresses(config)
    return int(failed)


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def _show_calls(detector: Service, calls: int, with_earlier_benchmarks: int) -> None:
    """Print the number of calls. A service is never timed, since each call may be billed."""
    http, limits = detector.http, detector.limits
    about = "about " if detector.windows else ""
    line = f"  {detector.name}: {about}{_counted(calls, 'call')} to {http.origin}"
    if calls and http.per_minute:
        line += f", at least {duration(calls * 60 / http.per_minute)} at that 'per_minute'"
    print(f"{line}; {limits.calls_made:,} made so far")
    total = limits.calls_made + with_earlier_benchmarks
    if calls and http.max_calls and total > http.max_calls:
        print(
            f"    That makes {total:,}, so 'max_calls: {http.max_calls}' would stop the run. Raise "
            "it, or set the detector's 'conditions' or the benchmark's 'limit'."
        )


def _show_precision(benchmark: Benchmark, splits: dict[str, Split]) -> None:
    if any(corpus.where and not corpus.user_owned for corpus in benchmark.corpora):
        print("  These are upper bounds: they count the clips that 'where' leaves out.")
        return
    scans = {name: split.scan for name, split in splits.items()}
    for name, each in scans.items():
        if each.clips and each.bonafide in (0, each.clips) and not benchmark.hybrids:
            only = "bona fide" if each.bonafide else "spoof"
            print(f"  The {name} split has only {only} clips, so it gives no EER per clip.")
    split, scan = list(scans.items())[-1]
    if benchmark.hybrids or scan.bonafide is None:
        return
    bonafide, spoof = scan.bonafide, scan.clips - scan.bonafide
    print(f"  {split}: {bonafide:,} bona fide and {spoof:,} spoof clips")
    if not (bonafide and spoof):
        return

    def predicted(share: float) -> str:
        shown = []
        for eer in EXAMPLE_EERS:
            low, high = expected_interval(eer, bonafide, spoof, scan.speaker_count, share)
            shown.append(f"{100 * eer:g} [{100 * low:.1f}, {100 * high:.1f}]")
        return ", ".join(shown)

    print(f"  95 % interval of an EER, in %: about {predicted(ONE_SOURCE)}")
    if scan.speaker_count:
        mixed = predicted(MIXED_SOURCES)
        print(f"    if speakers differ strongly, as in recordings from mixed sources: {mixed}")
    else:
        print("    wider if few speakers share the clips")
    is_plain_limit = benchmark.sample_of(split) and not benchmark.per_class_of(split)
    if min(bonafide, spoof) < FEW_CLIPS < scan.clips / 2 and is_plain_limit:
        better = f"limit: {{per_class: {scan.clips // 2}}}"
        print(f"  The smaller class decides that. '{better}' costs no more, and tells more.")


def _show_time(plan: Plan, splits: dict[str, Split], detector: Detector, work: Workload) -> bool:
    """Time the detector and print the estimate. Returns False if the detector failed."""
    job = work.jobs[-1]
    split, resources = splits[job.settings["split"]], job.resources
    try:
        timing = time_detector(plan, job, split)
    except SpoofbenchError as error:
        print(f"    not timed: {error}")
        return False
    if timing is None:
        print("    not timed, as it has not been trained yet")
        return True
    threads = resources["threads"]
    device = "a GPU" if detector.wants_gpu else _counted(threads, "core")
    print(
        f"    about {duration(timing.total(work))} on {device}: {timing.seconds_per_clip:.2g} s "
        f"per clip and {timing.load_seconds:.2g} s per load, from {timing.clips} clips"
    )
    if (longest := timing.longest_job(work)) > resources["runtime"] * 60:
        print(
            f"    One job takes {duration(longest)}, but asks a cluster for "
            f"{resources['runtime']} min. Raise 'resources: {{runtime: ...}}'."
        )
    return True
