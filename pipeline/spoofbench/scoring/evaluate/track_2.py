"""The figures of one system on the trials of ASVspoof 5 track 2."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spoofbench.base.schema import BONAFIDE
from spoofbench.scoring.evaluate.evaluation import Figures
from spoofbench.scoring.evaluate.evaluator import NOTABLE_EER
from spoofbench.scoring.evaluate.labelled import Labelled, Options
from spoofbench.scoring.evaluate.operating_point import percent
from spoofbench.scoring.evaluate.slices import Rows, Slicing
from spoofbench.scoring.evaluate.summary import Summary, summarise
from spoofbench.scoring.metrics import bootstrap
from spoofbench.scoring.metrics.bootstrap import Figure
from spoofbench.scoring.metrics.bounds import bound_without_errors
from spoofbench.scoring.metrics.detection import Floats, eer
from spoofbench.scoring.metrics.sasv import KINDS, NONTARGET, TARGET, Kinds, min_a_dcf, t_eer
from spoofbench.scoring.metrics.trials import class_counts
from spoofbench.scoring.read.asv import Asvspoof5Rates
from spoofbench.scoring.read.sasv import TrialKey, TrialScores

TANDEM_METRICS = ("min_a_dcf", "t_eer")


def summarise_trials(
    key: TrialKey, scores: TrialScores, by: Sequence[str], options: Options
) -> Summary:
    """The usual figures of `cm-score` over the trials, if there is one, and the tandem's."""
    trials, kinds = key.trials, key.kinds
    is_bonafide = (trials["label"] == BONAFIDE).to_numpy()
    options.check(scores.sasv if scores.cm is None else scores.cm)
    drawn = bootstrap.draw(trials["speaker"], is_bonafide, options.bootstrap, options.seed)
    if scores.cm is None:
        summary = Summary({"resampled": drawn.of_what, "warnings": []}, {})
    else:
        options = replace(options, asv=options.asv or Asvspoof5Rates())
        columns = trials[list(dict.fromkeys(by))]
        clips = Labelled(
            trials["label"], scores.cm, trials["speaker"], trials.get("attack"), None, columns
        )
        summary = summarise(clips, options, by)

    def figures(rows: Rows) -> Figures:
        tandem = np.nan
        if scores.cm is not None and scores.asv is not None:
            tandem = _t_eer(scores.cm[rows], scores.asv[rows], kinds[rows])
        return {
            "min_a_dcf": min_a_dcf(
                scores.sasv[rows],
                kinds[rows],
                drawn.units[rows],
                drawn.weights,
                drawn.origins[rows],
            ),
            "t_eer": Figure(tandem, len(rows)),
            **class_counts(is_bonafide[rows]),
        }

    places = {(): np.arange(len(kinds))} | {
        (name, value): rows
        for name in by
        for value, _, rows in Slicing.of(trials, name, is_bonafide).slices()
    }
    for place, rows in places.items():
        summary.figures.setdefault(place, {}).update(figures(rows))
    counts = np.bincount(kinds, minlength=len(KINDS))
    summary.about.update(n_target=int(counts[TARGET]), n_nontarget=int(counts[NONTARGET]))
    if absent := [kind for kind, count in zip(KINDS, counts, strict=True) if not count]:
        summary.about["warnings"].append(f"No trial is a {absent[0]}, so there is no a-DCF.")
    elif summary.figures[()]["min_a_dcf"].value > 1 - 1e-9:
        summary.about["warnings"].append(
            "min a-DCF is 1, no better than a fixed answer. Check that a higher sasv-score accepts."
        )
    if zeros := [name for name in TANDEM_METRICS if summary.figures[()][name].value == 0]:
        high = max(bound_without_errors(drawn.origins[kinds == k]) for k in range(len(KINDS)))
        if high >= NOTABLE_EER:
            summary.about["warnings"].append(
                f"These trials cannot show that {' or '.join(zeros)} is 0: with no error, a rate "
                f"could still be {percent(high)}."
            )
    return summary


def _t_eer(cm: Floats, asv: Floats, kinds: Kinds) -> float:
    """NaN if the search ends below half the ASV's own EER, where the three rates cannot meet."""
    found = t_eer(cm, asv, kinds)
    if np.isnan(found) or 2 * found < eer(asv[kinds == TARGET], asv[kinds == NONTARGET]):
        return np.nan
    return found
