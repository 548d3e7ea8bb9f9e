"""The SNR sweep as a whole process, beside a librosa script and a Lhotse script.

Each peer takes SPEECH_DIR NOISE_DIR OUT_DIR WORKERS and does the same work: 2 s crops, clean and
nine SNRs, FLAC audio and float32 log-Mel.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from timing import SPOOFBENCH, Cost, cut_speech, measure, resample_noise

SNRS_DB = [35, 30, 25, 20, 15, 10, 5, 0, -5]


def write_config(root: Path, speech: str = "speech", snrs_db: list = SNRS_DB) -> Path:
    benchmark = {
        "name": "sweep",
        "corpus": {"kind": "folder", "path": str(root / speech)},
        "noise": {"kind": "folder", "path": str(root / "noise")},
        "clip": {"seconds": 2},
        "conditions": [{"noise": {"snr_db": snrs_db}}],
        "features": ["logmel"],
    }
    path = root / f"{speech}.json"
    path.write_text(json.dumps({"benchmarks": [benchmark]}))
    return path


def run_once(name: str, command: list, folder: Path) -> Cost:
    cost = measure(command, folder)
    shutil.rmtree(folder)
    print(f"{name:28}{cost}", flush=True)
    return cost


def workflow(config: Path, cores: int) -> list:
    return [*SPOOFBENCH, "run", "features", "--configfile", config, "--cores", cores]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds librispeech/ and noise/")
    parser.add_argument("--peers", type=Path, required=True, help="holds the two scripts")
    parser.add_argument("--lhotse-python", type=Path, required=True)
    parser.add_argument("--clips", type=int, default=4000)
    parser.add_argument("--pairs", type=int, default=3)
    arguments = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory() as scratch:
        root, out = Path(scratch), Path(scratch) / "out"
        cut_speech(arguments.data, root / "speech", arguments.clips)
        resample_noise(arguments.data, root / "noise")
        config = write_config(root)
        # The kernels are compiled once for an installation, like everyone's byte code.
        cut_speech(arguments.data, root / "few", 1000)
        measure(workflow(write_config(root, "few", SNRS_DB[:1]), 2), root / "warm")
        ratios, times = [], []
        for _ in range(arguments.pairs):
            times.append(run_once("spoofbench, 2 cores", workflow(config, 2), out).seconds)
            peers = []
            for name, python in (("lhotse", arguments.lhotse_python), ("librosa", sys.executable)):
                script = arguments.peers.resolve() / f"{name}_script.py"
                command = [Path(python).absolute(), script, root / "speech", root / "noise", out, 2]
                peers.append(run_once(f"{name} script, 2 cores", command, out).seconds)
            ratios.append(min(peers) / times[-1])
        alone = run_once("spoofbench, 1 core", workflow(config, 1), out)
    each = ", ".join(f"{ratio:.2f}" for ratio in ratios)
    print(f"{median(ratios):.2f} times as fast as the faster peer: the median of {each}")
    print(f"2 cores are {alone.seconds / median(times):.2f} times as fast as 1")


if __name__ == "__main__":
    main()
