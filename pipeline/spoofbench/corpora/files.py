"""Finding the audio in a user's folder."""

from pathlib import Path

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.store.contents import walk

AUDIO_SUFFIXES = frozenset(
    [
        "wav",
        "wave",
        "w64",
        "flac",
        "mp3",
        "m4a",
        "mp4",
        "aac",
        "ogg",
        "oga",
        "opus",
        "aif",
        "aiff",
        "aifc",
        "caf",
        "au",
        "sph",
        "webm",
        "mka",
        "wma",
        "amr",
        "wv",
    ]
)


def find_audio(root: Path) -> tuple[list[str], list[str]]:
    """Sorted relative paths of the audio under `root`, and a note on what else was there."""
    if not root.is_dir():
        raise SpoofbenchError(
            f"{root} is not a folder. Check 'path'; a relative one starts from {Path.cwd()}."
        )
    audio: list[str] = []
    others: list[str] = []
    for name in sorted(walk(root)):
        (audio if name.rpartition(".")[2].lower() in AUDIO_SUFFIXES else others).append(name)
    if not audio:
        raise SpoofbenchError(
            f"{root} holds no audio file. Check 'path'. "
            f"Known suffixes: {examples(sorted(AUDIO_SUFFIXES), 30)}."
        )
    try:
        "".join(audio).encode()
    except UnicodeEncodeError:
        odd = [ascii(name) for name in audio if not name.isprintable()]
        raise SpoofbenchError(f"{root}: rename {examples(odd)}; not UTF-8.") from None
    shown = examples(ascii(name) if not name.isprintable() else name for name in others)
    return audio, [f"Ignored {len(others):,} files that are not audio: {shown}."] if others else []


def without_suffix(path: str) -> str:
    stem, _, suffix = path.rpartition(".")
    return stem if stem and "/" not in suffix else path
