"""How scores become figures."""

from pydantic import Field

from spoofbench.settings import Settings


class Scoring(Settings):
    bootstrap: int = Field(1000, ge=0, description="Resamples for 95 % intervals; 0 gives none.")
