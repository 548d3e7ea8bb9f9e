"""`spoofbench plan`."""

import argparse
import os
import shutil
from pathlib import Path

from spoofbench.config.load import choose_config, load_config
from spoofbench.engine.planning.estimate import download_bytes, estimate
from spoofbench.engine.planning.planner import make_plan, scan_config

JOB_START_SECONDS = 0.5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--configfile", type=Path, help="default: config/config.yaml, or the demo")
    parser.add_argument("-d", "--directory", type=Path, default=Path(), help="the run's folder")


def _size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.0f} MB"


def run(arguments: argparse.Namespace) -> None:
    given = [arguments.configfile.resolve()] if arguments.configfile else []
    os.chdir(arguments.directory)
    config = load_config(choose_config(given))
    scans = scan_config(config)
    jobs = len(make_plan(config, scans).jobs)
    fetched, packed, unknown = download_bytes(config.benchmarks)
    disk, cpu_seconds = fetched + packed, jobs * JOB_START_SECONDS
    for benchmark in config.benchmarks:
        cost = estimate(benchmark, scans[benchmark.name], config.keep_audio)
        parts = ", ".join(f"{name} {_size(count)}" for name, count in cost.disk.items())
        print(f"{benchmark.name}: {cost.clips:,} clips, {cost.rendered:,} in all conditions")
        print(f"  {parts}")
        disk += cost.disk.total()
        cpu_seconds += cost.cpu_seconds
    free = shutil.disk_usage(".").free
    unsized = f", and {', '.join(unknown)} of unknown size" if unknown else ""
    hours = cpu_seconds / 3600
    print("\nEstimates for a first run, without the detectors' own time:")
    print(f"  Download  {_size(fetched)}{unsized}")
    print(f"  Disk      {_size(disk)}, of {_size(free)} free here")
    print(f"  CPU       {hours:,.{1 if hours >= 1 else 2}f} hours in {jobs:,} jobs")
    if disk > free:
        print("\nThat does not fit. 'keep_audio: false', float16 features or a 'limit' take less.")
