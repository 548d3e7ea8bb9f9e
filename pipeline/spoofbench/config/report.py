"""What the report shows."""

from pydantic import Field

from spoofbench.base.settings import Settings


class Report(Settings):
    audio_examples: int = Field(
        2, ge=0, le=10, description="Clips to listen to in each condition; 0 embeds no audio."
    )
    failures: int = Field(
        5, ge=1, le=1000, description="Clips of each class in each list of `failures.csv`."
    )
