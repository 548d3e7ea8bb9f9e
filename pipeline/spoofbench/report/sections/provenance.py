"""Where the samples came from, and whom to credit."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from spoofbench import __version__
from spoofbench.base.redaction import shown_setting
from spoofbench.config.detectors import KINDS, Detector
from spoofbench.config.models import MODELS
from spoofbench.config.root import Config
from spoofbench.corpora.corpus import About
from spoofbench.report.blocks import Block, Cell, Record, Table, Text, count
from spoofbench.store import layout, storage

DIGEST_DIGITS = 16


def provenance(
    config: Config,
    splits: Mapping[str, list[str]],
    detector_files: Mapping[str, Mapping[str, str]],
) -> Iterator[Block]:
    manifests = [
        storage.read_about(layout.manifest(benchmark.name, split, condition.name))
        for benchmark in config.benchmarks
        for split in splits[benchmark.name]
        for condition in benchmark.conditions_of(split)
    ]
    files = ", ".join(layout.lock(name).as_posix() for name in splits)
    yield Text(
        f"Built by spoofbench {__version__} with seed {config.seed}. The lock files ({files}) "
        "hold the settings and digests; 'spoofbench verify' checks the audio against them."
    )
    yield _digests(manifests)
    yield _published([detector for detector in config.detectors if detector.model])
    yield _detectors(config.detectors, detector_files)
    plugins: list[dict[str, Any]] = [
        {"benchmark": b.name, "plugins": config.plugins_of(b)} for b in config.benchmarks
    ]
    for key, described, columns in (
        ("sources", manifests, ["Source", "Checksum"]),
        ("libraries", manifests, ["Library", "Version"]),
        ("plugins", plugins, ["Package", "Version"]),
    ):
        rows = {
            (about["benchmark"], name, str(value or "none")): None
            for about in described
            for name, value in about[key].items()
        }
        yield Table([key], key.title(), ["Benchmark", *columns], list(rows), folded=True)


def _digests(manifests: Sequence[Mapping[str, Any]]) -> Table:
    rows: list[Record] = [
        {
            **{key.title(): about[key] for key in ("benchmark", "split", "condition")},
            "Clips": count(about["count"]),
            "Digest": about["digest"][:DIGEST_DIGITS],
            "Portable steps": "yes" if about["portable"] else "no",
        }
        for about in manifests
    ]
    return Table.of(
        ["digests"],
        "Digests",
        rows,
        f"The first {DIGEST_DIGITS} digits of a hash over every clip's id, label and samples. "
        "Portable steps give the same samples on any CPU, unless a source file has a lossy codec "
        "such as MP3.",
        folded=len(rows) > 12,
    )


def _published(detectors: Sequence[Detector]) -> Table:
    rows: list[Sequence[Cell]] = []
    for detector in detectors:
        model = MODELS[str(detector.model)]
        exporter, tried = model.exporter, model.tried
        if detector.expected_checksum != model.source.checksum:
            exporter, tried = "The config's own file, not the pinned export", "Unknown"
        trained_on = ", ".join(detector.all_training_corpora)
        rows.append(
            [detector.name, model.title, exporter, model.licence, trained_on, tried, model.citation]
        )
    columns = ["Detector", "Model", "Export", "Licence", "Trained on", "Tried", "Citation"]
    caption = "'Tried' says whether spoofbench's developers have run the file."
    return Table(["published_models"], "Published models", columns, rows, caption)


def described_settings(detector: Detector) -> dict[str, str]:
    keys = (*KINDS, "train", "frames", "conda", "container")
    given = {key: text for key in keys if (text := getattr(detector, key))}
    shown = {key: shown_setting(key, text) for key, text in given.items()} | detector.described()
    if detector.model or detector.onnx:
        shown["input"] = detector.network.described()
    if windows := detector.sized_windows:
        shown["windows"] = windows.described()
    return shown


def _detectors(detectors: Sequence[Detector], files: Mapping[str, Mapping[str, str]]) -> Table:
    rows: list[Sequence[Cell]] = []
    for detector in detectors:
        rows += [[detector.name, *row] for row in described_settings(detector).items()]
        if detector.training_corpora:
            rows.append([detector.name, "training_corpora", ", ".join(detector.training_corpora)])
        if source := detector.download:
            rows.append([detector.name, source.name, str(source.checksum).removeprefix("sha256:")])
        for path, sha256 in files[detector.name].items():
            rows.append([detector.name, shown_setting("", path), sha256])
    caption = (
        "What each detector ran, and the SHA-256 of its files. A digest in brackets stands for "
        "the whole command, path or address."
    )
    columns = ["Detector", "Setting or file", "Value"]
    return Table(["detectors"], "Detectors", columns, rows, caption, folded=len(rows) > 12)


def credits_section(config: Config) -> Iterator[Block]:
    used_by: dict[About, dict[str, None]] = {}
    for benchmark in config.benchmarks:
        for corpus in (*benchmark.corpora, *benchmark.banks.values()):
            used_by.setdefault(corpus.credit, {})[benchmark.name] = None
    rows = [
        [about.title, ", ".join(names), about.licence, about.citation]
        for about, names in used_by.items()
    ]
    caption = ""
    if played := [each.name for each in config.benchmarks if config.report.plays(each)]:
        caption = f"This report embeds audio from the sources of {', '.join(played)}."
    yield Table(["sources"], "Data", ["Source", "Used in", "Licence", "Citation"], rows, caption)
