"""What a reader of one model's figures must be told."""

from collections.abc import Iterator, Mapping
from math import isnan

from spoofbench.base.schema import CLEAN, LABELS
from spoofbench.config.detectors import Detector
from spoofbench.config.overlap import training_warnings
from spoofbench.config.scoring import Scoring
from spoofbench.config.tasks import SPOOF_TASK
from spoofbench.scoring.evaluate.answers import Answers, Clips, declared_threshold
from spoofbench.scoring.evaluate.evaluation import ALL, Figures, Note, Place
from spoofbench.scoring.metrics.trials import NO_ERRORS, polarity_warning

_REVERSED_EXPORT = (
    "Its EER on clean clips is worse than chance. If this export puts bona fide first among its "
    "values, run it with 'onnx' and 'output_index: 0'."
)


def notes_on(
    clips: Clips,
    detector: Detector,
    answers: Answers,
    figures: Mapping[Place, Figures],
    scoring: Scoring,
    dev_frame_threshold: float | None,
) -> Iterator[Note]:
    where = f"{clips.split}/{clips.condition}"
    if answers.trained_on not in ("", clips.benchmark.name):
        where += f", trained on {answers.trained_on}"
    if answers.fold:
        where += f", fold {answers.fold}"

    def warn(text: str, detail: str = "") -> Note:
        return Note(detector.name, "warning", text, f"{where} ({detail})" if detail else where)

    for overlap in training_warnings(detector, clips.benchmark, clips.split):
        yield Note(detector.name, "warning", overlap)
    if answers.missing:
        yield warn(
            "Clips with no score are left out, so conditions and detectors are compared on "
            "different clips.",
            f"{answers.missing:,} of {answers.missing + len(answers.rows):,}",
        )
    if not len(answers.rows):
        yield warn(
            f"No scored clip has a class of task '{detector.task}', so there are no figures."
        )
        return
    if answers.is_bonafide is not None and answers.is_bonafide.all() == answers.is_bonafide.any():
        label = LABELS[0 if answers.is_bonafide[0] else 1]
        yield warn(f"Every clip is {label}, so there is no utterance EER or ROC-AUC.")
    if collapse := answers.decisions and answers.decisions.collapsed_onto(scoring.collapse_share):
        yield warn(
            f"The model collapses onto the class '{collapse[0]}', so its accuracy mostly shows "
            "the class balance.",
            f"{collapse[1] * 100:.1f} % of answers",
        )
    whole = [named for place, named in figures.items() if place.slice == ALL]
    has_known_polarity = detector.builtin or (detector.model and not detector.checksum)
    # Heavy noise can push a sound detector past chance; clean speech points to the config.
    if clips.condition == CLEAN and detector.higher_is and not has_known_polarity:
        for eer in (named["eer"].value for named in whole if "eer" in named):
            if text := polarity_warning(eer, detector.higher_is):
                yield warn(_REVERSED_EXPORT if detector.model else text)
    if any(named["eer"].interval() == (0, 0) for named in whole if "eer" in named):
        yield Note(detector.name, "info", NO_ERRORS, where)
    undefined = any(isnan(named["eer"].value) for named in figures.values() if "eer" in named)
    for text in _remarks(clips, detector, answers, undefined, dev_frame_threshold):
        yield Note(detector.name, "info", text)


def _remarks(
    clips: Clips,
    detector: Detector,
    answers: Answers,
    some_eer_undefined: bool,
    dev_frame_threshold: float | None,
) -> Iterator[str]:
    if some_eer_undefined:
        yield "Where a slice or group has one class only, its EER is undefined and left empty."
    if answers.trials and not answers.decisions:
        yield "No 'threshold' is declared, so accuracy is not reported."
    binary = answers.decisions and answers.decisions.classes == LABELS
    if binary and clips.benchmark.all_tasks[detector.task].column != SPOOF_TASK.column:
        yield "It gives one score a clip, so its accuracy and F1 are of bona fide against spoof."
    if answers.in_time is None:
        return
    if "segments" not in clips.table:
        yield "The corpus marks no segments, so every spoof counts as fake from start to end."
    if answers.in_time.name == "frame_scores" and declared_threshold(detector) is None:
        yield (
            "Segment precision, recall and F1 need a 'threshold', or a scored development split."
            if dev_frame_threshold is None
            else "Segment precision, recall and F1 are taken at the range EER's threshold on "
            "clean development data."
        )
