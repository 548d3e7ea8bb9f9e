"""The column names, file suffixes and id rules of corpus tables, keys and score files."""

import re
import unicodedata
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
# These may also hold a digit or a topic, so only their content or the user can decide.
LABEL_LIKE_NAMES = (
    *("labels", "ground_truth", "groundtruth", "truth", "gt", "true_label", "target", "class", "y"),
    *("is_fake", "is_spoof", "is_deepfake", "is_real", "is_bonafide", "is_genuine"),
    *("fake", "spoof", "deepfake", "real", "bonafide", "genuine"),
)
PREDICTION_NAMES = ("prediction", "predicted", "pred", "class", "label")
# A column with one of these in its name may hold a detector's answers, and not the truth.
PREDICTED = re.compile(r"pred|guess|verdict|decision|output|answer|response|model")
SCORE_NAMES = ("score", "scores", "cm_score", "llr", "logit", "probability")
SPLIT_NAMES = ("split", "subset", "partition", "set", "data_split", "dataset_split", "split_name")
ROLE_NAMES = {
    "label": LABEL_NAMES,
    "split": SPLIT_NAMES,
    "speaker": (
        *("speaker", "speaker_id", "speaker_name", "speakerid", "spk", "spk_id", "spkid"),
        *("talker", "talker_id", "client_id"),
    ),
    "attack": (
        *("attack", "attack_id", "attack_name", "attack_type", "system_id", "system"),
        *("generator", "vocoder"),
    ),
    "language": ("language", "lang"),
}
_TIME = re.compile(
    r"(?:(?:seg|segment|time|t)_?)?"
    r"(?:(?P<start>start|begin|onset|offset)|(?P<end>end|stop)|(?P<duration>duration|dur))"
    r"(?:_?(?:time|s|secs?|seconds)|_?(?P<other_unit>ms|samples?|frames?))?"
)

VIDEO_SUFFIXES = ("mp4", "webm", "mov", "mkv", "m4v", "3gp", "3g2")
AUDIO_SUFFIXES = (
    *("wav", "wave", "w64", "flac", "mp3", "m4a", "aac", "ogg", "oga", "opus", "aif"),
    *("aiff", "aifc", "caf", "au", "sph", "mka", "wma", "amr", "wv", *VIDEO_SUFFIXES),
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


def likely_columns(columns: Collection[str], role: str) -> list[str]:
    """The column that is called `role`, or else all that have another of its names."""
    if role in columns:
        return [role]
    found = named(columns, ROLE_NAMES[role])
    # `speaker_id` wins over `speaker_name`, since both say the same.
    if named(found, [f"{role}_id"]):
        return [column for column in found if plain_name(column) != f"{role}_name"]
    return found


def time_columns(columns: Iterable[str]) -> tuple[list[str], list[str], list[str]]:
    """The columns that are named like a stretch's start, its end and its duration."""
    found = {name: match for name in columns if (match := _TIME.fullmatch(plain_name(name)))}
    starts, ends, durations = (
        [name for name in found if found[name][part]] for part in ("start", "end", "duration")
    )
    # An offset is a start, except beside an onset.
    if any("onset" in name for name in starts):
        ends += [name for name in starts if "offset" in name]
    return [name for name in starts if name not in ends], ends, durations


def is_in_seconds(time_column: str) -> bool:
    match = _TIME.fullmatch(plain_name(time_column))
    return not (match and match["other_unit"])


def unicode_forms(name: str) -> list[str]:
    """The name, then its composed and decomposed forms. macOS lists é as an e and an accent."""
    if name.isascii():
        return [name]
    return list(dict.fromkeys([name, *(unicodedata.normalize(f, name) for f in ("NFC", "NFD"))]))


def common_folder(paths: list[str]) -> str:
    """The folder that all paths start with, including its final slash. It may be empty."""
    start = commonprefix(paths)  # noqa: RUF071 - cut back to a slash below
    return start[: start.rfind("/") + 1]


def ids_of_paths(paths: list[str]) -> list[str]:
    """Ids for paths without suffixes: stems or, if those repeat, paths below the common folder."""
    stems = [path.rpartition("/")[2] for path in paths]
    if len(set(stems)) == len(set(paths)):
        return stems
    start = len(common_folder(paths))
    return [path[start:] for path in paths]


def ids_of_cells(cells: Iterable[str]) -> list[str]:
    """Ids for cells that may be paths, with or without an audio suffix."""
    return ids_of_paths([AUDIO_SUFFIX.sub("", cell.replace("\\", "/")) for cell in cells])
