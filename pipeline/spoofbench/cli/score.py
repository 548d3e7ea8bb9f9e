"""`spoofbench score`: one score file against one key."""

import argparse
import json
from pathlib import Path

import pandas as pd

from spoofbench.base.errors import SpoofbenchError, notify, suggest
from spoofbench.base.schema import LABELS, label_of
from spoofbench.scoring.evaluate.screen import as_text
from spoofbench.scoring.evaluate.summary import score_arrays
from spoofbench.scoring.read.asv import read_asv_scores
from spoofbench.scoring.read.join import UNKNOWN_ID, Join
from spoofbench.scoring.read.key_layouts import subset_name
from spoofbench.scoring.read.keys import ALL_SUBSETS, Key, read_keys
from spoofbench.scoring.read.pairing import ScoreFile, pair_up

# The ASVspoof organisers' names for columns.
COLUMN_ALIASES = {"compr": "codec", "trans": "transmission", "gender-pair": "gender_pair"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--key", type=Path, required=True, help="a manifest, an official key, or an id,label table")
    add("--scores", type=Path, required=True, help="'id score' lines, a table, or score shards")
    add("--higher-is", choices=LABELS, required=True, help="what a higher score means")
    add("--score-column", metavar="COLUMN", help="its name, or its place counted from 1")
    add("--id-column", metavar="COLUMN", help="of the scores, where two columns name clips")
    add("--key-id-column", metavar="COLUMN", help="the same for the key")
    add("--model", help="where score shards hold several: TRAINED_ON or TRAINED_ON/FOLD")
    add("--subset", help="eval (an official key's default), progress, hidden or all")
    add("--allow-extra", action="store_true", help="leave aside scores for ids that the key lacks")
    add("--labels", type=_label_words, metavar="MAP", help="such as 1=bonafide,0=spoof")
    add("--threshold", type=float, help="the raw score at which accuracy is taken")
    add(
        "--output",
        choices=("score", "probability", "logit", "llr"),
        default="score",
        help="what the scores are; probabilities have the threshold 0.5",
    )
    add("--asv-scores", type=Path, metavar="FILE", help="the organisers' ASV scores, for t-DCF")
    add("--asv-key", type=Path, metavar="FILE", help="their key (2021), if it is not beside them")
    add(
        "--by",
        action="extend",
        nargs="+",
        default=[],
        metavar="COLUMN",
        help="columns of the key to break figures down by; the first two are also crossed",
    )
    add(
        "--bootstrap", type=int, default=1000, metavar="N", help="resamples (1000); 0: no intervals"
    )
    add(
        "--metric",
        action="extend",
        nargs="+",
        default=[],
        metavar="NAME",
        help="further metrics, such as those of plugins",
    )
    add("--seed", type=int, default=2025, help="decides the resamples (2025)")
    add("--json", action="store_true", help="print one JSON object, with fractions")


def _label_words(text: str) -> dict[str, str]:
    words = {}
    for word, _, meaning in (pair.partition("=") for pair in text.split(",")):
        if (label := label_of(meaning)) is None:
            raise argparse.ArgumentTypeError("write it as in 1=bonafide,0=spoof")
        words[word.strip()] = label
    return words


def _slice_columns(key: Key, given: list[str]) -> list[str]:
    columns = []
    for name in (name.strip() for names in given for name in names.split(",")):
        spellings = (name, name.lower(), COLUMN_ALIASES.get(name.lower()))
        if (column := next((each for each in spellings if each in key.clips), None)) is None:
            known = list(key.clips.columns)
            raise SpoofbenchError(f"{key.path} has no column '{name}'. {suggest(name, known)}")
        columns.append(column)
    return columns


def _subsets(clips: pd.DataFrame, subset: str | None) -> list[str] | None:
    """The subsets of the ASV trials that go with these clips."""
    if "subset" in clips:
        return [subset_name(name) for name in clips["subset"].dropna().unique()]
    return None if subset == ALL_SUBSETS else ["eval"]


def run(arguments: argparse.Namespace) -> None:
    if arguments.asv_key and not arguments.asv_scores:
        raise SpoofbenchError("--asv-key describes the trials of --asv-scores. Give that too.")
    keys = read_keys(arguments.key, arguments.labels, arguments.key_id_column)
    file = ScoreFile(arguments.scores, arguments.id_column, arguments.score_column, arguments.model)
    pair = pair_up(keys, file)
    key, known, table = pair.key, pair.known, pair.scores
    subset, wanted = key.subset(arguments.subset)
    columns = _slice_columns(key, arguments.by)
    if not len(table.ids):
        raise SpoofbenchError(f"{table.path} holds no scores. Write one 'id score' line a clip.")
    join = Join(table.path, known, table.ids, wanted)
    other = ", or choose another --subset" if subset else ""
    join.check_missing(f"Score every clip of {key.path}{other}.")
    if not arguments.allow_extra:
        join.check_unknown("Check that the key is the right one, or pass --allow-extra.")
    join.check_repeated()
    score_column = table.score_column(arguments.score_column, "--score-column")
    scores = join.numbers(table.named(score_column))
    join.raise_problems()
    notify(
        f"{key.path}: ids from column {key.id_column}, labels from column {key.label_column}.\n"
        f"{table.path}: ids from column {table.id_column}, scores from column {score_column}."
    )
    clips = key.clips[key.clips.columns.intersection(["label", "speaker", "subset", *columns])]
    clips = clips[wanted]
    asv = None
    if arguments.asv_scores:
        asv = read_asv_scores(arguments.asv_scores, arguments.asv_key, _subsets(clips, subset))
    result = score_arrays(
        clips["label"],
        scores,
        arguments.higher_is,
        threshold=arguments.threshold,
        output=arguments.output,
        speakers=clips.get("speaker"),
        by={column: clips[column] for column in columns},
        asv=asv,
        bootstrap=arguments.bootstrap,
        seed=arguments.seed,
        metrics=arguments.metric,
    )
    extra = int((join.clip_of_line == UNKNOWN_ID).sum())
    result |= {"subset": subset, "n_extra": extra}
    result["columns"] = {
        "key": {"id": key.id_column, "label": key.label_column},
        "scores": {"id": table.id_column, "score": score_column},
    }
    result["n_other_subsets"] = len(table.ids) - len(clips) - extra
    print(
        json.dumps(result, allow_nan=False) if arguments.json else as_text(result, arguments.metric)
    )
    for warning in result["warnings"]:
        notify(f"Warning: {warning}")
