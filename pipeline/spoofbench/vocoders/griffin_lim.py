"""Copy-synthesis from a Mel spectrogram, with phases found by fast Griffin-Lim."""

import numpy as np

from spoofbench.audio.pcm import Floats
from spoofbench.vocoders import framing
from spoofbench.vocoders.level import match_level
from spoofbench.vocoders.mel import MelBank
from spoofbench.vocoders.pieces import in_pieces
from spoofbench.vocoders.vocoder import Vocoder

HOP_SECONDS = 0.016
MEL_BANDS = 80
ITERATIONS = 12
MOMENTUM = 0.9
TINY = 1e-30


def resynthesise(signal: Floats, sample_rate: int, rng: np.random.Generator) -> Floats:
    hop = framing.fast_length(round(HOP_SECONDS * sample_rate))
    window = framing.hann(framing.OVERLAP * hop)
    synthesis_window = window * (hop / np.square(window).sum())

    def analyse(wave: Floats) -> framing.Spectra:
        return np.fft.rfft(framing.split(wave, hop) * window)

    def synthesise(phases: framing.Spectra) -> Floats:
        spectra = phases * (magnitudes / np.sqrt(framing.power(phases) + TINY))
        frames = np.fft.irfft(spectra) * synthesis_window
        return framing.overlap_add(frames, hop, len(signal))

    bank = MelBank(sample_rate, len(window), MEL_BANDS)
    magnitudes = bank.invert(bank.apply(np.sqrt(framing.power(analyse(signal)))))
    copy = previous = synthesise(analyse(rng.random(len(signal)) - 0.5))
    for _ in range(ITERATIONS):
        # The transform is linear, so momentum on the waveform equals momentum on its spectra.
        copy, previous = synthesise(analyse(copy + MOMENTUM * (copy - previous))), copy
    return match_level(copy, signal)


GRIFFIN_LIM = Vocoder(
    in_pieces(resynthesise),
    f"Griffin-Lim ({ITERATIONS} iterations) from a Mel spectrogram of {MEL_BANDS} bands",
    portable=True,
)
