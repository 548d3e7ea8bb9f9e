"""Hold a benchmark's manifests to its lock."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from spoofbench.base.errors import SpoofbenchError, notify
from spoofbench.base.schema import CLEAN
from spoofbench.config.locked import with_defaults
from spoofbench.stages.settings.splits import LockSettings
from spoofbench.store import layout, storage
from spoofbench.store.digests import recordings_digest
from spoofbench.store.lock import MADE_FROM, VOICES, Entry, compare, write_lock


def _described(settings: LockSettings) -> Iterator[Entry]:
    """Each manifest's own description, and digests of the recordings that it was made from."""

    @cache
    def recordings(path: Path, *columns: str) -> dict[str, object]:
        table = storage.read_table(path, ["id", *columns])
        return {"count": len(table), "digest": recordings_digest(table, *columns)}

    voices: dict[str, str] = {}
    for store in settings.spoken:
        voices |= storage.read_about(store)["voice_files"]
    for manifest in settings.manifests:
        about = storage.read_about(manifest)
        clean = layout.manifest(settings.benchmark, about["split"], CLEAN)
        banks = {
            name: recordings(layout.bank(settings.benchmark, name), "pcm_sha256", "category")
            for name in ("noise", "impulse_responses")
            if name in about["settings"]
        }
        made_from = {"speech": recordings(clean, "source_sha256"), **banks}
        yield {**about, MADE_FROM: made_from | ({VOICES: voices} if voices else {})}


def check_lock(settings: LockSettings, accept: bool = False) -> list[str]:
    """Tell the user how the manifests compare, and return the warnings."""
    benchmark = settings.benchmark
    result = compare(benchmark, _described(settings), settings.plugins, with_defaults, accept)
    for warning in result.warnings:
        notify(
            f"Warning: {benchmark}/{warning}. A step in it varies between CPUs; "
            "the lock stays as it is."
        )
    if result.conflicts:
        raise SpoofbenchError(
            "\n  ".join(
                [
                    f"The same settings no longer give what {layout.lock(benchmark)} records:",
                    *result.conflicts,
                    *result.library_changes,
                ]
            )
            + "\nIf you changed the corpus or the noise on purpose, run 'spoofbench lock --update'."
            "\nWith the other side's manifests, 'spoofbench lock --against FOLDER' names the clips."
        )
    for notice in result.notices:
        notify(f"{benchmark}: {notice}")
    if result.changed:
        write_lock(benchmark, result.content)
    return result.warnings


def run(settings: LockSettings) -> None:
    check_lock(settings)
    storage.write_json(layout.lock_checked(settings.benchmark), {})
