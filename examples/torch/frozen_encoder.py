"""A frozen speech encoder, averaged over time, under LayerNorm, Dropout(0.1) and Linear.

For the spoof task it writes the log odds of bona fide; for any other, one logit a class.
"""

import argparse
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import safetensors.torch
import speech
import torch

BINARY = ["bonafide", "spoof"]
SETTINGS_FILE = "head.json"
WEIGHTS_FILE = "head.safetensors"
CLIPS_PER_STEP = 32
Examples = tuple[torch.Tensor, list[str]]
"""Embeddings and their classes."""


def make_head(width: int, class_count: int) -> torch.nn.Module:
    return torch.nn.Sequential(
        torch.nn.LayerNorm(width), torch.nn.Dropout(0.1), torch.nn.Linear(width, class_count)
    )


def embed(encoder: speech.Encoder, clips: Iterable[speech.Audio], batch_size: int) -> torch.Tensor:
    return torch.stack([frames.mean(dim=0) for frames in encoder.frames(clips, batch_size)])


def mixed_examples(
    encoder: speech.Encoder, rows: list[dict[str, str]], arguments: argparse.Namespace
) -> list[Examples]:
    """The training set under each draw of noise. Only this needs the spoofbench package."""
    from spoofbench import TrainingMixer

    if any(row["condition"] != "clean" for row in rows):
        raise SystemExit("The mixer needs clean clips. Remove 'train_conditions'.")
    four_class = all(row["class"] == row["snr_class"] for row in rows)
    mixer = TrainingMixer(arguments.mixer, seed=arguments.seed)

    def mixed_clips(draw: int, classes: list[str]) -> Iterator[speech.Audio]:
        for row in rows:
            samples, rate = speech.read_audio(row)
            mixture = mixer(samples, row["id"], draw)
            classes.append(
                f"{row['label']}_noisy" if four_class and mixture.noisy else row["class"]
            )
            yield mixture.audio, rate

    draws = []
    for draw in range(min(arguments.draws or arguments.epochs, arguments.epochs)):
        classes: list[str] = []
        draws.append((embed(encoder, mixed_clips(draw, classes), arguments.batch_size), classes))
        print(f"Embedded noise draw {draw + 1}")
    return draws


def fit_head(
    draws: list[Examples], classes: list[str], arguments: argparse.Namespace
) -> torch.nn.Module:
    torch.manual_seed(arguments.seed)
    head = make_head(draws[0][0].shape[1], len(classes))
    optimiser = torch.optim.AdamW(head.parameters(), lr=arguments.learning_rate)
    targets = [torch.tensor([classes.index(name) for name in names]) for _, names in draws]
    # Classes weigh the same, or a corpus of mostly spoofs would teach the answer "spoof".
    loss_of = torch.nn.CrossEntropyLoss(weight=1 / torch.cat(targets).bincount())
    for epoch in range(arguments.epochs):
        embeddings, truth = draws[epoch % len(draws)][0], targets[epoch % len(draws)]
        for batch in torch.randperm(len(truth)).split(CLIPS_PER_STEP):
            optimiser.zero_grad()
            loss_of(head(embeddings[batch]), truth[batch]).backward()
            optimiser.step()
    print(f"Training loss: {loss_of(head.eval()(embeddings), truth).item():.4f}")
    return head


def train(arguments: argparse.Namespace) -> None:
    rows = speech.read_rows(arguments.manifest)
    encoder = speech.Encoder(arguments.encoder, arguments.layer)
    if arguments.mixer:
        draws = mixed_examples(encoder, rows, arguments)
    else:
        embeddings = embed(encoder, map(speech.read_audio, rows), arguments.batch_size)
        draws = [(embeddings, [row["class"] for row in rows])]
    classes = sorted({name for _, names in draws for name in names})
    head = fit_head(draws, classes, arguments)
    safetensors.torch.save_file(head.state_dict(), arguments.model / WEIGHTS_FILE)
    settings = {"encoder": arguments.encoder, "layer": encoder.layer, "classes": classes}
    (arguments.model / SETTINGS_FILE).write_text(json.dumps({"format_version": 1, **settings}))


def score(arguments: argparse.Namespace) -> None:
    settings = json.loads((arguments.model / SETTINGS_FILE).read_text())
    encoder, classes = speech.Encoder(settings["encoder"], settings["layer"]), settings["classes"]
    rows = speech.read_rows(arguments.manifest)
    embeddings = embed(encoder, map(speech.read_audio, rows), arguments.batch_size)
    head = make_head(embeddings.shape[1], len(classes)).eval().requires_grad_(False)
    head.load_state_dict(safetensors.torch.load_file(arguments.model / WEIGHTS_FILE))
    # One clip at a time, so that not even the last bit depends on what else is in the shard.
    columns = dict(zip(classes, torch.stack([head(row) for row in embeddings]).T, strict=True))
    if classes == BINARY:
        columns = {"score": columns["bonafide"] - columns["spoof"]}
    speech.write_scores(arguments.scores, rows, columns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    actions = parser.add_subparsers(required=True)
    training, scoring = actions.add_parser("train"), actions.add_parser("score")
    for action, run in ((training, train), (scoring, score)):
        action.set_defaults(run=run)
        action.add_argument("manifest", type=Path)
        action.add_argument("model", type=Path)
        speech.add_batch_size(action)
    scoring.add_argument("scores", type=Path)
    training.add_argument("--encoder", default="microsoft/wavlm-base-plus", help="Name or folder.")
    training.add_argument("--layer", type=int, help="Default: the last.")
    training.add_argument("--mixer", metavar="BENCHMARK", help="Mix in its training noise.")
    training.add_argument(
        "--draws",
        type=speech.positive,
        help="Draws of noise that the epochs take in turn. Default: a new one in each epoch.",
    )
    training.add_argument("--epochs", type=speech.positive, default=20)
    training.add_argument("--learning-rate", type=float, default=1e-3)
    training.add_argument("--seed", type=int, default=2025)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
