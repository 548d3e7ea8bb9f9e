"""What the licences of a split's sources say about passing an export on."""

from collections.abc import Iterator
from pathlib import Path

from spoofbench.base.registry import BANKS, SPEECH
from spoofbench.corpora.parquet.leaderboard import repacked
from spoofbench.store import storage

KINDS = {"corpus": SPEECH, "noise": BANKS, "impulse_responses": BANKS}


def sharing_warnings(manifest: Path) -> Iterator[str]:
    settings = storage.read_about(manifest).get("settings", {})
    for block, kinds in KINDS.items():
        corpus = settings.get(block, {})
        copy = repacked(corpus.get("repo"))
        kind = copy.kind if copy else corpus.get("kind")
        if kind in kinds and not (about := kinds.load(kind).about).may_share:
            yield (
                f"Warning: this export holds audio made from {about.title}, whose licence does not "
                f"let you share that ({about.licence}). Keep it to yourself; share the config and "
                "the lock, from which others can build the same audio."
            )
