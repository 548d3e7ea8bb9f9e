"""A plugin with one step: `echo: {delay_ms: [50, 100]}`."""

from typing import ClassVar

from pydantic import Field

from spoofbench.plugins import Step, quantise, to_float


class Echo(Step):
    key: ClassVar[str] = "echo"
    sweeps: ClassVar[tuple[str, ...]] = ("delay_ms",)

    delay_ms: int = Field(gt=0, description="The echo's delay.")

    def default_name(self):
        return f"echo_{self.delay_ms}ms"

    def describe(self):
        return f"an echo after {self.delay_ms} ms"

    def apply(self, samples, rng, context):
        delay, level = self.delay_ms * context.sample_rate // 1000, rng.uniform(0.3, 0.6)
        signal = to_float(samples)
        signal[delay:] += level * signal[:-delay]
        echoed, gain = quantise(signal)
        return echoed, {"echo_level": level, "output_gain": gain}
