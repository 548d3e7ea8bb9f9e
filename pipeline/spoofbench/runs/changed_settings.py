"""The settings in which two blocks differ, in a form that shows no secret."""

import json
from collections.abc import Iterator
from typing import Any

from spoofbench.base.redaction import PRIVATE_BLOCKS, shown_setting

LONGEST_VALUE = 60


def changed_settings(before: Any, after: Any, path: str = "") -> Iterator[dict[str, Any]]:
    are_lists = isinstance(before, list) and isinstance(after, list)
    if are_lists and len(before) == len(after) and any(isinstance(each, dict) for each in before):
        before, after = dict(enumerate(before)), dict(enumerate(after))
    if isinstance(before, dict) and isinstance(after, dict):
        for key in {**before, **after}:
            yield from changed_settings(before.get(key), after.get(key), f"{path}.{key}")
    elif before != after:
        keys = path.split(".")
        key = next((each for each in keys if each in PRIVATE_BLOCKS), keys[-1])
        a, b = (shown_setting(key, value) for value in (before, after))
        yield {"setting": path.lstrip("."), "a": a, "b": b}


def shown_value(value: Any) -> str:
    text = "(none)" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= LONGEST_VALUE else f"{text[: LONGEST_VALUE - 3]}..."
