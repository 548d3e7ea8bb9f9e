"""Voice conversion with the WORLD vocoder: pitch and formants move to another speaker's."""

from dataclasses import dataclass

import numpy as np

from spoofbench.audio.pcm import Floats
from spoofbench.audio.resample import resample
from spoofbench.vocoders.level import match_level
from spoofbench.vocoders.pieces import in_pieces

# WORLD's voicing decision reads the spectrum up to 7.9 kHz.
LOWEST_RATE = 16_000
# A voice is measured on this much of the start of a recording.
MEASURED_SECONDS = 30
FEWEST_VOICED_FRAMES = 10
# The mean envelope is compared over the first four formants, on a logarithmic axis.
FORMANT_AXIS_HZ = np.geomspace(400, 4500, 120)
FORMANT_RATIOS = np.geomspace(0.8, 1.25, 45)
# Limits on scaling the pitch range, since a short recording gives a poor estimate of it.
RANGE_RATIOS = (0.5, 2.0)


@dataclass(frozen=True)
class Voice:
    log_pitch: float
    """The median of log pitch."""
    pitch_range: float
    """The interquartile range of log pitch."""
    hertz: Floats
    log_envelope: Floats
    """The mean over voiced frames."""

    def formants(self, ratio: float = 1.0) -> Floats:
        """The envelope scaled in frequency by `ratio`, without the microphone's broad shape."""
        curve = np.interp(FORMANT_AXIS_HZ / ratio, self.hertz, self.log_envelope)
        axis = np.linspace(-1, 1, len(curve))
        ripple = curve - np.polyval(np.polyfit(axis, curve, 2), axis)
        return ripple / np.sqrt(np.square(ripple).sum())


def _analyse(signal: Floats, rate: int) -> tuple[Floats, Floats, Floats]:
    """Pitch (0 where unvoiced), times and spectral envelopes, every 5 ms."""
    import pyworld

    rough, times = pyworld.dio(signal, rate)
    pitch = pyworld.stonemask(signal, rough, times, rate)
    return pitch, times, pyworld.cheaptrick(signal, pitch, times, rate)


def measure_voice(signal: Floats, rate: int) -> Voice:
    pitch, _, envelopes = _analyse(signal[: MEASURED_SECONDS * rate], rate)
    voiced = pitch > 0
    if voiced.sum() < FEWEST_VOICED_FRAMES:
        raise ValueError("holds no voiced speech")
    low, median, high = np.percentile(np.log(pitch[voiced]), [25, 50, 75])
    hertz = np.linspace(0, rate / 2, envelopes.shape[1])
    return Voice(median, max(high - low, 0.01), hertz, np.log(envelopes[voiced]).mean(axis=0))


def formant_ratio(source: Voice, target: Voice) -> float:
    """The scaling of the frequency axis that best matches the two mean envelopes."""
    wanted = target.formants()
    likeness = [(source.formants(ratio) * wanted).sum() for ratio in FORMANT_RATIOS]
    return float(FORMANT_RATIOS[np.argmax(likeness)])


def convert(signal: Floats, rate: int, source: Voice, target: Voice) -> Floats:
    """The same words, timing, length and level, in the target's pitch and formants."""
    import pyworld

    ratio = formant_ratio(source, target)
    spread = np.clip(target.pitch_range / source.pitch_range, *RANGE_RATIOS)

    def resynthesise(piece: Floats, rate: int, _: np.random.Generator) -> Floats:
        pitch, times, envelopes = _analyse(piece, rate)
        aperiodicity = pyworld.d4c(piece, pitch, times, rate)
        moved = np.exp(
            (np.log(np.maximum(pitch, 1)) - source.log_pitch) * spread + target.log_pitch
        )
        bins = np.arange(envelopes.shape[1])
        warped = np.exp([np.interp(bins / ratio, bins, frame) for frame in np.log(envelopes)])
        made = pyworld.synthesize(np.where(pitch > 0, moved, 0), warped, aperiodicity, rate)
        return _of_length(made, len(piece))

    working_rate = max(rate, LOWEST_RATE)
    raised = resample(signal, rate, working_rate)
    made = in_pieces(resynthesise)(raised, working_rate, np.random.default_rng(0))
    return match_level(_of_length(resample(made, working_rate, rate), len(signal)), signal)


def _of_length(signal: Floats, count: int) -> Floats:
    return np.pad(signal[:count], (0, max(count - len(signal), 0)))
