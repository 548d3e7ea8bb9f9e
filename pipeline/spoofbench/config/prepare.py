"""`prepare`: steps that every recording passes, whatever its label, before anything else."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from spoofbench.base.errors import examples, suggest
from spoofbench.base.limits import MAX_CLIP_SECONDS
from spoofbench.base.registry import STEPS
from spoofbench.base.settings import Settings
from spoofbench.config.conditions import AnyStep, parse_step
from spoofbench.degrade.band_limit import DEFAULT_SHARE, BandLimit
from spoofbench.degrade.command import Command
from spoofbench.degrade.step import Step

FAIR, NONE = "fair", "none"
FAIR_SECONDS, FAIR_SNR_DB, WORKING_DBFS = 2.0, 60.0, -20


class Prepare(Settings):
    recipe: Literal["fair"] | None = Field(None, description="`prepare: fair` is short for this.")
    seconds: float | None = Field(
        None,
        ge=0.1,
        le=MAX_CLIP_SECONDS,
        description="The length of the recipe's excerpts. Default: 2, or a shorter `clip`'s.",
    )
    cutoff_hz: float | None = Field(
        None, ge=1000, description="The recipe's band limit. Default: 7/16 of the sample rate."
    )
    snr_db: float | None = Field(
        None, ge=0, le=70, description="The SNR of the recipe's white noise. Default: 60."
    )
    # The plans that release 2 stored name version 1, and their results must stay readable.
    version: Literal[1, 2] = 2
    steps: list[AnyStep] = Field(
        [], description="In place of a recipe. `prepare: [...]` is short for this."
    )

    @model_validator(mode="before")
    @classmethod
    def _from_short_form(cls, block: Any) -> Any:
        if block == FAIR:
            return {"recipe": FAIR}
        if isinstance(block, str) and block.lower() == NONE:
            return {}
        if isinstance(block, str) and block not in STEPS:
            hint = suggest(block, [FAIR, NONE, *STEPS])
            raise ValueError(f"unknown recipe or step '{block}'. {hint}")
        if isinstance(block, str) or (isinstance(block, dict) and any(k in STEPS for k in block)):
            block = [block]
        if isinstance(block, list) and FAIR in block:
            raise ValueError("'fair' is a whole recipe. Write 'prepare: fair', or list steps only.")
        return {"steps": block} if isinstance(block, list) else block

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.recipe and self.steps:
            raise ValueError("give a 'recipe' or 'steps', not both.")
        if (self.seconds or self.cutoff_hz or self.snr_db is not None) and not self.recipe:
            raise ValueError(
                "'seconds', 'cutoff_hz' and 'snr_db' belong to a recipe. Add 'recipe: fair'."
            )
        for step in self.steps:
            if step.needs or isinstance(step, Command):
                raise ValueError(
                    f"'{step.default_name()}' needs other recordings or a program, and 'prepare' "
                    "sees one recording alone. Make it a condition."
                )
        return self

    def chain(self, clip_seconds: float | None, spliced: bool) -> list[Step]:
        """The steps. Spliced clips get no excerpt, since `hybrids` needs whole recordings."""
        if not self.recipe:
            return self.steps
        seconds = self.seconds or min(max(clip_seconds or FAIR_SECONDS, 0.1), FAIR_SECONDS)
        excerpt = [] if spliced else [{"excerpt": {"seconds": seconds}}]
        band_limit = {"band_limit": {"cutoff_hz": self.cutoff_hz}}
        # The band limit follows a gain, and so fills the gaps that a gain leaves between sample
        # values. Cutting and filtering change the mean and the level a little.
        ending = [band_limit, "remove_offset", "level"]
        if self.version == 1:
            return list(map(parse_step, ["remove_offset", *excerpt, "level", *ending]))
        # Use a different level first: a gain near 1 would leave rounding error in the low band.
        start = ["remove_offset", {"level": {"dbfs": WORKING_DBFS}}, "remove_rumble"]
        sign = {"flip_sign": {"share": 0.5}}
        # The noise covers digital silence, and whatever rounding has left.
        snr_db = FAIR_SNR_DB if self.snr_db is None else self.snr_db
        noise = {"noise": {"source": "white", "snr_db": snr_db}}
        return list(map(parse_step, [*start, sign, *excerpt, *ending, noise]))


class SourceRates(Settings):
    """The facts that decide the default `prepare` of a benchmark that the user builds.

    Resampling leaves an upper edge in the spectrum. If only one class has it, it reveals the label.
    That is so if the classes' files differ in rate, or if a vocoder fills the emptied band again.
    """

    found: list[int]
    target: int
    has_generators: bool
    has_vocoders: bool = False

    @property
    def described(self) -> str:
        vocoded = "vocoders and " if self.has_vocoders else ""
        return f"{vocoded}source audio at {examples(self.found, 10)} Hz"

    def default_prepare(self) -> Prepare:
        lowest = min(self.found, default=self.target)
        cutoff = max(DEFAULT_SHARE * lowest, 1000) if lowest < self.target else None
        if self.has_generators:
            return Prepare(recipe="fair", cutoff_hz=cutoff)
        has_edge = len(self.found) > 1 or (self.has_vocoders and lowest != self.target)
        return Prepare(steps=[BandLimit(cutoff_hz=cutoff)] if has_edge else [])

    def as_written(self) -> str:
        """`default_prepare` as a line of a config."""
        chosen = self.default_prepare()
        if chosen.cutoff_hz:
            return f"prepare: {{recipe: fair, cutoff_hz: {chosen.cutoff_hz:g}}}"
        if chosen.recipe:
            return f"prepare: {FAIR}"
        if chosen.steps and isinstance(limit := chosen.steps[0], BandLimit):
            return f"prepare: [{{band_limit: {{cutoff_hz: {limit.cutoff_at(self.target):g}}}}}]"
        return f"prepare: {NONE}"
