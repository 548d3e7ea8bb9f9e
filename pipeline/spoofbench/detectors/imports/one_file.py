"""One file of scores for a scoring or blind export, covering all its splits and conditions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pyarrow as pa

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.config.detectors import Model
from spoofbench.config.tasks import Task
from spoofbench.detectors import score_shard
from spoofbench.detectors.kinds.score_files import ScoreFiles
from spoofbench.scoring.read.frame_files import read_localisation
from spoofbench.scoring.read.returned import read_returned
from spoofbench.scoring.read.returned_join import Matches, Part, match
from spoofbench.store import handed_out, layout, storage


@dataclass(frozen=True)
class OneFile:
    path: Path
    scores: pa.Table
    matches: Mapping[Part, Matches]

    @classmethod
    def read(
        cls, detector: ScoreFiles, task: Task, scored: Sequence[Part], exported: Sequence[Part]
    ) -> Self | None:
        """Returns None if the names are the corpus's own ids, as when it is a blind export."""
        path = detector.existing(detector.scores, scored[0])
        frame = read_returned(path, detector, task)
        names = list(frame["id"])
        if _are_own_ids(names, scored[-1]):
            return None
        if detector.frames:
            frames = detector.existing(detector.frames, scored[0])
            frame = frame.merge(read_localisation(frames, detector, names), on="id")
        scores = score_shard.to_table(frame)
        matches = match(path, scores["id"].combine_chunks(), exported, detector.allow_extra)
        if all(matches[part].is_absent for part in scored):
            raise SpoofbenchError(
                f"{path} scores no condition that detector '{detector.name}' takes of benchmark "
                f"'{scored[0][0]}'. Score the list of 'spoofbench export scoring', or change the "
                "detector's 'benchmarks', 'splits' or 'conditions'."
            )
        return cls(path, scores, matches)

    def scores_of(
        self, part: Part, clips: pa.Table, allow_missing: bool
    ) -> tuple[pa.Table | None, dict[str, str]]:
        """The scores under the clips' own ids, and the shard's metadata on unscored clips."""
        found = self.matches[part]
        if found.is_absent:
            return None, {"absent": f"{self.path} has no line for this condition."}
        lacking = clips["id"].filter(found.is_asked & ~found.is_scored).to_pylist()
        if lacking and not allow_missing:
            raise SpoofbenchError(
                f"{self.path} cannot be scored.\n  missing ids: {len(lacking):,} of {len(clips):,} "
                f"in {'/'.join(part)} ({examples(lacking)}). {self._remedy} Or set "
                "'on_error: skip' to leave them out."
            )
        about = {}
        if not found.is_asked.all():
            held = f"{found.is_asked.sum():,} of the {len(clips):,} clips"
            about["partial"] = f"The blind export held {held} in this condition."
        scores = self.scores.take(found.rows[found.is_scored])
        scores = scores.set_column(0, "id", clips["id"].filter(found.is_scored).cast(pa.string()))
        return score_shard.of_model(scores, Model()), about

    @property
    def _remedy(self) -> str:
        if self.scores["id"][0].as_py().startswith(handed_out.BLIND_PREFIX):
            return "Score every clip of the blind export."
        return f"'spoofbench export scoring --after {self.path} --out DIR' writes just those clips."


def _are_own_ids(names: list[str], part: Part) -> bool:
    ids = storage.read_table(layout.manifest(*part), ["id"])["id"].to_pylist()
    return not set(handed_out.NAME.findall("\n".join(ids))).isdisjoint(names)
