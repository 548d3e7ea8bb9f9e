"""Services that answer with a class, and their confidence in that class."""

import numpy as np
import pytest
from pydantic import ValidationError
from sklearn.metrics import roc_auc_score

from spoofbench import load_scores
from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.detectors import Detector
from spoofbench.scoring.read.stored import read_metrics
from spoofbench.store import layout
from support.clips import make_corpus, small_config
from support.detector_runs import labelled, score_split, store_split
from support.runs import run_workflow
from support.service import Reply, scoring_service

WORDS = {"ai": "spoof", "human": "bonafide"}


def chance_of_fake(samples):
    return np.random.default_rng(int(1e6 * np.abs(samples).sum())).uniform()


def answering(shape):
    """A model whose answer is `shape(is_fake, confidence)`."""

    def model(samples, sample_rate):
        chance = chance_of_fake(samples)
        return Reply(200, shape(chance > 0.5, max(chance, 1 - chance)))

    return model


def score(service, **http):
    return score_split(Detector(**service.detector(**http) | {"higher_is": "spoof"}))["score"]


@pytest.fixture
def clips(workdir):
    store_split("test", labelled("c", 12))


@pytest.mark.parametrize(
    ("shape", "path", "field", "labels"),
    [
        (lambda fake, c: {"type": "FAKE" if fake else "REAL", "c": c}, "c", "type", {}),
        (lambda fake, c: {"verdict": "ai" if fake else "human", "c": c}, "c", "verdict", WORDS),
        (
            lambda fake, c: [{"isDeepfake": fake, "c": f"{100 * c}"}],
            "0.c",
            "0.isDeepfake",
            {True: "spoof", False: "bonafide"},
        ),
    ],
)
def test_it_stops_until_the_class_is_named_and_pays_once(clips, shape, path, field, labels):
    with scoring_service(lambda samples, _: chance_of_fake(samples)) as service:
        chances = score(service)
    with scoring_service(answering(shape)) as service:
        with pytest.raises(SpoofbenchError, match=f"add 'confidence_in: {field}'"):
            score(service, score=path, version="2")
        scores = score(service, score=path, version="2", confidence_in=field, labels=labels)
        assert list(scores.rank()) == list(chances.rank())
        assert list(scores > 0) == list(chances > 0.5)
        assert (score(service, score=path, version="2", confidence_in=False) > 0).all()
        assert len(service.calls) == 12


@pytest.mark.parametrize(
    "shape",
    [
        lambda fake, c: {"c": c, "cached": fake, "language": "en" if fake else "de"},
        lambda fake, c: {"c": c, "label": "fake" if c > 0.75 else "real"},
        lambda fake, c: {"c": c if fake else 1 - c, "label": "fake" if fake else "real"},
    ],
)
def test_one_classs_probability_is_not_taken_for_a_confidence(clips, shape):
    with scoring_service(answering(shape)) as service:
        assert score(service, score="c").nunique() == 12


@pytest.mark.parametrize("answer", [{"c": 0.6, "label": "unsure"}, {"c": 0.6}])
def test_an_unknown_class_is_not_scored(clips, answer):
    with (
        scoring_service(answering(lambda *_: answer)) as service,
        pytest.raises(SpoofbenchError, match="no known class at 'label'"),
    ):
        score(service, score="c", confidence_in="label")


@pytest.mark.parametrize(
    ("http", "keys", "message"),
    [
        ({"confidence_in": "label"}, {"higher_is": "bonafide"}, "Set 'higher_is: spoof'"),
        ({"confidence_in": "label"}, {"output": "probability"}, "remove 'output'"),
        ({"labels": WORDS}, {}, "'labels' needs 'confidence_in'"),
    ],
)
def test_keys_that_do_not_fit_are_refused(http, keys, message):
    http = {"url": "http://localhost/", "score": "c", **http}
    with pytest.raises(ValidationError, match=message):
        Detector(**{"name": "d", "http": http, "higher_is": "spoof", **keys})


def test_the_workflow_stops_and_then_gives_the_services_own_decisions(workdir):
    make_corpus(workdir, 12)
    model = answering(lambda fake, c: {"label": "ai" if fake else "human", "c": c})
    with scoring_service(model) as service:
        detector = service.detector(score="c") | {"higher_is": "spoof", "threshold": 0}
        config = small_config(conditions=[]) | {"detectors": [detector]}
        assert "confidence_in: label" in run_workflow(workdir, config, check=False).stdout
        detector["http"] |= {"confidence_in": "label", "labels": WORDS}
        run_workflow(workdir, config)
        assert len(service.calls) == 12
    scores = load_scores("b")
    is_fake, metrics = scores["label"] == "spoof", read_metrics(layout.metrics("b"))
    figures = metrics[metrics["slice"] == "all"].groupby("metric")["value"].first()
    assert figures["roc_auc"] == pytest.approx(roc_auc_score(is_fake, scores["score"]))
    assert figures["accuracy"] == pytest.approx((is_fake == (scores["score"] > 0)).mean())
    assert "negated where label means bona fide" in layout.REPORT.read_text()
