"""Ids and other text, as file names and as fields of lines that are split on spaces."""

import hashlib
import re
import string
from urllib.parse import quote

from spoofbench.base.schema import UNKNOWN

# File systems take 255 bytes, and the name still gets a suffix.
LONGEST_NAME = 200
HASH_DIGITS = 32
# A leading '-' would be read as an option, and either sign as a formula.
_UNSAFE = re.compile(r"^[-+]|[^A-Za-z0-9_+-]")
_FIELD_PUNCTUATION = string.punctuation.replace("%", "")


def export_id(clip_id: str) -> str:
    """The id, with everything but letters, digits and _ + - percent-encoded.

    Different ids give different names. One that is too long ends in '~' and a hash.
    """
    name = _UNSAFE.sub(lambda match: "".join(f"%{byte:02X}" for byte in match[0].encode()), clip_id)
    if len(name) <= LONGEST_NAME:
        return name
    digest = hashlib.sha256(clip_id.encode()).hexdigest()[:HASH_DIGITS]
    return f"{name[: LONGEST_NAME - HASH_DIGITS - 1]}~{digest}"


def field(text: str | None) -> str:
    """A value as one ASCII word."""
    return quote(text or UNKNOWN, safe=_FIELD_PUNCTUATION)
