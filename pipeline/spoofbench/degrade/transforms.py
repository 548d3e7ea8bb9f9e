"""What is known about each waveform transform of audiomentations, without importing it."""

from collections.abc import Mapping
from typing import Any

from spoofbench.base.settings import as_list

REFUSED = {
    "AddBackgroundNoise": "it returns clean audio for a silent crop, and its files are outside "
    "the lock. Use the 'noise' step.",
    "AddShortNoises": "it may add nothing, and its files are outside the lock. "
    "Use the 'noise' step.",
    "ApplyImpulseResponse": "its files are outside the lock, and are shared by training and test. "
    "Use the 'reverb' step.",
    "Resample": "it changes the sample rate, which a benchmark fixes. Use the 'resample' step.",
    "Lambda": "a config cannot hold a function. Write a class, and name it as module:Class.",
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
COMPOSITIONS = frozenset({"Compose", "OneOf", "SomeOf"})
ACCEPTED = (NAMES | COMPOSITIONS) - frozenset(REFUSED)
# These transforms may rightly leave a clip unchanged. For the others, that is a failure.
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
# Each is named after its package. The first is the default.
MP3_BACKENDS = ("fast-mp3-augment", "lameenc", "pydub")


def keeps_timing(name: str, parameters: Mapping[str, Any]) -> bool:
    if name in KEEP_TIMING_IF_ZERO_PHASE:
        return bool(parameters.get("zero_phase"))
    return name in KEEP_TIMING | COMPOSITIONS


def may_change_nothing(name: str, parameters: Mapping[str, Any]) -> bool:
    may_choose_none = name == "SomeOf" and as_list(parameters["num_transforms"])[0] == 0
    return name in MAY_CHANGE_NOTHING or parameters.get("p", 1) < 1 or may_choose_none


def extra_package(name: str, parameters: Mapping[str, Any]) -> str | None:
    """The package that a transform needs and audiomentations does not install."""
    if name == "Mp3Compression":
        backend = parameters.get("backend", MP3_BACKENDS[0])
        # The transform itself refuses any other.
        return backend if backend in MP3_BACKENDS else None
    return EXTRA_PACKAGES.get(name)


def check_parameters(name: str, transform: Any) -> None:
    """Raise ValueError for values that audiomentations accepts and a benchmark cannot."""
    if not (isinstance(transform.p, int | float) and 0 < transform.p <= 1):
        raise ValueError(f"'p' of {name} is the chance that it is applied: above 0, and up to 1.")
    if name == "SomeOf":
        _check_count(transform.num_transforms, len(transform.transforms))
    if name == "Clip" and transform.a_min <= -1 and transform.a_max >= 1:
        raise ValueError("Clip would change no clip. Put 'a_min' or 'a_max' inside -1 to 1.")
    by_signalsmith = name == "TimeStretch" and transform.method == "signalsmith_stretch"
    if by_signalsmith and transform.min_rate < 0.5:
        raise ValueError(
            "below a rate of 0.5, TimeStretch draws from a generator that cannot be seeded. "
            "Raise 'min_rate', or set 'method: librosa_phase_vocoder'."
        )


def _check_count(count: Any, available: int) -> None:
    ends = count if isinstance(count, tuple) else (count, count)
    ends = tuple(available if end is None else end for end in ends)
    # A number from a config file is of a subclass of int.
    are_whole = all(isinstance(end, int) and not isinstance(end, bool) for end in ends)
    is_range = count is not None and len(ends) == 2 and are_whole
    if not (is_range and 0 <= ends[0] <= ends[1] <= available and ends[1]):
        raise ValueError(
            f"'num_transforms' of SomeOf is a number from 1 to {available}, or [fewest, most]."
        )
