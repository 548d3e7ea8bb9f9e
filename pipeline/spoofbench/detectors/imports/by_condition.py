"""A score file, or score shards, of one split and condition, under the corpus's own ids."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import CLEAN
from spoofbench.config.detectors import Model
from spoofbench.config.tasks import Task
from spoofbench.detectors import score_shard
from spoofbench.detectors.kinds.score_files import ScoreFiles
from spoofbench.scoring.read.frame_files import read_localisation
from spoofbench.scoring.read.join import KnownIds
from spoofbench.scoring.read.returned_join import Part
from spoofbench.scoring.read.score_files import SCORE_ALL, shard_columns
from spoofbench.scoring.read.score_shards import check_samples, is_shards, read_shards
from spoofbench.scoring.read.score_table import ScoreTable, read_score_table
from spoofbench.shell.watched import check_files, hash_of
from spoofbench.store import handed_out, layout, storage


@dataclass(frozen=True)
class ConditionFile:
    detector: ScoreFiles
    task: Task
    part: Part
    conditions: Sequence[str]
    """The names of all conditions of the benchmark."""
    hashes: Mapping[str, str]
    """The SHA-256 that the run planned with, for each of the detector's files."""

    @property
    def path(self) -> Path:
        return self.detector.existing(self.detector.scores, self.part)

    def read(self, clips: pa.Table, allow_missing: bool) -> pa.Table:
        path = self.path
        scores = self._shards(clips) if is_shards(path) else self._text(clips, allow_missing)
        if len(clips) and not len(scores):
            raise SpoofbenchError(
                f"{path} scores none of the clips in {layout.manifest(*self.part)}, such as "
                f"{examples(clips['id'][:3].to_pylist())}. Check that the file belongs to this "
                "split."
            )
        check_files(self.hashes)
        if "pcm_sha256" in scores.column_names:
            check_samples(scores, clips, path, "Build the audio with the sender's config and lock.")
            return scores.drop_columns("pcm_sha256")
        self.bind(clips.filter(pc.is_in(clips["id"], scores["id"].combine_chunks())))
        return scores

    def _text(self, clips: pa.Table, allow_missing: bool) -> pa.Table:
        detector, ids = self.detector, clips["id"].to_pylist()
        table = read_score_table(self.path, ids, score_column=detector.score_column)
        self._check_folders(table)
        self._check_exported_columns(table, clips)
        others = table.join.unknown.unique().to_pylist()
        self._check_excluded(others)
        table.join.check_ids(None if allow_missing else SCORE_ALL, unknown=None)
        scores = shard_columns(table, detector, self.task, announce=True)
        if detector.frames and len(scores):
            frames = detector.existing(detector.frames, self.part)
            located = read_localisation(frames, detector, [*scores["id"], *others])
            scores = scores.merge(located, on="id")
        return score_shard.of_model(score_shard.to_table(scores), Model())

    def _shards(self, clips: pa.Table) -> pa.Table:
        """Read score shards. `metrics` checks each model for missing and repeated ids later."""
        detector, path, scores = self.detector, self.path, read_shards(self.path)
        if detector.frames:
            raise SpoofbenchError(f"{path} holds any frame scores itself. Remove 'frames'.")
        usable = {"score", "prediction", f"score_{self.task.classes[0]}"}
        if len(scores) and usable.isdisjoint(scores.column_names):
            raise SpoofbenchError(
                f"{path} has no scores for task '{detector.task}'. Give detector "
                f"'{detector.name}' the sender's 'task'."
            )
        listed = pc.is_in(scores["id"], clips["id"].combine_chunks())
        self._check_excluded(scores["id"].filter(pc.invert(listed)).unique().to_pylist())
        return scores.filter(listed)

    def _check_folders(self, table: ScoreTable) -> None:
        """Stop if a path in any column points to the audio folder of another condition."""
        join, own = table.join, self.part[2]
        ids = join.ids.take(join.clip_of_line[join.is_known])
        for cells in (join.cells, *table.columns.values()):
            for folder, cell in _folders(cells.filter(join.is_known), ids).items():
                if (named := _condition_named(folder, self.conditions)) not in (None, own):
                    raise SpoofbenchError(
                        f"{self.path} is given for condition '{own}', and its line for {cell} "
                        f"names the folder of '{named}'. Give each condition its own file. If "
                        f"that folder does hold the audio of '{own}', write ids without folders."
                    )

    def _check_exported_columns(self, table: ScoreTable, clips: pa.Table) -> None:
        """An export's table that comes back with scores says which audio they are of."""
        join, own = table.join, self.part[2]
        named = table.columns["condition"].unique() if "condition" in table.columns else []
        if len(named) == 1 and named[0].as_py() in set(self.conditions) - {own}:
            raise SpoofbenchError(
                f"{self.path} is given for condition '{own}', and its column 'condition' says "
                f"'{named[0]}'. Give each condition its own file, or remove that column if it "
                "means something else."
            )
        if "pcm_sha256" in table.columns:
            digests = table.columns["pcm_sha256"].take(join.lines)
            scored = pa.table({"id": join.ids.take(join.clips), "pcm_sha256": digests})
            remedy = f"Export condition '{own}' again, and score that."
            check_samples(scored, clips, self.path, remedy)

    def _check_excluded(self, others: list[str]) -> None:
        """Stop on unknown ids. Excluded clips are allowed: the file's author cannot know them."""
        detector, manifest = self.detector, layout.manifest(*self.part)
        if detector.allow_extra:
            return
        excluded = KnownIds(storage.read_about(manifest).get("excluded", []))
        if not (unknown := [cell for cell in others if cell not in excluded]):
            return
        remedy = (
            "If they are clips that 'limit', 'where' or a subset leaves out, add "
            f"'allow_extra: true' to detector '{detector.name}'."
        )
        if handed_out.NAME.search(unknown[0]):
            remedy = (
                "They are names of a scoring or blind export. Give 'scores' that one file, or a "
                "folder of such files, without {split} and {condition}."
            )
        raise SpoofbenchError(
            f"{self.path} cannot be scored.\n  unknown ids: {len(unknown):,} "
            f"({examples(unknown)}). {manifest} does not list them. {remedy}"
        )

    def bind(self, clips: pa.Table) -> None:
        """A plain file names no samples. Record those of its first import, and check later ones."""
        folder = layout.imports(*self.part)
        for name in self.detector.paths(self.part):
            sha256 = hash_of(name)
            _check_earlier_imports(name, sha256, folder, clips)
            # Extend the record and never shrink it: clips that this run omits may come back.
            seen = folder / f"{sha256}.{self.detector.name}.parquet"
            known = storage.read_table(seen) if seen.exists() else clips.slice(0, 0)
            new = clips.filter(pc.invert(pc.is_in(clips["id"], known["id"].combine_chunks())))
            storage.write_table(seen, pa.concat_tables([known, new]))
            # Another job may have bound the same content meanwhile.
            _check_earlier_imports(name, sha256, folder, clips)


def _folders(cells: pa.Array, ids: pa.Array) -> dict[tuple[str, ...], str]:
    """The folders of each path, with one example. Those in the clip's own id do not count."""
    is_path = pc.match_substring_regex(cells, r"[/\\]")
    found = {}
    for cell, clip_id in zip(*(c.filter(is_path).to_pylist() for c in (cells, ids)), strict=True):
        *folders, _ = cell.replace("\\", "/").split("/")
        own = clip_id.split("/")[:-1]
        while own and folders and own.pop() == folders[-1]:
            folders.pop()
        found[tuple(folders)] = cell
    return found


def _condition_named(folders: Sequence[str], conditions: Sequence[str]) -> str | None:
    """The condition named by the innermost folder that names one, such as `df_snr_0db`."""
    for folder in reversed(folders):
        # Corpora have folders such as `dev_clean`, which say nothing of the condition.
        endings = [name for name in conditions if name != CLEAN and folder.endswith(f"_{name}")]
        if folder in conditions or endings:
            return folder if folder in conditions else max(endings, key=len)
    return None


def _check_earlier_imports(name: str, sha256: str, folder: Path, clips: pa.Table) -> None:
    """Stop if this content was imported for other samples in any benchmark, split or condition."""
    everywhere = layout.imports("*", "*", "*") / f"{sha256}.*.parquet"
    for earlier in sorted(Path().glob(str(everywhere))):
        if earlier.parent == folder:
            remedy = (
                "The audio has changed and this file has not. Score the new audio or, if the file "
                f"does belong to it, delete {earlier}."
            )
        else:
            _, benchmark, *_, split, condition, _ = earlier.parts
            remedy = (
                f"The same content was imported for condition '{condition}' of {benchmark}/{split}"
                ". Score each condition's own audio. If the detector did give the same output "
                "twice, add an empty line to this file. If the other import was the mistake, "
                f"delete {everywhere}."
            )
        check_samples(storage.read_table(earlier), clips, name, remedy)
