"""Time the audit on made-up manifests the size of ASVspoof 2021 DF in 20 conditions."""

import contextlib
import multiprocessing
import resource
import tempfile
import time
import timeit

import numpy as np
import pyarrow as pa

from spoofbench import layout, storage
from spoofbench.audit import cues
from spoofbench.config.benchmark import Benchmark
from spoofbench.stages import audit

CLIPS = 611_829
BENCHMARK = Benchmark(
    name="df",
    corpus={"kind": "table", "path": "unused"},
    noise={"kind": "folder", "path": "unused"},
    conditions=[{"noise": {"snr_db": list(range(19))}}],
)


def write_inputs():
    rng = np.random.default_rng(0)
    ids = pa.array([f"DF_E_{number:07d}" for number in range(CLIPS)])
    clips = {
        "id": ids,
        "label": np.where(rng.random(CLIPS) < 0.03, "bonafide", "spoof"),
        "speaker": rng.integers(100, size=CLIPS).astype(str),
        "attack": rng.integers(110, size=CLIPS).astype(str),
        "source_sha256": [rng.bytes(32).hex() for _ in range(CLIPS)],
    }
    storage.write_table(layout.manifest("df", "test", "clean"), pa.table(clips))
    for condition in BENCHMARK.conditions[1:]:
        snr_db = np.full(CLIPS, condition.chain[0].snr_db)
        noise = {
            "snr_db": snr_db,
            "measured_snr_db": snr_db,
            "active_snr_db": snr_db + rng.random(CLIPS),
            "noise_id": clips["speaker"],
        }
        storage.write_table(layout.manifest("df", "test", condition.name), pa.table(clips | noise))
    measured = pa.table({"id": ids, **{cue: rng.random(CLIPS) for cue in cues.CUES}})
    storage.write_table(layout.measurements("df", "test", "00000-of-00001"), measured)
    names = [str(number) for number in range(100)]
    bank = {"id": names, "category": names, "pcm_sha256": names, "pool": ["test"] * 100}
    storage.write_table(layout.bank("df", "noise"), pa.table(bank))
    storage.write_json(layout.exclusions("df"), {"excluded": [], "notes": []})


def main():
    clip = np.random.default_rng(0).integers(-9000, 9000, 32_000, dtype=np.int16)
    best = min(timeit.repeat(lambda: cues.measure(clip, 16_000), number=100, repeat=10)) / 100
    print(f"cues of a 2 s clip, without decoding: {1000 * best:.2f} ms")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        # In a process of its own, so that its memory is not counted.
        writer = multiprocessing.Process(target=write_inputs)
        writer.start()
        writer.join()
        started = time.process_time()
        audit.run(BENCHMARK, ["test"])
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"audit: {time.process_time() - started:.1f} s of CPU, peak {peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
