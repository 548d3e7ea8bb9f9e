"""Writing a bundle from a run's folder."""

from collections.abc import Collection
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.progress import with_progress
from spoofbench.base.schema import CLIP_COLUMNS, RESERVED_COLUMNS
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.root import Config
from spoofbench.runs.bundles import archive, times
from spoofbench.runs.bundles.audits import joint_audit, joint_lock
from spoofbench.runs.bundles.description import Description, Part, score_files
from spoofbench.runs.bundles.finished import FinishedRun
from spoofbench.runs.bundles.public import asv_trials, without_places
from spoofbench.runs.bundles.table_size import check_table_sizes
from spoofbench.scoring.evaluate.split_scorer import scorers_by_split, slice_columns
from spoofbench.scoring.read.score_shards import check_samples
from spoofbench.store import layout, storage
from spoofbench.store.lock import described_by, read_lock

# The corpus's own columns that say which ASV trials belong to its clips.
ASV_COLUMNS = ("subset", "transmission")
ABSOLUTE_PATH = r"^(~?/[^/\s].*/|[A-Za-z]:[/\\])"


def deciding_columns(benchmark: Benchmark) -> list[str]:
    """The manifest columns that the config's figures are broken down or judged by."""
    tasks = benchmark.all_tasks.values()
    named = [*CLIP_COLUMNS, *slice_columns(benchmark), *(task.column for task in tasks)]
    named += (task.fold_column for task in tasks if task.folds)
    named += [benchmark.held_out.column] if benchmark.held_out else []
    return list(dict.fromkeys([*named, *(ASV_COLUMNS if benchmark.asv_scores else ())]))


def corpus_columns(benchmark: str) -> list[str]:
    """The corpus's own extra columns. They may hold transcripts, paths or names."""
    ours = {*CLIP_COLUMNS, *RESERVED_COLUMNS, "split", "spans"}
    listed = storage.column_names(layout.index(benchmark))
    return [name for name in listed if name not in ours and not name.startswith("_")]


def write_bundle(run: FinishedRun, bundle: Path, columns: Collection[str] = ()) -> Description:
    """`columns` are corpus columns to include although no figure needs them."""
    bundle = bundle.absolute()
    bundle.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=bundle.parent, prefix=".bundle-") as scratch, chdir(run.root):
        root, description = Path(scratch), run.description
        own = {each.name: corpus_columns(each.name) for each in description.config.benchmarks}
        if unknown := [name for name in columns if not any(name in each for each in own.values())]:
            known = ", ".join(sorted({name for each in own.values() for name in each})) or "none"
            raise SpoofbenchError(f"--column: no corpus has '{unknown[0]}'. They have: {known}.")
        about_speakers = {}
        for benchmark in description.config.benchmarks:
            wanted = {*deciding_columns(benchmark), *columns}
            carried = [name for name in own[benchmark.name] if name in wanted]
            about_speakers[benchmark.name] = ["speaker", "language", *carried]
            left_out = [name for name in own[benchmark.name] if name not in wanted]
            _write_benchmark(run, benchmark, left_out, root)
        files = archive.hashes_of(root, archive.files_in(root))
        check_table_sizes(root, files)
        description = replace(description, speaker_columns=about_speakers, files=files)
        description.write(root)
        archive.pack(root, files, bundle)
        times.write_beside(bundle, description)
    return description


def _write_benchmark(
    run: FinishedRun, benchmark: Benchmark, left_out: list[str], root: Path
) -> None:
    name, description = benchmark.name, run.description
    parts, scored = list(description.parts(benchmark)), list(description.scored())
    for part in with_progress(parts, len(parts), name):
        clips = _write_manifest(part, left_out, root)
        for detector in (each for each, at in scored if at == part):
            _write_scores(detector.name, part, clips, root)
        if (quality := layout.sample(*part, "quality")) in run.measured:
            storage.write_table(root / quality, storage.read_table(quality))
    detectors = description.config.detectors_of(benchmark)
    contents = {
        layout.audit(name): joint_audit(
            [storage.read_json(layout.audit(name))], benchmark, detectors
        ),
        layout.lock(name): joint_lock([read_lock(name)], [[part[1:] for part in parts]]),
        layout.lock_checked(name): storage.read_json(layout.lock_checked(name)),
    }
    for path, content in contents.items():
        storage.write_json(root / path, without_places(content))
    if benchmark.asv_scores and "test" in description.splits[name]:
        _write_asv_trials(run.config, name, root)


def _write_manifest(part: Part, left_out: list[str], root: Path) -> pa.Table:
    path = layout.manifest(*part)
    # A corpus's column has this prefix where a step records one of the same name.
    present = storage.column_names(path)
    dropped = {f"corpus_{name}" if f"corpus_{name}" in present else name for name in left_out}
    clips = storage.read_table(path, [name for name in present if name not in dropped])
    for name, values in zip(clips.column_names, clips.columns, strict=True):
        if values.type in (pa.string(), pa.large_string()) and len(
            paths := values.filter(pc.match_substring_regex(values, ABSOLUTE_PATH))
        ):
            raise SpoofbenchError(
                f"The column '{name}' of {path} holds absolute paths, such as {paths[0]}, and a "
                "bundle holds none. Give that column other values in the corpus, or do not name it."
            )
    storage.write_table(root / path, clips, without_places(described_by(path)))
    return clips


def _write_scores(detector: str, part: Part, clips: pa.Table, root: Path) -> None:
    """Write one sorted file. The digests, most of its size, are left out: the manifest has them."""
    scored, imported = score_files(detector, part)
    shards = layout.shards_in(scored.parent)
    tables = list(map(storage.read_table, shards))
    scores = storage.concatenate(tables) if any(map(len, tables)) else tables[0]
    check_samples(scores, clips, scored.parent, "Run the workflow.")
    scores = scores.select([name for name in scores.column_names if name != "pcm_sha256"])
    scores = scores.sort_by([(name, "ascending") for name in ("trained_on", "fold", "id")])
    about = without_places(storage.read_about(shards[0]))
    storage.write_table(root / (imported if imported in shards else scored), scores, about)


def _write_asv_trials(config: Config, name: str, root: Path) -> None:
    benchmark, scoring = config.benchmark(name), config.scoring.model_copy(update={"bootstrap": 0})
    scorers = scorers_by_split(benchmark, config.detectors_of(benchmark), ["test"], scoring, 0)
    if "test" in scorers and (asv := scorers["test"].with_asv().asv):
        trials = pa.Table.from_pandas(asv.trials, preserve_index=False)
        storage.write_table(root / asv_trials(name), trials)
