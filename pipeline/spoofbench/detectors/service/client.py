"""Post one clip to a service. Only this file sees the secrets."""

import json
import os
import time
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from urllib.parse import quote, urljoin, urlsplit

import requests
import urllib3

from spoofbench import __version__
from spoofbench.base.errors import examples, notify
from spoofbench.base.progress import duration
from spoofbench.config.services import VARIABLE
from spoofbench.detectors.kinds.service import Service
from spoofbench.detectors.service.answers import Answer
from spoofbench.detectors.service.reading import Unusable, unusable

FILE_NAME, MEDIA_TYPE = "clip.wav", "audio/wav"
TIMEOUT_SECONDS = 60
MOST_TRIES = 8
FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 1.0, 600
MOST_ANSWER_BYTES = 1_000_000
# After any other redirect, a client repeats the request without its body.
REDIRECTS_WITH_BODY = (307, 308)
# Masking a shorter value, such as an account's number, could change a score.
SHORTEST_SECRET = 6


class Client:
    def __init__(self, detector: Service) -> None:
        self.detector, self.endpoint, self.limits = detector, detector.http, detector.limits
        self.timeout = detector.timeout_seconds or TIMEOUT_SECONDS
        self._secrets = {name: os.environ.get(name, "").strip() for name in self.endpoint.variables}
        if unset := [name for name, value in self._secrets.items() if not value]:
            raise detector.failure(f"{examples(unset)} is not set. Export it, and run again.")
        self._url = VARIABLE.sub(lambda name: quote(self._secrets[name[1]], ""), self.endpoint.url)
        self._fields = self._filled(self.endpoint.fields)
        self._headers = {"User-Agent": f"spoofbench/{__version__}", "Accept": "application/json"}
        if not self.endpoint.file_field:
            self._headers["Content-Type"] = MEDIA_TYPE
        self._headers |= self._filled(self.endpoint.headers)
        for name, value in self._headers.items():
            if not (value.isascii() and value.isprintable()):
                raise detector.failure(
                    f"the header '{name}' must be one line of ASCII. Correct it."
                )

    def _filled(self, texts: dict[str, str]) -> dict[str, str]:
        return {
            key: VARIABLE.sub(lambda name: self._secrets[name[1]], text).strip()
            for key, text in texts.items()
        }

    def _masked(self, text: str) -> str:
        """Mask the secrets: services echo a wrong token, and library errors quote the URL."""
        for name, secret in sorted(self._secrets.items(), key=lambda each: -len(each[1])):
            in_json = json.dumps(secret)[1:-1]
            forms = (secret, quote(secret, ""), in_json, in_json.replace("/", r"\/"))
            for form in forms if len(secret) >= SHORTEST_SECRET else ():
                text = text.replace(form, f"${{{name}}}")
        return text

    def post(self, wav: bytes) -> Answer:
        """The first answer that is neither a redirect nor a request to try again."""
        for tries in range(1, MOST_TRIES + 1):
            self.limits.take_turn()
            response, answer = self._request(wav)
            if answer.status // 100 == 3:
                self._follow(response)
            elif answer.status != 429 and answer.status < 500:
                return answer
            elif tries < MOST_TRIES:
                self._pause(response, answer, FIRST_WAIT_SECONDS * 2 ** (tries - 1))
        remedy = (
            "Run again later. If it always fails on this clip, remove the clip or, for a long one, "
            "set 'windows'."
        )
        raise unusable(answer, remedy, f"after {MOST_TRIES} tries it still answers")

    def _pause(self, response: requests.Response, answer: Answer, otherwise: float) -> None:
        asked = _seconds_asked(response.headers.get("Retry-After", ""))
        seconds = otherwise if asked is None else asked
        if seconds > LONGEST_WAIT_SECONDS:
            remedy = f"It asks for a pause of {duration(seconds)}. Run again after that."
            raise unusable(answer, remedy)
        notify(f"{self.detector.title}: HTTP {answer.status}. Trying again in {duration(seconds)}.")
        self.limits.pause(seconds)

    def _follow(self, response: requests.Response) -> None:
        target = urljoin(self._url, response.headers.get("Location", ""))
        parts = urlsplit(target)
        is_same_host = f"{parts.scheme}://{parts.netloc.lower()}" == self.endpoint.origin
        if not (is_same_host and response.status_code in REDIRECTS_WITH_BODY):
            shown = self._masked(target.partition("?")[0])
            raise Unusable(
                f"it redirects to {shown!r} (HTTP {response.status_code}), which is not followed. "
                "If the audio and the secrets may go there, put that address in 'url'."
            )
        self._url = target

    def _request(self, wav: bytes) -> tuple[requests.Response, Answer]:
        field, started = self.endpoint.file_field, time.monotonic()
        try:
            with requests.post(
                self._url,
                data=self._fields if field else wav,
                files={field: (FILE_NAME, wav, MEDIA_TYPE)} if field else None,
                headers=self._headers,
                # Without `auth`, requests would replace `Authorization` with an entry of ~/.netrc.
                auth=lambda request: request,
                timeout=self.timeout,
                allow_redirects=False,
                stream=True,
            ) as response:
                body = self._read(response, started + self.timeout)
        except (requests.Timeout, urllib3.exceptions.TimeoutError, TimeoutError):
            raise Unusable(
                f"no whole answer came within {self.timeout:g} s. The call may have been billed, "
                "so it is not repeated. Run again, or raise 'timeout_seconds'."
            ) from None
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise Unusable(
                f"the call failed ({self._masked(str(error))}). Check 'url', the network and any "
                "proxy, and run again."
            ) from None
        seconds, now = time.monotonic() - started, datetime.now(UTC).isoformat(timespec="seconds")
        text = self._masked(body.decode("utf-8-sig", errors="replace"))
        return response, Answer(response.status_code, text, seconds, now)

    def _read(self, response: requests.Response, deadline: float) -> bytes:
        """Read the body by a deadline. The timeout of requests applies only to each read."""
        body = b""
        while block := response.raw.read1(MOST_ANSWER_BYTES, decode_content=True):
            body += block
            if time.monotonic() > deadline:
                raise TimeoutError
            if len(body) > MOST_ANSWER_BYTES:
                raise Unusable(f"its answer is over {MOST_ANSWER_BYTES:,} bytes. Check 'url'.")
        return body


def _seconds_asked(retry_after: str) -> float | None:
    """The wait in seconds from a `Retry-After` header, which holds seconds or a date."""
    if retry_after.strip().replace(".", "", 1).isdecimal():
        return float(retry_after)
    with suppress(ValueError):
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    return None
