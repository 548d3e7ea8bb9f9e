"""Warnings and notes about one model's figures."""

from collections.abc import Iterable, Iterator, Mapping
from math import isnan

import pandas as pd

from spoofbench.base.errors import examples
from spoofbench.base.schema import BONAFIDE, CLEAN, LABELS
from spoofbench.config.overlap import training_warnings
from spoofbench.config.tasks import SPOOF_TASK
from spoofbench.scoring.evaluate.answers import Answers
from spoofbench.scoring.evaluate.evaluation import ALL, Figures, Note, Place, with_training
from spoofbench.scoring.evaluate.evaluator import at_chance, without_errors
from spoofbench.scoring.metrics.bootstrap import Figure
from spoofbench.scoring.read.members import known_speakers, partly_unnamed
from spoofbench.store.grid import positions_in

_REVERSED_EXPORT = (
    "Its EER on clean clips is worse than chance. If this export puts bona fide first among its "
    "values, run it with 'onnx' and 'output_index: 0'."
)


def notes_on(
    answers: Answers, figures: Mapping[Place, Figures], collapse_share: float
) -> Iterator[Note]:
    clips, detector = answers.clips, answers.detector
    where = f"{clips.split}/{clips.condition}"
    if answers.trained_on not in ("", clips.benchmark.name):
        where = with_training(where, answers.trained_on)
    if answers.fold:
        where += f", fold {answers.fold}"

    def warn(topic: str, text: str, detail: str = "") -> Note:
        return Note(detector.name, "warning", text, where, topic, detail)

    for overlap in training_warnings(detector, clips.benchmark, clips.split):
        yield Note(detector.name, "warning", overlap, topic="overlap")
    if len(answers.declined):
        yield warn(
            "declined",
            "The service declined clips, which are in no figure. If declined calls are let "
            "through or turned away, add them to fakes passed or to real flagged.",
            _declined(answers),
        )
    if answers.partial:
        text = (
            "Its conditions hold different recordings, so it has no figures that follow a clip "
            "through them, such as laundering."
        )
        yield Note(detector.name, "info", text, where, detail=answers.partial.rstrip("."))
    elif answers.missing:
        yield warn(
            "missing",
            "Clips with no score are left out, so conditions and detectors are compared on "
            "different clips.",
            f"{answers.missing:,} of {answers.missing + len(answers.rows):,}",
        )
    if not len(answers.rows) and len(answers.declined):
        return
    if not len(answers.rows):
        yield warn(
            "missing",
            f"No scored clip has a class of task '{detector.task}', so there are no figures.",
        )
        return
    yield from (warn("caution", *caution) for caution in answers.cautions(collapse_share))
    eers = {place: named["eer"] for place, named in figures.items() if "eer" in named}
    whole = [eer for place, eer in eers.items() if place.slice == ALL]
    has_known_polarity = detector.builtin or (detector.model and not detector.checksum)
    # Heavy noise can make a good detector worse than chance, so only clean speech shows a mistake.
    if clips.condition == CLEAN and detector.higher_is and not has_known_polarity:
        for text in filter(None, map(answers.polarity_warning, whole)):
            yield warn("polarity", _REVERSED_EXPORT if detector.model else text)
    if clips.condition == CLEAN:
        for topic, check in (("chance", at_chance), ("no_errors", without_errors)):
            yield from (warn(topic, *doubt) for doubt in map(check, whole) if doubt)
    for text in _remarks(answers, eers.values()):
        yield Note(detector.name, "info", text)


def copies_warning(copies: list[list[str]]) -> str:
    """`copies` has the ids of each set of identical clips, the largest set first."""
    named = "; ".join(examples(ids, 3) for ids in copies[:3]) + ("; ..." if copies[3:] else "")
    return (
        f"Clips with the same samples: {named}. Each of the {sum(map(len, copies)):,} counts in "
        "the figures, but a set of copies counts once in the intervals. Keep one of each."
    )


def unnamed_warning(count: int) -> str:
    return (
        f"{count:,} clips name no speaker, though others of their class do. They count as "
        "independent, so intervals may be too narrow. Name each clip's speaker; a merged cell "
        "names only the first."
    )


def key_warnings(test: pd.DataFrame, dev: pd.DataFrame) -> Iterator[str]:
    """What the `id` and `speaker` of the test and dev clips show. Either column may be absent."""
    both = test.columns.intersection(dev.columns)
    if "id" in both and (shared := int((positions_in(dev["id"], test["id"]) >= 0).sum())):
        yield _overlap_warning(shared, len(dev), "clips", "ids")
    elif "speaker" in both:
        of_dev = known_speakers(dev).index
        if shared := len(of_dev.intersection(known_speakers(test).index)):
            yield _overlap_warning(shared, len(of_dev), "speakers", "names")
    if "speaker" in test and (count := partly_unnamed(test)):
        yield unnamed_warning(count)


def _overlap_warning(shared: int, of: int, what: str, names: str) -> str:
    return (
        f"{shared:,} of the {of:,} dev {what} have the {names} of test {what}. If they are the "
        f"same {what}, the figures that rest on dev are optimistic."
    )


def _declined(answers: Answers) -> str:
    is_real = (answers.clips.table["label"] == BONAFIDE).to_numpy(bool)
    real = int(is_real[answers.declined.index].sum())
    return (
        f"{real:,} of {is_real.sum():,} real and {len(answers.declined) - real:,} of "
        f"{(~is_real).sum():,} fake clips: {examples(sorted(answers.declined.unique()), 3)}"
    )


def _remarks(answers: Answers, eers: Iterable[Figure]) -> Iterator[str]:
    clips, detector = answers.clips, answers.detector
    if any(isnan(eer.value) for eer in eers):
        yield "Where a slice or group has one class only, its EER is undefined and left empty."
    if answers.trials and not answers.decisions:
        yield "No 'threshold' is declared, so accuracy is not reported."
    binary = answers.decisions and answers.decisions.classes == LABELS
    if binary and clips.benchmark.all_tasks[detector.task].column != SPOOF_TASK.column:
        yield "It gives one score per clip, so its accuracy and F1 are of bona fide against spoof."
    if answers.in_time is None:
        return
    if "segments" not in clips.table:
        yield "The corpus marks no segments, so every spoof counts as fake from start to end."
    if answers.in_time.name == "frame_scores" and answers.scale.accepts_from is None:
        yield (
            "Segment precision, recall and F1 need a 'threshold', or a scored development split."
            if answers.tuning.frame_threshold is None
            else "Segment precision, recall and F1 are taken at the range EER's threshold on "
            "clean development data."
        )
