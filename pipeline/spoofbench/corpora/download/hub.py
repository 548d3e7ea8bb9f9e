"""The Hugging Face hub: its address, which URLs get the token, and advice on getting access."""

import os
import re

from spoofbench.corpora.sources import HUB


def _endpoint() -> str:
    return os.environ.get("HF_ENDPOINT", "").strip().rstrip("/") or HUB


def _token() -> str:
    return os.environ.get("HF_TOKEN", "").strip()


def at_endpoint(url: str) -> str:
    """The address at HF_ENDPOINT. Only requests use it, so plans and locks do not depend on it."""
    return _endpoint() + url.removeprefix(HUB) if url.startswith(f"{HUB}/") else url


def is_on_hub(url: str) -> bool:
    return at_endpoint(url).startswith(f"{_endpoint()}/")


def credentials(url: str) -> dict[str, str]:
    """The token's header. `requests` drops it when the hub redirects to another host."""
    return {"Authorization": f"Bearer {_token()}"} if _token() and is_on_hub(url) else {}


def how_to_get_access(url: str) -> str:
    """Advice for an address that the hub refused, without a final full stop."""
    path = at_endpoint(url).removeprefix(_endpoint()).removeprefix("/api")
    # The URL of a model's page has no prefix, unlike that of a data set ("/datasets/").
    path = re.sub("^/models/", "/", path)
    page = HUB + re.split("/(?:resolve|revision|tree)/", path)[0]
    token = (
        "check that HF_TOKEN is a valid token of that account which may read gated repositories"
        if _token()
        else f"set HF_TOKEN to a read token from {HUB}/settings/tokens"
    )
    return (
        f"The repository is gated, private or misspelt. Log in at {page}, accept its terms or "
        f"ask for access there, and {token}"
    )
