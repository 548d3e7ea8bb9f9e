"""The scores of the speaker verification system that a t-DCF assumes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from spoofbench.base.errors import SpoofbenchError, examples, notify
from spoofbench.base.schema import SPOOF
from spoofbench.scoring.metrics.sasv import KINDS
from spoofbench.scoring.metrics.tandem import ASVSPOOF_5, AsvPoint, Cost
from spoofbench.scoring.read.key_layouts import LA_2021, subset_name
from spoofbench.store import grid, storage
from spoofbench.store.sheet import is_our_parquet
from spoofbench.store.text_files import read_text

KEY_NAME = "trial_metadata.txt"
FILTERED = ("attack", "codec", "transmission")


def _is_among(cells: pd.Series, values: list[str]) -> pd.Series:
    # For no transmission, a manifest has "none" where the organisers' key has "-".
    return cells.isin([*values, "-"] if "none" in set(values) else values)


@dataclass(frozen=True)
class AsvScores:
    trials: pd.DataFrame
    """`label`, `score`, `attack`, and whatever else the key gives."""

    def point(self, where: Mapping[str, str] | None = None) -> AsvPoint | None:
        """The operating point in a slice; None if the ASV trials cannot be sliced that way."""
        is_kind = [(self.trials["label"] == kind).to_numpy() for kind in KINDS]
        chosen = np.ones(len(self.trials), dtype=bool)
        for column, value in (where or {}).items():
            if column not in self.trials:
                return None
            matches = _is_among(self.trials[column], [value]).to_numpy()
            chosen &= matches | ~is_kind[2] if column == "attack" else matches
        sides = [self.trials["score"].to_numpy()[chosen & rows] for rows in is_kind]
        return AsvPoint.at_eer(*sides) if all(map(len, sides)) else None

    def costs(self, where: Mapping[str, str] | None = None) -> dict[str, Cost]:
        point = self.point(where)
        return point.costs() if point else {}

    def of_clips(self, clips: pd.DataFrame) -> "AsvScores":
        """The trials of the attacks and channels that the clips have, which a filter may limit."""
        trials = self.trials
        for column in (name for name in FILTERED if name in clips and name in trials):
            kept = _is_among(trials[column], list(clips[column].unique()))
            if column == "attack":
                kept |= trials["label"] != SPOOF
            # Clips that do not name their attacks match no spoof trial.
            if trials["label"][kept].nunique() == len(KINDS):
                trials = trials[kept]
        return AsvScores(trials)

    def check_fits(self, clips: pd.DataFrame, path: Path) -> None:
        """Raise if the clips' attacks or columns show that these trials are of another set."""
        spoofs = self.trials[self.trials["label"] == SPOOF]
        fakes = clips[clips["label"] == SPOOF]
        theirs = set(spoofs["attack"].unique())
        ours = set(fakes["attack"].dropna().unique()) - {"", "-"} if "attack" in clips else set()
        remedy = "Give the ASV scores of the same set and subset, or leave them out."
        if lacking := sorted(ours - theirs):
            raise SpoofbenchError(
                f"{path} has ASV scores for the attacks {examples(sorted(theirs))}, and none for "
                f"the clips' {examples(lacking)}, so the t-DCF would be another set's. {remedy}"
            )
        if "transmission" in clips and "transmission" not in spoofs:
            raise SpoofbenchError(
                f"{path} has ASVspoof 2019's ASV scores, and the clips are of 2021. {remedy}"
            )
        if not ours:
            notify(
                f"Warning: the clips name no attacks, so nothing shows that {path} is of the same "
                "set. The t-DCF holds only if it is."
            )


class Asvspoof5Rates:
    """The fixed error rates of the ASVspoof 5 organisers' ASV system, used for every slice."""

    def point(self) -> AsvPoint:
        return ASVSPOOF_5

    def costs(self, where: Mapping[str, str]) -> dict[str, Cost]:
        return ASVSPOOF_5.costs()


def read_asv_scores(
    path: Path, key: Path | None = None, subsets: Collection[str] | None = ("eval",)
) -> AsvScores:
    """ASVspoof 2019's `attack kind score`, or 2021's `speaker trial score` with its key."""
    if is_our_parquet(path):
        # A bundle holds the trials as they were read.
        return AsvScores(storage.read_table(path).to_pandas())
    rows, cells = _read(path, 3)
    scores = grid.to_numbers(cells[2])
    if len(bad := np.flatnonzero(~np.isfinite(scores))):
        raise SpoofbenchError(
            f"{path}, line {rows.numbers[bad[0]]}: the ASV score is NaN, infinite or no number "
            f"({len(bad):,} such lines). Use the organisers' file as it is."
        )
    if cells[1][0].as_py() in KINDS:
        columns = {"attack": cells[0], "label": cells[1]}
    else:
        columns = _key_columns(path, key, cells)
    encoded = {name: column.dictionary_encode() for name, column in columns.items()}
    trials = pa.table({**encoded, "score": scores}).to_pandas()
    if unknown := sorted(set(trials["label"].unique()) - set(KINDS)):
        raise SpoofbenchError(
            f"{path}: ASV trials are {examples(KINDS)}, not {examples(unknown)}. "
            "Use the organisers' ASV files, not the countermeasure's."
        )
    if subsets is not None and "subset" in trials:
        named = [name for name in trials["subset"].unique() if subset_name(name) in subsets]
        trials = trials[trials["subset"].isin(named)]
    if absent := [kind for kind in KINDS if not (trials["label"] == kind).any()]:
        raise SpoofbenchError(
            f"{path} has no {examples(absent)} trials for the clips being scored. "
            "A t-DCF needs target, nontarget and spoof trials."
        )
    return AsvScores(trials)


def _read(path: Path, width: int) -> tuple[grid.Rows, list[pa.Array]]:
    lines = grid.Lines(read_text(path), path)
    if not len(lines.text):
        raise SpoofbenchError(f"{path} is empty. Give the organisers' ASV file.")
    rows = lines.rows(lines.separator(KINDS.__contains__))
    return rows, rows.columns(width)


def key_beside(path: Path) -> Path | None:
    beside = (folder / KEY_NAME for folder in (path.parent, path.parent / ".."))
    return next((candidate for candidate in beside if candidate.is_file()), None)


def _key_columns(path: Path, key: Path | None, cells: list[pa.Array]) -> dict[str, pa.Array]:
    key = key or key_beside(path)
    if key is None:
        raise SpoofbenchError(
            f"{path} does not say which trials are {examples(KINDS)}. Keep the organisers' "
            f"ASV/{KEY_NAME} in its folder or the one above ('spoofbench score' also takes "
            "--asv-key)."
        )
    columns = dict(zip(LA_2021, _read(key, len(LA_2021))[1], strict=True))
    if not (columns.pop("id").equals(cells[1]) and columns.pop("speaker").equals(cells[0])):
        raise SpoofbenchError(
            f"{path} and {key} do not list the same trials in the same order. "
            "Take both from one release of the keys."
        )
    return columns
