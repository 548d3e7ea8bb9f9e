"""How scores become figures."""

from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from spoofbench.base.limits import MAX_QUALITY_CLIPS
from spoofbench.base.settings import Settings, Words, as_list

FEWEST_RESAMPLES = 20
MOST_RESAMPLES = 10_000


def check_resamples(count: int) -> int:
    if count and not FEWEST_RESAMPLES <= count <= MOST_RESAMPLES:
        raise ValueError(
            f"give {FEWEST_RESAMPLES} to {MOST_RESAMPLES:,} resamples, or 0 for no intervals."
        )
    return count


def threshold_problem(threshold: float | None, output: str) -> str | None:
    if threshold is None or output != "probability" or 0 <= threshold <= 1:
        return None
    return f"The threshold is {threshold:g}, and a probability is from 0 to 1. For 50 %, give 0.5."


class Rates(Settings):
    """Error rates at one threshold, as fractions."""

    real_flagged: float | None = Field(
        None, gt=0, lt=1, description="The share of bona fide clips that are rejected."
    )
    fakes_passed: float | None = Field(
        None, gt=0, lt=1, description="The share of spoofs that are accepted."
    )

    @property
    def given(self) -> dict[str, float]:
        return self.model_dump(exclude_none=True)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.given:
            raise ValueError("give 'real_flagged' or 'fakes_passed', as in {real_flagged: 0.01}.")
        return self


def _check_one_rate(rates: Rates) -> Rates:
    if len(rates.given) > 1:
        raise ValueError(
            "a threshold can be set for one rate only, and the other follows. Keep one; "
            "'scoring.require' takes limits for both."
        )
    return rates


class Scoring(Settings):
    operating_point: Annotated[Rates, AfterValidator(_check_one_rate)] | None = Field(
        None,
        description="The one rate that a threshold is set for on clean dev, unless a detector "
        "has its own `threshold`. Default: the EER.",
    )
    require: Rates | None = Field(
        None, description="The highest rates that `spoofbench gate` accepts."
    )
    bootstrap: Annotated[int, AfterValidator(check_resamples)] = Field(
        1000, description="Resamples for 95 % intervals, 20 to 10,000; 0 gives none."
    )
    eer_level: float = Field(
        0.1, gt=0, lt=1, description="The EER, as a fraction, whose SNR `snr_at_eer_level` gives."
    )
    quality_clips: int = Field(
        100,
        ge=0,
        le=MAX_QUALITY_CLIPS,
        description="Clips per split on which STOI is measured; 0 gives none.",
    )
    intelligible_stoi: float = Field(
        0.75, ge=0, le=1, description="The mean STOI from which `laundered_eer` uses a condition."
    )
    breaking_rise: float = Field(
        0.1,
        gt=0,
        lt=1,
        description="A condition breaks a detector if it adds this to a clean "
        "error rate, and the interval shows a rise.",
    )
    eer_variants: bool = Field(
        False, description="Also give `eer_organisers` and `eer_fpr_argmin`, for comparison."
    )
    metrics: Words = Field([], description="Further metrics to give, such as those of plugins.")
    leaderboard: Words | None = Field(
        None, min_length=1, description="The benchmarks to rank detectors over. Default: all."
    )
    reliability_threshold: float = Field(
        0.5,
        gt=0,
        le=1,
        description="A reliability score is right when nearer than this to its tag.",
    )
    collapse_share: float = Field(
        0.95, gt=0.5, le=1, description="Warn when one class gets this share of the answers."
    )
    segment_ms: Annotated[list[Annotated[int, Field(ge=10, le=640)]], BeforeValidator(as_list)] = (
        Field([20, 160, 640], description="Resolutions of the segment EER, from 10 to 640 ms.")
    )
    frame_tolerance: int = Field(
        5,
        ge=0,
        description="How many frame scores a clip may have too few or too many, at a hop of up to "
        "20 ms. A longer hop gets the same time, and one more frame.",
    )
    interval_tolerance_seconds: float = Field(
        0.1, ge=0, description="How far past the end of its clip an interval may reach."
    )

    @property
    def target(self) -> tuple[str, float] | None:
        """The rate that the operating point names, and its value."""
        return next(iter(self.operating_point.given.items())) if self.operating_point else None
