"""Where Piper's voices are on the Hugging Face hub, and where a downloaded one is kept."""

import os
import re
from urllib.parse import quote

from spoofbench.corpora.corpus import Source

HUB = "https://huggingface.co"
REPOSITORY = "rhasspy/piper-voices"
HUB_VOICE = re.compile(r"(([a-z]{2,3})_[A-Z]{2})-(\w+)-(x_low|low|medium|high)")


def resource_of(voice: str, revision: str) -> str:
    return f"piper/{voice}.{revision}"


def hub_sources(voice: str, revision: str) -> list[Source]:
    """The small file comes first, so that a wrong name fails at once."""
    parts = HUB_VOICE.fullmatch(voice)
    assert parts
    folder = parts.expand(r"\2/\1/\3/\4")
    hub = os.environ.get("HF_ENDPOINT", HUB).rstrip("/")
    return [
        Source(file, (f"{hub}/{REPOSITORY}/resolve/{revision}/{quote(f'{folder}/{file}')}",), None)
        for file in (f"{voice}.onnx.json", f"{voice}.onnx")
    ]
