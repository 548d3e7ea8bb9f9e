"""The one error that users see, and helpers for wording it."""

import errno
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path


class SpoofbenchError(Exception):
    """Bad input. The message names the file, the cause and the remedy; no traceback is shown."""


def notify(message: str) -> None:
    """Tell the user something that does not stop the run."""
    print(message, file=sys.stderr, flush=True)


@contextmanager
def naming_file(path: object) -> Iterator[None]:
    """Add `path` to an OSError that names no file, such as a write to a full disk."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or str(path)
        raise


def report_errors(action: Callable[[], int | None]) -> int:
    """Run a command's work and give its exit code, with a message in place of a traceback."""
    try:
        return action() or 0
    except SpoofbenchError as error:
        notify(f"Error: {error}")
    except BrokenPipeError:
        pass
    except OSError as error:
        notify(f"Error: {error.filename or 'a file'}: {error.strerror or error}. {_remedy(error)}")
    except KeyboardInterrupt:
        return 130
    return 1


def _remedy(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return "The disk or quota is full. Free some space and run again; finished files are kept."
    # `mkdir(exist_ok=True)` raises this for a link whose target is missing.
    if error.errno == errno.EEXIST and (path := Path(error.filename)).is_symlink():
        return f"It links to {path.readlink()}, which is no folder. Create it, or delete the link."
    return "Check the path and its permissions."


def examples(values: Iterable[object], most: int = 5) -> str:
    listed = [str(value) for value in values]
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence with the nearest known word, or with all of them when none is near."""
    choices = sorted(known)
    nearest = get_close_matches(word.lower(), choices, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Known: {examples(choices, 30)}."
