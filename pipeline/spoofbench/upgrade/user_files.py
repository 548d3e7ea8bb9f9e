"""Whether a user's audio is what releases 1 and 2 decoded. They recorded only size and time."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from spoofbench.base import seeds
from spoofbench.clips import fingerprints
from spoofbench.clips.fingerprints import Place, place_of
from spoofbench.jobs.job import Job
from spoofbench.jobs.stage import settings_of
from spoofbench.store import layout
from spoofbench.store.index import read_generated, read_index

# A file that changed status this long after it was written has been copied or restored.
COPIED_SECONDS = 60
# Those releases took the first track, closed up gaps, and kept the padding between joined MP3s.
READ_OTHERWISE = re.compile(r"(?i)\.(webm|mk[av]|mp[34]|m4[av]|mov|3g[p2]|wma)$")


def size_and_time(file: str) -> str:
    if not (path := Path(file)).exists():
        return "missing"
    return f"{path.stat().st_size} {path.stat().st_mtime_ns}"


def _of_places(places: Iterable[Place]) -> str:
    lines = (f"{n}\0{file}\0{size_and_time(file)}{cut and f' {cut}'}\0" for n, file, cut in places)
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def _of_spoofs(spoofs: Iterable[Mapping[str, Any]], references: Mapping[str, Any]) -> str:
    total = hashlib.sha256()
    for row in spoofs:
        heard = [row, references[row["_reference"]]] if row["_reference"] else [row]
        files, places = _of_places(map(place_of, heard)), [each.get("_row") for each in heard]
        total.update(
            seeds.canonical([files, places, row["speaker"], row.get("text") or ""]).encode()
        )
    return total.hexdigest()


def old_fingerprint(job: Job, then: Mapping[str, Any]) -> str | None:
    """What those releases would now compute for a job that reads a user's audio.

    None if the job must read the audio again to be sure: its list of clips has changed, a file
    is decoded differently today, or a file was touched after the job ran and so may have changed.
    """
    settings = settings_of(job)
    if job.stage == "generate":
        spoofs, references = read_generated(*settings.spoofs_place)
        now = fingerprints.generator_fingerprint(spoofs, references, fingerprints.note_content)
        return _of_spoofs(spoofs, references) if now == settings.fingerprint else None
    if job.stage == "bank":
        if then["corpus"]["divide"] == "auto" != settings.corpus.divide:
            # The folder has train/ and test/, which were not looked for.
            return None
        places = fingerprints.files_of(settings.corpus.list_clips([]).clips)
        old = seeds.digest([(name, file, size_and_time(file)) for name, file, _ in places])
    else:
        rows = read_index(settings.benchmark, settings.split, layout.shard_number(settings.shard))
        places = list(map(place_of, rows.to_pylist()))
        old = _of_places(places)
    if any(READ_OTHERWISE.search(file) for _, file, _ in places):
        return None
    is_listed = fingerprints.audio_fingerprint(places) == settings.fingerprint
    return old if is_listed and not _were_touched(places, Path(job.outputs[0])) else None


def _were_touched(places: Iterable[Place], output: Path) -> bool:
    """Whether a file changed after `output` was written. A copied folder gives False."""
    if not output.exists() or output.stat().st_ctime - output.stat().st_mtime > COPIED_SECONDS:
        return False
    files = (Path(file) for _, file, _ in places)
    return any(file.exists() and file.stat().st_ctime > output.stat().st_ctime for file in files)
