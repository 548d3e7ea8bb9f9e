"""The figures of one set of scores as plain values: what `spoofbench score --json` prints."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import CLEAN
from spoofbench.base.settings import as_list
from spoofbench.config.scoring import Scoring
from spoofbench.scoring.evaluate import alarms
from spoofbench.scoring.evaluate.arrays import column_of, scores_of
from spoofbench.scoring.evaluate.breakdowns import check_cells
from spoofbench.scoring.evaluate.evaluation import Figures
from spoofbench.scoring.evaluate.evaluator import (
    Breakdown,
    Evaluator,
    Scale,
    ScoredClips,
    Tuning,
    at_chance,
    without_errors,
)
from spoofbench.scoring.evaluate.labelled import Labelled, Options, Ranked, target_of
from spoofbench.scoring.evaluate.notes import key_warnings
from spoofbench.scoring.evaluate.operating_point import SET_ON_TEST, OperatingPoint
from spoofbench.scoring.evaluate.plain_values import (
    NEW_ATTACKS,
    as_values,
    calibration_values,
    cross_values,
    finite,
    groups_values,
    operating_point_values,
)
from spoofbench.scoring.evaluate.slices import Slicing
from spoofbench.scoring.metrics.calibration import Calibration
from spoofbench.scoring.metrics.operating import APCER_LIMITS, FAKES_PASSED, RATES, REAL_FLAGGED
from spoofbench.scoring.metrics.table import BUILT_IN, EER_VARIANTS, requested
from spoofbench.scoring.metrics.trials import Trials
from spoofbench.scoring.read.asv import AsvScores
from spoofbench.store import storage

METRICS = [
    name
    for name, metric in BUILT_IN.items()
    if metric.source in ("scores", "decisions") and metric.unit != "count"
]
# A result has these keys only where they apply. Other metrics are always there, perhaps as None.
OCCASIONAL = (*RATES, *APCER_LIMITS, "act_dcf_calibrated", "cllr_calibrated")
Columns = Mapping[str, ArrayLike]
FiguresBySlice = dict[tuple[str, ...], Figures]
"""The figures of all clips under (), and those of a slice under its column and value."""


def score_arrays(
    labels: ArrayLike,
    scores: ArrayLike,
    higher_is: Literal["bonafide", "spoof"],
    *,
    threshold: float | None = None,
    output: Literal["score", "probability", "logit", "llr"] = "llr",
    speakers: ArrayLike | None = None,
    attacks: ArrayLike | None = None,
    by: Columns | None = None,
    groups: Columns | None = None,
    cross: Columns | None = None,
    real_flagged: float | None = None,
    fakes_passed: float | None = None,
    dev_labels: ArrayLike | None = None,
    dev_scores: ArrayLike | None = None,
    dev_speakers: ArrayLike | None = None,
    asv: AsvScores | None = None,
    bootstrap: int = 1000,
    seed: int = 2025,
    metrics: Sequence[str] = (),
) -> dict[str, Any]:
    """Every detection metric, as fractions; None for one that is undefined or lacks its input.

    `labels` are words such as `bonafide` and `spoof`. Any array may be a tensor, or of shape
    [N, 1]. `threshold` is a raw score, 0.5 by default for probabilities. In its place,
    `real_flagged` or `fakes_passed` sets one for that rate on the `dev_` clips, which also fit a
    calibration. Intervals resample `speakers` if given, else clips; `bootstrap=0` gives none.

    `by`, `groups` and `cross` map a column's name to its values. The first two of `by` are also
    crossed. `groups` are compared by `real_flagged`. `cross` has a column of the real speech, then
    one of the fakes. `attacks` defaults to the column `attack` of any of these. `metrics` names
    further metrics, such as a plugin's. `act_dcf` and `cllr` need `output="llr"`.
    """
    if not all(isinstance(each, Mapping | pd.DataFrame | None) for each in (by, groups, cross)):
        raise SpoofbenchError("Name the columns of by, groups and cross: by={'codec': codecs}.")
    by, groups, cross = ({} if each is None else dict(each) for each in (by, groups, cross))
    if cross and len(cross) != 2:
        raise SpoofbenchError("cross needs two columns: one of the real speech, one of the fakes.")
    if (dev_labels is None) != (dev_scores is None):
        raise SpoofbenchError("Give both dev_labels and dev_scores, or neither.")
    target = target_of(real_flagged, fakes_passed)
    options = Options(higher_is, threshold, output, asv, bootstrap, seed, metrics, target)
    values, dev = scores_of(scores, "detector"), None
    named = {**by, **groups, **cross}
    columns = {name: column_of(each, name, len(values)) for name, each in named.items()}
    clips = Labelled(
        column_of(labels, "labels", len(values)),
        values,
        None if speakers is None else column_of(speakers, "speakers", len(values)),
        columns.get("attack") if attacks is None else column_of(attacks, "attacks", len(values)),
        columns=pd.DataFrame(columns),
    )
    if dev_scores is not None:
        count = len(of_dev := scores_of(dev_scores, "dev"))
        voices = None if dev_speakers is None else column_of(dev_speakers, "dev_speakers", count)
        dev = Labelled(column_of(dev_labels, "dev_labels", count), of_dev, voices)
    summary = summarise(clips, options, [*by], [*groups], [*cross], dev)
    summary.about["warnings"] += key_warnings(_as_key(clips), _as_key(dev))
    return summary.result()


def _as_key(clips: Labelled | None) -> pd.DataFrame:
    if clips is None or clips.speakers is None:
        return pd.DataFrame()
    return pd.DataFrame({"label": clips.labels, "speaker": clips.speakers})


class Summary(NamedTuple):
    about: dict[str, Any]
    """The entries of the result that are not figures."""
    figures: FiguresBySlice

    def result(self) -> dict[str, Any]:
        result: dict[str, Any] = {"format_version": storage.FORMAT_VERSION}
        result |= dict.fromkeys(name for name in METRICS if name not in OCCASIONAL)
        return result | nested(self.figures) | self.about


def nested(figures: FiguresBySlice) -> dict[str, Any]:
    """The values of all clips, with those of each slice under `by`, its column and its value."""
    values = as_values(figures[()])
    for column, value in filter(None, figures):
        values.setdefault("by", {}).setdefault(column, {})[value] = as_values(
            figures[column, value]
        )
    return values


def summarise(
    labelled: Labelled,
    options: Options,
    by: Sequence[str] = (),
    groups: Sequence[str] = (),
    cross: Sequence[str] = (),
    dev: Labelled | None = None,
) -> Summary:
    """`by`, `groups` and `cross` name columns of the clips."""
    ranked = labelled.ranked(options)
    trials, drawn = ranked.trials, ranked.drawn
    slicings = {name: ranked.slicing(name) for name in dict.fromkeys([*by, *groups, *cross])}
    if len(by) > 1:
        check_cells(by[0], by[1], len(slicings[by[0]].values) * len(slicings[by[1]].values))
    of_dev = dev.ranked(options) if dev else None
    tuning = _tuned(ranked, of_dev, options, bool(groups))
    clips, point = _scored(trials, options), tuning.point
    further = requested([*EER_VARIANTS, *as_list(options.metrics)])
    evaluator = Evaluator(clips, drawn.weights, further, options.asv, drawn.attack_weights, tuning)
    everything = np.arange(len(trials.scores))
    whole = evaluator.figures(everything, everything, {})
    columns = {
        name: evaluator.break_down(slicings[name], everything, name in groups)
        for name in dict.fromkeys([*by, *groups])
    }
    eer_threshold = trials.ranking().eer_threshold
    about: dict[str, Any] = {
        "higher_is": options.higher_is,
        "threshold": options.raw_threshold,
        "eer_threshold": None if eer_threshold is None else finite(options.sign * eer_threshold),
        "resampled": drawn.of_what,
        "warnings": _warnings(clips, whole, point, columns),
    }
    if ranked.attacks is not None:
        about[NEW_ATTACKS] = as_values(whole).get(NEW_ATTACKS, {})
    if options.asv and (asv_point := options.asv.point()):
        about["asv"] = vars(asv_point)
    if point:
        about["operating_point"] = operating_point_values(
            ranked, point, options.sign, whole, columns
        )
    if tuning.calibration:
        about["calibration"] = calibration_values(tuning.calibration, trials, options.sign)
    if groups:
        about["groups"] = {name: groups_values(columns[name]) for name in groups}
    if cross:
        about["cross"] = cross_values(trials, slicings[cross[0]], slicings[cross[1]], drawn)
    if len(by) > 1:
        about["table"] = _crossed(trials, options, slicings[by[0]], slicings[by[1]])
    figures: FiguresBySlice = {(): whole}
    for name, found in columns.items():
        for value, each in found.slices.items():
            # The result gives `too_small` under `groups`.
            figures[name, value] = {key: each[key] for key in each if key != "too_small"}
    return Summary(about, figures)


def _tuned(test: Ranked, dev: Ranked | None, options: Options, needs_point: bool) -> Tuning:
    point, source = options.own_point(options.target), dev or test
    if point is None and (dev or options.target or needs_point):
        point = OperatingPoint.set_on(source.clean, source.drawn.weights, options.target, bool(dev))
        if point is None:
            needed = {REAL_FLAGGED: "bona fide clips", FAKES_PASSED: "spoofs"}
            raise SpoofbenchError(
                f"The {'dev' if dev else 'test'} clips cannot set the threshold, which needs "
                f"{needed[options.target[0]] if options.target else 'both classes'}. Give such "
                "clips, or set it for the rate of the class that they have."
            )
    return Tuning(point, Calibration.fit(dev.clean) if dev else None)


def _scored(trials: Trials, scale: Scale) -> ScoredClips:
    return ScoredClips(scale, trials.is_bonafide, trials, scale.decide(trials))


def _warnings(
    clips: ScoredClips,
    whole: Figures,
    point: OperatingPoint | None,
    columns: Mapping[str, Breakdown],
) -> list[str]:
    defaults, eer = Scoring(), whole["eer"]
    rise, texts = defaults.breaking_rise, [clips.polarity_warning(eer)]
    cautions = at_chance(eer), without_errors(eer), *clips.cautions(defaults.collapse_share)
    for text, detail in filter(None, cautions):
        texts.append(f"{text} It gets {detail}." if detail else text)
    if point:
        conditions = columns["condition"].slices if "condition" in columns else {}
        texts += [f"{SET_ON_TEST} Give dev clips."] if point.is_set_on_test else []
        texts += point.doubts()
        texts += alarms.of_target(clean := conditions.get(CLEAN, whole), point)
        texts += alarms.of_balance(clean, point, rise)
        texts += alarms.of_conditions(conditions, point, rise)
        for column, each in columns.items():
            texts += alarms.of_slices(column, each, whole, rise)
    return list(filter(None, texts))


def _crossed(trials: Trials, options: Options, down: Slicing, across: Slicing) -> dict[str, Any]:
    # Cells have no intervals, so all clips are in one group and nothing is resampled.
    clips = _scored(replace(trials, units=np.zeros_like(trials.units), origins=None), options)
    evaluator = Evaluator(clips, np.ones((0, 1)), asv=options.asv)
    cells: dict[str, dict[str, Any]] = defaultdict(dict)
    for row, own, ranked in down.slices():
        is_own = np.isin(ranked, own)
        for column, cell_own, cell_ranked in across.take(ranked).slices():
            where, decided = {down.column: row, across.column: column}, cell_own[is_own[cell_own]]
            figures = evaluator.figures(ranked[cell_ranked], ranked[decided], where)
            cells[row][column] = as_values(figures)
    return {"rows": down.column, "columns": across.column, "cells": dict(cells)}
