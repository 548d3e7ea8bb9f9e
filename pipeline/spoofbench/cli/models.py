"""`spoofbench models`: the published detectors that a config can name."""

import argparse
import json
import textwrap
from typing import Any

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.models import MODELS, PublishedModel, model_name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", help="Show this model with its address and checksum.")
    parser.add_argument("--json", action="store_true", help="Print JSON.")


def run(arguments: argparse.Namespace) -> None:
    try:
        names = [model_name(arguments.name)] if arguments.name else list(MODELS)
    except ValueError as error:
        raise SpoofbenchError(str(error)) from None
    models = {name: _describe(MODELS[name]) for name in names}
    if arguments.json:
        print(json.dumps(models, indent=1))
        return
    for name, model in models.items():
        _show(name, model, with_file=bool(arguments.name))
    print(f"In a config:  detectors: [{{name: {names[0]}, model: {names[0]}}}]")


def _describe(model: PublishedModel) -> dict[str, Any]:
    return {
        "title": model.title,
        "authors_repository": model.authors_repository,
        "exporter": model.exporter,
        "url": model.source.urls[0],
        "checksum": model.source.checksum,
        "download_bytes": model.source.size_bytes,
        "licence": model.licence,
        "input": model.network.described(),
        "training_corpora": model.training_corpora,
        "published_eers": model.published_eers,
        "tried": model.tried,
        "citation": model.citation,
    }


def _show(name: str, model: dict[str, Any], *, with_file: bool) -> None:
    lines = {
        "source": model["authors_repository"],
        "export": f"{model['download_bytes'] / 1e6:,.1f} MB, by {model['exporter']}",
        "licence": model["licence"],
        "input": model["input"],
        "trained on": ", ".join(model["training_corpora"]),
        "authors' EER": model["published_eers"],
        "tried": model["tried"],
        "cite": model["citation"],
    }
    if with_file:
        lines |= {"address": model["url"], "checksum": model["checksum"]}
    print(f"{name}: {model['title']}")
    for key, text in lines.items():
        wrapped = textwrap.wrap(text, 84, break_long_words=False, break_on_hyphens=False)
        print(f"  {key + ':':14}" + f"\n{'':16}".join(wrapped))
    print()
