"""The commands that Kaldi and Lhotse give in place of a file. They are read, and never run."""

import re
import shlex
from typing import NamedTuple

from spoofbench.base.errors import SpoofbenchError

# For each program, the options with which it only gives one file as 16-bit mono PCM.
OPTIONS = {
    "cat": "-",
    "flac": "-[cds]+|--stdout|--decode|--silent",
    "sox": r"-t \w+|-b 16|-c 1|-e signed(-integer)?|-r (?P<rate>\d+k?)|remix (?P<from_1>[1-9])|-",
    "sph2pipe": "-f (wav|rif)|-p|-c (?P<from_1>[12])",
    "ffmpeg": r"-i|-f wav|-ac 1|-ar (?P<rate>\d+k?)|-map_channel 0\.0\.(?P<from_0>\d+)|-threads \d+"
    r"|-(acodec|c:a) pcm_s16le|-(v|loglevel) \w+|-nostdin|-hide_banner|pipe:1?|-",
}
# Resampling to less would remove a part of the band, which a corpus may well intend.
LOWEST_RATE = 16_000


class Audio(NamedTuple):
    file: str
    channel: int | None = None
    rate: int | None = None
    """What a command would resample the file to."""


def decoded_file(command: str, place: str) -> Audio:
    """The file that the command decodes, if that is all it does."""
    try:
        program, *words = shlex.split(command)
    except ValueError:
        program, words = "", []
    options = OPTIONS.get(program.rpartition("/")[2])
    files, given = list[str](), dict[str, str]()
    while options and words:
        if match := re.fullmatch(options, " ".join(words[:2])) or re.fullmatch(options, words[0]):
            given |= {name: value for name, value in match.groupdict().items() if value}
            del words[: len(match[0].split())]
        else:
            files.append(words.pop(0))
    rate = int(given["rate"].replace("k", "000")) if "rate" in given else None
    if len(files) != 1 or (rate is not None and rate < LOWEST_RATE):
        raise SpoofbenchError(
            f"{place}: the command {command.strip()[:200]!r} may do more than decode one file, and "
            "commands in a corpus are never run. Write its output to files, or name the audio file "
            "itself: any common format and rate is read."
        )
    channels = [int(given[f"from_{n}"]) - n for n in (0, 1) if f"from_{n}" in given]
    return Audio(files[0], next(iter(channels), None), rate)
