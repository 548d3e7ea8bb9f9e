"""Where Piper's voices are on the Hugging Face hub, and where a downloaded one is kept."""

import re
from urllib.parse import quote

from spoofbench.corpora.corpus import Source
from spoofbench.corpora.sources import HUB

# The approximate file sizes of a voice of medium quality.
MODEL_BYTES, SETTINGS_BYTES = 63_500_000, 5000
REPOSITORY = "rhasspy/piper-voices"
HUB_VOICE = re.compile(r"(([a-z]{2,3})_[A-Z]{2})-(\w+)-(x_low|low|medium|high)")


def resource_of(voice: str, revision: str) -> str:
    return f"piper/{voice}.{revision}"


def hub_sources(voice: str, revision: str) -> list[Source]:
    """The small file comes first, so that a wrong name fails at once."""
    parts = HUB_VOICE.fullmatch(voice)
    assert parts
    folder = parts.expand(r"\2/\1/\3/\4")
    url = f"{HUB}/{REPOSITORY}/resolve/{revision}/{quote(f'{folder}/{voice}')}"
    model_bytes = MODEL_BYTES if parts[4] == "medium" else 0
    return [
        Source(f"{voice}.onnx.json", (f"{url}.onnx.json",), None, SETTINGS_BYTES),
        Source(f"{voice}.onnx", (f"{url}.onnx",), None, model_bytes),
    ]
