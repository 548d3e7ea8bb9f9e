"""`spoofbench score`: score files against one key."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from spoofbench.base.errors import SpoofbenchError, notify, suggest
from spoofbench.base.schema import BONAFIDE, LABELS, label_of
from spoofbench.cli.score_systems import System, systems_of
from spoofbench.scoring.evaluate.labelled import Labelled
from spoofbench.scoring.evaluate.notes import copies_warning, key_warnings
from spoofbench.scoring.evaluate.screen import as_text, systems_as_text
from spoofbench.scoring.evaluate.summary import Summary, summarise
from spoofbench.scoring.evaluate.systems import compare_systems, versus_clean
from spoofbench.scoring.evaluate.track_2 import summarise_trials
from spoofbench.scoring.metrics.detection import Floats
from spoofbench.scoring.read import blind_key
from spoofbench.scoring.read.asv import read_asv_scores
from spoofbench.scoring.read.join import CHECK_THE_KEY
from spoofbench.scoring.read.key_layouts import subsets_in
from spoofbench.scoring.read.keys import ALL_SUBSETS, Key, keys_of, read_key_sheet, read_keys
from spoofbench.scoring.read.members import copies_in, originals_of, speakers_of
from spoofbench.scoring.read.pairing import ScoreFile, pair_up
from spoofbench.scoring.read.sasv import TrialKey, lists_trials
from spoofbench.scoring.read.score_table import ScoreTable
from spoofbench.store.sheet import is_our_parquet
from spoofbench.store.table_names import plain_name

# The ASVspoof organisers' names for columns.
COLUMN_ALIASES = {"compr": "codec", "trans": "transmission", "gender-pair": "gender_pair"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    listed: dict[str, Any] = {"action": "extend", "nargs": "+", "default": []}
    add("--key", type=Path, required=True, help="a manifest, an official key, or an id,label table")
    add(
        "--scores",
        type=Path,
        required=True,
        metavar="FILE",
        help="'id score' lines, a table, or score shards; several files are compared",
        **listed,
    )
    each = parser.add_argument_group("one value for all score files, or one for each").add_argument
    each("--higher-is", choices=LABELS, help="what a higher score means; required", **listed)
    each("--name", help="what to call a system among several; default: by its file", **listed)
    each("--score-column", metavar="COLUMN", help="its name, or its place from 1", **listed)
    each("--id-column", metavar="COLUMN", help="where two columns name clips", **listed)
    each("--model", help="where score shards hold several: TRAINED_ON[/FOLD]", **listed)
    each("--threshold", type=float, help="the detector's own threshold, as a raw score", **listed)
    each(
        "--output",
        choices=("score", "probability", "logit", "llr"),
        help="only llr, the default, has act_dcf and cllr; probability has threshold 0.5",
        **listed,
    )
    add("--key-id-column", metavar="COLUMN", help="where two columns of the key name clips")
    add("--subset", help="such as test, eval (an official key's default), progress or all")
    add("--allow-extra", action="store_true", help="leave aside scores for ids that the key lacks")
    add("--labels", type=_label_words, default={}, metavar="MAP", help="such as 1=bonafide,0=spoof")
    add("--asv-scores", type=Path, metavar="FILE", help="the organisers' ASV scores, for t-DCF")
    add("--asv-key", type=Path, metavar="FILE", help="their key (2021), if it is not beside them")
    add(
        "--by",
        metavar="COLUMN",
        help="columns of the key to break figures down by; the first two are also crossed",
        **listed,
    )
    add("--groups", metavar="COLUMN", help="columns whose real flagged is compared", **listed)
    add(
        "--cross",
        nargs=2,
        default=[],
        metavar=("REAL", "FAKE"),
        help="a column of the real speech and one of the fakes: an EER for each pair",
    )
    point = parser.add_argument_group("setting a threshold, and a calibration").add_argument
    point("--dev-key", type=Path, metavar="FILE", help="the key of clean development clips")
    point("--dev-scores", type=Path, metavar="FILE", help="one for each score file", **listed)
    point("--dev-subset", metavar="SUBSET", help="as --subset, for the dev key")
    point("--real-flagged", type=float, metavar="RATE", help="such as 0.01; default: the EER")
    point("--fakes-passed", type=float, metavar="RATE", help="in place of --real-flagged")
    add(
        "--bootstrap", type=int, default=1000, metavar="N", help="resamples (1000); 0: no intervals"
    )
    add("--metric", metavar="NAME", help="further metrics, such as those of plugins", **listed)
    add("--seed", type=int, default=2025, help="decides the resamples (2025)")
    add("--json", action="store_true", help="print one JSON object, with fractions")
    parser.set_defaults(usage_error=parser.error)


def _label_words(text: str) -> dict[str, str]:
    words = {}
    for word, _, meaning in (pair.partition("=") for pair in text.split(",")):
        if (label := label_of(meaning)) is None:
            raise argparse.ArgumentTypeError("write it as in 1=bonafide,0=spoof")
        words[word.strip()] = label
    return words


def _slice_columns(path: object, clips: pd.DataFrame, given: list[str]) -> list[str]:
    columns = []
    for name in (name.strip() for names in given for name in names.split(",")):
        spellings = (name, name.lower(), COLUMN_ALIASES.get(name.lower()), plain_name(name))
        if (column := next((each for each in spellings if each in clips), None)) is None:
            known = list(clips.columns)
            raise SpoofbenchError(f"{path} has no column '{name}'. {suggest(name, known)}")
        columns.append(column)
    return columns


def _subsets(clips: pd.DataFrame, subset: str | None) -> list[str] | None:
    """The subsets of the ASV trials that go with these clips."""
    if "subset" in clips:
        return subsets_in(clips)
    return None if subset == ALL_SUBSETS else ["eval"]


class _Part:
    """The test clips or the dev clips, with each system's scores in the key's order."""

    def __init__(
        self,
        keys: list[Key],
        files: list[ScoreFile],
        subset: str | None,
        allow_extra: list[bool],
        option: str = "--subset",
    ) -> None:
        # The key is read once for all files, so that their scores are paired clip by clip.
        key, first = pair_up(keys, files[0])
        self.key, self._option = key, option
        self.subset, self._wanted = key.subset(subset, option)
        self.clips = key.clips[self._wanted].reset_index(drop=True)
        notify(
            f"{key.path}: ids from column {key.id_column}, labels from column {key.label_column}."
        )
        tables = [first, *(file.read_for(key) for file in files[1:])]
        self.joined = list(map(self._join, tables, files, allow_extra))

    def _join(
        self, table: ScoreTable, file: ScoreFile, allow_extra: bool
    ) -> tuple[Floats, dict[str, object]]:
        """The scores in the key's order, and what the result says of the two files."""
        key, join, path = self.key, table.join, table.path
        if not len(join.cells):
            raise SpoofbenchError(f"{path} holds no scores. Write one 'id score' line per clip.")
        join.restrict_to(self._wanted)
        other = f", or choose another {self._option}" if self.subset else ""
        unknown = None if allow_extra else CHECK_THE_KEY
        join.check_ids(f"Score every clip of {key.path}{other}.", unknown)
        score_column = table.score_column(file.score_column, "--score-column")
        scores = join.numbers(table.named(score_column))
        join.raise_problems()
        notify(f"{path}: ids from column {table.id_column}, scores from column {score_column}.")
        return scores, {
            "subset": self.subset,
            "n_extra": len(join.unknown),
            "columns": {
                "key": {"id": key.id_column, "label": key.label_column},
                "scores": {"id": table.id_column, "score": score_column},
            },
            "n_other_subsets": int(join.is_known.sum()) - len(scores),
        }

    def labelled(self, columns: list[str]) -> Iterator[Labelled]:
        clips = self.clips
        speakers, originals = speakers_of(clips), originals_of(clips)
        if blind_key.is_blind(clips):
            speakers, originals, _ = blind_key.resampled_together(clips)
        kept = clips.filter(list(dict.fromkeys([*columns, "condition"])))
        for scores, _ in self.joined:
            yield Labelled(clips["label"], scores, speakers, clips.get("attack"), originals, kept)


def _of_clips(
    arguments: argparse.Namespace, keys: list[Key], systems: list[System]
) -> Iterator[Summary]:
    if not arguments.higher_is:
        arguments.usage_error("the following arguments are required: --higher-is")
    # A file that scores both the dev and the test clips has ids that each key lacks.
    extra = [arguments.allow_extra or each.file == each.dev_file for each in systems]
    test = _Part(keys, [each.file for each in systems], arguments.subset, extra)
    path, clips, is_blind = test.key.path, test.clips, blind_key.is_blind(test.clips)
    given = (
        ["condition", *arguments.by] if is_blind else arguments.by,
        arguments.groups,
        arguments.cross,
    )
    by, groups, cross = (_slice_columns(path, clips, names) for names in given)
    by, asv, dev_clips = list(dict.fromkeys(by)), None, pd.DataFrame()
    devs: list[Labelled | None] = [None] * len(systems)
    if arguments.asv_scores:
        asv = read_asv_scores(arguments.asv_scores, arguments.asv_key, _subsets(clips, test.subset))
        asv.check_fits(clips, arguments.asv_scores)
        asv = asv.of_clips(clips)
    if arguments.dev_key:
        files = [each.dev_file for each in systems if each.dev_file]
        dev_keys = read_keys(arguments.dev_key, arguments.labels, arguments.key_id_column)
        dev = _Part(dev_keys, files, arguments.dev_subset, extra, "--dev-subset")
        devs, dev_clips = list(dev.labelled([])), dev.clips
    warnings = list(key_warnings(clips, dev_clips))
    every = list(test.labelled([*by, *groups, *cross]))
    copies = copies_in(pd.DataFrame({"id": clips["id"], "original": every[0].originals}))
    if copies and not is_blind:
        warnings.append(copies_warning(copies))
    for system, labelled, of_dev, (_, about) in zip(systems, every, devs, test.joined, strict=True):
        summary = summarise(labelled, replace(system.options, asv=asv), by, groups, cross, of_dev)
        if is_blind:
            summary.about["versus_clean"] = versus_clean(summary)
            if summary.about["resampled"] == "speakers":
                summary.about["resampled"] = blind_key.resampled_together(clips)[2]
        summary.about["warnings"] += warnings
        summary.about.update(about)
        yield summary


def _of_trials(
    arguments: argparse.Namespace, key: TrialKey, systems: list[System]
) -> Iterator[Summary]:
    unused = (
        "subset",
        "id_column",
        "key_id_column",
        "model",
        "asv_key",
        "dev_key",
        "groups",
        "cross",
    )
    if option := next((name.replace("_", "-") for name in unused if getattr(arguments, name)), ""):
        raise SpoofbenchError(f"{key.path} is a key of ASVspoof 5 track 2. Leave out --{option}.")
    if set(arguments.higher_is) - {BONAFIDE}:
        raise SpoofbenchError("In track 2 a higher score accepts. Negate the scores in the file.")
    columns = _slice_columns(key.path, key.trials, arguments.by)
    asv = key.asv_scores(arguments.asv_scores) if arguments.asv_scores else None
    every = [key.scores(system.file.path, arguments.allow_extra) for system in systems]
    for system, scores in zip(systems, every, strict=True):
        summary = summarise_trials(key, scores, columns, replace(system.options, asv=asv))
        summary.about.update(subset=None, n_extra=scores.extra, n_other_subsets=0)
        yield summary


def _summaries(arguments: argparse.Namespace, systems: list[System]) -> Iterator[Summary]:
    if is_our_parquet(arguments.key):
        return _of_clips(arguments, read_keys(arguments.key, {}), systems)
    sheet = read_key_sheet(arguments.key, arguments.labels)
    # With --score-column, the user asks to score the clips alone, not the trials.
    if lists_trials(sheet) and not arguments.score_column:
        return _of_trials(arguments, TrialKey.of(sheet), systems)
    keys = keys_of(sheet, arguments.labels, arguments.key_id_column)
    return _of_clips(arguments, keys, systems)


def run(arguments: argparse.Namespace) -> None:
    if arguments.asv_key and not arguments.asv_scores:
        raise SpoofbenchError("--asv-key describes the trials of --asv-scores. Give that too.")
    if arguments.dev_subset and not arguments.dev_key:
        raise SpoofbenchError("--dev-subset chooses clips of --dev-key. Give that too.")
    systems = systems_of(arguments)
    names = (system.name for system in systems)
    summaries = dict(zip(names, _summaries(arguments, systems), strict=True))
    result, show = summaries[systems[0].name].result(), as_text
    if len(systems) > 1:
        ranked_by = "min_a_dcf" if "min_a_dcf" in result else "eer"
        result, show = compare_systems(summaries, ranked_by), systems_as_text
    print(json.dumps(result, allow_nan=False) if arguments.json else show(result, arguments.metric))
    for name, summary in summaries.items():
        for warning in summary.about["warnings"]:
            notify(f"Warning ({name}): {warning}" if len(systems) > 1 else f"Warning: {warning}")
