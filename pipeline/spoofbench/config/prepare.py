"""`prepare`: steps that every recording passes, whatever its label, before anything else."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from spoofbench.base.errors import suggest
from spoofbench.base.limits import MAX_CLIP_SECONDS
from spoofbench.base.registry import STEPS
from spoofbench.base.settings import Settings
from spoofbench.config.conditions import AnyStep, parse_step
from spoofbench.degrade.command import Command
from spoofbench.degrade.step import Step

FAIR = "fair"
FAIR_SECONDS = 2.0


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
    version: Literal[1] = 1
    steps: list[AnyStep] = Field(
        [], description="In place of a recipe. `prepare: [...]` is short for this."
    )

    @model_validator(mode="before")
    @classmethod
    def _from_short_form(cls, block: Any) -> Any:
        if block == FAIR:
            return {"recipe": FAIR}
        if isinstance(block, str) and block not in STEPS:
            raise ValueError(f"unknown recipe or step '{block}'. {suggest(block, [FAIR, *STEPS])}")
        if isinstance(block, str) or (isinstance(block, dict) and any(k in STEPS for k in block)):
            block = [block]
        if isinstance(block, list) and FAIR in block:
            raise ValueError("'fair' is a whole recipe. Write 'prepare: fair', or list steps only.")
        return {"steps": block} if isinstance(block, list) else block

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.recipe and self.steps:
            raise ValueError("give a 'recipe' or 'steps', not both.")
        if (self.seconds or self.cutoff_hz) and not self.recipe:
            raise ValueError("'seconds' and 'cutoff_hz' belong to a recipe. Add 'recipe: fair'.")
        for step in self.steps:
            if step.needs or isinstance(step, Command):
                raise ValueError(
                    f"'{step.default_name()}' needs other recordings or a program, and 'prepare' "
                    "sees one recording alone. Make it a condition."
                )
        return self

    def chain(self, clip_seconds: float | None, spliced: bool) -> list[Step]:
        """Spliced clips get their length from `hybrids`, which needs whole recordings."""
        if not self.recipe:
            return self.steps
        seconds = self.seconds or min(clip_seconds or FAIR_SECONDS, FAIR_SECONDS)
        excerpt = [] if spliced else [{"excerpt": {"seconds": seconds}}]
        band_limit = {"band_limit": {"cutoff_hz": self.cutoff_hz}}
        # The filter follows the first gain, and so fills the gaps that a gain leaves between
        # sample values. Cutting and filtering change the mean and the level a little.
        fair_1 = ["remove_offset", *excerpt, "level", band_limit, "remove_offset", "level"]
        return list(map(parse_step, fair_1))
