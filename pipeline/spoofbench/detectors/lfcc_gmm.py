"""Linear-frequency cepstra under one diagonal Gaussian mixture per class."""

import warnings
from functools import cache

import numpy as np

from spoofbench.audio.pcm import Floats
from spoofbench.detectors.builtin import Arrays, Builtin
from spoofbench.detectors.spectra import deltas, log_energies

WINDOW_SECONDS = 0.02
BANDS = 40
CEPSTRA = 20
MOST_COMPONENTS = 128
FRAMES_PER_COMPONENT = 500
ITERATIONS = 30
# Added to each variance of the standardised features, so that no component fits a single point.
VARIANCE_FLOOR = 0.01


@cache
def _cosines() -> Floats:
    """The first columns of the orthonormal DCT-II."""
    basis = np.cos(np.pi / BANDS * np.outer(np.arange(BANDS) + 0.5, np.arange(CEPSTRA)))
    return basis / np.linalg.norm(basis, axis=0)


def lfcc(signal: Floats, sample_rate: int) -> Floats:
    cepstra = log_energies(signal, sample_rate, WINDOW_SECONDS, "linear", BANDS) @ _cosines()
    # Energy is relative to the clip's mean: the recording level must not decide the class.
    cepstra[:, 0] -= cepstra[:, 0].mean()
    slopes = deltas(cepstra)
    return np.hstack([cepstra, slopes, deltas(slopes)])


def fit(frames_by_class: list[Floats], seed: int) -> Arrays:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler()
    for frames in frames_by_class:
        scaler.partial_fit(frames)
    # One size for all classes: a larger mixture would be likelier whatever the clip.
    fewest = min(len(frames) for frames in frames_by_class)
    components = int(np.clip(fewest // FRAMES_PER_COMPONENT, 1, MOST_COMPONENTS))
    mixtures = []
    for frames in frames_by_class:
        mixture = GaussianMixture(
            components,
            covariance_type="diag",
            reg_covar=VARIANCE_FLOOR,
            max_iter=ITERATIONS,
            tol=0.01,
            random_state=seed,
        )
        # scikit-learn refuses a single frame.
        enough = np.repeat(frames, 2, axis=0) if len(frames) == 1 else frames
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            mixtures.append(mixture.fit(scaler.transform(enough)))
    return {
        "centre": scaler.mean_,
        "scale": scaler.scale_,
        "weights": np.stack([mixture.weights_ for mixture in mixtures]),
        "means": np.stack([mixture.means_ for mixture in mixtures]),
        "variances": np.stack([mixture.covariances_ for mixture in mixtures]),
    }


def score(model: Arrays, frames: Floats) -> Floats:
    """The mean over frames, not the sum, which would grow with the clip and saturate a softmax."""
    return np.array([np.mean(of_class) for of_class in score_frames(model, frames)])


def score_frames(model: Arrays, frames: Floats) -> Floats:
    frames = (frames - model["centre"]) / model["scale"]
    powers = np.hstack([frames, frames**2])
    likelihoods = []
    for weights, means, variances in zip(
        model["weights"], model["means"], model["variances"], strict=True
    ):
        constant = (
            np.log(weights) - (np.log(2 * np.pi * variances) + means**2 / variances).sum(1) / 2
        )
        joint = powers @ np.hstack([means / variances, -0.5 / variances]).T + constant
        peak = joint.max(axis=1)
        likelihoods.append(peak + np.log(np.exp(joint - peak[:, None]).sum(axis=1)))
    return np.array(likelihoods)


METHOD = (
    f"one diagonal Gaussian mixture per class, of up to {MOST_COMPONENTS} components, on {CEPSTRA} "
    f"linear-frequency cepstra of {1000 * WINDOW_SECONDS:g} ms frames with their first and second "
    "deltas"
)
LFCC_GMM = Builtin(
    lfcc, fit, score, most_clips=20_000, most_rows=160_000, method=METHOD, score_frames=score_frames
)
