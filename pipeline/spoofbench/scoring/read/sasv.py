"""Keys and score files of ASVspoof 5 track 2, in which a line is a claimed speaker and a clip."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import BONAFIDE, SPOOF, label_of
from spoofbench.scoring.metrics.detection import Floats
from spoofbench.scoring.metrics.sasv import KINDS, SPOOFED, Kinds
from spoofbench.scoring.read.asv import AsvScores
from spoofbench.scoring.read.join import CHECK_THE_KEY, Join, KnownIds
from spoofbench.store import grid
from spoofbench.store.sheet import Sheet
from spoofbench.store.table_names import AUDIO_SUFFIX, plain_name
from spoofbench.store.tables import read_clip_table

TRIAL = ("spk", "filename")
# The columns of the corpus's `track_2.trial.tsv`, which has no header.
PROTOCOL = (*TRIAL, "gender", "attack", "asv_label")
SCORE_COLUMNS = ("cm_score", "asv_score", "sasv_score")
ABSENT = ("-", "")


def _columns(sheet: Sheet) -> dict[str, pa.Array]:
    if not sheet.has_header and len(sheet.cells) == len(PROTOCOL):
        return dict(zip(PROTOCOL, sheet.cells.values(), strict=True))
    return {plain_name(name): cells for name, cells in sheet.cells.items()}


def lists_trials(key: Sheet) -> bool:
    columns = _columns(key)
    if not {*TRIAL, "asv_label"} <= columns.keys():
        return False
    return key.has_header or pc.any(pc.equal(columns["asv_label"], KINDS[0])).as_py()


def _first(is_wrong: np.ndarray | pd.Series) -> int | None:
    return int(is_wrong.argmax()) if is_wrong.any() else None


def _names(columns: dict[str, pa.Array]) -> pa.Array:
    clips = pc.replace_substring_regex(columns["filename"], AUDIO_SUFFIX.pattern, "")
    return pc.binary_join_element_wise(columns["spk"], clips, pa.scalar(" ", clips.type))


@dataclass(frozen=True)
class TrialScores:
    sasv: Floats
    cm: Floats | None
    asv: Floats | None
    """`cm` and `asv` are None for a single system, which gives only the SASV score."""
    extra: int


@dataclass(frozen=True)
class TrialKey:
    path: object
    trials: pd.DataFrame
    """`id`, `speaker`, `label` (bona fide or spoof), and the key's columns, sorted by id."""
    kinds: Kinds

    @classmethod
    def of(cls, sheet: Sheet) -> "TrialKey":
        columns = _columns(sheet)
        words = pc.replace_substring_regex(pc.utf8_lower(columns["asv_label"]), "[-_ ]", "")
        kinds = grid.positions_in(words, KINDS)
        if (row := _first(kinds < 0)) is not None:
            raise SpoofbenchError(
                f"{sheet.place(row)}: the asv-label is {columns['asv_label'][row].as_py()!r}. "
                f"Write one of {examples(KINDS)}."
            )
        labels = np.where(kinds == SPOOFED, SPOOF, BONAFIDE)
        named = {"id": _names(columns), "speaker": columns["spk"], "label": pa.array(labels)}
        trials = pa.table(columns | named).to_pandas()
        if "cm_label" in trials:
            meant = {word: label_of(word) for word in trials["cm_label"].unique()}
            if (row := _first(trials["cm_label"].map(meant) != labels)) is not None:
                raise SpoofbenchError(
                    f"{sheet.place(row)}: the cm-label {trials['cm_label'][row]!r} does not go "
                    f"with the asv-label '{KINDS[kinds[row]]}'. Write {labels[row]}, or mend that."
                )
        if (row := _first(trials["id"].duplicated())) is not None:
            raise SpoofbenchError(
                f"{sheet.place(row)}: the trial '{trials['id'][row]}' is listed twice. "
                "Keep one line per speaker and clip."
            )
        order = pc.sort_indices(named["id"]).to_numpy()
        return cls(sheet.path, trials.iloc[order].reset_index(drop=True), kinds[order])

    def scores(self, path: Path, allow_extra: bool = False) -> TrialScores:
        found, extra = self._read(path, "sasv_score", allow_extra)
        return TrialScores(
            found["sasv_score"], found.get("cm_score"), found.get("asv_score"), extra
        )

    def asv_scores(self, path: Path) -> AsvScores:
        """The `asv-score` of another file, as the ASV system that a t-DCF assumes."""
        scores = self._read(path, "asv_score", allow_extra=True)[0]["asv_score"]
        return AsvScores(self.trials.assign(label=np.array(KINDS)[self.kinds], score=scores))

    def _read(self, path: Path, needed: str, allow_extra: bool) -> tuple[dict[str, Floats], int]:
        sheet = read_clip_table(path, lambda cell: False)
        columns = {plain_name(name): cells for name, cells in sheet.cells.items()}
        if not {*TRIAL, needed} <= columns.keys():
            raise SpoofbenchError(
                f"{self.path} lists the trials of ASVspoof 5 track 2, so {path} needs the header "
                "'spk filename cm-score asv-score sasv-score'. To score clips alone, give a key "
                "with one line per clip, and --score-column."
            )
        join = Join(path, KnownIds(self.trials["id"]), _names(columns))
        join.check_ids(f"Score every trial of {self.path}.", None if allow_extra else CHECK_THE_KEY)
        found = {
            name: join.numbers(cells)
            for name, cells in columns.items()
            if name == needed
            or (name in SCORE_COLUMNS and not set(cells.unique()[:3].to_pylist()) <= set(ABSENT))
        }
        join.raise_problems()
        return found, len(join.unknown)
