"""The band of a narrowband telephone line. Chain it with a codec for a whole call."""

from typing import ClassVar

from spoofbench.degrade.band_filter import BandFilter
from spoofbench.degrade.step import Record

LOW_HZ = 300.0
HIGH_HZ = 3400.0


class Telephone(BandFilter):
    key: ClassVar[str] = "telephone"

    @property
    def band(self) -> tuple[float | None, float | None]:
        return LOW_HZ, HIGH_HZ

    def record(self) -> Record:
        return {"telephone_low_hz": LOW_HZ, "telephone_high_hz": HIGH_HZ}

    def default_name(self) -> str:
        return "telephone"

    def describe(self) -> str:
        return f"a zero-phase telephone-band filter ({LOW_HZ:g} to {HIGH_HZ:g} Hz)"
