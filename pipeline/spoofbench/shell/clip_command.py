"""Run a user's command over a list of clips, and collect one audio file per row."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spoofbench.audio.decode import decode
from spoofbench.audio.pcm import Pcm, as_wav
from spoofbench.audio.recording import Recording, UnreadableAudio
from spoofbench.base.errors import examples
from spoofbench.base.limits import MAX_CLIP_SECONDS, MAX_FILE_BYTES
from spoofbench.shell import placeholders
from spoofbench.shell.caller import Caller
from spoofbench.shell.command import CommandRunner
from spoofbench.shell.scratch import handed_id, scratch_folder, write_clip_list

PLACEHOLDERS = ("manifest", "out", "threads")
# A command may leave these beside a clip's audio.
NOT_AUDIO = (".txt", ".json", ".csv", ".log", ".npy", ".pt")
# A clip at the limit may come back padded.
LONGEST_SECONDS = MAX_CLIP_SECONDS + 1


class Row(NamedTuple):
    clip_id: str
    samples: Pcm
    sample_rate: int
    columns: Mapping[str, object]
    """What the manifest holds after `id` and `path`. Every row has the same keys."""


def check_command(key: str, command: str) -> None:
    """Raise ValueError unless the command, which the config gives as `key`, can do the job."""
    placeholders.check(key, command, PLACEHOLDERS)
    for name, role in (("manifest", "list of clips"), ("out", "folder for its audio")):
        if name not in placeholders.named_in(command):
            raise ValueError(f"'{key}' has no {{{name}}}. Add it where the {role} is named.")


def run_over_clips(
    caller: Caller,
    command: str,
    rows: Iterable[Row],
    job: str,
    log: Path,
    threads: int,
    *,
    values: Mapping[str, object] | None = None,
    leave_out: Callable[[str, str], None] | None = None,
) -> Iterator[tuple[Row, Recording]]:
    """Run the command once, and yield each row in order with its output. With no rows, do nothing.

    The clips wait on disk, so memory does not grow with their number. `job` is for messages.
    `values` fill further placeholders. If `leave_out` is given, missing or unreadable audio is no
    failure: `leave_out` is called with the clip's id and the cause.
    """
    with scratch_folder() as scratch:
        manifest, out = scratch / "manifest.csv", scratch / "out"
        for name in ("clips", "kept", "out"):
            (scratch / name).mkdir()
        handed = [_hand_over(row, scratch) for row in rows]
        if not handed:
            return
        write_clip_list(manifest, {handed_id(row.clip_id): row.columns for row in handed})
        runner = CommandRunner(caller, job, scratch, log, threads)
        runner.run(command, {**(values or {}), "manifest": manifest, "out": out})
        paths = _outputs(runner, out, [row.clip_id for row in handed], leave_out is not None)
        for row, path in zip(handed, paths, strict=True):
            try:
                if not path:
                    raise UnreadableAudio("it wrote no audio")
                if path.stat().st_size > MAX_FILE_BYTES:
                    raise UnreadableAudio(f"it is over the limit of {MAX_FILE_BYTES:,} bytes")
                recording = decode(path.read_bytes(), LONGEST_SECONDS)
            except UnreadableAudio as cause:
                if leave_out:
                    leave_out(row.clip_id, str(cause))
                    continue
                file = path and path.name
                raise runner.failure(f"{file}, for clip '{row.clip_id}': {cause}.") from None
            samples = np.fromfile(scratch / "kept" / handed_id(row.clip_id), np.int16)
            yield row._replace(samples=samples), recording


def _hand_over(row: Row, scratch: Path) -> Row:
    """Put the samples on disk twice, since a command may overwrite the file that it is given."""
    name = handed_id(row.clip_id)
    (path := scratch / "clips" / f"{name}.wav").write_bytes(as_wav(row.samples, row.sample_rate))
    (scratch / "kept" / name).write_bytes(row.samples.tobytes())
    return row._replace(samples=np.zeros(0, np.int16), columns={"path": path, **row.columns})


def _outputs(
    runner: CommandRunner, out: Path, clip_ids: list[str], gaps_allowed: bool
) -> list[Path | None]:
    written: dict[str, list[Path]] = {}
    for path in sorted(out.glob("*")):
        if path.is_file() and path.suffix.lower() not in NOT_AUDIO:
            written.setdefault(path.stem, []).append(path)
    found = [written.pop(handed_id(clip_id), []) for clip_id in clip_ids]
    missing = [clip_id for clip_id, paths in zip(clip_ids, found, strict=True) if not paths]
    # With no file at all, the command is at fault and not the clips.
    if missing and not (gaps_allowed and any(found)):
        others = examples((paths[0].name for paths in written.values()), 3)
        raise runner.failure(
            f"it wrote no audio for {len(missing):,} of {len(clip_ids):,} clips "
            f"({examples(missing, 3)}). Write each row's into {{out}}, named by its 'id', as in "
            f"{handed_id(missing[0])}.wav." + (f" It wrote {others}." if others else "")
        )
    if several := next((paths for paths in found if len(paths) > 1), None):
        names = examples(path.name for path in several)
        raise runner.failure(f"it wrote {names} for one clip. Leave one file per row in {{out}}.")
    return [paths[0] if paths else None for paths in found]
