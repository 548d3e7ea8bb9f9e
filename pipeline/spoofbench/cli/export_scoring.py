"""`spoofbench export scoring`: one folder and one list for a model on another machine."""

import argparse
from pathlib import Path

from spoofbench.api import locate
from spoofbench.api.split import open_split
from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.cli.export_parts import choose_parts
from spoofbench.config.exports import Export
from spoofbench.export.scoring import LIST, write_scoring
from spoofbench.runs.last_run import LastRun
from spoofbench.scoring.read.returned import names_in
from spoofbench.scoring.read.returned_join import Part
from spoofbench.store import layout
from spoofbench.store.contents import files_under

SCORING = "scoring"
SCORED_SPLITS = ("dev", "test")


def export_scoring(export: Export, arguments: argparse.Namespace) -> None:
    directory, out, earlier = arguments.directory.resolve(), arguments.out, arguments.after or []
    if arguments.blind or export.columns:
        raise SpoofbenchError(
            "A scoring export holds no label and no column. Remove --blind and --columns. "
            "For a challenge, use --blind with another format, such as csv."
        )
    if out is None:
        raise SpoofbenchError("Name the folder to write with --out, as in '--out to_score'.")
    if any(path.resolve().is_relative_to(out.resolve()) for path in earlier):
        raise SpoofbenchError(
            f"An export replaces its folder, and {out} holds what --after names. "
            "Name a new folder with --out."
        )
    sent = {name for path in earlier for name in _sent_names(path)}
    parts = _parts(export, directory, has_splits=bool(arguments.split))
    splits = [open_split(*part, directory) for part in parts]
    written, left_out = write_scoring(splits, export.audio_type, out, sent)
    if not written:
        print(f"No clip is new: all {left_out:,} went out before. Nothing was written.")
        return
    what = examples(dict.fromkeys(f"{benchmark}/{split}" for benchmark, split, _ in parts))
    before = f"; {left_out:,} went out before" if earlier else ""
    print(f"{out / LIST}: {written:,} clips of {what}{before}")
    if earlier:
        print("Put all the score files in one folder, and give that as the detector's 'scores'.")
    else:
        print("Give the one file that comes back as a detector's 'scores'.")


def _parts(export: Export, directory: Path, has_splits: bool) -> list[Part]:
    benchmarks = export.benchmarks or locate.benchmarks_in(directory)
    runs = {name: LastRun.of(name, directory) for name in benchmarks}
    if not has_splits:
        built = {split for name in runs for split, _ in locate.built_parts(directory, name)}
        scored = built & {split for run in runs.values() for split in _scored_splits(run)}
        export = export.model_copy(update={"splits": sorted(scored) or ["test"]})
    # A condition that is not built yet would come back as one without scores.
    for name, run in runs.items():
        for split in export.splits:
            absent = run.absent_from(layout.MANIFESTS / name / split, directory)
            if absent and not export.conditions:
                raise SpoofbenchError(
                    f"{absent[0]} is not built yet. Run 'spoofbench run splits' first."
                )
    return choose_parts(export, directory)


def _scored_splits(run: LastRun) -> list[str]:
    """The splits of the detectors that wait for scores, or else a detector's default splits."""
    detectors = run.status.plan.config["detectors"] if run.status else []
    named = [split for each in detectors if each.get("scores") for split in each["splits"]]
    return named or list(SCORED_SPLITS)


def _sent_names(path: Path) -> list[str]:
    """The clips named in an earlier export, its list, a score file, or a folder of such files."""
    files = [path / LIST] if (path / LIST).is_file() else files_under(path).values()
    if not (names := [name for file in files for name in names_in(file)]):
        raise SpoofbenchError(
            f"{path} names no clip of a scoring export. Give --after an earlier export's folder, "
            f"its {LIST}, or the scores that came back."
        )
    return names
