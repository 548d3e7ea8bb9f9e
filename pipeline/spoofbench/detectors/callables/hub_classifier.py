"""The loader of `hf:`. Like `serving.py`, it runs standalone in the detector's environment."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

# Convolutional encoders fail on a clip of less than a frame or two.
SHORTEST_SECONDS = 0.1
# This weight is used only in pretraining, so a checkpoint may lack it.
UNUSED_WEIGHT = "masked_spec_embed"


def load(
    folder: str, groups: list[list[int]], output: str, gpu: bool, trusted: bool, trial: list[int]
) -> Any:
    """`groups` are the model's outputs that count as each class.

    `output` is `probability` or `logit` for one score, which is that of the first group against
    the second. With `classes` there is a probability for each group. `trial` is the number of
    clips in a call, their length and their rate.
    """
    try:
        import torch
        import transformers
    except ImportError as error:
        sys.exit(
            f"{error}. Install the extra with pip install 'spoofbench[hf]', or set 'interpreter' "
            "to a Python that has torch and transformers."
        )
    if gpu and not torch.cuda.is_available():
        sys.exit("It asks for a GPU, but torch finds none here. Remove 'gpus' from 'resources'.")
    # TF32 keeps three digits of a product, so a GPU's scores would differ from a CPU's.
    torch.backends.cudnn.allow_tf32 = False
    transformers.logging.disable_progress_bar()
    device, local = "cuda" if gpu else "cpu", {"local_files_only": True}
    extractor = transformers.AutoFeatureExtractor.from_pretrained(
        folder, trust_remote_code=trusted, **local
    )
    # The extractor compares its rate with the clip's, so it must not be a quoted number.
    if isinstance(getattr(extractor, "sampling_rate", None), str):
        extractor.sampling_rate = float(extractor.sampling_rate)
    model, loading = transformers.AutoModelForAudioClassification.from_pretrained(
        folder, trust_remote_code=trusted, output_loading_info=True, dtype=torch.float32, **local
    )
    # Transformers fills missing weights with random ones, and the scores would look valid.
    if absent := sorted(key for key in loading["missing_keys"] if UNUSED_WEIGHT not in key):
        sys.exit(
            f"The checkpoint has no weights for {', '.join(absent[:4])}. Name one that was "
            f"trained as a {type(model).__name__}, or load it with your own code under 'python'."
        )
    model.eval().to(device)

    def classify(samples: Any, sample_rate: int) -> Any:
        length = max(samples.shape[-1], round(SHORTEST_SECONDS * sample_rate))
        clips = [np.resize(clip, length) for clip in np.atleast_2d(samples)]
        inputs = extractor(clips, sampling_rate=sample_rate, return_tensors="pt").to(device)
        with torch.inference_mode():
            by_label = model(**inputs).logits.double().log_softmax(1)
        by_class = torch.stack([by_label[:, group].logsumexp(1) for group in groups], 1)
        if output == "logit":
            return by_class[:, 0] - by_class[:, 1]
        return (by_class[:, 0] if output == "probability" else by_class).exp().clamp(max=1)

    if gpu:
        # The first call starts CUDA's libraries, which would count as the time of its clips.
        classify(np.zeros(trial[:2], np.float32), trial[2]).cpu()
    return classify
