"""Join a score file that was made elsewhere to the clips of one split and condition."""

from pathlib import Path

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.config.detectors import Detector, Model
from spoofbench.config.placeholders import fill_path
from spoofbench.config.tasks import Task
from spoofbench.detectors import score_shard
from spoofbench.scoring.read.join import UNKNOWN_ID, KnownIds
from spoofbench.scoring.read.score_files import read_detector_output, read_localisation
from spoofbench.scoring.read.score_table import read_score_table
from spoofbench.store import layout, storage


def run(
    benchmark: str, split: str, condition: str, detector: Detector, task: Task, allow_missing: bool
) -> None:
    place = {"benchmark": benchmark, "split": split, "condition": condition}
    manifest = layout.manifest(benchmark, split, condition)
    ids = storage.read_table(manifest, ["id"])["id"].to_pylist()
    path = _existing(str(detector.scores), place, detector)
    others = _other_ids(path, ids)
    if not detector.allow_extra:
        _check_excluded(others, path, manifest, detector)
    scores = read_detector_output(
        path, detector, task, ids, allow_missing=allow_missing, allow_extra=True
    )
    if ids and scores.empty:
        raise SpoofbenchError(
            f"{path} scores none of the clips in {manifest}, such as {examples(ids[:3])}. "
            "Check that the file belongs to this split."
        )
    if detector.frames:
        frames = _existing(detector.frames, place, detector)
        located = read_localisation(frames, detector, [*scores["id"], *others])
        scores = scores.merge(located, on="id")
    target = layout.scores(benchmark, detector.name, split, condition, layout.IMPORTED)
    score_shard.write(target, detector, task, [(Model(), score_shard.to_table(scores))])


def _existing(pattern: str, place: dict[str, str], detector: Detector) -> Path:
    path = Path(fill_path(pattern, place)).expanduser()
    if not path.is_file():
        raise SpoofbenchError(
            f"Detector '{detector.name}': {path} does not exist. Put the file there, or narrow "
            "the detector's 'splits' or 'benchmarks'."
        )
    return path


def _other_ids(path: Path, ids: list[str]) -> list[str]:
    """What the file scores besides these clips."""
    known = KnownIds(ids)
    cells = read_score_table(path, known).ids
    return cells.filter(known.positions(cells) == UNKNOWN_ID).unique().to_pylist()


def _check_excluded(others: list[str], path: Path, manifest: Path, detector: Detector) -> None:
    """Whoever made the file could not know which clips this run would exclude."""
    excluded = KnownIds(storage.read_about(manifest).get("excluded", []))
    if unknown := [cell for cell in others if cell not in excluded]:
        raise SpoofbenchError(
            f"{path} cannot be scored.\n  unknown ids: {len(unknown):,} ({examples(unknown)}). "
            f"{manifest} does not list them. If they are clips that 'limit', 'where' or a subset "
            f"leaves out, add 'allow_extra: true' to detector '{detector.name}'."
        )
