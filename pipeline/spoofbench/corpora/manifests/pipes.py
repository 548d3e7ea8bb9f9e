"""Parse the commands that Kaldi and Lhotse give in place of a file. They are never run."""

import re
import shlex
from itertools import groupby
from typing import NamedTuple

from spoofbench.base.errors import SpoofbenchError

_RATE = r"(?P<rate>\d+(\.\d+)?k?)"
# For each program, the options with which it only converts one file to PCM of 16 bits or more.
OPTIONS = {
    "cat": "",
    "wav-copy": "",
    "flac": "-[cdsf]+|--stdout|--decode|--(totally-)?silent|--force",
    "sox": r"(-t ?|--type[ =])(?!raw)[a-z]\w{2,}|(-b ?|--bits[ =])(16|24|32)|-[RDq]|-V\d?"
    r"|--no-dither|(-e ?|--encoding[ =])(signed(-integer)?|float(ing-point)?)"
    rf"|(-r ?|--rate[ =]|rate (-[hv] )?){_RATE}|remix (?P<from_1>[1-9])"
    r"|(?P<mono>-c ?1|--channels[ =]1|channels 1|remix -)",
    "sph2pipe": "-f (wav|rif)|-p|-c (?P<from_1>[12])",
    # PCM has no bit rate to choose, so FFmpeg ignores the `-ab 16` of ESPnet's recipes.
    "ffmpeg": rf"-i|-f wav|(?P<mono>-ac 1)|-ar {_RATE}|-(ab|b:a) \w+|-sample_fmt s16|-threads \d+"
    r"|(-map_channel 0\.0\.|-(af|filter:a) pan=(mono|1c)\|c0=c)(?P<from_0>\d+)"
    r"|-(acodec|c:a|codec:a) pcm_(s16|s24|s32|f32)le|-(v|loglevel) \w+|-map_metadata -1"
    r"|-(y|vn|nostdin|nostats|hide_banner|bitexact)",
}
STREAMS = r"-|pipe:[01]?|/dev/std(in|out)|(2>|<) ?/dev/null"
LONGEST_OPTION_WORDS = 3
# A lower rate removes part of the band. A corpus may intend that, so we cannot skip the step.
LOWEST_RATE = 16_000


class Audio(NamedTuple):
    file: str
    channel: int | None = None
    rate: int | None = None
    """The rate that Kaldi or Lhotse would resample the file to."""
    is_mono: bool = False
    """Whether a command would take one channel of the file, or mix its channels."""
    member: tuple[int, int] | None = None
    """The audio's offset and size in bytes, if `file` is an archive."""


def decoded_file(command: str, place: str) -> Audio:
    """The file that a shell pipeline decodes. Each program in it may only convert the format."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars="|")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        programs = (list(words) for is_bar, words in groupby(lexer, "|".__eq__) if not is_bar)
        first, *later = map(_conversion, programs)
    except ValueError:
        first, later = Audio(""), []
    rates = [each.rate for each in (first, *later) if each.rate is not None]
    if (
        not first.file
        or any(each.file for each in later)
        or min([*rates, LOWEST_RATE]) < LOWEST_RATE
    ):
        raise SpoofbenchError(
            f"{place}: the command {command.strip()[:200]!r} may do more than decode one file, and "
            "commands in a corpus are never run. Write its output to files, or name the audio file "
            "itself: any common format and rate is read."
        )
    mono = next((each for each in (first, *later) if each.is_mono), first)
    return Audio(first.file, mono.channel, min(rates, default=None), mono.is_mono)


def _conversion(words: list[str]) -> Audio:
    """One program's input ('' for stdin). Raises ValueError if it does more than convert."""
    program, words = words[0].rpartition("/")[2], words[1:]
    if program not in OPTIONS:
        raise ValueError(program)
    pattern = re.compile(f"{OPTIONS[program]}|{STREAMS}")
    files, given, has_input = list[str](), dict[str, str](), False
    while words:
        lengths = range(min(LONGEST_OPTION_WORDS, len(words)), 0, -1)
        match, length = next(
            ((found, n) for n in lengths if (found := pattern.fullmatch(" ".join(words[:n])))),
            (None, 1),
        )
        if match:
            given |= {name: value for name, value in match.groupdict().items() if value}
        else:
            files.append(words[0])
        has_input |= not match or words[0] == "-"
        # In sox, a rate given before the input overrides the file's own, which changes the speed.
        if "rate" in given and not has_input and program == "sox":
            raise ValueError(program)
        words = words[length:]
    if len(files) > 1:
        raise ValueError(program)
    channels = [int(given[f"from_{n}"]) - n for n in (0, 1) if f"from_{n}" in given]
    rate = round(float(given["rate"].replace("k", "e3"))) if "rate" in given else None
    return Audio(
        "".join(files), next(iter(channels), None), rate, bool(channels) or "mono" in given
    )
