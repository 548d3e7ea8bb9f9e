"""The column names, file suffixes and id rules of corpus tables, keys and score files."""

import re
from collections.abc import Collection, Iterable
from os.path import commonprefix

# In each list, an earlier name is the more explicit.
ID_NAMES = (
    "id",
    "utt",
    "utt_id",
    "utterance",
    "utterance_id",
    "trial",
    "trial_id",
    "clip",
    "clip_id",
)
PATH_NAMES = (
    *("path", "filename", "file_name", "file", "filepath", "file_path", "audio", "audio_path"),
    *("audio_file", "audio_filepath", "wav", "wav_path", "name"),
)
CLIP_NAMES = (*ID_NAMES, *PATH_NAMES)
LABEL_NAMES = ("label", "cm_label", "key")
SCORE_NAMES = ("score", "scores", "cm_score", "llr", "logit", "probability")

VIDEO_SUFFIXES = ("mov", "mkv", "m4v", "3gp", "3g2")
AUDIO_SUFFIXES = (
    *("wav", "wave", "w64", "flac", "mp3", "m4a", "mp4", "aac", "ogg", "oga", "opus", "aif"),
    *("aiff", "aifc", "caf", "au", "sph", "webm", "mka", "wma", "amr", "wv", *VIDEO_SUFFIXES),
)
AUDIO_SUFFIX = re.compile(rf"(?i)\.({'|'.join(AUDIO_SUFFIXES)})$")


def column_name(cell: str) -> str:
    return cell.strip().lower()


def plain_name(name: str) -> str:
    """`File Name`, `file-name` and `file_name` are one name."""
    return column_name(name).replace(" ", "_").replace("-", "_")


def named(columns: Collection[str], names: Iterable[str]) -> list[str]:
    """The columns that have one of these names, in the order of the names."""
    return [column for name in names for column in columns if plain_name(column) == name]


def common_folder(paths: list[str]) -> str:
    """With its final slash, or empty."""
    start = commonprefix(paths)  # noqa: RUF071 - cut back to a slash below
    return start[: start.rfind("/") + 1]


def ids_of_paths(paths: list[str]) -> list[str]:
    """For paths without suffixes: their stems or, if those repeat, all below the common folder."""
    stems = [path.rpartition("/")[2] for path in paths]
    if len(set(stems)) == len(set(paths)):
        return stems
    start = len(common_folder(paths))
    return [path[start:] for path in paths]


def ids_of_cells(cells: Iterable[str]) -> list[str]:
    """For cells that may be paths, with or without an audio suffix."""
    return ids_of_paths([AUDIO_SUFFIX.sub("", cell.replace("\\", "/")) for cell in cells])
