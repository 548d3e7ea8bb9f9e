"""Detectors. To add a built-in one, write a `Builtin` in a file of its own and list it here."""

BUILTINS = {
    "lfcc_gmm": "detectors.lfcc_gmm:LFCC_GMM",
    "mel_linear": "detectors.mel_linear:MEL_LINEAR",
}
