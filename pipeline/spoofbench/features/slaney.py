"""librosa's own log-Mel spectrogram, with the frames of `logmel`."""

import numpy as np

from spoofbench.audio.pcm import FULL_SCALE, Pcm
from spoofbench.features.feature import Feature, Frames
from spoofbench.features.kaldi import BINS, FFT_SIZE, FRAME, HOP, RATE


def _log_mel(samples: Pcm) -> Frames:
    import librosa

    samples = samples if len(samples) >= FFT_SIZE else np.resize(samples, FFT_SIZE)
    power = librosa.feature.melspectrogram(
        y=samples.astype(np.float32) / FULL_SCALE,
        sr=RATE,
        n_fft=FFT_SIZE,
        win_length=FRAME,
        hop_length=HOP,
        n_mels=BINS,
    )
    return np.ascontiguousarray(librosa.power_to_db(power).T, dtype=np.float32)


LIBROSA = Feature("librosa", _log_mel, BINS, RATE / HOP)
