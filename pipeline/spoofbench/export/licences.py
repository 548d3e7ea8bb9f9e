"""Checks that the licences of a split's sources allow an export to be shared."""

from collections.abc import Mapping
from typing import Any

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.registry import BANKS, SPEECH
from spoofbench.config.exports import Export
from spoofbench.corpora.parquet.leaderboard import repacked

KINDS = {"corpus": SPEECH, "noise": BANKS, "impulse_responses": BANKS}


def check_licences(export: Export, settings: Mapping[str, Any]) -> None:
    """Stop if a licence forbids sharing. `settings` are a manifest's corpus and bank blocks."""
    if export.private_use:
        return
    for block, kinds in KINDS.items():
        corpus = settings.get(block, {})
        copy = repacked(corpus.get("repo"))
        kind = copy.kind if copy else corpus.get("kind")
        if kind in kinds and not (about := kinds.load(kind).about).may_share:
            raise SpoofbenchError(
                f"The '{export.format}' export would hold audio made from {about.title}, whose "
                f"licence does not let you share that ({about.licence}). Share the config and the "
                "lock, from which others can build the same audio. For a copy that you keep to "
                "yourself, add --private-use, or 'private_use: true' to the export in the config."
            )
