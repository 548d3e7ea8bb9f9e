"""Where the samples came from, and whom to credit."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from spoofbench import __version__
from spoofbench.config.root import Config
from spoofbench.corpora.corpus import About
from spoofbench.report.blocks import Block, Cell, Table, Text, count
from spoofbench.store import layout, storage

DIGEST_DIGITS = 16


def provenance(config: Config) -> Iterator[Block]:
    locks = {each.name: storage.read_json(layout.lock(each.name)) for each in config.benchmarks}
    files = ", ".join(layout.lock(name).as_posix() for name in locks)
    yield Text(
        f"Built by spoofbench {__version__} with seed {config.seed}. The lock files ({files}) "
        "hold the settings and digests; 'spoofbench verify' checks the audio against them."
    )
    yield _digests(locks)
    for key, title, columns in (
        ("sources", "Sources", ["Benchmark", "Source", "Checksum"]),
        ("libraries", "Libraries", ["Benchmark", "Library", "Version"]),
        ("plugins", "Plugins", ["Benchmark", "Package", "Version"]),
    ):
        rows = [
            [benchmark, name, str(value or "none")]
            for benchmark, lock in locks.items()
            for name, value in lock.get(key, {}).items()
        ]
        if rows:
            yield Table([key], title, columns, rows, folded=True)


def _digests(locks: Mapping[str, Mapping[str, Any]]) -> Table:
    rows: list[Sequence[Cell]] = [
        [
            benchmark,
            split,
            condition,
            count(entry["count"]),
            entry["digest"][:DIGEST_DIGITS],
            "yes" if entry["portable"] else "no",
        ]
        for benchmark, lock in locks.items()
        for split, conditions in lock["splits"].items()
        for condition, entry in conditions.items()
    ]
    return Table(
        ["digests"],
        "Digests",
        ["Benchmark", "Split", "Condition", "Clips", "Digest", "Same on any CPU"],
        rows,
        f"The first {DIGEST_DIGITS} digits of a hash over every clip's id, label and samples.",
        folded=len(rows) > 12,
    )


def credits_section(config: Config) -> Iterator[Block]:
    used_by: dict[About, dict[str, None]] = {}
    for benchmark in config.benchmarks:
        for corpus in (*benchmark.corpora, *benchmark.banks.values()):
            used_by.setdefault(corpus.about, {})[benchmark.name] = None
    rows = [
        [about.title, ", ".join(names), about.licence, about.citation]
        for about, names in used_by.items()
    ]
    caption = ""
    if config.report.audio_examples:
        caption = (
            "This report embeds audio from these sources. If a licence forbids sharing it, set "
            "'report: {audio_examples: 0}'."
        )
    yield Table(["sources"], "Data", ["Source", "Used in", "Licence", "Citation"], rows, caption)
