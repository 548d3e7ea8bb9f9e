"""Exports that the workflow keeps up to date."""

from pydantic import Field

from spoofbench.settings import Settings, Splits, Words


class Export(Settings):
    format: str = Field(description="The layout to write.")
    benchmarks: Words | None = Field(None, description="Default: every benchmark.")
    splits: Splits = Field(["test"], description="Splits to write.")
    conditions: Words | None = Field(None, description="Default: every condition.")
