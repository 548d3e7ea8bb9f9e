"""A few clips in every condition, for the report."""

from itertools import islice

import pyarrow as pa

from spoofbench.audio import flac
from spoofbench.base import seeds
from spoofbench.stages.excerpts import excerpts, sources_of
from spoofbench.stages.settings.results import ExamplesSettings
from spoofbench.store import layout, storage

SCHEMA = pa.schema(
    [(name, pa.string()) for name in ("id", "split", "condition", "label")]
    + [("sample_rate", pa.int32()), ("flac", pa.binary())]
)
MAX_SECONDS = 10


def run(settings: ExamplesSettings) -> None:
    benchmark, renderers, count = settings.benchmark, settings.renderers, settings.count
    clean = renderers[0]
    manifest = layout.manifest(benchmark, clean.split, clean.condition.name)
    rows = storage.read_table(manifest, ["id", "label", "shard", "row"]).to_pylist()
    by_label: dict[str, list[dict[str, int]]] = {}
    for row in sorted(rows, key=lambda row: seeds.digest("example", row["id"])):
        by_label.setdefault(row["label"] or "", []).append(row)
    # The labels take turns, so that two examples are one of each.
    turns = (
        by_label[label][turn]
        for turn in range(count)
        for label in sorted(by_label)
        if turn < len(by_label[label])
    )
    examples = []
    chosen = list(islice(turns, count))
    sources = sources_of(clean, settings.shards, chosen)
    for renderer in renderers:
        for row, (samples, _) in zip(chosen, excerpts(renderer, sources), strict=True):
            rate = renderer.sample_rate
            audio = flac.encode(samples[: MAX_SECONDS * rate], rate)
            place = {"split": clean.split, "condition": renderer.condition.name}
            examples.append({**row, **place, "sample_rate": rate, "flac": audio})
    storage.write_table(layout.examples(benchmark), pa.Table.from_pylist(examples, SCHEMA))
