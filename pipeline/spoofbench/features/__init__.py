"""Features. To add one, write a `Feature` in a file of its own and list it here."""

PRESETS = {
    "logmel": "features.kaldi:LOGMEL",
    "ast": "features.kaldi:AST",
    "librosa": "features.slaney:LIBROSA",
    "audiomnist_waveform": "features.audiomnist:WAVEFORM",
    "audiomnist_spectrogram": "features.audiomnist:SPECTROGRAM",
}
