"""Finding the audio in a user's folder, and naming clips after their files."""

from collections.abc import Sequence
from pathlib import Path

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.store.contents import walk
from spoofbench.store.table_names import AUDIO_SUFFIXES, VIDEO_SUFFIXES, ids_of_paths

Times = tuple[float, float]


def find_audio(root: Path) -> tuple[list[str], list[str]]:
    """Sorted relative paths of the audio under `root`, and a note on what else was there."""
    if not root.is_dir():
        raise SpoofbenchError(
            f"{root} is not a folder. Check 'path'; a relative one starts from {Path.cwd()}."
        )
    audio: list[str] = []
    others: list[str] = []
    suffixes = {name: name.rpartition(".")[2].lower() for name in sorted(walk(root))}
    sound_only = set(AUDIO_SUFFIXES) - set(VIDEO_SUFFIXES)
    extracted = {without_suffix(name) for name, suffix in suffixes.items() if suffix in sound_only}
    for name, suffix in suffixes.items():
        # A video with the same name as an audio file is that file's source, not another clip.
        is_video = suffix in VIDEO_SUFFIXES and without_suffix(name) not in extracted
        (audio if suffix in sound_only or is_video else others).append(name)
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


def default_ids(
    files: list[str], stretches: Sequence[Times | None], typed: list[str], source: object
) -> list[str]:
    """Each clip's file name, and any start and end. `typed` are the paths as `source` has them."""
    names = ids_of_paths(list(map(without_suffix, files)))
    if any(path.startswith(("/", "~/")) for path in typed):
        for name, path in zip(names, typed, strict=True):
            if name.count("/") > path.count("/") + path.count("\\"):
                raise SpoofbenchError(
                    f"{source} mixes absolute and relative paths, and file names repeat. So {path} "
                    f"would get the id '{name}', and samples that depend on this machine's "
                    "folders. Give every clip an 'id', or make all paths relative."
                )
    return [
        "{}_{:.10g}-{:.10g}".format(name, *stretch) if stretch else name
        for name, stretch in zip(names, stretches, strict=True)
    ]


def without_suffix(path: str) -> str:
    stem, _, suffix = path.rpartition(".")
    return stem if stem and "/" not in suffix else path
