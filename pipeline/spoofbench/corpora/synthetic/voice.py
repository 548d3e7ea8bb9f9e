"""A source-filter voice that babbles syllables. It is like speech in structure, not in meaning."""

from dataclasses import dataclass

import numpy as np

from spoofbench.audio.pcm import Floats
from spoofbench.corpora.synthetic.signals import SAMPLE_RATE, at_level, shaped_noise, wander
from spoofbench.vocoders import framing

HOP = 128
# The first three formants of seven vowels, in Hz, for a long vocal tract.
VOWELS = (
    (280, 2250, 2950),
    (420, 1950, 2600),
    (650, 1700, 2450),
    (730, 1100, 2450),
    (540, 880, 2450),
    (320, 850, 2250),
    (500, 1450, 2450),
)
HIGHER_FORMANTS = (3500, 4450, 5500, 6500)
BANDWIDTHS = (70, 90, 130, 190, 260, 340, 450)
FRICATIVE_CENTRES = (2800, 4200, 5600, 6500)
SHORTEST_SYLLABLE = 0.12


@dataclass(frozen=True)
class Speaker:
    pitch_hz: float
    formant_scale: float
    open_quotient: float
    breathiness: float
    jitter: float
    syllable_seconds: float

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Speaker":
        height = rng.random()
        return cls(
            pitch_hz=95 + 125 * height,
            formant_scale=0.95 + 0.15 * height + rng.uniform(-0.03, 0.03),
            open_quotient=rng.uniform(0.5, 0.7),
            breathiness=rng.uniform(0.01, 0.025),
            jitter=rng.uniform(0.006, 0.015),
            syllable_seconds=rng.uniform(0.18, 0.26),
        )


@dataclass(frozen=True)
class Gestures:
    """Each row is a time in seconds and the values at that time. Rows are linearly interpolated."""

    voicing: Floats
    """Loudness."""
    vowels: Floats
    """Pitch accent and three formants."""
    frication: Floats
    """Loudness and centre frequency."""


def utterance(speaker: Speaker, rng: np.random.Generator) -> Floats:
    count = int(rng.integers(3 * SAMPLE_RATE, 9 * SAMPLE_RATE // 2))
    times = np.arange(count) / SAMPLE_RATE
    gestures = _plan(speaker, count / SAMPLE_RATE, rng)
    source = _glottal_source(speaker, gestures, times, rng)
    hiss = rng.standard_normal(count) * _track(gestures.frication, 1, times)
    speech = at_level(_filter(source, hiss, speaker, gestures), rng.uniform(-29, -24))
    # Add room noise: no microphone gives digital silence, and a detector would use it as a cue.
    room = shaped_noise(count, rng, lambda hertz: 1 / np.sqrt(hertz + 150))
    return speech + at_level(room, rng.uniform(-66, -60))


def _plan(speaker: Speaker, seconds: float, rng: np.random.Generator) -> Gestures:
    voicing: list[tuple[float, ...]] = []
    vowels: list[tuple[float, ...]] = []
    frication: list[tuple[float, ...]] = []
    now, last = rng.uniform(0.08, 0.25), seconds - rng.uniform(0.08, 0.25)
    while now < last - 2 * SHORTEST_SYLLABLE:
        if not frication or rng.random() < 0.45:
            # A short burst is a plosive and a long one a fricative.
            end = now + rng.uniform(0.03, 0.11)
            centre = FRICATIVE_CENTRES[rng.integers(len(FRICATIVE_CENTRES))]
            loudness = rng.uniform(0.04, 0.14)
            frication += [(now, 0, centre), ((now + end) / 2, loudness, centre), (end, 0, centre)]
            now = end
        end = min(now + speaker.syllable_seconds * rng.uniform(0.7, 1.4), last)
        stress = rng.uniform(0.45, 1)
        voicing += [(now, 0), (now + 0.03, stress), (end - 0.05, 0.75 * stress), (end, 0)]
        for time in (now + 0.02, end - 0.02):
            accent = 0.8 + 0.25 * stress + rng.uniform(-0.06, 0.06)
            vowels.append((time, accent, *VOWELS[rng.integers(len(VOWELS))]))
        now = end + (rng.uniform(0.1, 0.3) if rng.random() < 0.18 else 0.005)
    return Gestures(np.array(voicing), np.array(vowels), np.array(frication))


def _track(rows: Floats, column: int, times: Floats) -> Floats:
    return np.interp(times, rows[:, 0], rows[:, column])


def _glottal_source(
    speaker: Speaker, gestures: Gestures, times: Floats, rng: np.random.Generator
) -> Floats:
    count = len(times)
    declination = 1.08 - 0.16 * times / times[-1]
    jitter = 1 + speaker.jitter * wander(count, speaker.pitch_hz, rng)
    pitch = speaker.pitch_hz * declination * jitter * _track(gestures.vowels, 1, times)
    opening = np.minimum(np.cumsum(pitch / SAMPLE_RATE) % 1 / speaker.open_quotient, 1)
    # Rosenberg's polynomial pulse. It is continuous, so a last-bit change of phase stays small.
    flow = 6.75 * opening * opening * (1 - opening)
    radiated = np.diff(flow, prepend=0) * (SAMPLE_RATE / 10 / pitch)
    breath = speaker.breathiness * (0.3 + flow) * rng.standard_normal(count)
    shimmer = 1 + 0.05 * wander(count, speaker.pitch_hz, rng)
    return (radiated * shimmer + breath) * _track(gestures.voicing, 1, times)


def _filter(source: Floats, hiss: Floats, speaker: Speaker, gestures: Gestures) -> Floats:
    """The source through the moving formants, plus the hiss through its own resonance."""
    window = framing.hann(framing.OVERLAP * HOP)
    voiced = np.fft.rfft(framing.split(source, HOP) * window)
    unvoiced = np.fft.rfft(framing.split(hiss, HOP) * window)
    times = np.arange(-1, len(voiced) - 1, dtype=np.float64) * (HOP / SAMPLE_RATE)
    hertz = np.fft.rfftfreq(len(window), 1 / SAMPLE_RATE)
    delay = np.exp(-2j * np.pi * hertz / SAMPLE_RATE)
    moving = [_track(gestures.vowels, column, times)[:, None] for column in (2, 3, 4)]
    poles = np.ones(len(hertz), dtype=np.complex128)
    for formant, bandwidth in reversed(
        list(zip([*moving, *np.array(HIGHER_FORMANTS)], BANDWIDTHS, strict=True))
    ):
        radius = np.exp(-np.pi * bandwidth / SAMPLE_RATE)
        turn = 2 * radius * np.cos(2 * np.pi * speaker.formant_scale * formant / SAMPLE_RATE)
        poles = poles * ((1 + (radius * delay) ** 2 - turn * delay) * (1 / (1 + radius**2 - turn)))
    distance = (hertz - _track(gestures.frication, 2, times)[:, None]) / 900
    spectra = voiced / poles + unvoiced * (3 / (1 + distance * distance))
    return framing.overlap_add(np.fft.irfft(spectra) * window, HOP, len(source))
