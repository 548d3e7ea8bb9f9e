"""How a corpus's recordings become a benchmark's clips."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
    model_validator,
)

from spoofbench.base.errors import examples, suggest
from spoofbench.base.limits import MAX_CLIP_SECONDS
from spoofbench.base.schema import SPEECH_CLASSES
from spoofbench.base.settings import SPLITS, Settings, Split, Words


class PerClass(Settings):
    per_class: PositiveInt = Field(description="At most this many clips of each label.")


def _read_sample(given: Any) -> Any:
    form = PerClass if isinstance(given, dict | PerClass) else PositiveInt
    return TypeAdapter(form).validate_python(given)


def _read_limit(given: Any) -> Any:
    """Choose the form of `limit` first, so that a mistake gets one message, not one per form."""
    if not isinstance(given, dict):
        return _read_sample(given)
    known = [*SPLITS, "per_class"]
    if unknown := [str(key) for key in given if key not in known]:
        raise ValueError(f"unknown key '{unknown[0]}'. {suggest(unknown[0], known)}")
    if "per_class" not in given:
        return {split: _read_sample(sample) for split, sample in given.items()}
    if len(given) > 1:
        raise ValueError("give each split its own, as in '{train: 500, test: {per_class: 100}}'.")
    return PerClass.model_validate(given)


Limit = Annotated[
    PositiveInt | PerClass | dict[Split, PositiveInt | PerClass], BeforeValidator(_read_limit)
]


class SplitBy(Settings):
    column: str = Field(description="No two splits share one of its values.")
    train: PositiveFloat | None = Field(None, description="This split's share of the values.")
    dev: PositiveFloat | None = Field(None, description="This split's share of the values.")
    test: PositiveFloat | None = Field(None, description="This split's share of the values.")

    @property
    def shares(self) -> dict[Split, float]:
        return {split: share for split in SPLITS if (share := getattr(self, split))}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.shares:
            raise ValueError("give the shares too, as in '{column: text, train: 0.8, test: 0.2}'.")
        return self


class Clip(Settings):
    seconds: float = Field(ge=0.01, le=MAX_CLIP_SECONDS, description="The length of every clip.")
    crop: Literal["speech", "start", "error"] = Field(
        "speech",
        description="A longer recording: a seeded window on speech, its start, or an error.",
    )
    pad: Literal["repeat", "zeros", "zeros_random"] = Field(
        "repeat", description="A shorter one: repeated, followed by zeros, or placed among zeros."
    )
    version: Literal[1] = 1


class ClassMap(Settings):
    """Which spoofs are cloned, generated or hybrid speech. Bona fide clips are human."""

    column: str = Field("attack", description="The column whose values are listed.")
    cloned: Words = Field([], description="Values that mean cloned speech.")
    generated: Words = Field([], description="Values that mean generated speech.")
    hybrid: Words = Field([], description="Values that mean clips which are already hybrids.")

    @property
    def declared(self) -> list[str]:
        """The names of the classes that clips can have, in the order of their ids."""
        return [SPEECH_CLASSES[0], *(name for name in SPEECH_CLASSES[1:] if getattr(self, name))]

    @model_validator(mode="after")
    def _check_disjoint(self) -> Self:
        values = [*self.cloned, *self.generated, *self.hybrid]
        if repeated := sorted({value for value in values if values.count(value) > 1}):
            raise ValueError(f"{examples(repeated)} is in two classes. Keep it in one.")
        return self


class Pattern(Settings):
    pattern: str = Field(description="Classes in order, such as `human+generated`.")
    weight: PositiveFloat = Field(1.0, description="How often it is drawn, relative to the others.")
    proportions: list[PositiveFloat] | None = Field(
        None, description="Each segment's share of the clip. Default: drawn for each clip."
    )
    replace_seconds: tuple[PositiveFloat, PositiveFloat] | None = Field(
        None,
        description="HAD style, for `a+b+a`: one utterance of `a`, with a stretch of between "
        "these lengths replaced by `b`.",
    )

    @property
    def class_ids(self) -> list[int]:
        return [SPEECH_CLASSES.index(name) for name in self.pattern.split("+")]

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, block: object) -> object:
        return {"pattern": block} if isinstance(block, str) else block

    @model_validator(mode="after")
    def _check(self) -> Self:
        names = self.pattern.split("+")
        for name in names:
            if name not in SPEECH_CLASSES[:3]:
                raise ValueError(f"unknown class '{name}'. {suggest(name, SPEECH_CLASSES[:3])}")
        if len(set(names)) < 2:
            raise ValueError("a pattern joins different classes; same-class controls are implied.")
        if self.proportions and len(self.proportions) != len(names):
            raise ValueError(f"give {len(names)} proportions, one for each part of the pattern.")
        if self.replace_seconds and (len(names) != 3 or names[0] != names[2] or self.proportions):
            raise ValueError(
                "'replace_seconds' needs a pattern like human+generated+human, and no proportions."
            )
        return self


DEFAULT_PATTERNS = [
    f"{first}+{second}"
    for first in SPEECH_CLASSES[:3]
    for second in SPEECH_CLASSES[:3]
    if first != second
]


class Hybrids(Settings):
    patterns: list[Pattern] = Field(
        DEFAULT_PATTERNS,
        min_length=1,
        validate_default=True,
        description="Default: every ordered pair of human speech and the declared `classes`.",
    )
    per_clip: float = Field(
        1 / 3, gt=0, le=10, description="Hybrids for each source clip, on average."
    )
    controls: list[Literal["human", "cloned", "generated"]] = Field(
        ["human", "cloned", "generated"],
        min_length=1,
        description="Each source clip of these classes gives one same-class splice.",
    )
    splice_controls: bool = Field(
        True, description="`false` leaves controls uncut, as in HAD: a join then reveals the class."
    )
    control_speakers: Literal["same", "matched"] = Field(
        "matched",
        description="A control changes speaker wherever a hybrid in its place would. With `same` "
        "it keeps to one speaker, so that a change of voice reveals a hybrid.",
    )
    ends: Literal["quiet", "speech"] = Field(
        "speech",
        description="Where a spliced clip starts and ends. With `quiet`, its silences may reveal "
        "its class.",
    )
    whole_level: bool = Field(
        True, description="Give each finished clip no offset, and an RMS of `level_dbfs`."
    )
    seconds: tuple[PositiveFloat, PositiveFloat] = Field(
        (2.0, 3.0), description="Every spliced clip's length is drawn from this range."
    )
    fade_ms: float = Field(10.0, ge=0, le=100, description="The cross-fade at each join.")
    level_dbfs: float = Field(-28.0, ge=-50, le=-10, description="Each segment's active level.")
    version: Literal[1] = 1

    def for_classes(self, classes: ClassMap) -> Self:
        """A copy without the default patterns that need an undeclared class."""
        fitting = [p for p in self.patterns if set(p.pattern.split("+")) <= set(classes.declared)]
        if not (classes.cloned or classes.generated):
            raise ValueError("it needs 'cloned' or 'generated' speech. List some in 'classes'.")
        if "patterns" in self.model_fields_set and fitting != self.patterns:
            odd = [each.pattern for each in self.patterns if each not in fitting]
            raise ValueError(
                f"'classes' declares only {examples(classes.declared)} speech, so {examples(odd)} "
                "cannot be spliced. Declare the class, or remove the pattern."
            )
        return self.model_copy(update={"patterns": fitting})

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        shortest, longest = self.seconds
        if not shortest <= longest <= MAX_CLIP_SECONDS:
            raise ValueError(f"'seconds' is [shortest, longest], up to {MAX_CLIP_SECONDS}.")
        for pattern in self.patterns:
            if pattern.replace_seconds:
                least, most = pattern.replace_seconds
                if not least <= most <= 0.7 * shortest:
                    raise ValueError(
                        "'replace_seconds' is [shortest, longest], and at most 70 % of the "
                        f"shortest clip ({0.7 * shortest:g} s). Lower it or raise 'seconds'."
                    )
                part = min(least, 0.15 * shortest)
            else:
                shares = pattern.proportions or [1.0] + [2.0] * (len(pattern.class_ids) - 1)
                part = shortest * min(shares) / sum(shares)
            if part < 2 * self.fade_ms / 1000 + 0.04:
                raise ValueError(
                    f"a segment of '{pattern.pattern}' can be as short as {part:.3f} s, which the "
                    "fades would fill. Raise 'seconds' or lower 'fade_ms'."
                )
        return self
