"""The full job's size, without its 0.8 TB: 611,829 clips in 21 conditions.

Stages that see every row run for real, on made-up records and scores. Stages that see audio run on
real speech, at two sizes. It fails if a job takes more memory than it declares.
"""

import argparse
import json
import multiprocessing
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from contextlib import chdir, suppress
from pathlib import Path

import numpy as np
import psutil
import soundfile
from timing import RATE, SPOOFBENCH, cut_speech, measure, resample_noise

from spoofbench.engine.batches import Batch
from spoofbench.engine.due import PlanStatus
from spoofbench.engine.saved_plans import started_plan

MUSAN_FILES, MUSAN_SECONDS = 2016, 195
# As the workflow's rules set them.
ALLOCATOR_SETTINGS = {"MALLOC_MMAP_THRESHOLD_": "33554432", "MALLOC_TRIM_THRESHOLD_": "134217728"}
DETECTOR = {"name": "d", "command": "true {manifest} {scores}", "higher_is": "bonafide"}
CONFIG = Path("config/config.yaml")
MB = 2**20


def apart(function: Callable, *arguments: object) -> None:
    """In a process of its own, because Linux counts a parent's peak memory as its children's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        pool.submit(function, *arguments).result()


def write_config(detectors: list, **benchmark: object) -> None:
    benchmark = {"name": "b", "clip": {"seconds": 2}, "features": ["logmel"], **benchmark}
    CONFIG.parent.mkdir(exist_ok=True)
    config = {"benchmarks": [benchmark], "detectors": detectors, "report": {"audio_examples": 0}}
    CONFIG.write_text(json.dumps(config))


def save_plan() -> None:
    from spoofbench.config.load import load_config
    from spoofbench.launch.start import plan_run, start_run

    start_run(plan_run(load_config(CONFIG)))


def children_mb() -> float:
    total = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += child.memory_info().rss
    return total / MB


class Meter:
    """Runs commands in the current folder, and prints what each took."""

    def __init__(self) -> None:
        self.over: list[str] = []

    def command(self, label: str, arguments: list, declared_mb: int | None = None) -> float:
        """Returns the CPU seconds. The peak is that of all its processes together."""
        peak = 0.0
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(measure, [*SPOOFBENCH, *arguments], Path())
            while wait([running], timeout=0.2).not_done:
                peak = max(peak, children_mb())
        cost = running.result()
        peak = max(peak, cost.peak_mb)
        line = f"  {label:32}{cost.cpu_seconds:7.1f} CPU s {peak:6.0f} MB"
        if declared_mb:
            line += f" of {declared_mb:6} declared"
            if peak > declared_mb:
                self.over.append(label)
        print(line, flush=True)
        return cost.cpu_seconds

    def stage(self, prefix: str, most: int = 1) -> float:
        """The first jobs whose names start so, in one process as a run packs them."""
        plan, file = started_plan(), Path("batch.json")
        jobs = [job for name, job in plan.jobs.items() if name.startswith(prefix)][:most]
        batch = Batch.of(jobs, PlanStatus(plan, forced=[job.name for job in jobs]))
        batch.save(file)
        label = prefix if len(jobs) == 1 else f"{prefix} ({len(jobs)} jobs)"
        arguments = ["stage", "--batch", file, "--threads", batch.resource("threads")]
        return self.command(label, arguments, batch.resource("mem_mb"))


def make_up(what: str, *arguments: object) -> None:
    """Imported only here, so that the measuring process stays small."""
    import made_up

    getattr(made_up, what)(*arguments)


def dry_run(meter: Meter, rows: int, conditions: int) -> None:
    print(f"{rows:,} rows x {conditions} conditions x 5 detectors")
    apart(make_up, "corpus", rows, 0, 0)
    write_config(
        [{**DETECTOR, "name": f"d{number}"} for number in range(5)],
        corpus={"kind": "table", "path": "clips.csv"},
        conditions=[{"noise": {"source": "white", "snr_db": list(range(conditions - 1))}}],
        features=[],
    )
    meter.command("dry run", dry := ["run", "--dry-run", "--cores", 16])
    meter.command("dry run, keep_audio: false", [*dry, "--config", "keep_audio=false"])


def all_rows(meter: Meter, rows: int, conditions: int, text_bytes: int) -> None:
    print(f"{rows:,} test rows, and a train split, x {conditions} conditions")
    apart(make_up, "corpus", rows, max(rows // 10, 60), text_bytes)
    benchmark = {
        "corpus": {"kind": "table", "path": "clips.csv"},
        "noise": {"kind": "folder", "path": "noise"},
        "conditions": [
            {"noise": {"snr_db": list(range(conditions - 2))}},
            {"noise": {"source": "babble", "snr_db": 10}},
        ],
    }
    write_config([DETECTOR], **benchmark)
    apart(save_plan)
    meter.stage("index")
    meter.stage("bank")
    apart(make_up, "shards")
    meter.stage("check")
    meter.stage("donors")
    meter.stage("manifest/b/train")
    # A process takes more for its second manifest than for its first.
    meter.stage("manifest/b/test", most=3)
    apart(make_up, "other_manifests")
    meter.stage("lock")
    meter.stage("sample/b/train")
    meter.stage("sample/b/test", most=2)
    apart(make_up, "other_samples")
    for stage in ("quality", "metrics", "failures", "leaderboard", "audit", "report"):
        meter.stage(stage)
    # These detectors come last, so that the stages above need no scores of theirs.
    trained = {**DETECTOR, "command": "true {manifest} {scores} {model}"}
    trained["train"] = "true {manifest} {model}"
    imported = {"name": "i", "scores": "scores/{condition}.txt", "higher_is": "bonafide"}
    write_config([trained, imported], **benchmark)
    apart(make_up, "score_files")
    apart(save_plan)
    meter.stage("separation")
    meter.stage("import_scores/b/i/test/clean")


def audio_jobs(meter: Meter, root: Path, speech: str, noise: str) -> float:
    with chdir(tempfile.mkdtemp(dir=root)):
        write_config(
            [],
            corpus={"kind": "folder", "path": str(root / speech)},
            noise={"kind": "folder", "path": str(root / noise)},
            conditions=[{"noise": {"snr_db": 10}}],
            shards=1,
        )
        apart(save_plan)
        stages = ["index", "bank", "ingest", "check"]
        stages += ["render/b/test/snr_10db", "features/b/logmel/test/snr_10db"]
        seconds = sum(map(meter.stage, stages))
        shutil.rmtree("results")
    return seconds


def link_copies(files: list[Path], folder: Path, copies: int) -> None:
    for copy in range(copies):
        for file in files:
            link = folder / file.parent.name / f"{copy}_{file.name}"
            link.parent.mkdir(parents=True, exist_ok=True)
            link.hardlink_to(file)


def audio(meter: Meter, root: Path, data: Path, clips: int, musan: bool) -> None:
    apart(cut_speech, data, root / "speech", clips)
    apart(resample_noise, data, root / "noise")
    print(f"One shard of {clips:,} clips")
    small = audio_jobs(meter, root, "speech", "noise")
    link_copies(sorted((root / "speech").rglob("*.flac")), root / "fivefold", 5)
    print(f"One shard of {5 * clips:,} clips")
    print(f"  {audio_jobs(meter, root, 'fivefold', 'noise') / small:.1f} times the CPU time")
    if musan:
        noise = np.random.default_rng(0).normal(0, 0.1, MUSAN_SECONDS * RATE)
        soundfile.write(root / "long.wav", noise, RATE)
        link_copies([root / "long.wav"], root / "musan", MUSAN_FILES)
        print(f"{clips:,} clips, and 109 hours of noise")
        audio_jobs(meter, root, "speech", "musan")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, help="holds librispeech/ and noise/; the audio part needs it")
    add("--only", nargs="+", choices=["dry-run", "rows", "audio"], help="default: all three")
    add("--rows", type=int, default=611_829)
    add("--conditions", type=int, help="with clean; default: 51 in the dry run, else 21")
    add("--text-bytes", type=int, default=100, help="the length of each row's transcript (100)")
    add("--musan", action="store_true", help="also decode 109 hours of noise: 13 GB, 200 CPU s")
    arguments = parser.parse_args()
    parts = arguments.only or ["dry-run", "rows", "audio"]
    if "audio" in parts and not arguments.data:
        parser.error("the audio part needs --data. Give it, or choose other parts with --only.")
    if arguments.rows < 100 or (arguments.conditions or 3) < 3:
        parser.error("give at least 100 rows and 3 conditions.")
    data, meter = arguments.data and arguments.data.resolve(), Meter()
    os.environ.update(ALLOCATOR_SETTINGS)
    for part in parts:
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            if part == "dry-run":
                dry_run(meter, arguments.rows, arguments.conditions or 51)
            elif part == "rows":
                all_rows(meter, arguments.rows, arguments.conditions or 21, arguments.text_bytes)
            else:
                audio(meter, Path(scratch), data, min(arguments.rows, 2000), arguments.musan)
    if meter.over:
        sys.exit(f"These took more memory than they declare: {', '.join(meter.over)}.")


if __name__ == "__main__":
    main()
