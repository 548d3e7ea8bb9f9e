"""Checking a benchmark's sources against its lock, as soon as they are listed or decoded."""

from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

import pyarrow as pa

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import CLEAN
from spoofbench.store import layout, made_from, storage
from spoofbench.store.lock import Entry, changed_settings, lost_splits, read_lock
from spoofbench.store.lock_parts import suspects
from spoofbench.store.made_from import LISTED, LISTED_COLUMNS, MADE_FROM, ORIGINALS, PARTS, PROMPTS

EntrySettings = dict[str, dict[str, Any]]
"""By `<split>/<condition>`, the settings of the entries that a run builds."""
ACCEPTS = "accepts_changes"
LOSSY_FILES = (
    "Some files are lossy, so another kind of CPU may be the cause. To get the same samples "
    "everywhere, convert them to FLAC once, and share those files and their lock."
)


def accept_in_next_run(benchmark: str) -> None:
    """Let the next run accept changes. The lock's job reruns, as this overwrites its output."""
    storage.write_json(layout.lock_checked(benchmark), {ACCEPTS: True})


def accepts_changes(benchmark: str) -> bool:
    path = layout.lock_checked(benchmark)
    return path.exists() and ACCEPTS.encode() in path.read_bytes()


def stop_on_conflicts(benchmark: str, lines: list[str]) -> NoReturn:
    heading = f"The same settings no longer give what {layout.lock(benchmark)} records:"
    raise SpoofbenchError(
        "\n  ".join([heading, *dict.fromkeys(lines)])
        + "\nIf you changed the corpus or the noise on purpose, run 'spoofbench lock --update'."
    )


class LockedSources:
    """Checks sources against the entries with the planned settings. Others are to be replaced."""

    def __init__(self, benchmark: str, planned: EntrySettings) -> None:
        self.benchmark, self.planned, self.lock = benchmark, planned, read_lock(benchmark)
        self.entries: dict[tuple[str, str], Entry] = {
            (split, condition): entry
            for split, entries in self.lock["splits"].items()
            for condition, entry in entries.items()
            if (settings := planned.get(f"{split}/{condition}"))
            and not changed_settings(entry["settings"], settings)
        }

    def stop_on(self, differences: Iterator[str], has_lossy_files: bool = False) -> None:
        if not accepts_changes(self.benchmark) and (lines := list(differences)):
            stop_on_conflicts(self.benchmark, [*lines, LOSSY_FILES] if has_lossy_files else lines)

    def _clean_entries(self, source: str) -> Iterator[tuple[str, Entry]]:
        for (split, condition), entry in self.entries.items():
            if condition == CLEAN and source in entry.get(MADE_FROM, {}):
                yield split, entry

    def other_clips(self, index: pa.Table) -> Iterator[str]:
        yield from lost_splits(self.lock, self.planned).values()
        for split, entry in self._clean_entries(LISTED):
            clips = made_from.listed_clips(index, split, entry["excluded"])
            then = entry[MADE_FROM][LISTED]
            cause = "the clip ids or labels differ from the lock's"
            if len(clips) != then["count"]:
                cause = f"{len(clips):,} clips, where the lock has {then['count']:,}"
            if made_from.counted(clips) != then:
                yield f"{split}: {cause}.{self._narrowed(clips, then)}"

    def other_speech(self) -> Iterator[str]:
        for split, entry in self._clean_entries(ORIGINALS):
            recordings = made_from.originals(self.benchmark, split)
            for line in self._other("speech", recordings, entry[MADE_FROM][ORIGINALS]):
                yield f"{split}: {line}"

    def other_bank(self, name: str, bank: pa.Table) -> Iterator[str]:
        users = (entry.get(MADE_FROM, {}) for entry in self.entries.values())
        if then := next((each[name] for each in users if name in each), None):
            yield from self._other(name, bank.select(made_from.BANK_COLUMNS), then)

    def other_stored_sources(self) -> Iterator[str]:
        yield from self.other_clips(
            storage.read_table(layout.index(self.benchmark), LISTED_COLUMNS)
        )
        yield from self.other_speech()
        for split, entry in self._clean_entries(PROMPTS):
            prompts = made_from.prompts(self.benchmark, split)
            for line in self._other(PROMPTS, prompts, entry[MADE_FROM][PROMPTS]):
                yield f"{split}: {line}"
        for name in made_from.BANKS:
            if any(entry["settings"].get(name) for entry in self.entries.values()):
                yield from self.other_bank(
                    name, storage.read_table(layout.bank(self.benchmark, name))
                )

    def _other(self, name: str, recordings: pa.Table, then: Mapping[str, Any]) -> Iterator[str]:
        if (now := made_from.counted(recordings)) != then:
            yield f"{made_from.are_others(name, then, now)}.{self._narrowed(recordings, then)}"

    def _narrowed(self, table: pa.Table, then: Mapping[str, Any]) -> str:
        parts = self.lock.get(PARTS, {}).get(then["digest"])
        ids = suspects(table, parts) if parts else []
        return f" What is new or changed is among: {examples(ids, 20)}." if ids else ""
