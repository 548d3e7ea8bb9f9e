"""Validation errors in a config's own terms."""

from pydantic import ValidationError


def explain(error: ValidationError) -> list[str]:
    """One line per problem, such as `benchmarks[0].clip.seconds: ...`."""
    lines = []
    for problem in error.errors(include_url=False):
        place = "".join(
            f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"]
        ).lstrip(".")
        if problem["type"] == "missing":
            cause = "this key is required. Add it."
        elif problem["type"] == "value_error":
            cause = problem["msg"].removeprefix("Value error, ")
        elif problem["type"] == "string_type" and isinstance(problem["input"], bool):
            cause = "text is expected. Put quotes round true and false to make them text."
        else:
            cause = f"{problem['msg']}, not {repr(problem['input'])[:80]}."
        lines.append(f"{place}: {cause}" if place else cause)
    return lines
