import io
import os
import resource
import shutil
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from pathlib import Path

import pandas as pd
import pytest
import soundfile
from pydantic import ValidationError

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.detectors import Detector, Model
from spoofbench.config.messages import explain
from spoofbench.config.tasks import SPOOF_TASK
from spoofbench.detectors.service import answers, client
from spoofbench.stages.detect import Detect
from support.detector_runs import hum, labelled, score_split, store_split
from support.service import Reply, mean_power, scoring_service

CLIPS = labelled("c", 6)
POWERS = [mean_power(hum(row["id"], row["hertz"]) / 32768, 0) for row in CLIPS]
TOKEN = "s3cret/with+signs"
BEARER = {"Authorization": "Bearer ${VENDOR_TOKEN}"}


@pytest.fixture
def service(workdir, monkeypatch):
    store_split("test", CLIPS)
    monkeypatch.setenv("VENDOR_TOKEN", TOKEN)
    monkeypatch.setattr(client, "FIRST_WAIT_SECONDS", 0.001)
    with scoring_service() as service:
        yield service


def score(service, settings=(), **http):
    return score_split(Detector(**service.detector(**http), **dict(settings)))


@pytest.mark.parametrize("form", [{}, {"file_field": "file", "fields": {"deep": True}}])
def test_the_service_gets_the_samples_and_nothing_else_of_a_clip(service, form, monkeypatch):
    Path("netrc").write_text("machine 127.0.0.1 login other password other\n")
    monkeypatch.setenv("NETRC", "netrc")
    assert list(score(service, headers=BEARER, **form)["score"]) == POWERS
    sent = [mean_power(*soundfile.read(io.BytesIO(call.wav))) for call in service.calls]
    assert sent != POWERS and sorted(sent) == sorted(POWERS)
    for call in service.calls:
        assert call.headers["Authorization"] == f"Bearer {TOKEN}"
        assert call.file == (("file", "clip.wav") if form else ())
        assert call.fields == ({"deep": "true"} if form else {})
        assert len(call.wav) == 44 + 2 * 4800


def test_a_401_is_quoted_without_the_token_and_a_new_token_repeats_no_answer(service, monkeypatch):
    service.replies = [None, None, Reply(401, {"error": f"{TOKEN} has expired"})]
    with pytest.raises(SpoofbenchError, match=r"HTTP 401.*\$\{VENDOR_TOKEN} has expired"):
        score(service, headers=BEARER)
    assert not [p for p in Path().rglob("*") if p.is_file() and b"s3cret" in p.read_bytes()]
    monkeypatch.setenv("OTHER", "renewed")
    assert list(score(service, headers={"Authorization": "Bearer ${OTHER}"})["score"]) == POWERS
    assert len(service.calls) == 7
    monkeypatch.delenv("VENDOR_TOKEN")
    assert list(score(service, headers=BEARER)["score"]) == POWERS


def test_only_another_question_sends_a_clip_again(service):
    with pytest.raises(SpoofbenchError, match=r"HTTP 200.*probability.*\n.*no number at 'result'"):
        score(service, score="result")
    score(service, name="renamed", per_minute=60_000)
    score(service)
    assert len(service.calls) == 6
    score(service, version="june")
    score(service, headers={"X-Model": "large"})
    assert len(service.calls) == 18
    score(service, url=f"{service.url}?deep")
    assert len(service.calls) == 24


def test_a_full_disk_stops_the_run_before_a_call_that_could_not_be_stored(service):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    # Room for the reserve, and for two answers and a half.
    resource.setrlimit(resource.RLIMIT_FSIZE, (answers.RESERVED_BYTES + 550, before[1]))
    try:
        with pytest.raises(OSError, match="_answers"):
            score(service)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert len(service.calls) == 3
    assert list(score(service)["score"]) == POWERS and len(service.calls) == 6


def test_an_answer_that_was_cut_short_is_asked_for_again(service):
    score(service)
    (path,) = answers.FOLDER.rglob("*.txt")
    os.truncate(path, path.stat().st_size - 70)
    assert list(score(service)["score"]) == POWERS and len(service.calls) == 7


@pytest.mark.parametrize("damage", [(b'"body"', b'"body'), (b'"body"', b'"bdoy"')])
def test_a_damaged_answer_is_named_and_not_paid_for_again(service, damage):
    score(service)
    (path,) = answers.FOLDER.rglob("*.txt")
    path.write_bytes(path.read_bytes().replace(*damage, 1))
    with pytest.raises(SpoofbenchError, match=rf"{path.name}, line 1 is damaged"):
        score(service)
    assert len(service.calls) == 6


def test_max_calls_counts_retries_and_earlier_runs(service):
    service.replies = [Reply(503)]
    for _ in range(2):
        with pytest.raises(SpoofbenchError, match="has made 4 calls"):
            score(service, max_calls=4)
        assert len(service.calls) == 4
    assert list(score(service, max_calls=7)["score"]) == POWERS


def test_a_busy_service_gets_the_pause_that_it_asks_for(service):
    service.replies = [Reply(429, headers={"Retry-After": 0.2}), Reply(500), Reply(502)]
    assert list(score(service)["score"]) == POWERS
    assert len(service.calls) == 9 and service.calls[1].time - service.calls[0].time >= 0.2


@pytest.mark.parametrize(
    ("replies", "message"),
    [
        ([Reply(503, "down")] * 8, "after 8 tries it still answers HTTP 503: down"),
        ([Reply(429, headers={"Retry-After": 86_400})], "pause of 24.0 h"),
        ([Reply(429, headers={"Retry-After": formatdate(time.time() + 1e6)})], "pause of 27"),
        ([Reply(400, "no\x1b[2J\nfile")], r"HTTP 400: no \[2J file\nCheck 'file_field'"),
        ([Reply(200, "<html>Log in</html>")], "Log in.*\nIt has no number"),
        ([Reply(200, '{"result": {"probability": NaN}}')], "no number"),
        ([Reply(200, {"result": {"probability": True}})], "no number"),
        ([Reply(200, "0" * 1_000_001)], "over 1,000,000 bytes"),
        ([Reply(200, "0" * 100, seconds_per_byte=0.05)], "within 1 s.*not repeated"),
        ([Reply(302, headers={"Location": "/login"})], "redirects to .*/login"),
    ],
)
def test_other_answers_stop_the_run_with_their_cause(service, replies, message):
    service.replies = list(replies)
    with pytest.raises(SpoofbenchError, match=message) as failure:
        score(service, {"timeout_seconds": 1 if "within" in message else None})
    assert any(f"for '{clip['id']}' in " in str(failure.value) for clip in CLIPS)
    assert len(service.calls) == len(replies)


def test_a_redirect_is_followed_only_on_the_same_host(service):
    with scoring_service() as other:
        service.replies = [Reply(307, headers={"Location": other.url})]
        with pytest.raises(SpoofbenchError, match=f"redirects to '{other.url}'"):
            score(service, headers=BEARER)
        assert not other.calls
    service.replies = [Reply(307, headers={"Location": "/detect/"})]
    assert list(score(service)["score"]) == POWERS
    assert [call.path for call in service.calls[2:]] == ["/detect/"] * 6


def test_a_secret_in_the_query_is_sent_and_never_shown(service, monkeypatch):
    url = service.url + "?api_key=${VENDOR_TOKEN}"
    score(service, url=url)
    assert service.calls[0].path == "/detect?api_key=s3cret%2Fwith%2Bsigns"
    service.shutdown()
    service.server_close()
    with pytest.raises(SpoofbenchError, match="the call failed") as failure:
        score(service, url=url, version="2")
    assert "s3cret" not in str(failure.value)
    monkeypatch.delenv("VENDOR_TOKEN")
    with pytest.raises(SpoofbenchError, match="VENDOR_TOKEN is not set"):
        score(service, url=url, version="2")


@pytest.mark.parametrize(
    ("reply", "declined", "reason"),
    [
        (Reply(200, {"result": None}), None, "no score"),
        (Reply(422, "too short"), {"status": 422}, "HTTP 422"),
        (Reply(400, {"errors": ["short"]}), {"status": 400, "field": "errors.0"}, "short"),
        (
            Reply(200, {"state": "silent", "result": {"probability": 0.5}}),
            {"field": "state", "values": ["short", "silent"]},
            "silent",
        ),
    ],
)
def test_a_declined_clip_keeps_its_row_and_is_not_sent_again(service, reply, declined, reason):
    service.replies = [None, reply]
    for _ in range(2):
        scores = score(service, declined=declined)
        assert list(scores["declined"].dropna()) == [reason]
        assert scores["score"].isna().equals(scores["declined"].notna())
        assert len(scores) == len(service.calls) == 6


def test_an_error_that_the_rule_does_not_name_is_no_refusal_of_the_clip(service):
    rule = {"field": "error", "values": "short"}
    for reply in (Reply(400, {"error": "no file"}), Reply(403, {"error": "short"})):
        service.replies = [reply]
        with pytest.raises(SpoofbenchError, match=f"HTTP {reply.status}"):
            score(service, declined=rule)


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"result": {"probability": 0}, "error": {"code": "quota"}}, "error"),
        ({"result": {"probability": 0.5, "errorMessage": "no speech"}}, "result.errorMessage"),
        ({"result": {"probability": -1}, "status": "ERROR"}, "status"),
    ],
)
def test_a_placeholder_beside_an_error_is_no_score(service, body, field):
    service.replies = [None, Reply(200, body), Reply(200, body)]
    for declined in (None, {"field": field, "values": "another"}):
        with pytest.raises(SpoofbenchError, match=f"'{field}' reports an error"):
            score(service, declined=declined)
    assert list(score(service)["score"]) == POWERS
    assert len(service.calls) == 8


@pytest.mark.parametrize(
    ("value", "error"),
    [(0.5, None), (0, []), (1, "OK"), (0, "0000"), (0.5, 0.03), (0.43, "shorter than advised")],
)
def test_a_score_stands_beside_a_remark_or_an_empty_error(service, value, error):
    service.replies = [Reply(200, {"result": {"probability": value}, "error": error})]
    assert value in list(score(service)["score"])


def test_one_declined_window_declines_its_clip(service):
    service.replies = [Reply(200, {"result": None})]
    scores = score(service, {"windows": {"pool": "min", "seconds": 0.1}})
    assert len(service.calls) == 18 and scores["score"].isna().sum() == 1
    for row, found in zip(CLIPS, scores.itertuples(), strict=True):
        windows = hum(row["id"], row["hertz"]).reshape(3, -1) / 32768
        assert pd.notna(found.declined) or found.score == (windows**2).mean(axis=1).min()


@pytest.mark.parametrize(
    ("http", "message"),
    [
        ({"headers": {"Authorization": "Bearer hunter2"}}, "looks like a secret"),
        ({"headers": {"X-Api-Key": "$hunter2"}}, "with the braces"),
        ({"headers": ["Authorization: hunter2"]}, "write 'headers' as a block"),
        ({"url": "https://example.org/?apikey=hunter2"}, "looks like a secret"),
        ({"url": "https://me:hunter2@example.org/"}, "user or password"),
        ({"url": "https://example.org/${MODEL}"}, "only after the '?'"),
        ({"url": "example.org/detect"}, "must start with https://"),
        ({"fields": {"a": 1}}, "Add 'file_field'"),
        ({"declined": {"status": 401}}, "says nothing about a clip"),
        ({"declined": {"status": 200}}, "every clip"),
        ({"per_minut": 5}, "Did you mean 'per_minute'"),
    ],
)
def test_bad_settings_are_refused_and_no_secret_is_quoted(http, message):
    with pytest.raises(ValidationError) as refusal:
        http = {"url": "https://example.org/", "score": "p", **http}
        Detector(name="v", higher_is="spoof", http=http)
    (line,) = explain(refusal.value)
    assert message in line and "hunter2" not in line


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_over_https_nothing_is_sent_until_the_certificate_is_trusted(service, monkeypatch):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    subprocess.run([*make.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True)
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain("cert.pem", "key.pem")
    with scoring_service(tls=context) as secure:
        with pytest.raises(SpoofbenchError, match="certificate verify failed"):
            score(secure, headers=BEARER)
        assert not secure.calls
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", "cert.pem")
        assert list(score(secure, headers=BEARER)["score"]) == POWERS


def test_an_answer_for_a_whole_clip_saves_no_call_for_its_windows(service):
    score(service)
    digests = set(pd.read_parquet("results/b/scores/vendor/test/clean")["pcm_sha256"])
    for windows, answered in ((None, digests), ({"pool": "min", "seconds": 0.1}, set())):
        assert Detector(**service.detector(), windows=windows).answered(digests, 16_000) == answered


def test_two_detectors_that_ask_the_same_at_once_pay_once(service):
    service.model = lambda *_: time.sleep(0.03) or 0.5
    place = {"benchmark": "b", "split": "test", "condition": "clean", "shard": "00000-of-00001"}
    jobs = [
        Detect(**place, detector=service.detector(name), task=SPOOF_TASK, models=[Model()])
        for name in ("one", "other")
    ]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(Detect.run, jobs))
    assert len(service.calls) == len(CLIPS)
