"""Keeping a run's folder out of git, except for the config and the locks."""

import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from spoofbench.base.errors import notify
from spoofbench.store import layout

NAME = ".gitignore"
SIGNATURE = "# Written by spoofbench, which never changes it again."
BUILT_FOLDERS = (layout.RESULTS, layout.RESOURCES, Path("logs"), Path(".snakemake"))
AUDIO_SUFFIXES = ("wav", "flac", "mp3", "ogg", "opus", "m4a", "aac", "aif", "aiff", "sph", "webm")
ONLY_CONFIG_AND_LOCKS = f"""\
# Git takes the config and the locks. To add a file of yours, end with a line such as !/score.py
/*
!/config/
/config/*
!/config/*.yaml
!/config/*.yml
!/{layout.MANIFESTS}/
/{layout.MANIFESTS}/*
!/{layout.MANIFESTS}/*.lock.json
"""


def write_gitignores() -> None:
    """Write them in the current directory. A `.gitignore` that exists is never changed."""
    top = Path(NAME)
    if not top.exists():
        _write_new(top, _no_data() if _is_users_project() else ONLY_CONFIG_AND_LOCKS)
        notify(f"Wrote {NAME}, which keeps audio and results out of git.")
    elif SIGNATURE.encode() not in top.read_bytes():
        for folder in BUILT_FOLDERS:
            _write_new(folder / NAME, "*\n")
        _write_new(layout.MANIFESTS / NAME, f"/*/\n/{NAME}\n")


def _is_users_project() -> bool:
    """Whether git tracks other files here. If so, the user's new files must not be ignored."""
    command = ["git", "ls-files", "--", ".", ":!config", f":!{layout.MANIFESTS}"]
    return bool(
        shutil.which("git") and subprocess.run(command, capture_output=True, check=False).stdout
    )


def _no_data() -> str:
    lines = [f"/{folder}" for folder in BUILT_FOLDERS] + [f"/{layout.MANIFESTS}/*/"]
    lines += [f"*.{cased}" for suffix in AUDIO_SUFFIXES for cased in (suffix, suffix.upper())]
    return "\n".join(lines) + "\n"


def _write_new(path: Path, rules: str) -> None:
    with suppress(FileExistsError):
        path.parent.mkdir(exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(f"{SIGNATURE}\n{rules}")
