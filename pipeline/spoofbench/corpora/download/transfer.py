"""Download one URL to one file, resuming and retrying until the server has sent all of it."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from time import monotonic
from typing import Any

import requests
import tenacity
import urllib3

from spoofbench import __version__
from spoofbench.base.errors import naming_file, notify
from spoofbench.base.limits import MAX_DOWNLOAD_EXCESS, MAX_UNSIZED_BYTES
from spoofbench.base.progress import meter
from spoofbench.corpora.download import hub

# The limit on failures in a row with no new byte. A download that makes progress has no limit.
MAX_FAILURES = 6
FIRST_WAIT_SECONDS = 2.0
LONGEST_WAIT_SECONDS = 600.0
# Some hosts throttle a long connection. We reconnect when its rate over this window falls below
# this share of its best rate so far.
RATE_WINDOW_SECONDS, COLLAPSED_SHARE = 10.0, 0.2
TIMEOUT_SECONDS = (30.0, 120.0)
BLOCK_BYTES = 1 << 18
# The size on record of a small file may be only a guess.
SLACK_BYTES = 1_000_000
# With no size on record, a file may take this share of the free disk space.
FREE_SHARE = 0.9
# The free space is measured once per this many blocks, since a network disk is slow to answer.
BLOCKS_PER_MEASUREMENT = 256
BUSY_STATUSES = (408, 425, 429, 500, 502, 503, 504)
GATED_STATUSES = (401, 402, 403, 407, 451)
PROBE_SECONDS = 20.0
# Ranges and checksums count the file's own bytes, so the server must not compress them.
HEADERS = {"Accept-Encoding": "identity", "User-Agent": f"spoofbench/{__version__}"}


class Unavailable(Exception):
    """Why this URL will not give the file. Another may."""


class _Interrupted(Exception):
    def __init__(self, reason: str, wait_seconds: float = 0) -> None:
        super().__init__(reason)
        self.wait_seconds = wait_seconds


def shown(url: str) -> str:
    """The URL without any password, token or signature, for logs."""
    public = re.sub(r"//[^/]*@", "//", hub.at_endpoint(url))
    return re.sub(r"(?i)([?&][^=&]*(?:token|sig|key|credential)[^=&]*=)[^&]+", r"\1...", public)


def size_of(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def transfer(url: str, partial: Path, name: str, known_size: int) -> bool:
    """Complete `partial`. True if it now holds bytes from more than one response."""
    furthest = size_of(partial)
    doubling = tenacity.wait_exponential(multiplier=FIRST_WAIT_SECONDS)

    def count_from_last_new_byte(state: Any) -> None:
        nonlocal furthest
        if size_of(partial) > furthest:
            furthest, state.attempt_number = size_of(partial), 1

    def wait(state: Any) -> float:
        asked = state.outcome.exception().wait_seconds
        return min(max(doubling(state), asked), LONGEST_WAIT_SECONDS)

    def announce(state: Any) -> None:
        notify(f"{name}: {state.outcome.exception()}. Trying again in {state.upcoming_sleep:g} s.")

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(_Interrupted),
        stop=tenacity.stop_after_attempt(MAX_FAILURES),
        wait=wait,
        after=count_from_last_new_byte,
        before_sleep=announce,
        reraise=True,
    )
    try:
        return retrying(_request, url, partial, name, known_size)
    except _Interrupted as interruption:
        raise Unavailable(f"{interruption}, {MAX_FAILURES} times in a row") from None


def probe(url: str) -> int:
    """The file's size, or 0 if the server does not say. It asks once, and reads only the start."""
    try:
        # Use GET: signed links refuse HEAD, and HEAD would not reveal a login page.
        with _get(url, {}, PROBE_SECONDS) as response:
            if (code := response.status_code) != 200:
                kind = "busy" if code in BUSY_STATUSES else "dead"
                kind = "gated" if code in GATED_STATUSES else kind
                raise Unavailable(f"{kind}: {_status(response, url)}")
            if _is_web_page(response.raw.read(1024)):
                raise Unavailable("gated or moved: it sends a web page in place of the file")
            return _length(response)
    except _Interrupted as interruption:
        raise Unavailable(f"dead: {interruption}") from None


def _credentials(url: str) -> dict[str, str]:
    """A token goes to the API that issued it, and never to a mirror."""
    api = os.environ.get("GITHUB_API_URL") or "https://api.github.com"
    token = os.environ.get("GITHUB_TOKEN", "").strip()
    is_github = url.startswith(f"{api.rstrip('/')}/")
    return {"Authorization": f"Bearer {token}"} if token and is_github else hub.credentials(url)


@contextmanager
def _get(
    url: str, headers: dict[str, str], timeout: float | tuple[float, float]
) -> Iterator[requests.Response]:
    url, headers = hub.at_endpoint(url), {**HEADERS, **_credentials(url), **headers}
    try:
        with requests.get(url, headers=headers, stream=True, timeout=timeout) as response:
            yield response
    except requests.exceptions.SSLError as error:
        raise _Interrupted(
            "no trusted connection was made (behind a proxy, set REQUESTS_CA_BUNDLE)"
        ) from error
    except requests.exceptions.ProxyError:
        raise _Interrupted("the proxy in http_proxy or https_proxy cannot be used") from None
    except (requests.Timeout, urllib3.exceptions.TimeoutError):
        raise _Interrupted("the server does not answer") from None
    except requests.ConnectionError:
        raise _Interrupted("no connection was made") from None
    except (requests.RequestException, ValueError) as error:
        raise Unavailable(f"it cannot be requested ({type(error).__name__})") from None
    except urllib3.exceptions.HTTPError:
        raise _Interrupted("the connection dropped") from None


def _request(url: str, partial: Path, name: str, known_size: int) -> bool:
    have = size_of(partial)
    # Always request the original URL: the link that it redirects to may have expired.
    with _get(url, {"Range": f"bytes={have}-"} if have else {}, TIMEOUT_SECONDS) as response:
        if response.status_code == 416 and have:
            return True
        start, total = _extent(response, url, partial)
        blocks = response.raw.stream(BLOCK_BYTES, decode_content=False)
        first = next(blocks, b"")
        # Check before writing: a maintenance page must not replace hours of download.
        if not start and _is_web_page(first):
            raise Unavailable("it sent a web page, which cannot have the file's checksum")
        most, too_large = _size_limit(known_size, partial)
        if total > most:
            raise too_large
        can_resume = response.status_code == 206 or response.headers.get("Accept-Ranges") == "bytes"
        rest = _until_rate_collapses(blocks) if can_resume else blocks
        _write(chain([first], rest), partial, start, total, name, known_size)
    if size_of(partial) < total:
        raise _Interrupted("the server sent only a part")
    return start > 0


def most_bytes(known_size: int) -> float:
    """A larger file is refused. `known_size` is the size on record, or 0."""
    return known_size * MAX_DOWNLOAD_EXCESS + SLACK_BYTES if known_size else MAX_UNSIZED_BYTES


def _size_limit(known_size: int, partial: Path) -> tuple[float, Unavailable]:
    """The most bytes that the file may have, and the error for a server that sends more."""
    most = most_bytes(known_size)
    if known_size:
        return most, Unavailable(f"it sends far more than the file's {known_size:,} bytes")
    why = "the limit for a file whose size is not on record"
    # Some mounted file systems always report no free space.
    if free := shutil.disk_usage(partial.parent).free:
        # The bytes so far count as room, so that resuming does not move the limit.
        room = round((free + size_of(partial)) * FREE_SHARE)
        if room < most:
            most, why = room, f"which would nearly fill the disk. Make room in {partial.parent}"
    return most, Unavailable(f"it sends over {most:,} bytes, {why}")


def _until_rate_collapses(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Interrupt a connection that falls far below its own best rate. A steady slow one goes on."""
    since, received, best = monotonic(), 0, 0.0
    for block in blocks:
        yield block
        received += len(block)
        if (seconds := monotonic() - since) >= RATE_WINDOW_SECONDS:
            if (rate := received / seconds) < best * COLLAPSED_SHARE:
                raise _Interrupted(f"the rate fell from {best / 1e6:.1f} to {rate / 1e6:.1f} MB/s")
            since, received, best = since + seconds, 0, max(best, rate)


def _asked_wait(response: requests.Response) -> int:
    """The seconds of `Retry-After`, or of `RateLimit`, which the hub writes as `"api";r=0;t=55`."""
    asked = re.findall(r"^\d{1,9}$", response.headers.get("Retry-After", ""))
    resets = re.findall(
        r"\br\s*=\s*0\s*;\s*t\s*=\s*(\d{1,9})", response.headers.get("RateLimit", "")
    )
    # The time to the reset is rounded down.
    return max([0, *map(int, asked), *(int(seconds) + 1 for seconds in resets)])


def _is_web_page(start: bytes) -> bool:
    return start.lstrip().lower().startswith((b"<!doctype html", b"<html"))


def _status(response: requests.Response, url: str) -> str:
    status = f"HTTP {response.status_code} {response.reason}"
    is_gated = response.status_code in (401, 403) and hub.is_on_hub(url)
    return f"{status}. {hub.how_to_get_access(url)}" if is_gated else status


def _length(response: requests.Response) -> int:
    length = response.headers.get("Content-Length", "")
    return int(length) if length.isdecimal() else 0


def _extent(response: requests.Response, url: str, partial: Path) -> tuple[int, int]:
    """Where in the file the body starts, and the file's size, or 0 if that is not given."""
    status = _status(response, url)
    if response.status_code in BUSY_STATUSES:
        raise _Interrupted(status, _asked_wait(response))
    if response.status_code == 200:
        return 0, _length(response)
    if response.status_code != 206:
        raise Unavailable(status)
    sent = re.fullmatch(r"bytes (\d+)-\d+/(\d+|\*)", response.headers.get("Content-Range", ""))
    if not sent or int(sent[1]) > size_of(partial):
        partial.unlink(missing_ok=True)
        raise _Interrupted("the server sent the wrong part of the file")
    return int(sent[1]), 0 if sent[2] == "*" else int(sent[2])


def _write(
    blocks: Iterator[bytes], partial: Path, start: int, total: int, name: str, known_size: int
) -> None:
    """Write the blocks from `start`. A file that exceeds its limit is deleted."""
    of_total = f" of {total / 1e6:,.0f}" if total else ""
    line = "{n:,.0f}" + of_total + " MB, at {rate_noinv_fmt}"
    with (
        naming_file(partial),
        partial.open("ab") as file,
        meter(name, line, initial=start, unit=" MB", unit_scale=1e-6) as progress,
    ):
        file.truncate(start)
        size = start
        for number, block in enumerate(blocks):
            if number % BLOCKS_PER_MEASUREMENT == 0:
                # The limit falls while other downloads fill the same disk.
                most, too_large = _size_limit(known_size, partial)
            if (size := size + len(block)) > most:
                partial.unlink()
                raise too_large
            progress.update(file.write(block))
