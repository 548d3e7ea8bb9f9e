"""What is known about each waveform transform of audiomentations, without importing it."""

from collections.abc import Mapping
from typing import Any

REFUSED = {
    "AddBackgroundNoise": "it returns clean audio for a silent crop, and its files are outside "
    "the lock. Use the 'noise' step.",
    "AddShortNoises": "it may add nothing, and its files are outside the lock. "
    "Use the 'noise' step.",
    "ApplyImpulseResponse": "its files are outside the lock, and are shared by training and test. "
    "Use the 'reverb' step.",
    "Resample": "it changes the sample rate, which a benchmark fixes. Use the 'resample' step.",
    "Lambda": "it takes a function, which a config cannot hold. Write a step instead.",
}
KEEP_TIMING = frozenset(
    {
        "AddColorNoise",
        "AddGaussianNoise",
        "AddGaussianSNR",
        "AirAbsorption",
        "Aliasing",
        "BitCrush",
        "Clip",
        "ClippingDistortion",
        "Gain",
        "GainTransition",
        "LoudnessNormalization",
        "Normalize",
        "PolarityInversion",
        "TanhDistortion",
        "TimeMask",
    }
)
KEEP_TIMING_IF_ZERO_PHASE = frozenset(
    {"BandPassFilter", "BandStopFilter", "HighPassFilter", "LowPassFilter"}
)
MAY_SHIFT_TIMING = frozenset(
    {
        "AdjustDuration",
        "HighShelfFilter",
        "Limiter",
        "LowShelfFilter",
        "Mp3Compression",
        "Padding",
        "PeakingFilter",
        "PitchShift",
        "RepeatPart",
        "Reverse",
        "RoomSimulator",
        "SevenBandParametricEQ",
        "Shift",
        "TimeStretch",
        "Trim",
    }
)
NAMES = frozenset(REFUSED) | KEEP_TIMING | KEEP_TIMING_IF_ZERO_PHASE | MAY_SHIFT_TIMING
# For these, some clips or draws rightly need no change. For the rest, no change is a failure.
MAY_CHANGE_NOTHING = frozenset(
    {
        "AdjustDuration",
        "Aliasing",
        "Clip",
        "ClippingDistortion",
        "Gain",
        "GainTransition",
        "Limiter",
        "Normalize",
        "Padding",
        "Shift",
        "TimeMask",
        "Trim",
    }
)
EXTRA_PACKAGES = {
    "Limiter": "numpy-audio-limiter",
    "LoudnessNormalization": "loudness",
    "RoomSimulator": "pyroomacoustics",
}


def extra_package(name: str, parameters: Mapping[str, Any]) -> str | None:
    """The package that a transform needs and audiomentations does not install."""
    if name == "Mp3Compression":
        return str(parameters.get("backend", "fast-mp3-augment"))
    return EXTRA_PACKAGES.get(name)


def check_parameters(name: str, transform: Any) -> None:
    """Raise ValueError for values that audiomentations accepts and a benchmark cannot."""
    if name == "Clip" and transform.a_min <= -1 and transform.a_max >= 1:
        raise ValueError("Clip would change no clip. Put 'a_min' or 'a_max' inside -1 to 1.")
    by_signalsmith = name == "TimeStretch" and transform.method == "signalsmith_stretch"
    if by_signalsmith and transform.min_rate < 0.5:
        raise ValueError(
            "below a rate of 0.5, TimeStretch draws from a generator that cannot be seeded. "
            "Raise 'min_rate', or set 'method: librosa_phase_vocoder'."
        )
