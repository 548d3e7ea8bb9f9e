"""What the examples share: clip lists, output files and a frozen speech encoder."""

import argparse
import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr
import torch
import transformers

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# Convolutional encoders fail on a clip of less than a frame or two.
SHORTEST_SECONDS = 0.1
Audio = tuple[np.ndarray, int]
"""Samples and their rate."""

# TF32 keeps three digits of a product, so a GPU's results would differ from a CPU's.
torch.backends.cudnn.allow_tf32 = False
transformers.logging.disable_progress_bar()


def add_batch_size(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--batch-size",
        type=positive,
        default=1,
        help="Clips of equal length that pass through the encoder together. Raise it on a GPU.",
    )


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def read_rows(manifest: Path) -> list[dict[str, str]]:
    with manifest.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_audio(row: dict[str, str]) -> Audio:
    return soundfile.read(row["path"], dtype="float32")


def write_rows(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def write_scores(path: Path, rows: list[dict[str, str]], columns: dict[str, Any]) -> None:
    values = [column.tolist() for column in columns.values()]
    write_rows(path, [("id", *columns), *zip((row["id"] for row in rows), *values, strict=True)])


def model_inputs(extractor: Any, clips: Iterable[Audio], batch_size: int) -> Iterator[Any]:
    """Batches in the clips' order. None is padded, which would make a score depend on others."""
    rate = extractor.sampling_rate
    signals = (soxr.resample(*clip, rate) if clip[1] != rate else clip[0] for clip in clips)
    shortest = round(SHORTEST_SECONDS * rate)
    signals = (np.resize(signal, max(len(signal), shortest)) for signal in signals)
    for _, equally_long in groupby(signals, key=len):
        while batch := list(islice(equally_long, batch_size)):
            yield extractor(batch, sampling_rate=rate, return_tensors="pt").to(DEVICE)


def load_model(kind: Any, name: str) -> Any:
    """Transformers fills absent weights with random ones, whose scores would pass for real."""
    model, loading = kind.from_pretrained(name, output_loading_info=True, dtype=torch.float32)
    # That one weight is used only in pretraining.
    if absent := sorted(key for key in loading["missing_keys"] if "masked_spec_embed" not in key):
        raise SystemExit(
            f"{name} has no weights for {', '.join(absent[:4])}. "
            f"Name a checkpoint that was trained as a {type(model).__name__}."
        )
    return model.eval().requires_grad_(False).to(DEVICE)


class Encoder:
    """One layer of a wav2vec 2.0, HuBERT or WavLM model. Layer 0 is the transformer's input."""

    def __init__(self, name: str, layer: int | None) -> None:
        self.extractor = transformers.AutoFeatureExtractor.from_pretrained(name)
        self.model = load_model(transformers.AutoModel, name)
        config = self.model.config
        self.layer = config.num_hidden_layers if layer is None else layer
        if not 0 <= self.layer <= config.num_hidden_layers:
            raise SystemExit(f"{name} has layers 0 to {config.num_hidden_layers}. Change --layer.")
        # Later layers are not run, but for one where the model normalises its last layer's output.
        kept = max(1, self.layer + getattr(config, "do_stable_layer_norm", True))
        self.model.encoder.layers = self.model.encoder.layers[:kept]

    def frames(self, clips: Iterable[Audio], batch_size: int) -> Iterator[torch.Tensor]:
        """Each clip's embeddings, of shape (frames, width)."""
        for inputs in model_inputs(self.extractor, clips, batch_size):
            yield from (
                self.model(**inputs, output_hidden_states=True).hidden_states[self.layer].cpu()
            )

    def all_layers(self, clips: Iterable[Audio]) -> Iterator[list[torch.Tensor]]:
        """Each clip's embeddings in every layer up to the encoder's own."""
        for inputs in model_inputs(self.extractor, clips, 1):
            states = self.model(**inputs, output_hidden_states=True).hidden_states
            yield [state[0].cpu() for state in states[: self.layer + 1]]
