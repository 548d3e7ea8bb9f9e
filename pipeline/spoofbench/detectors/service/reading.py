"""What an answer says of its clip: a score, or why there is none."""

import json
import math
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from spoofbench.base.schema import DECLINED, SECONDS, SPOOF, label_of
from spoofbench.config.services import NOT_OF_THE_CLIP, Declined, Endpoint
from spoofbench.corpora.user_words import label_reader
from spoofbench.detectors.service.answers import Answer, Answers

QUOTED_LETTERS, REASON_LETTERS = 500, 100
_ABSENT = object()
_NAMES_A_CLASS = re.compile(
    r"label|class|pred|verdict|decision|result|fake|spoof|real|synth|generated|human|is_?ai", re.I
)
_NAMES_AN_ERROR = re.compile(r"errors?([_-]?(code|message|msg))?", re.I)
_MEANS_NO_ERROR = re.compile(r"0+|200|ok|success|none|null|false|no.?errors?", re.I)


class Verdict(NamedTuple):
    score: float | None
    declined: str | None
    seconds: float | None
    """None for a declined clip, whose quick answer would make the service look faster."""
    classes: Mapping[str, str] = {}
    """The fields beside the score that may name a class."""

    @property
    def row(self) -> dict[str, Any]:
        return {"score": self.score, DECLINED: self.declined, SECONDS: self.seconds}


class Unusable(Exception):
    """A call gave no answer that scores or declines the clip. The text has cause and remedy."""


def _one_line(text: str, most: int) -> str:
    line = " ".join("".join(each if each.isprintable() else " " for each in text).split())
    return line if len(line) <= most else f"{line[:most]}..."


def unusable(answer: Answer, remedy: str, verb: str = "it answers") -> Unusable:
    body = _one_line(answer.body, QUOTED_LETTERS) or "(no text)"
    return Unusable(f"{verb} HTTP {answer.status}: {body}\n{remedy}")


def _at(answer: Answer, path: str) -> Any:
    """The JSON value at a dotted path ('' is the whole answer). A null on the path gives None."""
    try:
        value = json.loads(answer.body)
        for step in filter(None, path.split(".")):
            if value is not None:
                value = value[int(step) if isinstance(value, list) else step]
    except (ValueError, LookupError, TypeError, RecursionError):
        return _ABSENT
    return value


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _reason(answer: Answer, rule: Declined) -> str | None:
    if answer.status in NOT_OF_THE_CLIP or (rule.status and answer.status not in rule.status):
        return None
    if not rule.field:
        return f"HTTP {answer.status}"
    if (value := _at(answer, rule.field)) is _ABSENT:
        return None
    text = _text(value)
    is_declined = text in rule.values if rule.values else bool(value)
    return (_one_line(text, REASON_LETTERS) or "no reason") if is_declined else None


def verdict_of(answer: Answer, endpoint: Endpoint) -> Verdict:
    # Check for a refusal first: a service may send a placeholder score, such as 0.5, with it.
    if endpoint.declined and (reason := _reason(answer, endpoint.declined)):
        return Verdict(None, reason, None)
    if answer.status in NOT_OF_THE_CLIP:
        raise unusable(answer, "Check 'url', the secrets and the account, and run again.")
    if_declined = "If the service declines a clip in this way, say so in 'declined'."
    if answer.status // 100 != 2:
        raise unusable(answer, f"Check 'file_field', 'fields' and 'headers'. {if_declined}")
    if (value := _at(answer, endpoint.score)) is None:
        return Verdict(None, "no score", None)
    with suppress(ValueError, OverflowError):
        if type(value) in (int, float, str) and math.isfinite(score := float(value)):
            return _scored(score, answer, endpoint)
    remedy = f"It has no number at '{endpoint.score}'. Correct 'score'. {if_declined}"
    raise unusable(answer, remedy)


def _scored(score: float, answer: Answer, endpoint: Endpoint) -> Verdict:
    # A placeholder is a round number, such as 0, 0.5 or -1. Any other is a score with a remark.
    if score % 0.5 == 0 and (error := _error_field(answer, endpoint.score)):
        remedy = (
            f"'{error}' reports an error, so its score seems to be a placeholder. If the error is "
            "about the clip, give that field and its value in 'declined'. If it is about the "
            "service or your account, run again when that is mended."
        )
        raise unusable(answer, remedy)
    if not (field := endpoint.confidence_in):
        return Verdict(score, None, answer.seconds, _classes_beside(answer, endpoint.score))
    value = _at(answer, field)
    if not (label := value is not _ABSENT and label_reader(endpoint.labels)(_text(value))):
        remedy = (
            f"It names no known class at '{field}'. Correct 'confidence_in', or say what the word "
            "means in 'labels', or in 'declined'."
        )
        raise unusable(answer, remedy)
    # A sign ranks the clips on any scale, whether an unsure answer has 0.5, 50 or 0.
    return Verdict(score if label == SPOOF else -score, None, answer.seconds)


def _fields_beside(answer: Answer, path: str) -> Iterator[tuple[str, str, Any]]:
    """The path, name and value of each field in the object that holds `path`."""
    parent, dot, _ = path.rpartition(".")
    if isinstance(fields := _at(answer, parent), dict):
        yield from ((f"{parent}{dot}{name}", name, value) for name, value in fields.items())


def _error_field(answer: Answer, score_path: str) -> str | None:
    for path, name, value in (*_fields_beside(answer, score_path), *_fields_beside(answer, "")):
        # A fraction named 'error' is the score's uncertainty.
        if not value or isinstance(value, float) or _MEANS_NO_ERROR.fullmatch(str(value)):
            continue
        if _NAMES_AN_ERROR.fullmatch(name) or str(value).lower() == "error":
            return path
    return None


def _classes_beside(answer: Answer, score_path: str) -> dict[str, str]:
    return {
        path: _text(value)
        for path, name, value in _fields_beside(answer, score_path)
        if isinstance(value, str | int) and (_NAMES_A_CLASS.search(name) or label_of(_text(value)))
    }


def stored_verdicts(
    answers: Answers, digests: Collection[str], endpoint: Endpoint
) -> dict[str, Verdict]:
    """The verdict of each clip's earliest usable answer, so that its score never changes."""
    verdicts: dict[str, Verdict] = {}
    for digest, answer in sorted(answers.find(digests), key=lambda found: found[1].time):
        with suppress(Unusable):
            verdicts.setdefault(digest, verdict_of(answer, endpoint))
    return verdicts
