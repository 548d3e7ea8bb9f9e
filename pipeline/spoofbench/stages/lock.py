"""Hold a benchmark's manifests to its lock."""

from pathlib import Path

from spoofbench.base.errors import SpoofbenchError, notify
from spoofbench.config.locked import with_defaults
from spoofbench.store import layout, storage
from spoofbench.store.lock import compare, write_lock


def check_lock(
    benchmark: str, manifests: list[Path], plugins: dict[str, str], accept: bool = False
) -> list[str]:
    """Tell the user how the manifests compare, and return the warnings."""
    result = compare(benchmark, manifests, plugins, with_defaults, accept)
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
        )
    for notice in result.notices:
        notify(f"{benchmark}: {notice}")
    if result.changed:
        write_lock(benchmark, result.content)
    return result.warnings


def run(benchmark: str, manifests: list[Path], plugins: dict[str, str]) -> None:
    warnings = check_lock(benchmark, manifests, plugins)
    storage.write_json(layout.lock_checked(benchmark), {"warnings": warnings})
