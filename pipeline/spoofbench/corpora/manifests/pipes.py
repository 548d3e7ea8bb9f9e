"""The commands that Kaldi and Lhotse give in place of a file. They are read, and never run."""

import shlex

from spoofbench.base.errors import SpoofbenchError

# Programs, and the words with which they only decode one file.
ONLY_DECODING = {
    "cat": set[str](),
    "flac": {"-c", "-d", "-s", "-cd", "-dc", "-cds", "-dcs", "--stdout", "--decode", "--silent"},
    "sox": {"-t", "wav", "flac", "mp3", "-"},
    "sph2pipe": {"-f", "wav", "rif", "-p"},
    "ffmpeg": {"-i", "-f", "wav", "-", "pipe:1", "-nostdin", "-v", "-loglevel", "quiet", "error"},
}


def decoded_file(command: str, place: str) -> str:
    """The file that the command decodes, if that is all it does."""
    try:
        program, *words = shlex.split(command)
    except ValueError:
        program, words = "", []
    harmless = ONLY_DECODING.get(program.rpartition("/")[2])
    rest = [word for word in words if word not in (harmless or ())]
    if harmless is None or len(rest) != 1:
        raise SpoofbenchError(
            f"{place}: the command {command.strip()[:200]!r} may do more than decode one file, and "
            "commands in a corpus are never run. Write its output to files, or name the audio file "
            "itself: any common format and rate is read."
        )
    return rest[0]
