"""Find partial fakes by how fast a frozen encoder's embeddings move, in the style of TRACE.

Higher means spoof, for clips and for frames. Only the fusion needs `fit`.
"""

import argparse
import json
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
import speech
import torch

FRAME_MS = 20
# An embedding covers 25 ms, so the first two meet 22.5 ms into the clip.
FIRST_STEP_MS = 22.5
STATISTICS = ("rms", "maxw")
FUSION_FILE = "fusion.json"
FUSION_PENALTY = 0.01


def step_lengths(embeddings: torch.Tensor) -> np.ndarray:
    """The distance between neighbouring unit-length embeddings, which TRACE calls F1."""
    directions = torch.nn.functional.normalize(embeddings.double(), dim=1)
    return directions.diff(dim=0).norm(dim=1).numpy()


def window_means(steps: np.ndarray, window: int) -> np.ndarray:
    window = min(window, len(steps))
    return np.convolve(steps, np.ones(window) / window, "valid")


def statistics(steps: np.ndarray, window: int) -> list[float]:
    return [math.sqrt(np.mean(steps**2)), window_means(steps, window).max()]


def frame_scores(steps: np.ndarray, window: int, milliseconds: float) -> np.ndarray:
    """The mean of the window centred on each 20 ms frame of the clip."""
    means = window_means(steps, window)
    centres = FIRST_STEP_MS + FRAME_MS * (np.arange(len(means)) + (len(steps) - len(means)) / 2)
    frames = np.arange(math.ceil(milliseconds / FRAME_MS))
    return np.interp((frames + 0.5) * FRAME_MS, centres, means)


def fit_fusion(values: np.ndarray, is_spoof: np.ndarray) -> dict[str, object]:
    """Class-balanced logistic regression, by Newton's method on standardised statistics."""
    centre, scale = values.mean(axis=0), values.std(axis=0) + 1e-12
    inputs = np.column_stack([(values - centre) / scale, np.ones(len(values))])
    shares = 0.5 / np.where(is_spoof, is_spoof.sum(), (~is_spoof).sum())
    penalty = np.diag([FUSION_PENALTY] * values.shape[1] + [0])
    weights = np.zeros(inputs.shape[1])
    for _ in range(25):
        chance = (1 + np.tanh(inputs @ weights / 2)) / 2
        slope = inputs.T @ (shares * (chance - is_spoof)) + penalty @ weights
        curvature = (inputs.T * shares * chance * (1 - chance)) @ inputs + penalty
        weights -= np.linalg.solve(curvature, slope)
    unscaled = weights[:-1] / scale
    return {"weights": unscaled.tolist(), "bias": weights[-1] - unscaled @ centre}


def clip_steps(rows: list[dict[str, str]], arguments: argparse.Namespace) -> Iterator[np.ndarray]:
    encoder = speech.Encoder(arguments.encoder, arguments.layer)
    return map(step_lengths, encoder.frames(map(speech.read_audio, rows), arguments.batch_size))


def fit(arguments: argparse.Namespace) -> None:
    rows = speech.read_rows(arguments.manifest)
    is_spoof = np.array([row["label"] == "spoof" for row in rows])
    if is_spoof.all() or not is_spoof.any():
        raise SystemExit("The fusion needs both bona fide and spoofed development clips.")
    values = np.array(
        [statistics(steps, arguments.window) for steps in clip_steps(rows, arguments)]
    )
    settings = {name: getattr(arguments, name) for name in ("encoder", "layer", "window")}
    fusion = {"format_version": 1, "settings": settings, **fit_fusion(values, is_spoof)}
    (arguments.model / FUSION_FILE).write_text(json.dumps(fusion, indent=1))


def score(arguments: argparse.Namespace) -> None:
    if arguments.fusion:
        fusion = json.loads((arguments.fusion / FUSION_FILE).read_text())
        vars(arguments).update(fusion["settings"])
    else:
        fusion = {"weights": [name == arguments.statistic for name in STATISTICS], "bias": 0}
    rows = speech.read_rows(arguments.manifest)
    values, frames = [], []
    for row, steps in zip(rows, clip_steps(rows, arguments), strict=True):
        values.append(statistics(steps, arguments.window))
        if arguments.frames:
            header = soundfile.info(row["path"])
            milliseconds = 1000 * header.frames / header.samplerate
            frames.append(frame_scores(steps, arguments.window, milliseconds).astype(np.float32))
    scores = np.array(values) @ fusion["weights"] + fusion["bias"]
    speech.write_scores(arguments.scores, rows, {"score": scores})
    if arguments.frames:
        lines = ([row["id"], *line] for row, line in zip(rows, frames, strict=True))
        speech.write_rows(arguments.frames, lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    actions = parser.add_subparsers(required=True)
    fitting, scoring = actions.add_parser("fit"), actions.add_parser("score")
    for action, run in ((fitting, fit), (scoring, score)):
        action.set_defaults(run=run)
        action.add_argument("manifest", type=Path)
        action.add_argument("--encoder", default="microsoft/wavlm-large", help="Name or folder.")
        action.add_argument("--layer", type=int, default=18)
        action.add_argument("--window", type=speech.positive, default=15, help="In 20 ms frames.")
        speech.add_batch_size(action)
    fitting.add_argument("model", type=Path)
    scoring.add_argument("scores", type=Path)
    scoring.add_argument("--frames", type=Path, help="Also write a score for each 20 ms.")
    kind = scoring.add_mutually_exclusive_group()
    kind.add_argument("--statistic", choices=STATISTICS, default="maxw")
    kind.add_argument("--fusion", type=Path, help="What `fit` wrote: sets encoder, layer, window.")
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
