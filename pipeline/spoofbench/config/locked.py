"""The settings in a lock entry, as this release would write them."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pydantic_core import to_jsonable_python

from spoofbench.base.registry import BANKS, SPEECH, Registry
from spoofbench.base.settings import Settings
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.clips import ClassMap, Clip, Hybrids
from spoofbench.config.conditions import locked_chain, parse_step


def _defaults(block: type[Settings]) -> dict[str, Any]:
    return {
        name: to_jsonable_python(field.get_default(call_default_factory=True))
        for name, field in block.model_fields.items()
        if not field.is_required()
    }


def _corpus(kinds: Registry) -> Callable[[Any], Any]:
    # Not validated: a lock leaves out the path, which some corpora require.
    return lambda locked: {**_defaults(kinds.load(locked["kind"])), **locked}


def _block(block: type[Settings]) -> Callable[[Any], Any]:
    return lambda locked: block.model_validate(locked).as_json()


_FILLERS = {
    "corpus": _corpus(SPEECH),
    "noise": _corpus(BANKS),
    "impulse_responses": _corpus(BANKS),
    "clip": _block(Clip),
    "classes": _block(ClassMap),
    "hybrids": _block(Hybrids),
    "prepare": lambda chain: locked_chain(map(parse_step, chain)),
    "chain": lambda chain: locked_chain(map(parse_step, chain)),
}


def with_defaults(settings: dict[str, Any]) -> dict[str, Any]:
    """An entry from before a key existed meant that key's default."""
    filled = {**_defaults(Benchmark), **settings}
    for key in _FILLERS.keys() & settings.keys():
        # What this release cannot read, such as a removed plugin's step, differs anyway.
        with suppress(ValueError, KeyError, TypeError):
            filled[key] = _FILLERS[key](settings[key])
    return filled
