"""Score clips with a Hugging Face audio-classification model.

For the classes bonafide and spoof it writes the log odds of bona fide; for any others, one log
probability a class.
"""

import argparse
from pathlib import Path

import speech
import torch
import transformers


def outputs_by_class(pairs: list[str], labels: list[str]) -> dict[str, list[int]]:
    """The model's outputs that count as each class."""
    class_of = dict(pair.rpartition("=")[::2] for pair in pairs)
    if sorted(class_of) != sorted(labels) or len(class_of) < len(pairs):
        raise SystemExit(
            f"The model's labels are {', '.join(labels)}. "
            f"Map each once, as in: --labels {labels[0]}=bonafide {labels[-1]}=spoof"
        )
    outputs: dict[str, list[int]] = {}
    for position, label in enumerate(labels):
        outputs.setdefault(class_of[label], []).append(position)
    if len(outputs) < 2:
        raise SystemExit("--labels must lead to at least two classes.")
    return outputs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("scores", type=Path)
    parser.add_argument("--model", required=True, help="A name on the Hub, or a folder.")
    parser.add_argument("--labels", required=True, nargs="+", metavar="LABEL=CLASS")
    speech.add_batch_size(parser)
    arguments = parser.parse_args()

    model = speech.load_model(transformers.AutoModelForAudioClassification, arguments.model)
    extractor = transformers.AutoFeatureExtractor.from_pretrained(arguments.model)
    labels = [label for _, label in sorted(model.config.id2label.items())]
    outputs = outputs_by_class(arguments.labels, labels)

    rows = speech.read_rows(arguments.manifest)
    batches = speech.model_inputs(extractor, map(speech.read_audio, rows), arguments.batch_size)
    by_label = (
        torch.cat([model(**inputs).logits.cpu() for inputs in batches]).double().log_softmax(1)
    )
    columns = {name: by_label[:, positions].logsumexp(1) for name, positions in outputs.items()}
    if set(columns) == {"bonafide", "spoof"}:
        columns = {"score": columns["bonafide"] - columns["spoof"]}
    speech.write_scores(arguments.scores, rows, columns)


if __name__ == "__main__":
    main()
